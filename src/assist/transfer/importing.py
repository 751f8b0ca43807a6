"""One import: read the whole file, see what the book lacks, and add that as one change."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from operator import attrgetter

from assist.book import arrivals, bulk, notes, store
from assist.book.record import Record
from assist.book.task import Task
from assist.errors import Invalid
from assist.home import Home
from assist.system import abilities, files
from assist.text import quote
from assist.timing.instants import whole_second
from assist.transfer import formats, naming, private
from assist.transfer.entry import Entry, OnLine, Source
from assist.transfer.matching import Book

FILE_LIMIT = 1024 * files.MIB
_NOTES_LIMIT = 8 * files.MIB
_CREATED = attrgetter("created")


class Import:
    """Afterwards each of `added` has its task as it is stored, and `known` counts those that the book had."""

    def __init__(self, home: Home, path: str, text: str, form: str) -> None:
        home.require_person("import")
        if "\0" in text:
            raise Invalid("it holds NUL bytes; save it as UTF-8")
        source = Source(path, text, whole_second(home.clock()))
        self._home = home
        self._entries = list(formats.READERS[form](source))
        for entry in self._entries:
            with OnLine(entry.line):
                entry.task = entry.as_task(source.now)
            if entry.task.command and entry.task.is_open:
                abilities.require_supervisor(f"line {entry.line}: a task with a command")
        _refuse_contradictions(self._entries)
        self.warnings = source.warnings if text.strip() else ["the file is empty; did its export fail?"]
        self.added: list[Entry] = []
        self.known = 0
        self.held = 0  # came in paused, lest it run both here and where it came from

    def rehearse(self) -> None:
        self._plan()

    def run(self) -> None:
        if not self._entries:
            return  # the lock would create a root
        with store.lock(self._home):
            bulk.finish(self._home)
            tasks, their_notes = self._plan()
            if tasks:
                sourced = {private.name_in(each.task.command): each.private for each in self.added if each.private}
                private.keep(self._home, sourced)  # first, so that no task is without its file
                bulk.add(self._home, tasks, their_notes)
                # A task that is added later in this second must list after these.
                arrivals.numbered(self._home, max((each.task for each in reversed(self.added)), key=_CREATED))

    def _plan(self) -> tuple[dict[str, bytes], dict[str, bytes]]:
        book = Book(self._home)
        known = book.matches(self._entries)
        self.warnings += book.warnings
        self.added, self.known = [entry for entry in self._entries if entry not in known], len(known)
        ids = naming.ids(self.added, book.tasks)
        by_origin = {task.origin: (name, task) for name, task in book.tasks.items()}
        by_origin.update({entry.origin: (task.id.lower(), task) for entry, task in known.items()})
        by_origin.update({entry.origin: (ids[entry].lower(), entry.task) for entry in self.added})
        left_behind = set(files.names_in(self._home.path("notes")))
        tasks, their_notes = {}, {}
        for entry, arrival in zip(self.added, naming.arrivals(self.added, book.tasks)):
            with OnLine(entry.line):
                name = ids[entry]
                text = _restored(entry, name, by_origin) if entry.exported else _made(entry, name, arrival, by_origin)
                tasks[name] = _within(files.MIB, text, "the task")
                self.held += entry.task.state == "paused" and bool(entry.task.command or entry.task.goal)
                entry.note_leftovers()
                if entry.notes:
                    earlier = notes.read(self._home, name) if name.lower() in left_behind else []
                    their_notes[name.lower()] = _within(_NOTES_LIMIT, _rendered(earlier, entry.notes), "its notes")
        return tasks, their_notes


def _made(entry: Entry, name: str, arrival: str, by_origin: dict[str, tuple[str, Task]]) -> str:
    after = " ".join(dict.fromkeys(_dependencies(entry, by_origin))) if entry.after else ""
    entry.task = entry.task.but(id=name, arrival=arrival, after=after)
    return Record.new(entry.task).render()


def _dependencies(entry: Entry, by_origin: dict[str, tuple[str, Task]]) -> Iterator[str]:
    """One that could never be finished held nothing up where it came from, so it must not here."""
    for origin in entry.after:
        name, other = by_origin.get(origin, ("", None))
        if other and other.recur == "once" and (other.is_open or other.is_finished):
            yield name
        else:
            entry.add_leftover("depended on", f"{name} {quote(other.title)}" if other else origin)


def _restored(entry: Entry, name: str, by_origin: dict[str, tuple[str, Task]]) -> str:
    """Letter for letter, unless something must change."""
    assert entry.exported
    record, text = entry.exported
    task = record.task.but(id=name)
    after = [by_origin.get(f"assist:{other}", (other,))[0] for other in task.dependencies]
    if after != task.dependencies:
        task = task.but(after=" ".join(after))
    if task.state == "pending" and (task.command or task.goal):
        task = task.but(state="paused")
    entry.task = task
    return text if task == record.task else record.holding(task).render()


def _rendered(earlier: list[notes.Note], new: list[notes.Note]) -> str:
    """`earlier` are those that a deleted file of this task left behind."""
    kept = [note.render() for note in earlier]
    have = set(kept)
    return "\n".join([*kept, *(text for note in new if (text := note.render()) not in have)])


def _within(limit: int, text: str, what: str) -> bytes:
    if len(data := text.encode()) > limit:
        raise Invalid(f"{what} would be larger than {limit // files.MIB} MiB; shorten it")
    return data


def _refuse_contradictions(entries: list[Entry]) -> None:
    by_origin: dict[str, Entry] = {}
    for entry in entries:
        if (first := by_origin.setdefault(entry.origin, entry)) is not entry and "|" not in entry.origin:
            raise Invalid(f"line {entry.line}: the task on line {first.line} has the same id; keep one of them")
    try:
        TopologicalSorter({each.origin: each.after for each in entries if each.after and each.task.is_open}).prepare()
    except CycleError as error:
        lines = sorted({by_origin[origin].line for origin in error.args[1]})
        others = ", ".join(map(str, lines[:10]))
        raise Invalid(f"line {lines[0]}: its dependencies make a cycle (lines {others}); remove one of them") from None
