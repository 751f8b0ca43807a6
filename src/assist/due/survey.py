"""The book, the events and the time, taken together: what every view and every round starts from."""

from __future__ import annotations

from functools import cached_property

from assist.book.index import Index, awaited_events
from assist.book.task import Task
from assist.config import Settings
from assist.due.verdict import Verdict, credible_last_run, judge
from assist.events.detection import Events
from assist.home import Home
from assist.timing.instants import CLOCK_TOLERANCE, SECOND, Instant, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


class Survey:
    """Without `detect` it runs no source command and uses the events that the last round saw."""

    def __init__(self, home: Home, detect: bool = False, dry_run: bool = False) -> None:
        self.home = home
        self._dry_run = dry_run
        self.settings = Settings(home)
        self.events = Events(home, self.settings)
        if detect:
            self.events.detect(awaited_events(home), dry_run)
        self.as_of = self.events.as_of
        # After the clock is set back, `as_of` stays ahead of it for a while. Slots follow the clock.
        self.now = min(self.as_of, home.clock())
        self.slots_as_of = self.as_of if self.as_of - self.now < SECOND else self.now

    @cached_property
    def index(self) -> Index:
        return Index(self.home, may_write=not self._dry_run)

    @cached_property
    def stirring(self) -> list[Verdict]:
        """Includes every task that is due, overdue, unwired or unknown, goal steps aside."""
        return [verdict for verdict in self._stirring_with_steps if not verdict.task.goal]

    @cached_property
    def _stirring_with_steps(self) -> list[Verdict]:
        return self.index.judge_stirring(self.now, self.judge)

    def as_of_for(self, task: Task) -> Instant:
        """What to record as the task's `last_run`."""
        return self.slots_as_of if task.trigger.startswith("at:") else self.as_of

    def reread_book(self) -> None:
        for derived in ("index", "stirring", "_stirring_with_steps"):
            vars(self).pop(derived, None)

    def verdicts(self, tasks: Iterable[Task]) -> Iterator[Verdict]:
        events, now = self.events, self.now
        return (judge(task, events, now) for task in tasks if not task.goal)

    def judge(self, task: Task) -> Verdict:
        return judge(task, self.events, self.now)

    def goals_with_steps(self) -> set[str]:
        return {verdict.task.goal for verdict in self._stirring_with_steps if verdict.task.goal}

    def damaged(self) -> list[Verdict]:
        return [Verdict(Task.of({"id": name}), "unknown", cause) for name, cause in self.index.damaged.items()]

    def event_troubles(self) -> list[str]:
        events = self.events
        troubles = [*filter(None, [events.failure]), *events.bad_settings(), *events.ledger.errors.values()]
        return list(dict.fromkeys(troubles))

    def event_warnings(self) -> list[str]:
        return [*self.events.warnings, *self.events.clock_warnings()]

    def warnings(self) -> list[str]:
        future = to_text(self.now + CLOCK_TOLERANCE)[:19]
        wrong_clock = []
        for verdict in self.stirring:
            task = verdict.task
            if task.last_run > future and credible_last_run(task, self.now) is None:
                wrong_clock.append(
                    f"task {task.id}: last_run {task.last_run} is in the future (a wrong clock?); ignored"
                )
            elif task.created > future and task.event:
                wrong_clock.append(f"task {task.id}: created {task.created} is in the future; no event counts before")
        return [*self.index.warnings, *self.event_warnings(), *wrong_clock]

    def event_outcome(self) -> str:
        if self.events.failure:
            return "io"
        if self.events.bad_settings():
            return "invalid"
        return "partial" if self.events.ledger.errors else "ok"

    def outcome(self) -> str:
        outcome = self.event_outcome()
        cannot_tell = self.index.damaged or any(verdict.status == "unknown" for verdict in self.stirring)
        return "partial" if outcome == "ok" and cannot_tell else outcome
