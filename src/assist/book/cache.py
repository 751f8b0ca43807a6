"""`var/cache/tasks`: the book as it was last read. It may be deleted at any time."""

from __future__ import annotations

import marshal
import os
from collections.abc import Iterable, Iterator
from itertools import compress
from operator import itemgetter

from assist import __version__
from assist.book.task import FIELDS, Task
from assist.errors import Invalid
from assist.hints import Any
from assist.home import Home
from assist.system import files, fingerprints, machine
from assist.timing import zones
from assist.timing.instants import Instant

_FORMAT = 4  # raise it with any change to this layout, to how a file is read, or to when a task is due
_HEADER = f"assist {__version__} {_FORMAT} {' '.join(FIELDS)}\n".encode()
_FROM_ARRIVAL_ON = len(FIELDS) - list(FIELDS).index("arrival")

Entry = tuple[str, int, bytes, Instant, str]  # a task's cell in each column, and its `last_run`


class Cache:
    """Parallel lists, oldest task first. A row is a task's values joined by tabs, which no value holds.

    Rows stay bytes, since most are never looked at.
    """

    def __init__(self, home: Home) -> None:
        self._path = home.path("var/cache/tasks")
        self.names: list[str] = []
        self.fingerprints: list[int] = []
        self.rows: list[bytes] = []
        self.quiet_until: list[Instant] = []
        self.latest_run = ""  # no task's `last_run` is later
        self.due_spans: dict[str, tuple[Instant, Instant, Instant]] = {}  # judged at, slot, next slot
        self.hand_added: dict[str, dict[str, str]] = {}  # only of the tasks that have such keys
        # The folder's fingerprint, and the names in it that are not among `names`.
        self.listing: tuple[int, list[str]] = (fingerprints.UNSURE, [])
        self._zone_files: list[str] = []
        self._uses_local_time = False
        zones.loaded.clear()  # so that it holds just the zones that new rows depend on
        try:
            self._restore(files.read_bytes(self._path, 1024 * files.MIB))
        except (OSError, Invalid, EOFError, ValueError, TypeError, MemoryError):
            return

    def keep(self, wanted: list[bool]) -> None:
        for column in self._columns():
            column[:] = compress(column, wanted)
        self.due_spans = {name: self.due_spans[name] for name in filter(self.due_spans.__contains__, self.names)}
        self.hand_added = {name: self.hand_added[name] for name in filter(self.hand_added.__contains__, self.names)}

    def add(self, entries: list[Entry]) -> None:
        in_order = len(self.rows)
        for at, column in enumerate(self._columns()):
            column.extend(map(itemgetter(at), entries))
        self.latest_run = max([self.latest_run, *map(itemgetter(-1), entries)])
        if len(self.rows) - in_order > 200:
            order = sorted(range(len(self.rows)), key=self._age)
            for column in self._columns():
                column[:] = map(column.__getitem__, order)
        else:
            for position in range(in_order, len(self.rows)):
                self._move_into_order(position)

    def save(self, now: str) -> None:
        """Does its best: a book that cannot be written must still be read."""
        if self.latest_run > now:  # the task with the wrong time may have been mended since
            self.latest_run = max((task.last_run for task in tasks_in(self.rows)), default="")
        zone_files = sorted({*self._zone_files, *(path for name in zones.loaded for path in zones.rule_files(name))})
        local = self._uses_local_time or "" in zones.loaded
        body = (
            self._columns(),
            self.due_spans,
            self.hand_added,
            self.listing,
            self.latest_run,
            zone_files,
            local,
            _zone_rules(zone_files, local),
        )
        try:
            files.replace(self._path, _HEADER + marshal.dumps(body, 2))  # any Python reads version 2
        except OSError:
            return

    def _restore(self, data: bytes) -> None:
        if not data.startswith(_HEADER):
            return
        columns, due_spans, hand_added, listing, latest_run, zone_files, local, rules = marshal.loads(
            memoryview(data)[len(_HEADER) :]
        )
        if rules == _zone_rules(zone_files, local):
            self.names, self.fingerprints, self.rows, self.quiet_until = columns
            self.due_spans, self.hand_added, self.listing = due_spans, hand_added, listing
            self.latest_run, self._zone_files, self._uses_local_time = latest_run, zone_files, local

    def _columns(self) -> list[list[Any]]:
        return [self.names, self.fingerprints, self.rows, self.quiet_until]

    def _age(self, position: int) -> bytes:
        row = self.rows[position]
        name, created, _ = row.split(b"\t", 2)
        return created + row.rsplit(b"\t", _FROM_ARRIVAL_ON)[1].rjust(18, b"0") + name

    def _move_into_order(self, position: int) -> None:
        low, high, age = 0, position, self._age(position)
        while low < high:  # `bisect` takes a key only from Python 3.10
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self._age(middle) < age else (low, middle)
        for column in self._columns():
            column.insert(low, column.pop(position))


def tasks_in(rows: Iterable[bytes]) -> Iterator[Task]:
    return (Task(row.decode().split("\t")) for row in rows)


def _zone_rules(zone_files: list[str], uses_local_time: bool) -> list[object]:
    """Changes whenever a slot or a time without an offset could come out differently."""
    local = machine.local_setting() if uses_local_time else None
    return [local, os.environ.get("PYTHONTZPATH"), *map(fingerprints.of, zone_files)]
