"""The book, the events and the time, taken together: what every view and every round starts from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from assist.book import store
from assist.book.index import Index
from assist.book.slots import credible_last_run
from assist.book.task import Task
from assist.config import Config
from assist.due.dependencies import Dependencies
from assist.due.verdict import CANNOT_TELL, Verdict, judge, stays_due_until_next_run
from assist.errors import Invalid
from assist.events.detection import Events
from assist.home import Home
from assist.timing import zones
from assist.timing.instants import CLOCK_TOLERANCE, SECOND, Instant, to_text

_MOST_DOUBTS = 10


class Survey:
    """It has the events that the last round saw, and runs no source command. With `dry_run` it writes no cache."""

    def __init__(self, home: Home, dry_run: bool = False) -> None:
        self.home = home
        self._dry_run = dry_run
        self.config = Config(home)
        self.events = Events(home, self.config)
        self._take_the_time()

    @classmethod
    def after_detection(cls, home: Home, dry_run: bool = False, commands: bool = True) -> Survey:
        """Without `commands` it looks only at files, and never waits for a slow source."""
        survey = cls(home, dry_run)
        survey.events.detect(dry_run, commands)
        survey._take_the_time()
        return survey

    def _take_the_time(self) -> None:
        self.as_of = self.events.as_of
        # After the clock is set back, `as_of` stays ahead of it for a while. Slots follow the clock.
        self.now = min(self.as_of, self.home.clock())
        self.slots_as_of = self.as_of if self.as_of - self.now < SECOND else self.now

    @cached_property
    def index(self) -> Index:
        return Index(self.home, may_write=not self._dry_run)

    @cached_property
    def dependencies(self) -> Dependencies:
        return Dependencies(self._find)

    def _find(self, name: str) -> Task | None:
        """One verdict is not worth reading the whole book for, and a task may be newer than the index."""
        if "index" in vars(self) and (task := self.index.find(name)):
            return task
        try:
            return store.read_file(self.home, name).task
        except (Invalid, OSError):
            return self.index.find(name)  # its file may be named in capitals

    @cached_property
    def may_be_due(self) -> list[Verdict]:
        """Includes every task that is due, overdue, unwired, unknown or claimed, goal steps aside."""
        return [verdict for verdict in self._with_steps if not verdict.task.goal]

    @cached_property
    def _with_steps(self) -> list[Verdict]:
        """A task that is due by the calendar is not worked out again before its next slot."""
        index, now, verdicts = self.index, self.now, []
        for task in index.may_be_due(now):
            if task.tz and (span := index.due_span(task, now)):
                verdicts.append(Verdict(task, "due", "clock", *span))
            else:
                verdicts.append(verdict := judge(task, self.events, now))
                if task.tz and stays_due_until_next_run(verdict, now):
                    index.note_due_span(task, now, verdict.cause or 0, verdict.next_run or 0)
        index.save_if_worthwhile()  # with each task's own verdict only, since the rest depends on other files
        return list(map(self.dependencies.applied_to, verdicts))

    def due_with_a_command(self) -> list[Verdict]:
        return [verdict for verdict in self.may_be_due if verdict.status == "due" and verdict.task.command]

    def as_of_for(self, task: Task) -> Instant:
        """What to record as the task's `last_run`."""
        return self.slots_as_of if task.trigger.startswith("at:") else self.as_of

    def reread_book(self) -> None:
        for derived in ("index", "dependencies", "may_be_due", "_with_steps"):
            vars(self).pop(derived, None)

    def verdicts(self, tasks: Iterable[Task]) -> Iterator[Verdict]:
        return (self.judge(task) for task in tasks if not task.goal)

    def judge(self, task: Task) -> Verdict:
        return self.dependencies.applied_to(judge(task, self.events, self.now))

    def goals_with_steps(self) -> set[str]:
        return {verdict.task.goal for verdict in self._with_steps if verdict.task.goal}

    def damaged(self) -> list[Verdict]:
        return [Verdict(Task.of({"id": name}), "unknown", cause) for name, cause in self.index.damaged.items()]

    def doubts(self) -> list[str]:
        """What a view that lists only due tasks must say as well."""
        untold = [verdict for verdict in self.may_be_due if verdict.status in CANNOT_TELL]
        said = [f"cannot tell when {verdict.task.id} is due: {verdict.reason}" for verdict in untold[:_MOST_DOUBTS]]
        if rest := len(untold) - len(said):
            said.append(f"cannot tell for {rest} more; `assist due run` lists them")
        return [*said, *self.index.damaged.values(), *self.event_troubles()]

    def event_troubles(self) -> list[str]:
        events = self.events
        troubles = [*filter(None, [events.failure]), *events.bad_settings(), *events.ledger.errors.values()]
        return list(dict.fromkeys(troubles))

    def event_warnings(self) -> list[str]:
        return [*self.events.warnings, *self.events.clock_warnings()]

    def warnings(self) -> list[str]:
        future = to_text(self.now + CLOCK_TOLERANCE)[:19]
        wrong_clock = []
        for verdict in self.may_be_due:
            task = verdict.task
            if task.last_run > future and credible_last_run(task, self.now) is None:
                wrong_clock.append(
                    f"task {task.id}: last_run {task.last_run} is in the future (a wrong clock?); ignored"
                )
            elif task.created > future and task.event:
                wrong_clock.append(f"task {task.id}: created {task.created} is in the future; no event counts before")
        return [*self.index.warnings, *self.event_warnings(), *wrong_clock, *zones.local_warnings()]

    def event_outcome(self) -> str:
        if self.events.failure:
            return "io"
        if self.events.bad_settings():
            return "invalid"
        return "partial" if self.events.ledger.errors else "ok"

    def outcome(self) -> str:
        outcome = self.event_outcome()
        cannot_tell = self.index.damaged or any(verdict.status == "unknown" for verdict in self.may_be_due)
        return "partial" if outcome == "ok" and cannot_tell else outcome
