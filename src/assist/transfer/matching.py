"""Which entries of a file the book has already."""

from __future__ import annotations

from collections import defaultdict

from assist.book import store
from assist.book.index import Index
from assist.book.store import ids_for
from assist.book.task import Task
from assist.home import Home
from assist.transfer.entry import Entry


class Book:
    """`tasks` is by id in lower case. A damaged file stands there with the little that can be read of it."""

    def __init__(self, home: Home) -> None:
        index = Index(home, may_write=False)
        self.tasks = {task.id.lower(): task for task in index.select(closed_too=True)}
        self.warnings = [f"compared only in part with the damaged {cause}" for cause in index.damaged.values()]
        for name in index.damaged:
            seen = {key: found[0] for key in ("origin", "created") if (found := store.peek(home, name, key))}
            self.tasks[name.lower()] = Task.of({**seen, "id": name, "recur": "once"})

    def matches(self, entries: list[Entry]) -> dict[Entry, Task]:
        """A task stands for one entry only, so a second line with the same words is a second task."""
        found = {entry: same for entry in entries if entry.exported and (same := self._same_as(entry.task))}
        left = dict(self.tasks)
        for key_of_task, key_of_entry in ((str, str), (_what_if_it_came_open, _what)):
            waiting: defaultdict[str, list[str]] = defaultdict(list)
            for name, task in reversed(left.items()):
                waiting[key_of_task(task.origin)].append(name)
            for entry in entries if left else ():
                if entry not in found and not entry.exported and (alike := waiting.get(key_of_entry(entry.origin))):
                    found[entry] = left.pop(alike.pop())
        series = {entry.origin: task for entry, task in found.items() if task.recur != "once"}
        for entry in entries:  # a slot that the other tool has made since is one that our series has too
            if (ours := series.get(entry.series)) and not ours.event and entry.task.due >= ours.trigger[3:]:
                found.setdefault(entry, ours)
        return found

    def _same_as(self, task: Task) -> Task | None:
        """Its id has grown if another task had it when it first came in."""
        if not (other := self.tasks.get(task.id.lower())) or other.created in ("", task.created):
            return other
        grown = filter(None, map(self.tasks.get, ids_for(task)))
        return next((each for each in grown if each.created == task.created), None)


def _what(origin: str) -> str:
    return origin.partition("|")[0]


def _what_if_it_came_open(origin: str) -> str:
    """Last year's finished "Call the bank" is not today's open one."""
    return "" if origin.endswith("|closed") else _what(origin)
