"""The whole book, read quickly.

Every task file is `stat`ed on every read, so a hand edit shows at once; only changed files are opened. Beside each
task the cache keeps the instant until which it is quiet, so that most tasks need no verdict.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress
from operator import eq, ne

from assist.book import comments, store
from assist.book.cache import Cache, Entry, tasks_in
from assist.book.slots import quiet_until
from assist.book.task import FIELDS, Task, is_id
from assist.errors import Invalid, Unreadable, cause_of
from assist.hints import TypeVar
from assist.home import Home
from assist.system import files, fingerprints
from assist.system.halves import in_halves
from assist.text import fold, quote
from assist.timing import zones
from assist.timing.instants import CLOCK_TOLERANCE, END_OF_TIME, Instant, to_text

_PAUSED = END_OF_TIME + 1
_CLOSED = END_OF_TIME + 2
_WORTH_A_PROCESS = 500

Result = TypeVar("Result")


class Index:
    """Gives tasks oldest first. `damaged` has the cause for each file that cannot be understood."""

    def __init__(self, home: Home, may_write: bool = True) -> None:
        self._home = home
        self._cache = Cache(home)
        self._may_write = may_write
        self._outdated = 0
        self.damaged: dict[str, str] = {}
        self.strays: list[str] = []  # files whose names are no ids
        self.warnings = [warning] if (warning := store.missing_book(home)) else []
        if warning:
            self._cache.keep([])
            return
        self._refresh()
        self.save_if_worthwhile()

    def select(
        self, closed_too: bool, state: str = "", sieve: Callable[[list[bytes]], list[bytes]] = list
    ) -> Iterator[Task]:
        """`sieve` may drop rows of the cache before they are made into tasks."""
        tasks = tasks_in(sieve(self._cache.rows if closed_too or state == "done" else list(self._rows_until(_PAUSED))))
        return (task for task in tasks if task.state == state) if state else tasks

    def find(self, task_id: str) -> Task | None:
        """By its id in lower case. None if it is missing or damaged."""
        row = self._rows_by_id.get(task_id)
        return next(tasks_in([row])) if row else None

    @cached_property
    def _rows_by_id(self) -> dict[str, bytes]:
        rows = dict(zip(self._cache.names, self._cache.rows))
        return {**{name.lower(): row for name, row in rows.items() if name.lower() not in self.damaged}, **rows}

    @property
    def hand_added(self) -> dict[str, dict[str, str]]:
        """By id, for each task that has any."""
        return self._cache.hand_added

    def as_json(self, task: Task) -> dict[str, object]:
        return task.as_json(self._cache.hand_added.get(task.id))

    def open_tasks(self) -> Iterator[Task]:
        return tasks_in(self._rows_until(_PAUSED))

    def may_be_due(self, now: Instant, until: Instant | None = None) -> Iterator[Task]:
        """The pending tasks, but for those known to stay quiet until after `now`, or `until`."""
        return tasks_in(self._rows_due_by(now, until or now))

    def share_out(self, work: Callable[[Iterator[Task]], Result], now: Instant, until: Instant) -> list[Result]:
        """The results of `work` on the parts of `may_be_due`, as `in_halves` gives them."""
        return in_halves(lambda rows: work(tasks_in(rows)), list(self._rows_due_by(now, until)), _WORTH_A_PROCESS)

    def due_span(self, task: Task, now: Instant) -> tuple[Instant, Instant] | None:
        """The slot for which a task is due and its next one, if they were worked out before and still hold."""
        span = self._cache.due_spans.get(task.id)
        return span[1:] if span and span[0] <= now < span[2] else None

    def note_due_span(self, task: Task, now: Instant, slot: Instant, next_slot: Instant) -> None:
        self._cache.due_spans[task.id] = (now, slot, next_slot)
        self._outdated += 1

    def soonest(self, now: Instant, count: int) -> Iterator[Task]:
        """The first `count` tasks to stop being quiet after `now`."""
        import heapq

        quiet, rows = self._cache.quiet_until, self._cache.rows
        last = min(max(heapq.nsmallest(count, filter(now.__lt__, quiet)), default=now), END_OF_TIME - 1)
        first = [at for at in compress(range(len(quiet)), map(last.__ge__, quiet)) if quiet[at] > now]
        return tasks_in(rows[at] for at in sorted(first, key=quiet.__getitem__)[:count])

    def having(self, key: str, value: str) -> list[Task]:
        cell = f"\t{value}\t".encode(errors="replace")
        likely = tasks_in([row for row in self._cache.rows if cell in row])
        return [task for task in likely if getattr(task, key) == value]

    def steps_of(self, goal: str) -> list[Task]:
        return list(tasks_in(self._steps_by_goal.get(goal.encode(errors="replace"), ())))

    @cached_property
    def _steps_by_goal(self) -> dict[bytes, list[bytes]]:
        from_the_end = len(FIELDS) - list(FIELDS).index("goal")
        steps: dict[bytes, list[bytes]] = {}
        none = b"\t" * from_the_end  # how most rows end
        for row in self._cache.rows:
            if not row.endswith(none) and (goal := row.rsplit(b"\t", from_the_end)[1]):
                steps.setdefault(goal, []).append(row)
        return steps

    def count_open(self) -> int:
        return len(self._cache.names) - self._cache.quiet_until.count(_CLOSED)

    def _rows_due_by(self, now: Instant, until: Instant) -> Iterator[bytes]:
        clock_was_wrong = self._cache.latest_run >= to_text(now + CLOCK_TOLERANCE)[:19]
        return self._rows_until(END_OF_TIME if clock_was_wrong else min(until, END_OF_TIME))

    def _rows_until(self, limit: Instant) -> Iterator[bytes]:
        return compress(self._cache.rows, map(limit.__ge__, self._cache.quiet_until))

    def save_if_worthwhile(self) -> None:
        # Writing the cache costs about as much as reading one task in a hundred; it is read far more often.
        if self._may_write and self._outdated > len(self._cache.names) // 1000:
            self._cache.save(to_text(self._home.clock()))
            self._outdated = 0

    def _refresh(self) -> None:
        cache, folder, began = self._cache, self._home.path("tasks"), time.time_ns()
        try:
            # Its own fingerprint changes when a name comes or goes. "/." fails if it can be listed but not entered.
            folder_fingerprint = fingerprints.if_settled(f"{folder}/.", began)
            if folder_fingerprint == cache.listing[0] != fingerprints.UNSURE:
                others = cache.listing[1]
            else:
                others = sorted(set(files.all_names_in(folder)).difference(cache.names))
                self._outdated += folder_fingerprint != fingerprints.UNSURE
            current = fingerprints.of_all(cache.names, folder)
        except OSError as error:
            raise Unreadable(f"{folder} cannot be read: {error.strerror}") from None
        stale = [name for name in others if is_id(name)]
        self.strays = strays = [name for name in others if not is_id(name) and not files.is_passed_over(name)]
        self.warnings += [f"{quote(name)} in {folder} is no task: its name is not an id" for name in strays]
        if current != cache.fingerprints:
            stale += compress(cache.names, map(ne, current, cache.fingerprints))
            cache.keep(list(map(eq, current, cache.fingerprints)))
        entries: list[Entry] = []
        for half, damaged, hand_added, zone_names in in_halves(
            lambda names: _read(self._home, names, began), sorted(stale), _WORTH_A_PROCESS
        ):
            entries += half
            self.damaged.update(damaged)
            cache.hand_added.update(hand_added)
            list(map(zones.load, zone_names))  # the cache must know of the other process's too
        cache.add(entries)
        self._outdated += len(stale) - len(self.damaged) - sum(entry[1] == fingerprints.UNSURE for entry in entries)
        cache.listing = folder_fingerprint, [*strays, *self.damaged]
        self.warnings += [text for name, keys in cache.hand_added.items() for text in comments.warnings(name, keys)]


def _read(
    home: Home, names: list[str], began: int
) -> tuple[list[Entry], dict[str, str], dict[str, dict[str, str]], list[str]]:
    """The entries for the cache, the damaged files, the hand-added keys, and the zones that were needed."""
    entries, damaged, hand_added = [], {}, {}
    for name in names:
        path = store.path_of(home, name)
        try:
            fingerprint, record = fingerprints.if_settled(path, began), store.read_file(home, name)
        except (Invalid, OSError) as error:
            if files.exists(path):
                damaged[name] = fold(f"{path}: {cause_of(error)}")
            continue
        if keys := record.hand_added():
            hand_added[name] = keys
        task = record.task
        quiet = quiet_until(task) if task.state == "pending" else _PAUSED if task.is_open else _CLOSED
        entries.append((name, fingerprint, "\t".join(task).encode(), quiet, task.last_run))
    return entries, damaged, hand_added, list(zones.loaded)
