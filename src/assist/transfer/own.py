"""assist's own export: a JSON array with one task a line, each with the text of its file and its notes."""

from __future__ import annotations

import json
from collections.abc import Iterator

from assist.book import notes, store, values
from assist.book.index import Index
from assist.book.record import Record
from assist.book.task import Task
from assist.errors import Invalid, cause_of, describe
from assist.home import Home
from assist.system import files
from assist.text import quote
from assist.transfer import private
from assist.transfer.entry import Entry, OnLine, Source
from assist.transfer.objects import Object, objects

FORMAT = 1


class Export:
    """`problems` names what had to be left out, once `lines` has been read."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._index = Index(home, may_write=False)
        self.warnings = self._index.warnings
        self.problems = [f"left out the damaged {cause}" for cause in self._index.damaged.values()]

    def lines(self) -> Iterator[str]:
        encode, line = json.JSONEncoder(ensure_ascii=False).encode, ""
        yield "["
        for task in self._index.select(closed_too=True):
            path = store.path_of(self._home, task.id)
            try:
                text = files.read_text(path)
            except (Invalid, OSError) as error:
                self.problems.append(f"left out {path}: {cause_of(error)}")
                continue
            if line:  # held back until it is known that a comma must follow it
                yield f"{line},"
            content = {"assist": FORMAT, "id": task.id, "file": text, "notes": self._notes_of(task.id)}
            line = encode({**content, **self._private_of(task)})
        yield from filter(None, [line, "]"])

    def _private_of(self, task: Task) -> dict[str, str]:
        if not (name := private.name_in(task.command)):
            return {}
        try:
            if not self._home.unattended:
                return {"private": files.read_text(self._home.path(name))}
            cause = "only a person may export them"
        except (Invalid, OSError) as error:
            cause = describe(error)
        self.problems.append(f"left out the variables of task {task.id}: {cause}")
        return {}

    def _notes_of(self, task_id: str) -> list[object]:
        try:
            return [note.as_json() for note in notes.read(self._home, task_id)]
        except (Invalid, OSError) as error:
            self.problems.append(f"left out the notes of task {task_id}: {describe(error)}")
            return []


def read(source: Source) -> Iterator[Entry]:
    for line, task in objects(source.text):
        with OnLine(line):
            entry = _entry(line, task, source)
        yield entry


def _entry(line: int, task: Object, source: Source) -> Entry:
    if (found := task.take("assist", int)) is None:
        raise Invalid("this is not from `assist export`; is --format right?")
    if found > FORMAT:
        raise Invalid(f"it has format {found}, which needs a newer assist; this one reads up to format {FORMAT}")
    if not values.is_id(name := task.text("id")):
        raise Invalid(f"{quote(name)} is no task id")
    entry, text = Entry(line, f"assist:{name.lower()}"), values.as_text(task.text("file"))
    try:
        entry.exported = Record.parse(name, text), text
    except Invalid as error:
        raise Invalid(*(f"the file of task {name}: {problem}" for problem in error.args)) from None
    for note in map(Object, task.each("notes", dict)):
        entry.add_note(note.time("time") or source.now, note.text("author"), note.text("text"))
    if (kept := values.as_text(task.text("private"))) and private.name_in(entry.exported[0].task.command):
        entry.private = kept
    task.leave_to(entry, frozenset())
    return entry
