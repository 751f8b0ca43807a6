"""`var/events.json`: when each event last occurred, with the snapshots, so that both are committed together."""

from __future__ import annotations

from assist.errors import Invalid, Unreadable, cause_of
from assist.events.clock import Stamps
from assist.events.sources import Source
from assist.home import Home
from assist.system import files
from assist.system.mutex import Mutex
from assist.text import fold
from assist.timing.instants import END_OF_TIME, Instant, from_text, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # The open tasks that wait for an event, and whether every task could be read.
    Awaited = Callable[[], "tuple[list[Waiter], bool]"]

SUBJECTS_KEPT = 500
_FORMAT = 1


class Waiter:
    """A task that has heard its event up to an instant. `mark` changes when it runs."""

    def __init__(self, mark: str, event: str, subject: str, heard_until: Instant) -> None:
        self.mark = mark
        self.event = event
        self.subject = subject
        self.heard_until = heard_until


def lock(home: Home, patience: float = 60) -> Mutex:
    return Mutex(home.path("var/events.lock"), patience)


def matches(wanted: str, subject: str) -> bool:
    return wanted in ("", subject, stem(subject))


def stem(subject: str) -> str:
    return subject.rpartition(".")[0] or subject


class Ledger:
    """After the clock has gone far back, times no longer tell the order. `owed` then has the marks of the tasks
    that have yet to act on an event; that lasts until the clock has passed `unordered_until`.
    """

    def __init__(self, home: Home) -> None:
        """An empty one; `load` reads the stored one."""
        self._home = home
        self.occurred: dict[str, dict[str, Instant]] = {}
        self.emitted: list[str] = []
        self.snapshots: dict[str, dict[str, Any]] = {}
        self.errors: dict[str, str] = {}
        self.owed: set[str] = set()
        self.rewound: Instant = 0
        self._unordered_until: Instant = 0
        self._stored = self._state()
        self._stamps: Stamps | None = None
        self._misdated: list[tuple[str, str, Instant]] = []  # each with the time that gives its true place
        self._latest: dict[str, dict[str, tuple[Instant, str]]] = {}

    @classmethod
    def load(cls, home: Home) -> Ledger:
        ledger, path = cls(home), home.path("var/events.json")
        try:
            if (stored := files.read_json(path)) is not None:
                ledger._restore(stored)
        except (Invalid, LookupError, TypeError, ValueError, AttributeError) as error:
            raise Unreadable(
                f"{path} is damaged ({cause_of(error)}); move it away, and events are watched afresh"
            ) from None
        return ledger

    def latest(self, event: str, subject: str, are_files: bool = True) -> tuple[Instant, str] | None:
        """The time and the subject of the last occurrence that `subject` matches. "" matches any."""
        if subject and not are_files:
            time = self.occurred.get(event, {}).get(subject)
            return None if time is None else (time, subject)
        if event not in self._latest:
            in_order = sorted((time, name) for name, time in self.occurred.get(event, {}).items())
            self._latest[event] = {key: each for each in in_order for key in ("", each[1], stem(each[1]))}
        return self._latest[event].get(subject)

    def snapshot_of(self, source: Source) -> Any:
        snapshot = self.snapshots.get(source.event)
        return snapshot["seen"] if snapshot and snapshot["of"] == source.identity else None

    @property
    def stamps(self) -> Stamps:
        if self._stamps is None:
            times = [(time, event, name) for event, each in self.occurred.items() for name, time in each.items()]
            self._stamps = stamps = Stamps(self._home, [time for time, _, _ in times])
            self._unordered_until = max(self._unordered_until, stamps.abandoned)
            # An event from the future becomes one of now, so that one `done` settles it.
            for time, event, subject in sorted(each for each in times if each[0] > stamps.horizon):
                self.rewound = self.record(event, subject, true_place=time)
        return self._stamps

    def record(self, event: str, subject: str, true_place: Instant = END_OF_TIME) -> Instant:
        time = self.occurred.setdefault(event, {})[fold(subject)] = self.stamps.next()
        if time <= self._unordered_until:
            self._misdated.append((event, fold(subject), true_place))
        self._latest.clear()
        return time

    def save(self, awaited: Awaited) -> None:
        crowded = [event for event, subjects in self.occurred.items() if len(subjects) > 2 * SUBJECTS_KEPT]
        if crowded or self._misdated:
            waiters, are_all = awaited()
            self._note_debts(waiters, are_all)
            self._forget_old(crowded if are_all else [], waiters)
        # The ledger first: the stamp that is about to be replaced may be all that tells of a wrong clock.
        if (state := self._state()) != self._stored:
            files.write_json(self._home.path("var/events.json"), self._as_json())
            self._stored = state
        if self._stamps:
            self._stamps.save()

    def _note_debts(self, waiters: list[Waiter], are_all: bool) -> None:
        if are_all:
            self.owed &= {waiter.mark for waiter in waiters}
        places: dict[tuple[str, str], Instant] = {}
        for event, subject, place in sorted(self._misdated, key=lambda each: each[2]):
            places.update(((event, key), place) for key in ("", subject, stem(subject)))
        self.owed |= {each.mark for each in waiters if each.heard_until < places.get((each.event, each.subject), -1)}

    def _forget_old(self, events: list[str], waiters: list[Waiter]) -> None:
        needed = {(each.event, each.subject) for each in waiters}
        needed |= {(event, found[1]) for event, subject in needed if (found := self.latest(event, subject))}
        for event in events:
            subjects = self.occurred[event]
            for subject in sorted(subjects, key=subjects.__getitem__)[:-SUBJECTS_KEPT]:
                if (event, subject) not in needed:
                    del subjects[subject]

    def _state(self) -> tuple[object, ...]:
        occurred = {event: dict(subjects) for event, subjects in self.occurred.items()}
        copies = occurred, list(self.emitted), dict(self.snapshots), dict(self.errors), set(self.owed)
        return *copies, self.rewound, self._unordered_until

    def _as_json(self) -> dict[str, object]:
        return {
            "format": _FORMAT,
            "occurred": {
                event: {subject: to_text(time) for subject, time in subjects.items()}
                for event, subjects in self.occurred.items()
            },
            "emitted": self.emitted,
            "snapshots": self.snapshots,
            "errors": self.errors,
            "owed": sorted(self.owed),
            "rewound": to_text(self.rewound),
            "unordered_until": to_text(min(self._unordered_until, END_OF_TIME)),
        }

    def _restore(self, stored: Any) -> None:
        if stored["format"] != _FORMAT:
            raise Invalid(f"its format is {stored['format']}, which needs a newer assist")
        for event, subjects in stored["occurred"].items():
            self.occurred[event] = {subject: from_text(time) for subject, time in subjects.items()}
        self.emitted, self.owed = list(stored["emitted"]), set(stored["owed"])
        self.snapshots = {event: {"of": s["of"], "seen": s["seen"]} for event, s in stored["snapshots"].items()}
        self.errors = {event: fold(error) for event, error in stored["errors"].items()}
        self.rewound, self._unordered_until = from_text(stored["rewound"]), from_text(stored["unordered_until"])
        self._stored = self._state()
