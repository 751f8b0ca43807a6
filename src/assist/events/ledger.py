"""`var/events.json`: when each event last occurred, with the snapshots, so that both are committed together.

It also keeps the order of things. Under its lock, `stamp` gives out times that strictly increase, so an event is
always either before or after a round or a `done`.
"""

from __future__ import annotations

from assist.errors import Invalid, Unreadable
from assist.events.sources import Source
from assist.home import Home
from assist.system import files
from assist.system.mutex import Mutex
from assist.text import fold
from assist.timing.instants import CLOCK_TOLERANCE, Instant, from_text, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    # The event and subject of each open task that waits for one; None if some task cannot be read.
    Awaited = Callable[[], "Iterable[tuple[str, str]] | None"]

SUBJECTS_KEPT = 500
_FORMAT = 1


def lock(home: Home, patience: float = 60) -> Mutex:
    return Mutex(home.path("var/events.lock"), patience)


def matches(wanted: str, subject: str) -> bool:
    return wanted in (subject, stem(subject))


def stem(subject: str) -> str:
    return subject.rpartition(".")[0] or subject


class Ledger:
    def __init__(self, home: Home) -> None:
        """An empty one; `load` reads the stored one."""
        self._home = home
        self.occurred: dict[str, dict[str, Instant]] = {}
        self.emitted: list[str] = []
        self.snapshots: dict[str, dict[str, Any]] = {}
        self.errors: dict[str, str] = {}
        self.rewound: Instant = 0
        self._stored = self._state()
        self._last_stamp: Instant | None = None
        self._latest: dict[str, dict[str, tuple[Instant, str]]] = {}

    @classmethod
    def load(cls, home: Home) -> Ledger:
        ledger, path = cls(home), home.path("var/events.json")
        try:
            if (stored := files.read_json(path)) is not None:
                ledger._restore(stored)
        except (Invalid, LookupError, TypeError, ValueError, AttributeError) as error:
            raise Unreadable(f"{path} is damaged ({error}); move it away, and events are watched afresh") from None
        return ledger

    def latest(self, event: str, subject: str) -> tuple[Instant, str] | None:
        """The time and the subject of the last occurrence that `subject` matches. "" matches any."""
        if event not in self._latest:
            in_order = sorted((time, name) for name, time in self.occurred.get(event, {}).items())
            self._latest[event] = {key: each for each in in_order for key in ("", each[1], stem(each[1]))}
        return self._latest[event].get(subject)

    def snapshot_of(self, source: Source) -> Any:
        snapshot = self.snapshots.get(source.event)
        return snapshot["seen"] if snapshot and snapshot["of"] == source.identity else None

    def stamp(self) -> Instant:
        self._last_stamp = max(self._home.clock(), self._previous_stamp() + 1)
        return self._last_stamp

    def stamp_nothing_before(self, time: Instant) -> None:
        self._last_stamp = max(time - 1, self._previous_stamp())

    def record(self, event: str, subject: str) -> Instant:
        time = self.occurred.setdefault(event, {})[fold(subject)] = self.stamp()
        self._latest.clear()
        return time

    def forget_old(self, awaited: Awaited) -> None:
        crowded = [event for event, subjects in self.occurred.items() if len(subjects) > 2 * SUBJECTS_KEPT]
        if not crowded or (needs := awaited()) is None:
            return
        needed = {(event, found[1]) for event, subject in needs if (found := self.latest(event, subject))}
        for event in crowded:
            subjects = self.occurred[event]
            for subject in sorted(subjects, key=subjects.__getitem__)[:-SUBJECTS_KEPT]:
                if (event, subject) not in needed:
                    del subjects[subject]

    def save(self) -> None:
        if self._last_stamp is not None:  # needs no fsync: after a power cut the clock has moved on
            files.overwrite(self._home.path("var/last-stamp"), b"%020d\n" % self._last_stamp)
        if (state := self._state()) != self._stored:
            occurred = {event: {name: to_text(time) for name, time in each.items()} for event, each in state[0].items()}
            files.write_json(
                self._home.path("var/events.json"),
                {
                    "format": _FORMAT,
                    "occurred": occurred,
                    "emitted": self.emitted,
                    "snapshots": self.snapshots,
                    "errors": self.errors,
                    "rewound": to_text(self.rewound) if self.rewound else None,
                },
            )
            self._stored = state

    def _state(self) -> tuple[Any, ...]:
        occurred = {event: dict(subjects) for event, subjects in self.occurred.items()}
        return occurred, list(self.emitted), dict(self.snapshots), dict(self.errors), self.rewound

    def _restore(self, stored: Any) -> None:
        if stored["format"] != _FORMAT:
            raise Invalid(f"its format is {stored['format']}, which needs a newer assist")
        for event, subjects in stored["occurred"].items():
            self.occurred[event] = {subject: from_text(time) for subject, time in subjects.items()}
        self.emitted = list(stored["emitted"])
        self.snapshots = {event: {"of": s["of"], "seen": s["seen"]} for event, s in stored["snapshots"].items()}
        self.errors = {event: fold(error) for event, error in stored["errors"].items()}
        self.rewound = from_text(stored["rewound"]) if stored["rewound"] else 0
        self._stored = self._state()

    def _previous_stamp(self) -> Instant:
        if self._last_stamp is None:
            now = self._home.clock()
            times = [(time, event, name) for event, each in self.occurred.items() for name, time in each.items()]
            known = [0, self._stored_stamp(), *(time for time, _, _ in times)]
            self._last_stamp = max(time for time in known if time <= now + CLOCK_TOLERANCE)
            # An event from a wrong clock's future becomes one of now, so that one `done` settles it.
            for _, event, subject in sorted(each for each in times if each[0] > now + CLOCK_TOLERANCE):
                self.record(event, subject)
                self.rewound = now
        return self._last_stamp

    def _stored_stamp(self) -> Instant:
        try:
            return int(files.read_bytes(self._home.path("var/last-stamp")))
        except (OSError, ValueError, Invalid):
            return 0
