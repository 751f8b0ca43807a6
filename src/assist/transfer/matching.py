"""Which entries of a file the book has already."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from assist.book import store
from assist.book.index import Index
from assist.book.store import ids_for
from assist.book.task import Task
from assist.home import Home
from assist.text import quote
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
        unmatched = dict(self.tasks)
        for key_of in (_whole, _what_and_when, _what):  # the closest likeness first
            found.update(
                _pair([each for each in entries if each not in found and not each.exported], unmatched, key_of)
            )
        for entry in entries:
            if (same := found.get(entry)) and not entry.exported and _has_news(entry.task, same):
                self._tell_of_change(entry, same)
        series = {entry.origin: task for entry, task in found.items() if task.recur != "once"}
        for entry in entries:  # a slot that the other tool has made since is one that our series has too
            ours = None if entry in found else series.get(entry.series)
            if ours and not ours.event and entry.task.due >= ours.trigger[3:]:
                found[entry] = ours
                if entry.notes or _is_reworded(entry.task, ours):
                    self._tell_of_change(entry, ours)
        return found

    def _tell_of_change(self, entry: Entry, known: Task) -> None:
        self.warnings.append(
            f"line {entry.line}, {quote(entry.task.title, 60)}, was taken for task {known.id} and left out, "
            "though it has changed; edit that task, or add a new one"
        )

    def _same_as(self, task: Task) -> Task | None:
        """Its id has grown if another task had it when it first came in."""
        if not (other := self.tasks.get(task.id.lower())) or _has_same_source(other, task):
            return other
        grown = filter(None, map(self.tasks.get, ids_for(task)))
        return next((each for each in grown if each.created and _has_same_source(each, task)), None)


def _has_same_source(known: Task, task: Task) -> bool:
    """Lines of two lists may have the same words and day, and so the same id. A damaged file may tell neither."""
    return known.created in ("", task.created) and known.origin in ("", task.origin)


def _pair(entries: list[Entry], unmatched: dict[str, Task], key_of: Callable[[Task], str]) -> dict[Entry, Task]:
    """Each entry gets the oldest task that has its key, which then leaves `unmatched`."""
    is_exact = key_of is _whole
    newest_first: defaultdict[str, list[str]] = defaultdict(list)  # so that taking the oldest is quick
    for name, task in reversed(unmatched.items()):
        # Last year's finished "Call the bank" is not today's open one.
        if is_exact or not task.origin.endswith("|closed"):
            newest_first[key_of(task)].append(name)
    pairs = {}
    for entry in entries if unmatched else ():
        alike = newest_first.get(key_of(entry.task), [])
        for place in reversed(range(len(alike))):
            if is_exact or not _is_other_work(entry.task, unmatched[alike[place]]):
                pairs[entry] = unmatched.pop(alike.pop(place))
                break
    return pairs


def _whole(task: Task) -> str:
    return task.origin


def _what(task: Task) -> str:
    return task.origin.partition("|")[0]


def _what_and_when(task: Task) -> str:
    return f"{_what(task)} {task.due}"


def _is_other_work(line: Task, known: Task) -> bool:
    """February's rent is not January's, which is paid. But an open task may have been postponed, or given a project."""
    ours, theirs = ({tag for tag in task.tags.split() if tag[0] != "@"} for task in (known, line))
    if line.is_open and not known.is_open:
        return ours != theirs or line.due != known.due or line.not_before > known.closed
    return not (ours <= theirs or theirs <= ours)


def _has_news(line: Task, known: Task) -> bool:
    """Whether the line has changed in a way worth telling, which it has not if both sides have merely finished it."""
    if line.origin == known.origin and "|" in line.origin:  # then the origin is made from the words
        return False
    has_changed = line.origin != known.origin or _is_reworded(line, known)
    return has_changed and (line.is_open or known.is_open or line.due != known.due)


def _is_reworded(line: Task, known: Task) -> bool:
    """A damaged file has no title to compare with."""
    return bool(known.title) and line.title not in (known.title, known.first_title)
