"""The whole book, read quickly.

Every task file is `stat`ed on every read, so a hand edit shows at once; only changed files are opened. Beside each
task the cache keeps the instant until which it is quiet, so that most tasks need no verdict.
"""

from __future__ import annotations

import os
import time
from itertools import compress
from operator import eq, ne

from assist.book import store
from assist.book.task import Task, is_id
from assist.due.cache import Cache, tasks_in
from assist.due.verdict import quiet_until
from assist.errors import Invalid, Unreadable
from assist.home import Home
from assist.system import files, stamps
from assist.text import fold, quote
from assist.timing.instants import CLOCK_TOLERANCE, END_OF_TIME, Instant, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PAUSED = END_OF_TIME + 1
_CLOSED = END_OF_TIME + 2


class Index:
    """Gives tasks oldest first. `damaged` has the cause for each file that cannot be understood."""

    def __init__(self, home: Home, may_write: bool = True) -> None:
        self._home = home
        self._cache = Cache(home)
        self._outdated = 0
        self.damaged: dict[str, str] = {}
        self.warnings = [warning] if (warning := store.missing_book(home)) else []
        if warning:
            self._cache.keep([])
            return
        self._cache.add(self._read(self._stale_names()))
        # Writing the cache costs about as much as reading one task in a hundred; it is read far more often.
        if may_write and self._outdated > len(self._cache.names) // 1000:
            self._cache.save(to_text(home.clock()))

    def select(self, closed_too: bool, state: str = "", kind: str = "", repo: str | None = None) -> Iterator[Task]:
        tasks = tasks_in(self._cache.rows) if closed_too or state == "done" else self.open_tasks()
        if not (state or kind) and repo is None:
            return tasks
        repos = (repo, repo and os.path.realpath(repo))
        return (
            task
            for task in tasks
            if state in ("", task.state) and kind in ("", task.kind) and (repo is None or task.repo in repos)
        )

    def open_tasks(self) -> Iterator[Task]:
        return self._quiet_at_most(_PAUSED)

    def stirring(self, now: Instant, until: Instant | None = None) -> Iterator[Task]:
        """The pending tasks, but for those known to stay quiet until after `now`, or `until`."""
        clock_was_wrong = self._cache.latest_run >= to_text(now + CLOCK_TOLERANCE)[:19]
        return self._quiet_at_most(END_OF_TIME if clock_was_wrong else min(until or now, END_OF_TIME))

    def soonest(self, now: Instant, count: int) -> Iterator[Task]:
        """The first `count` tasks to stir after `now`."""
        import heapq

        quiet, rows = self._cache.quiet_until, self._cache.rows
        last = min(max(heapq.nsmallest(count, filter(now.__lt__, quiet)), default=now), END_OF_TIME - 1)
        first = [at for at in compress(range(len(quiet)), map(last.__ge__, quiet)) if quiet[at] > now]
        return tasks_in(rows[at] for at in sorted(first, key=quiet.__getitem__)[:count])

    def having(self, key: str, value: str) -> list[Task]:
        cell = f"\t{value}\t"
        likely = tasks_in([row for row in self._cache.rows if cell in row])
        return [task for task in likely if getattr(task, key) == value]

    def count_open(self) -> int:
        return len(self._cache.names) - self._cache.quiet_until.count(_CLOSED)

    def _quiet_at_most(self, limit: Instant) -> Iterator[Task]:
        return tasks_in(compress(self._cache.rows, map(limit.__ge__, self._cache.quiet_until)))

    def _stale_names(self) -> list[str]:
        """Drops from the cache what has changed, and names the files that must be read."""
        cache, folder = self._cache, self._home.path("tasks")
        try:
            listed = set(os.listdir(folder))
            os.stat(f"{folder}/.")  # a folder can be listed and yet not be entered
            current = stamps.of_all(cache.names, folder)
        except OSError as error:
            raise Unreadable(f"{folder} cannot be read: {error.strerror}") from None
        listed.difference_update(cache.names)
        stale = [name for name in listed if is_id(name)]
        strays = sorted(name for name in listed if not is_id(name) and name[0] != "." and name[-1] != "~")
        self.warnings += [f"{quote(name)} in {folder} is no task: its name is not an id" for name in strays]
        if current != cache.stamps:
            stale += compress(cache.names, map(ne, current, cache.stamps))
            cache.keep(list(map(eq, current, cache.stamps)))
        return sorted(stale)

    def _read(self, names: list[str]) -> Iterator[tuple[Task, int, Instant]]:
        began = time.time_ns()
        for name in names:
            path = store.path_of(self._home, name)
            try:
                stamp = stamps.if_settled(path, began)
                task = store.read_file(self._home, name).task
            except (Invalid, OSError) as error:
                if files.exists(path):
                    self.damaged[name] = fold(f"{path}: {getattr(error, 'strerror', error)}")
                else:
                    self._outdated += 1
                continue
            self._outdated += stamp != stamps.UNSURE
            yield (
                task,
                stamp,
                quiet_until(task) if task.state == "pending" else _PAUSED if task.is_open else _CLOSED,
            )


def awaited_events(home: Home) -> list[tuple[str, str]] | None:
    """The events and subjects that open tasks wait for, if that can be told."""
    index = Index(home, may_write=False)
    return None if index.damaged else [(task.event, task.subject) for task in index.open_tasks() if task.event]
