"""`var/events.json`: when each event last occurred, with the snapshots, so that both are committed together."""

from __future__ import annotations

from functools import cached_property

from assist import stored
from assist.book.slots import credible_last_run
from assist.errors import Invalid, Unreadable
from assist.events import gaps, waiters
from assist.events.clock import EventClock
from assist.events.sources import Source
from assist.hints import Any
from assist.home import Home
from assist.system import files, paths
from assist.system.mutex import Mutex
from assist.timing.instants import CLOCK_TOLERANCE, Instant

SUBJECTS_KEPT = 500
_FILE = "var/events.json"
_WITNESS = ".events-recorded"  # tells a lost ledger from a first use, also when all of var/ is lost
_ADVICE = "move it away; events are then watched afresh, and the tasks that waited for one are `unwired`"


class Snapshot(stored.Stored):
    of: str  # the source's identity
    seen: Any
    root: str | None = None  # where the root was, so that a copy of it knows its own sources


class Ledger(stored.Stored):
    FORMAT = 1

    occurred: dict[str, dict[str, Instant]]
    emitted: list[str] = []
    snapshots: dict[str, Snapshot] = {}
    errors: dict[str, str] = {}
    # After a clock was set far back; see `events.clock`.
    owed: list[str] = []
    rewound: Instant = 0
    unordered_until: Instant = 0

    @classmethod
    def empty(cls) -> Ledger:
        return cls(occurred={})

    @staticmethod
    def names_of(file_name: str) -> tuple[str, str, str]:
        """The subjects that match a file: any, its name, and its name without the extension."""
        name = paths.comparable(file_name)
        return "", name, name.rpartition(".")[0] or name

    @classmethod
    def is_named(cls, file_name: str, subject: str) -> bool:
        return paths.comparable(subject) in cls.names_of(file_name)

    def latest(self, event: str, subject: str, are_files: bool = True) -> tuple[Instant, str] | None:
        """The time and the subject of the last occurrence that `subject` matches. "" matches any."""
        if subject and not are_files:
            time = self.occurred.get(event, {}).get(subject)
            return None if time is None else (time, subject)
        if event not in self._latest:
            in_order = sorted((time, name) for name, time in self.occurred.get(event, {}).items())
            self._latest[event] = {name: each for each in in_order for name in self.names_of(each[1])}
        return self._latest[event].get(paths.comparable(subject))

    def occurrences(self, event: str, subject: str, are_files: bool = True) -> list[tuple[Instant, str]]:
        """The last occurrence of each subject that `subject` matches, oldest first."""
        return sorted(
            (time, name)
            for name, time in self.occurred.get(event, {}).items()
            if (self.is_named(name, subject) if are_files else subject in ("", name))
        )

    def snapshot_of(self, source: Source) -> Any:
        snapshot = self.snapshots.get(source.event)
        return snapshot.seen if snapshot and source.was(snapshot.of, snapshot.root) else None

    def enter(self, event: str, subject: str, time: Instant) -> None:
        self.occurred.setdefault(event, {})[subject] = time
        self._latest.clear()

    def strike(self, event: str, subject: str) -> None:
        del self.occurred[event][subject]
        self._latest.clear()

    def forget_old(self, home: Home) -> None:
        if crowded := [event for event, subjects in self.occurred.items() if len(subjects) > 2 * SUBJECTS_KEPT]:
            tasks, are_all = waiters.read(home)
            needed = {(name, task.subject) for task in tasks for name in (task.event, *gaps.names(task.event))}
            needed |= {(event, found[1]) for event, subject in needed if (found := self.latest(event, subject))}
            for event in crowded if are_all else ():
                subjects = self.occurred[event]
                for subject in sorted(subjects, key=subjects.__getitem__)[:-SUBJECTS_KEPT]:
                    if (event, subject) not in needed:
                        del subjects[subject]

    @cached_property
    def _latest(self) -> dict[str, dict[str, tuple[Instant, str]]]:
        return {}


def load(home: Home) -> Ledger:
    return _stored(home) or _begun(home)


def note_existence(home: Home) -> None:
    if not files.exists(home.path(_WITNESS)) and files.exists(home.path(_FILE)):
        files.try_to_touch(home.path(_WITNESS))


def _stored(home: Home) -> Ledger | None:
    try:
        return stored.load(home.path(_FILE), Ledger, _ADVICE)
    except Invalid as error:
        raise Unreadable(*error.args) from None


def _begun(home: Home) -> Ledger:
    """One that follows a lost ledger has a gap for all that is being waited for."""
    ledger = Ledger.empty()
    if files.exists(home.path(_WITNESS)):
        now, (tasks, _) = home.clock(), waiters.read(home)
        # Within a second, a task's times can be ahead of the clock.
        heard = (waiters.heard_until(task, credible_last_run(task, now)) + 1 for task in tasks)
        time = max([now, *(each for each in heard if each <= now + CLOCK_TOLERANCE)])
        for task in (*tasks, *waiters.damaged(home)):
            ledger.enter(gaps.name(task.event, gaps.LOST), task.subject, time)
    return ledger


class Change:
    """A `with` block that has the ledger and its clock under their lock, and commits them at its end."""

    def __init__(self, home: Home, patience: float = 60) -> None:
        self._home = home
        self._mutex = Mutex(home.path("var/events.lock"), patience)

    def __enter__(self) -> tuple[Ledger, EventClock]:
        self._mutex.__enter__()
        try:
            found = _stored(self._home)
            self._before = (found or Ledger.empty()).to_data()
            self._ledger = found or _begun(self._home)
            self._is_a_new_start = found is None and files.exists(self._home.path(_WITNESS))
            self._clock = EventClock(self._home, self._ledger)
        except BaseException:
            self._mutex.__exit__()
            raise
        return self._ledger, self._clock

    def __exit__(self, kind: object, *_: object) -> None:
        try:
            if kind is None:
                self._clock.note_debts()
                self._ledger.forget_old(self._home)
                # The ledger first: the time that is about to be replaced may be all that tells of a wrong clock.
                if self._is_a_new_start or self._ledger.to_data() != self._before:
                    stored.save(self._home.path(_FILE), self._ledger)
                self._clock.save()
                note_existence(self._home)
        finally:
            self._mutex.__exit__()
