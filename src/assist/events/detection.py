"""What is known of events: as the last round left it, until `detect` looks again."""

from __future__ import annotations

from assist.config import Config
from assist.errors import AssistError, Unreadable, describe
from assist.events import ledger as ledgers
from assist.events import polling
from assist.events.clock import EventClock
from assist.events.ledger import Ledger, Snapshot
from assist.events.sources import HOOKED, SESSION_EVENTS, declared
from assist.hints import Literal
from assist.home import Home
from assist.system import files, paths
from assist.system.mutex import Mutex
from assist.text import fold
from assist.timing import durations
from assist.timing.instants import DAY, Instant, to_text

Doubt = tuple[Literal["unwired", "unknown"], str]

_UNRECORDED = "var/events-unrecorded"  # tells the views; being empty, it fits on a full disk


class Events:
    def __init__(self, home: Home, config: Config) -> None:
        self._home = home
        self._config = config
        self.sources = declared(config)
        self.as_of = home.clock()
        self.fired: list[tuple[Instant, str, str]] = []
        self.warnings: list[str] = []
        self.failure = ""  # why the ledger could not be read or written
        self._cannot_tell: dict[str, Doubt | None] = {}
        try:
            self.ledger, self._is_readable = ledgers.load(home), True
        except (AssistError, OSError) as error:
            self.ledger, self._is_readable, self.failure = Ledger.empty(), False, describe(error)
        if not self.failure and paths.is_taken(home.path(_UNRECORDED)):
            self.failure = "events cannot be recorded: the last round failed to, and `assist due events` says why"
            self.ledger.errors.update(dict.fromkeys(self.ledger.snapshots, self.failure))

    def detect(self, dry_run: bool = False) -> None:
        home, sources, seen = self._home, self.sources.values(), None
        if not self._is_readable or not paths.is_folder(home.root):
            return
        had_failed, self.failure = bool(self.failure), ""
        if dry_run:
            self._enter(self.ledger, EventClock(home, self.ledger), polling.look(home, sources, self.ledger))
            return
        slowest = max(durations.seconds(source.timeout) for source in sources)
        try:
            # Rounds take turns to look. The ledger's own lock is held only for the commit, so that a slow
            # source holds up no `emit` and no `done`.
            with Mutex(home.path("var/sources.lock"), 60 + slowest):
                seen = polling.look(home, sources, ledgers.load(home))
                with ledgers.Change(home) as (ledger, clock):
                    self._enter(ledger, clock, seen)
                if had_failed:
                    files.remove(home.path(_UNRECORDED))
            self.ledger = ledger
        except (AssistError, OSError) as error:
            self.failure, self.fired = f"events cannot be recorded: {describe(error)}", []
            files.try_to_touch(home.path(_UNRECORDED))
            # What is not stored would fire again, so it is neither acted on nor passed over in silence.
            self.ledger.errors = {
                event: found.error or f"{event} has occurred, but {self.failure}"
                for event, found in (seen or polling.look(home, sources, self.ledger)).items()
                if found.error or found.subjects
            }

    def latest(self, event: str, subject: str) -> Instant | None:
        source = self.sources.get(event)
        found = self.ledger.latest(event, subject, are_files=source is not None and source.watches_files)
        return found[0] if found else None

    def cannot_tell(self, event: str) -> Doubt | None:
        """The verdict and its reason, if nobody can tell here whether `event` has occurred."""
        if event not in self._cannot_tell:
            self._cannot_tell[event] = self._find_cannot_tell(event)
        return self._cannot_tell[event]

    def bad_settings(self) -> list[str]:
        problems = [*self._config.problems.values(), *(source.problem for source in self.sources.values())]
        return [problem for problem in dict.fromkeys(problems) if problem]

    def clock_warnings(self) -> list[str]:
        rewound = self.ledger.rewound
        if rewound and abs(self.as_of - rewound) < DAY:
            return [f"events were dated in the future (a wrong clock?) and now count as of {to_text(rewound)}"]
        return []

    def _find_cannot_tell(self, event: str) -> Doubt | None:
        source = self.sources.get(event)
        if not self._is_readable:
            return "unknown", self.failure
        if cause := (source.problem if source else self._config.problems.get("")) or self.ledger.errors.get(event):
            return "unknown", cause
        if event in self.ledger.emitted or (source and self.ledger.snapshot_of(source) is not None):
            return None
        if event in SESSION_EVENTS and files.names_in(self._home.path(HOOKED)):
            return None
        absence = source.absence() if source else f"config.ini does not declare [event {event}]"
        return ("unwired", fold(f"{event} has no source: {absence}")) if absence else None

    def _enter(self, ledger: Ledger, clock: EventClock, seen: dict[str, polling.Observation]) -> None:
        ledger.errors = {event: found.error for event, found in seen.items() if found.error}
        for event, found in seen.items():
            source = self.sources[event]
            if found.snapshot is not None:
                ledger.snapshots[event] = Snapshot(of=source.identity, seen=found.snapshot)
            elif not found.error and event in ledger.snapshots:
                del ledger.snapshots[event]
                if absence := source.absence():
                    self.warnings.append(fold(f"the source of {event} has vanished: {absence}"))
            for subject in found.subjects:
                if not _hook_came_first(ledger, event, subject, self.as_of):
                    self.fired.append((clock.record(event, fold(subject)), event, fold(subject)))
        if not self._config.problems:
            ledger.snapshots = {event: each for event, each in ledger.snapshots.items() if event in self.sources}
        self.as_of = clock.next()


def emit(home: Home, event: str, subject: str, once: bool = False, patience: float = 60) -> None:
    """With `once`, a subject that has occurred already keeps the time that it has."""
    with ledgers.Change(home, patience) as (ledger, clock):
        if not (once and subject and ledger.latest(event, subject)):
            clock.record(event, subject)
        if event not in ledger.emitted:
            ledger.emitted.append(event)


def ordered_now(home: Home) -> Instant:
    """Now, but later than every recorded event and earlier than every one to come."""
    with ledgers.Change(home) as (_, clock):
        return clock.next()


def begin_waiting(home: Home, event: str, subject: str, since: Instant) -> Instant | None:
    """Makes sure that every later event counts for a task created at `since`, even if the clock is set back.

    Returns the time of an occurrence that is already recorded and would wrongly count too.
    """
    try:
        with ledgers.Change(home) as (ledger, clock):
            clock.advance_to(since)
    except Unreadable:
        return None  # every verdict will say so
    occurrence = ledger.latest(event, subject)
    return occurrence[0] if occurrence and occurrence[0] >= since else None


def _hook_came_first(ledger: Ledger, event: str, marker: str, now: Instant) -> bool:
    """A marker's name can be used again, so only a recent hook speaks for it."""
    session = ledger.names_of(marker)[-1]
    raised = ledger.occurred.get(event, {}).get(session)
    return event in SESSION_EVENTS and session != marker and raised is not None and now - raised < DAY
