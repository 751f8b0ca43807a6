"""The order of events, whatever the machine's clock does.

Event times strictly increase, so an event is always either before or after a round or a `done`. They stay ahead of a
clock that is set back a little. When it is set far back, they start again from the new time and no longer tell the
order. The ledger then lists, as `owed`, the tasks that have yet to act on an event, until the clock has passed
`unordered_until`.
"""

from __future__ import annotations

from assist.errors import Invalid
from assist.events import gaps, waiters
from assist.home import Home
from assist.system import files, paths
from assist.timing.instants import CLOCK_TOLERANCE, END_OF_TIME, Instant, from_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.events.ledger import Ledger


class EventClock:
    """Dates the events of one change to the ledger, under its lock."""

    def __init__(self, home: Home, ledger: Ledger) -> None:
        self._home = home
        self._ledger = ledger
        self._path = home.path("var/last-stamp")
        self._misdated: list[tuple[Instant, str, str]] = []  # each with the time that gives its true place
        horizon = home.clock() + CLOCK_TOLERANCE
        known = [(time, event, name) for event, each in ledger.occurred.items() for name, time in each.items()]
        times = [0, self._stored(), *(time for time, _, _ in known)]
        self._last = max(time for time in times if time <= horizon)
        if max(times) > horizon:
            ledger.unordered_until = min(max(ledger.unordered_until, *times), END_OF_TIME)
        # An event from the future becomes one of now, so that one `done` settles it.
        for time, event, subject in sorted(each for each in known if each[0] > horizon):
            ledger.rewound = self.record(event, subject, true_place=time)

    def next(self) -> Instant:
        self._last = max(self._home.clock(), self._last + 1)
        return self._last

    def advance_to(self, time: Instant) -> None:
        self._last = max(time - 1, self._last)

    def record(self, event: str, subject: str, true_place: Instant = END_OF_TIME) -> Instant:
        self._ledger.enter(event, subject, time := self.next())
        if time <= self._ledger.unordered_until:
            self._misdated.append((true_place, event, subject))
        return time

    def note_debts(self) -> None:
        """Lists the tasks for which a misdated event is new, although its time says that it is old."""
        if not self._misdated:
            return
        tasks, are_all = waiters.read(self._home)
        awaited = [(task, name) for task in tasks for name in (task.event, *gaps.names(task.event))]
        owed = set(self._ledger.owed)
        if are_all:
            owed &= {waiters.mark(task, name) for task, name in awaited}
        places = {
            (event, name): place
            for place, event, subject in sorted(self._misdated)
            for name in self._ledger.names_of(subject)
        }
        for task, name in awaited:
            last_run = from_text(task.last_run) if task.last_run and task.recur != "once" else None
            if waiters.heard_until(task, last_run) < places.get((name, paths.comparable(task.subject)), -1):
                owed.add(waiters.mark(task, name))
        self._ledger.owed = sorted(owed)

    def save(self) -> None:
        files.overwrite(self._path, b"%020d\n" % self._last)  # no fsync: after a power cut the clock has moved on

    def _stored(self) -> Instant:
        try:
            return int(files.read_bytes(self._path))
        except (OSError, ValueError, Invalid):
            return 0
