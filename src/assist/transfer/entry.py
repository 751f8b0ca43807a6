"""What every format's reader is given, and what it gives back."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from assist.book import comments, values
from assist.book.notes import Note
from assist.book.record import Record
from assist.book.task import DEFAULTS, Task, clean
from assist.errors import Invalid
from assist.text import fold, printable, without_colours
from assist.timing import recurrence, zones
from assist.timing.instants import Instant, from_text, to_text, whole_second

_UNREAD = Task.of({})


class Source:
    """The file. `path` is empty for stdin. A reader adds to `warnings` what the person must know."""

    def __init__(self, path: str, text: str, now: Instant) -> None:
        self.path = path
        self.text = text
        self.now = now
        self.warnings: list[str] = []

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered, and without the blank ones."""
        return ((number, line) for number, line in enumerate(re.split(r"\r\n|\r|\n", self.text), 1) if line.strip())


class Entry:
    """One task of the file.

    `origin` is what the book will know it by. In a format with no ids it is `FORMAT:WHAT|DETAILS`, and a line whose
    details have changed is still known by the rest. `after` and `series` hold origins too.
    """

    def __init__(self, line: int, origin: str) -> None:
        self.line = line
        self.origin = fold(origin)
        self.fields: dict[str, str] = {}
        self.after: list[str] = []
        self.series = ""  # the recurring task that it is one slot of
        self.notes: list[Note] = []
        self.leftovers: dict[str, str] = {}  # what has no field
        self.private = ""  # the text of the file that its command sources
        self.task = _UNREAD
        self.exported: tuple[Record, str] | None = None  # the task's own file, and its text

    def close(self, how: str, when: str) -> None:
        self.fields.update(state="done", closed=when, closed_as=how, last_run=when if how == "finished" else "")

    def put_off(self, name: str, text: str) -> None:
        """For what was hidden with no end, which no snooze can be."""
        self.fields.setdefault("state", "paused")
        self.add_leftover(name, text)

    def add_note(self, time: Instant, author: str, text: str) -> None:
        if text := printable(values.as_text(text)).strip("\n").rstrip():
            self.notes.append(Note(whole_second(time), values.checked_text(author), text))

    def add_leftover(self, name: str, text: str) -> None:
        self.leftovers[name] = f"{self.leftovers[name]}, {text}" if name in self.leftovers else text

    def as_task(self, now: Instant) -> Task:
        """What its fields say. Its id and its dependencies depend on the book."""
        if self.exported:
            return self.exported[0].task
        self.fields["title"] = without_colours(self.fields["title"])
        given, problems = clean({key: text for key, text in self.fields.items() if text}, None, "UTC")
        if problems or not given.get("title"):
            raise Invalid(*problems or ["the task has no title"])
        created = given.setdefault("created", to_text(now))
        fields = {**DEFAULTS, "state": "pending", "trigger": f"at:{created}", "recur": "once", **given}
        fields["origin"] = values.checked_text(self.origin)
        if "tz" not in self.fields and recurrence.follows_calendar(fields["recur"]):
            fields["tz"] = zones.local_name()
        task = Task.of(fields)
        return task.but(literal=comments.literal_keys(task)) if "#" in task.repo else task

    def note_leftovers(self) -> None:
        if self.leftovers:
            lines = (f"{fold(name)}: {text}" for name, text in self.leftovers.items())
            self.add_note(from_text(self.task.created), self.origin.partition(":")[0], "\n".join(lines))


class OnLine:
    """Names the line in whatever goes wrong with it."""

    def __init__(self, line: int) -> None:
        self._line = line

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Invalid):
            raise Invalid(*(f"line {self._line}: {problem}" for problem in error.args)) from None


def origin_of(form: str, what: str, details: str, is_open: bool = True) -> str:
    """For a format with no ids."""
    return f"{form}:{_digest(what)[:16]}|{_digest(details)[:6]}{'' if is_open else '|closed'}"


def _digest(text: str) -> str:
    return hashlib.sha256(normalize("NFC", " ".join(text.split())).encode()).hexdigest()


def is_someday(time: str) -> bool:
    """The year 9999 stands for no time in particular, as in Taskwarrior's `someday`."""
    return time.startswith("9999")


def as_tags(names: Iterable[str]) -> str:
    return " ".join("-".join(name.split()) for name in names if name.strip("# "))
