"""One tick starts what is due and waits for none of it: a timer never starts a job that is still running."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

from assist import heartbeat, jobs
from assist.checks.round import Round
from assist.due.survey import Survey
from assist.errors import describe, outcome_of
from assist.home import Home
from assist.jobs import Job
from assist.system import files
from assist.timing.instants import END_OF_TIME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.goals.goal import Goal
    from assist.locks import Held


class Tick:
    """`happened` has rows of a kind, a name and a text. An error in one part stops no other."""

    def __init__(self, home: Home) -> None:
        self.happened: list[tuple[str, str, str]] = []
        self.errors: list[Exception] = []
        self._home = home
        self._awaited: set[str] = set()

    @cached_property
    def survey(self) -> Survey:
        """The round's, unless that could not begin."""
        return Survey(self._home)

    def run(self, period: str = "") -> Tick:
        self._try(lambda: heartbeat.beat(self._home, period))
        self._try(self._start_checks)
        self._try(self._start_wakes)
        if not self.errors:  # else it is not known what is due
            self._try(lambda: jobs.await_only(self._home, self._awaited))
        for start in (_start_sources, _start_notify, _start_report, _start_sync):
            self._try(partial(start, self.survey))
        self._try(lambda: heartbeat.note_end(self._home, describe(self.errors[0]) if self.errors else ""))
        return self

    @property
    def outcome(self) -> str:
        if self.errors:
            return outcome_of(self.errors[0])
        return "io" if self.survey.events.failure else "ok"

    def _try(self, part: Callable[[], None]) -> None:
        try:
            part()
        except Exception as error:
            self.errors.append(error)

    def _start_checks(self) -> None:
        round_ = Round.begin(self._home, commands=False)
        self.survey = round_.survey
        self.happened += [("event", event, subject) for _, event, subject in self.survey.events.fired]
        for supervisor in round_.start():
            supervisor.leave()
        self.happened += [("check", check.task.id, check.task.title) for check in round_.to_run]
        self._awaited.update(check.job.key for check in round_.checks if check.result in ("due", "running"))

    def _start_wakes(self) -> None:
        if files.exists(self._home.path("goals")):
            from assist.goals.listing import read_all
            from assist.goals.work.lane_folders import expire_snapshots
            from assist.locks import Held

            held = Held.if_readable(self._home)
            for goal in read_all(self._home, END_OF_TIME)[0]:
                self._try(partial(self._wake, goal, held))
            self._try(partial(expire_snapshots, self._home))

    def _wake(self, goal: Goal, held: Held | None) -> None:
        from assist.goals.views.status import GoalStatus

        if (status := GoalStatus(self.survey, goal, held)).wants_a_wake:
            (job := Job(self._home, "wake", goal.name, ["timer"])).start().leave()
            self.happened.append(("wake", goal.name, status.next_thing))
            self._awaited.add(job.key)


def _start_sources(survey: Survey) -> None:
    if survey.events.commands:
        _start(Job(survey.home, "sources"))


def _start_notify(survey: Survey) -> None:
    if survey.config.get("patrol", "notify"):
        from assist.attention import notify

        _start(notify.due_job(survey))


def _start_report(survey: Survey) -> None:
    if page := survey.config.get("tick", "report"):
        _start(Job(survey.home, "report", "", [survey.config.path(page)]))


def _start_sync(survey: Survey) -> None:
    if survey.config.get("sync", "remote"):
        from assist.wiki import schedule

        _start(schedule.due_job(survey.home, survey.config))


def _start(job: Job | None) -> None:
    if job:
        job.start().leave()
