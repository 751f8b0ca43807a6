"""The text of a task file."""

from __future__ import annotations

from collections.abc import Iterator

from assist.book.task import DEFAULTS, FIELDS, Task, clean
from assist.errors import Invalid
from assist.text import fold, quote

_REQUIRED = [key for key, field in FIELDS.items() if field.is_required]


class Record:
    """A task, and the comments and unknown keys around it, each filed under the key that it stood before."""

    def __init__(self, task: Task, foreign: dict[str, list[str]] | None = None) -> None:
        self.task = task
        self.foreign = foreign or {}

    @classmethod
    def parse(cls, task_id: str, text: str) -> Record:
        if "\0" in text:
            raise Invalid("it holds NUL bytes; restore it, or save it as UTF-8")
        if not text.strip():
            raise Invalid("it is empty")
        given: dict[str, str] = {}
        foreign: dict[str, list[str]] = {}
        waiting: list[str] = []
        problems: list[str] = []
        for number, line, key, value in entries(text):
            if key is None and len(problems) < 3:
                problems.append(f"line {number}: {quote(line, 40)} is neither key=value nor a # comment")
            elif key not in FIELDS:
                waiting.append(line)
            elif given.setdefault(key, value) != value:
                problems.append(f"line {number}: {key} stands twice with different values; keep one")
            elif waiting:
                foreign.setdefault(key, []).extend(waiting)
                waiting = []
        foreign[""] = waiting
        problems += [f"{key} is missing or empty" for key in _REQUIRED if not fold(given.get(key, ""))]
        cleaned, bad_values = clean(given, None, given.get("tz", ""))
        task = Task.of({**DEFAULTS, **cleaned, "id": task_id})
        if problems := problems + bad_values + task.conflicts():
            raise Invalid(*problems[:10])
        return cls(task, foreign)

    def render(self) -> str:
        fields, lines = self.task.fields(), []
        for key, value in fields.items():
            lines += [*self.foreign.get(key, ()), f"{key}={value}"]
        lines += [line for key, kept in self.foreign.items() if key not in fields for line in kept]
        return "\n".join(lines) + "\n"

    def as_json(self) -> dict[str, object]:
        lines = "\n".join(line for kept in self.foreign.values() for line in kept)
        unknown = {key: fold(value) or None for _, _, key, value in entries(lines) if key and key != "#"}
        return {**self.task.as_json(), **unknown}


def entries(text: str) -> Iterator[tuple[int, str, str | None, str]]:
    """Number, text, key and value of each line that is not blank. The key is "#" for a comment, None for junk."""
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if line := line.strip():
            key, equals, value = line.partition("=")
            key = "#" if line[0] == "#" else key.rstrip().lower()
            yield number, line, key if key == "#" or (key and equals) else None, value.strip()
