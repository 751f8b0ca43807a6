"""What is known of events: as the last round left it, until `detect` looks again."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from assist.book.task import Task
from assist.config import Config
from assist.errors import AssistError, Unreadable, describe
from assist.events import gaps, polling, waiters, watches
from assist.events import ledger as ledgers
from assist.events.clock import EventClock
from assist.events.ledger import Ledger, Snapshot
from assist.events.sources import HOOKED, SESSION_EVENTS, Source, declared
from assist.hints import Literal
from assist.home import Home
from assist.system import files, paths
from assist.system.mutex import Mutex
from assist.text import fold
from assist.timing import durations
from assist.timing.instants import DAY, Instant, to_text

Doubt = tuple[Literal["unwired", "unknown"], str]


class Events:
    def __init__(self, home: Home, config: Config) -> None:
        self._home = home
        self._config = config
        self.sources = declared(config)
        self.as_of = home.clock()
        self.fired: list[tuple[Instant, str, str]] = []
        self.warnings: list[str] = []
        self.failure = ""  # why the ledger could not be read or written
        self._is_round = False  # only a round takes a place of its own in the order of events
        self._cannot_tell: dict[str, Doubt | None] = {}
        try:
            self.ledger, self._is_readable = ledgers.load(home), True
        except (AssistError, OSError) as error:
            self.ledger, self._is_readable, self.failure = Ledger.empty(), False, describe(error)
        else:
            self._heed_marks(self.sources.values())

    @property
    def commands(self) -> list[Source]:
        """The sources that may be slow."""
        return [source for source in self.sources.values() if source.is_command]

    def detect(self, dry_run: bool = False, commands: bool = True) -> None:
        """Without `commands`, those sources stay as they were last seen, and nothing waits for them."""
        self._is_round = True
        chosen = [source for source in self.sources.values() if commands or not source.is_command]
        self.look_at(chosen, dry_run)
        if not self.failure:
            self._heed_marks(source for source in self.commands if not commands)

    def look_at(self, sources: Collection[Source], dry_run: bool = False) -> None:
        home, events = self._home, {source.event for source in sources}
        seen: dict[str, polling.Observation] = {}
        if not (self._is_readable or dry_run):
            ledgers.note_existence(home)  # it is about to be moved away
        if not self._is_readable or not paths.is_folder(home.root):
            return
        had_failed, self.failure = bool(self.failure), ""
        if dry_run:
            self.ledger = ledgers.load(home)
            self._enter(self.ledger, EventClock(home, self.ledger), polling.look(home, sources, self.ledger))
            return
        try:
            self._look_and_commit(events, seen)
            for mark in self._marks_covered_by(seen) if had_failed else ():
                files.remove(home.path(mark))
        except (AssistError, OSError) as error:
            self.failure, self.fired = f"events cannot be recorded: {describe(error)}", []
            for mark in set(map(_mark_of, sources)):
                files.try_to_touch(home.path(mark))
            # What is not stored would fire again, so it is neither acted on nor passed over in silence.
            seen.update(polling.look(home, self._unseen(events, seen), self.ledger))
            for event, found in seen.items():
                self.ledger.errors.pop(event, None)
                if found.error or found.subjects or self._lost(self.ledger, event, found):
                    self.ledger.errors[event] = found.error or f"{event} may have occurred, but {self.failure}"

    def occurrences(self, event: str, subject: str, after: Instant) -> list[tuple[Instant, str]]:
        """The time and subject of what `subject` matches, oldest first. Each subject has only its last time."""
        return [each for each in self.ledger.occurrences(event, subject, self._are_files(event)) if each[0] > after]

    def news_for(self, task: Task, last_run: Instant | None, name: str = "") -> Instant | None:
        """When the task's event, or the gap `name` in it, last came, if the task has yet to act on that."""
        name, owed = name or task.event, self.ledger.owed
        if not (found := self.ledger.latest(name, task.subject, self._are_files(task.event))):
            return None
        is_new = found[0] > waiters.heard_until(task, last_run) or (owed and waiters.mark(task, name) in owed)
        return found[0] if is_new else None

    def gap_for(self, task: Task, last_run: Instant | None) -> Doubt | None:
        """The verdict and its reason, if the task's event may have come while its source was not there."""
        for gap in gaps.names(task.event):
            if gap in self.ledger.occurred and self.news_for(task, last_run, gap) is not None:
                return "unwired", gaps.reason(task, gap)
        return None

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

    def _are_files(self, event: str) -> bool:
        return event in self.sources and self.sources[event].watches_files

    def _heed_marks(self, sources: Iterable[Source]) -> None:
        marks = {source.event: _mark_of(source) for source in sources}
        if standing := {mark for mark in set(marks.values()) if paths.is_taken(self._home.path(mark))}:
            self.failure = "events cannot be recorded: the last round failed to, and `assist due events` says why"
            unsure = (event for event in self.ledger.snapshots if marks.get(event) in standing)
            self.ledger.errors.update(dict.fromkeys(unsure, self.failure))

    def _marks_covered_by(self, seen: Collection[str]) -> set[str]:
        passed_over = (each for each in self.sources.values() if each.event not in seen and not each.problem)
        return {_mark_of(self.sources[event]) for event in seen} - set(map(_mark_of, passed_over))

    def _look_and_commit(self, events: Collection[str], seen: dict[str, polling.Observation]) -> None:
        """Rounds take turns to look, at commands and at files apart: a slow source holds up only other commands."""
        home, unseen = self._home, self._unseen(events, seen)
        if commands := [source for source in unseen if source.is_command]:
            slowest = max(durations.seconds(source.timeout) for source in self.commands)
            with Mutex(home.path("var/sources.lock"), 60 + slowest):
                seen.update(polling.look(home, commands, ledgers.load(home)))
                # Settings that were changed meanwhile may have their snapshots already, which the old would undo.
                self._config = Config(home)
                self.sources = declared(self._config)
                for source in commands:
                    if source.event not in self.sources or self.sources[source.event].identity != source.identity:
                        del seen[source.event]
                self._look_and_commit(events, seen)
            return
        with Mutex(home.path("var/watches.lock")):
            seen.update(polling.look(home, unseen, ledgers.load(home)))
            with ledgers.Change(home) as (ledger, clock):
                self._enter(ledger, clock, seen)
        self.ledger = ledger

    def _unseen(self, events: Collection[str], seen: Collection[str]) -> list[Source]:
        return [source for event, source in self.sources.items() if event in events and event not in seen]

    def _enter(self, ledger: Ledger, clock: EventClock, seen: dict[str, polling.Observation]) -> None:
        not_looked_at = {event for event, source in self.sources.items() if not source.problem} - seen.keys()
        ledger.errors = {event: error for event, error in ledger.errors.items() if event in not_looked_at}
        undeclared = () if self._config.problems else ledger.snapshots.keys() - self.sources.keys()
        missed: list[tuple[str, str, str]] = []
        for event, found in {**dict.fromkeys(undeclared, polling.Observation()), **seen}.items():
            if found.error:
                ledger.errors[event] = found.error
                continue
            source = self.sources.get(event)
            missed += ((event, gaps.VANISHED, fold(subject)) for subject in self._lost(ledger, event, found))
            if source and found.snapshot is not None:
                is_first_sight = ledger.snapshot_of(source) is None
                ledger.snapshots[event] = Snapshot(of=source.identity, seen=found.snapshot, root=source.root)
                for subject in map(fold, found.subjects):
                    if _hook_came_first(ledger, event, subject, self.as_of):
                        continue
                    if is_first_sight:
                        missed.append((event, gaps.APPEARED, subject))
                    else:
                        self.fired.append((clock.record(event, subject), event, subject))
            elif ledger.snapshots.pop(event, None) and source and (absence := source.absence()):
                self.warnings.append(fold(f"the source of {event} has vanished: {absence}"))
        self._enter_gaps(clock, missed)
        if self._is_round:
            self.as_of = clock.next()

    def _lost(self, ledger: Ledger, event: str, found: polling.Observation) -> list[str]:
        """The subjects that went out of sight with a source that has vanished or was repointed."""
        if (old := ledger.snapshots.get(event)) is None:
            return []
        if found.snapshot is None:
            return sorted(watches.held(old.of, old.seen))
        source = self.sources[event]
        if source.was(old.of, old.root):
            return []
        return sorted(watches.held(old.of, old.seen) - watches.held(source.identity, found.snapshot))

    def _enter_gaps(self, clock: EventClock, missed: list[tuple[str, str, str]]) -> None:
        """A gap matters only to the tasks that waited through it, and a damaged file may be one of them."""
        if not missed:
            return
        tasks, are_all = waiters.read(self._home)
        awaited = {(task.event, paths.comparable(task.subject)) for task in tasks}
        for event, kind, subject in missed:
            if not are_all or any((event, name) in awaited for name in Ledger.names_of(subject)):
                clock.record(gaps.name(event, kind), subject)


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

    It looks at the source, which parts the changes before now from those after. Returns the time of an occurrence
    or a gap that is already recorded and would wrongly count too.
    """
    try:
        with ledgers.Change(home) as (_, clock):
            clock.advance_to(since)
    except Unreadable:
        return None  # every verdict will say so
    events = Events(home, Config(home))
    if (source := events.sources.get(event)) and source.watch != "emit":
        events.look_at([source])
        if events.failure:
            raise Unreadable(events.failure)
    found = (events.ledger.latest(name, subject) for name in (event, *gaps.names(event)))
    return max((each[0] for each in found if each and each[0] >= since), default=None)


def _mark_of(source: Source) -> str:
    """The file that tells the views that a look could not be recorded. Being empty, it fits on a full disk."""
    return "var/commands-unrecorded" if source.is_command else "var/events-unrecorded"


def _hook_came_first(ledger: Ledger, event: str, marker: str, now: Instant) -> bool:
    """A marker's name can be used again, so only a recent hook speaks for it."""
    session = ledger.names_of(marker)[-1]
    raised = ledger.occurred.get(event, {}).get(session)
    return event in SESSION_EVENTS and session != paths.comparable(marker) and raised is not None and now - raised < DAY
