"""What is known of events: as the last round left it, until `detect` looks again."""

from __future__ import annotations

import os

from assist.config import Settings
from assist.errors import AssistError, Unreadable, describe
from assist.events import ledger as ledgers
from assist.events import polling as sights
from assist.events.ledger import Ledger
from assist.events.sources import SESSION_EVENTS, declared
from assist.home import Home
from assist.system import files
from assist.system.mutex import Mutex
from assist.text import fold
from assist.timing import durations
from assist.timing.instants import DAY, Instant, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.events.ledger import Awaited

_UNRECORDED = "var/events-unrecorded"  # tells the views; being empty, it fits on a full disk


class Events:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._home = home
        self._settings = settings
        self.sources = declared(settings)
        self.as_of = home.clock()
        self.fired: list[tuple[Instant, str, str]] = []
        self.warnings: list[str] = []
        self.failure = ""  # why the ledger could not be read or written
        self._blindness: dict[str, tuple[str, str] | None] = {}
        try:
            self.ledger, self._is_readable = Ledger.load(home), True
        except (AssistError, OSError) as error:
            self.ledger, self._is_readable, self.failure = Ledger(home), False, describe(error)
        if not self.failure and os.path.lexists(home.path(_UNRECORDED)):
            self.failure = "events cannot be recorded: the last round failed to, and `assist due events` says why"
            self.ledger.errors.update(dict.fromkeys(self.ledger.snapshots, self.failure))

    def detect(self, awaited: Awaited, dry_run: bool = False) -> None:
        home, sources, seen = self._home, self.sources.values(), None
        if not self._is_readable or not os.path.isdir(home.root):
            return
        had_failed, self.failure = bool(self.failure), ""
        if dry_run:
            self._enter(self.ledger, sights.look(home, sources, self.ledger))
            return
        slowest = max(durations.seconds(source.timeout) for source in sources)
        try:
            # Rounds take turns to look. The ledger's own lock is held only for the commit, so that a slow
            # source holds up no `emit` and no `done`.
            with Mutex(home.path("var/sources.lock"), 60 + slowest):
                seen = sights.look(home, sources, Ledger.load(home))
                with ledgers.lock(home):
                    ledger = Ledger.load(home)
                    self._enter(ledger, seen)
                    ledger.save(awaited)
                if had_failed:
                    files.remove(home.path(_UNRECORDED))
            self.ledger = ledger
        except (AssistError, OSError) as error:
            self.failure, self.fired = f"events cannot be recorded: {describe(error)}", []
            files.try_to_touch(home.path(_UNRECORDED))
            # What is not stored would fire again, so it is neither acted on nor passed over in silence.
            self.ledger.errors = {
                event: sight.error or f"{event} has occurred, but {self.failure}"
                for event, sight in (seen or sights.look(home, sources, self.ledger)).items()
                if sight.error or sight.subjects
            }

    def latest(self, event: str, subject: str) -> Instant | None:
        source = self.sources.get(event)
        found = self.ledger.latest(event, subject, are_files=source is not None and source.watches_files)
        return found[0] if found else None

    def blindness(self, event: str) -> tuple[str, str] | None:
        """The verdict and its reason, if nobody can tell here whether `event` has occurred."""
        if event not in self._blindness:
            self._blindness[event] = self._find_blindness(event)
        return self._blindness[event]

    def bad_settings(self) -> list[str]:
        problems = [*self._settings.problems.values(), *(source.problem for source in self.sources.values())]
        return [problem for problem in dict.fromkeys(problems) if problem]

    def clock_warnings(self) -> list[str]:
        rewound = self.ledger.rewound
        if rewound and abs(self.as_of - rewound) < DAY:
            return [f"events were dated in the future (a wrong clock?) and now count as of {to_text(rewound)}"]
        return []

    def _find_blindness(self, event: str) -> tuple[str, str] | None:
        source = self.sources.get(event)
        if not self._is_readable:
            return "unknown", self.failure
        if cause := (source.problem if source else self._settings.problems.get("")) or self.ledger.errors.get(event):
            return "unknown", cause
        if event in self.ledger.emitted or (source and self.ledger.snapshot_of(source) is not None):
            return None
        absence = source.absence() if source else f"config.ini does not declare [event {event}]"
        return ("unwired", fold(f"{event} has no source: {absence}")) if absence else None

    def _enter(self, ledger: Ledger, seen: dict[str, sights.Sight]) -> None:
        ledger.errors = {event: sight.error for event, sight in seen.items() if sight.error}
        for event, sight in seen.items():
            source = self.sources[event]
            if sight.snapshot is not None:
                ledger.snapshots[event] = {"of": source.identity, "seen": sight.snapshot}
            elif not sight.error and event in ledger.snapshots:
                del ledger.snapshots[event]
                if absence := source.absence():
                    self.warnings.append(fold(f"the source of {event} has vanished: {absence}"))
            for subject in sight.subjects:
                if not _hook_came_first(ledger, event, subject, self.as_of):
                    self.fired.append((ledger.record(event, subject), event, fold(subject)))
        if not self._settings.problems:
            ledger.snapshots = {event: each for event, each in ledger.snapshots.items() if event in self.sources}
        self.as_of = ledger.stamps.next()


def emit(home: Home, event: str, subject: str, awaited: Awaited, once: bool = False, patience: float = 60) -> None:
    """With `once`, a subject that has occurred already keeps the time that it has."""
    with ledgers.lock(home, patience):
        ledger = Ledger.load(home)
        if not (once and subject and ledger.latest(event, subject)):
            ledger.record(event, subject)
        if event not in ledger.emitted:
            ledger.emitted.append(event)
        ledger.save(awaited)


def stamp(home: Home, awaited: Awaited) -> Instant:
    """Now, but later than every recorded event and earlier than every one to come."""
    with ledgers.lock(home):
        ledger = Ledger.load(home)
        time = ledger.stamps.next()
        ledger.save(awaited)
    return time


def begin_waiting(home: Home, event: str, subject: str, since: Instant, awaited: Awaited) -> Instant | None:
    """Dates no event to come before `since`, even if the clock is set back. Returns a past one that is not before."""
    with ledgers.lock(home):
        try:
            ledger = Ledger.load(home)
        except Unreadable:
            return None  # every verdict will say so
        ledger.stamps.none_before(since)
        ledger.save(awaited)
    occurrence = ledger.latest(event, subject)
    return occurrence[0] if occurrence and occurrence[0] >= since else None


def _hook_came_first(ledger: Ledger, event: str, marker: str, now: Instant) -> bool:
    """A marker's name can be used again, so only a recent hook speaks for it."""
    session = ledgers.stem(marker)
    raised = ledger.occurred.get(event, {}).get(session)
    return event in SESSION_EVENTS and session != marker and raised is not None and now - raised < DAY
