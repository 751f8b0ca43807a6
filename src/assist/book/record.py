"""The text of a task file."""

from __future__ import annotations

from collections.abc import Iterator

from assist.book import comments
from assist.book.task import DEFAULTS, FIELDS, LATER_KEYS, Task, clean
from assist.book.values import dependencies_in_file, skipped_clock
from assist.errors import Invalid
from assist.text import fold, quote, with_newlines

_REQUIRED = [key for key, field in FIELDS.items() if field.is_required]
# A claim is the last line of each, in the stored spelling, so that it leaves the user's own use of these keys alone.
_CLAIM = ("owner", "claimed")


class Record:
    """A task, and the lines that are kept as they were written, each filed under the key that it stood before.

    Those are comments, unknown keys and the `LATER_KEYS`, which an older file may use with a meaning of its own.
    """

    def __init__(self, task: Task, kept: dict[str, list[str]] | None = None) -> None:
        self.task = task
        self._kept = kept or {}

    @classmethod
    def new(cls, task: Task) -> Record:
        return cls(Task.of({})).holding(task)

    @classmethod
    def parse(cls, task_id: str, text: str) -> Record:
        if "\0" in text:
            raise Invalid("it holds NUL bytes; restore it, or save it as UTF-8")
        if not text.strip():
            raise Invalid("it is empty")
        given: dict[str, str] = {}
        later: dict[str, list[str]] = {}
        kept: dict[str, list[str]] = {}
        waiting: list[str] = []
        problems: list[str] = []
        for number, line, key, value in entries(text):
            if key is None and len(problems) < 3:
                problems.append(f"line {number}: {quote(line, 40)} is neither key=value nor a # comment")
            elif key not in FIELDS:
                waiting.append(line)
            elif key in LATER_KEYS:
                waiting.append(line)
                later.setdefault(key, []).append(value)
            elif given.setdefault(key, value) != value:
                problems.append(f"line {number}: {key} stands twice with different values; keep one")
            elif waiting:
                kept.setdefault(key, []).extend(waiting)
                waiting = []
        kept[""] = waiting
        zone = given.get("tz", "")
        cleaned, bad_values = clean(given, None, zone)
        problems += [f"{key} is missing or empty" for key in _REQUIRED if not cleaned.get(key, given.get(key))]
        for key, values in later.items():
            cleaned[key] = _one_meaning(key, values, zone)
        if not (cleaned.get("owner") and cleaned.get("claimed")):
            cleaned.update(owner="", claimed="")
        task = Task.of({**DEFAULTS, **cleaned, "id": task_id})
        if "#" in text:
            problems += comments.problems(given, task, " ".join(later.get("literal", ())))
        if problems := problems + bad_values + task.conflicts():
            raise Invalid(*problems[:10])
        clock = skipped_clock(given["trigger"], task.trigger, None, zone)
        return cls(task, kept).holding(task.but(at_clock=clock)) if clock else cls(task, kept)

    def holding(self, task: Task) -> Record:
        """This record after a change to its task."""
        changed = [key for key in LATER_KEYS if getattr(task, key) != getattr(self.task, key)]
        ended = {key for key in _CLAIM if key in changed and getattr(self.task, key)}

        def stays(line: str) -> bool:
            key, value = _entry(line)
            if key in ended:
                ended.remove(key)
                return False
            return key not in changed or key in _CLAIM or not _is_ours(key, value, self.task.tz)

        from_the_end = [(before, list(filter(stays, lines[::-1]))) for before, lines in reversed(self._kept.items())]
        kept = {before: lines[::-1] for before, lines in reversed(from_the_end)}
        kept.setdefault("", []).extend(f"{key}={value}" for key in changed if (value := getattr(task, key)))
        return Record(task, kept)

    def render(self) -> str:
        fields = {key: value for key, value in self.task.fields().items() if key not in LATER_KEYS}
        lines = []
        for key, value in fields.items():
            lines += [*self._kept.get(key, ()), f"{key}={value}"]
        lines += [line for key, kept in self._kept.items() if key not in fields for line in kept]
        return "\n".join(lines) + "\n"

    def hand_added(self) -> dict[str, str]:
        """The keys whose text the task itself does not have."""
        if not any(self._kept.values()):
            return {}
        found = dict(_entry(line) for kept in self._kept.values() for line in kept)
        ours = self.task.fields()
        return {key: fold(value) for key, value in found.items() if key and key != "#" and ours.get(key) != value}

    def as_json(self) -> dict[str, object]:
        return self.task.as_json(self.hand_added())


def entries(text: str) -> Iterator[tuple[int, str, str | None, str]]:
    """Number, text, key and value of each line that is not blank. The key is "#" for a comment, None for junk."""
    for number, line in enumerate(with_newlines(text).split("\n"), 1):
        if line := line.strip():
            key, value = _entry(line)
            yield number, line, key, value


def _entry(line: str) -> tuple[str | None, str]:
    key, equals, value = line.partition("=")
    if line[0] == "#":
        return "#", ""
    return key.rstrip().lower() if key and equals else None, value.strip()


def _meaning(key: str, value: str, zone: str) -> str | None:
    return clean({key: value}, None, zone)[0].get(key)


def _is_ours(key: str, value: str, zone: str) -> bool:
    """Nobody who settles a task means to replace its `closed=Sundays`, so such a line stays beside ours."""
    return not FIELDS[key].is_history or _meaning(key, value, zone) is not None


def _one_meaning(key: str, values: list[str], zone: str) -> str:
    if key == "after":  # to ignore it would start the task too early
        return dependencies_in_file(values)
    if key in _CLAIM:
        return values[-1] if _meaning(key, values[-1], zone) == values[-1] else ""
    meanings = {_meaning(key, value, zone) for value in values if _is_ours(key, value, zone)}
    return (meanings.pop() or "") if len(meanings) == 1 else ""
