"""Gives new tasks their ids, and the order in which they list."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from assist.book.store import ids_for
from assist.book.task import Task
from assist.errors import Invalid
from assist.timing.instants import SECOND, from_text, to_text
from assist.transfer.entry import Entry


def ids(entries: list[Entry], book: Mapping[str, Task]) -> dict[Entry, str]:
    """An exported task keeps its id unless the book has another task under it."""
    found = {entry: entry.task.id for entry in entries if entry.exported and entry.task.id.lower() not in book}
    taken = {*book, *map(str.lower, found.values())}
    # One title has 17 ids in a second. When they are used up, the tasks above move a second back and keep their order.
    # Each of those ids begins the next, so a task whose time the file does not give has only the first.
    moved: dict[str, str] = {}
    for entry in reversed([entry for entry in entries if entry not in found]):
        created = entry.task.created
        most = None if entry.exported or "created" in entry.fields else 1
        while True:
            if created in moved:
                entry.task = _created_at(entry.task, moved[created])
            if name := next((name for name in ids_for(entry.task)[:most] if name not in taken), ""):
                break
            if entry.exported:
                raise Invalid(f"line {entry.line}: other tasks have each id that this one could have")
            moved[created] = to_text(from_text(entry.task.created) - SECOND)
        found[entry] = name
        taken.add(name)
    return found


def arrivals(entries: list[Entry], book: Mapping[str, Task]) -> Iterator[str]:
    """For each, how many came before it with the same `created`."""
    counts: dict[str, int] = {}
    for task in book.values():
        counts[task.created] = max(counts.get(task.created, 0), int(task.arrival or 0) + 1)
    for entry in entries:
        count = counts.get(entry.task.created, 0)
        counts[entry.task.created] = count + 1
        yield str(count or "")


def _created_at(task: Task, created: str) -> Task:
    return task.but(created=created, trigger=f"at:{created}" if task.starts_when_added else task.trigger)
