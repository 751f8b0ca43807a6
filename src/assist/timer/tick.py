"""One tick starts what is due and waits for none of it: a timer never starts a job that is still running."""

from __future__ import annotations

from collections.abc import Iterator

from assist.checks.round import Round
from assist.due.survey import Survey
from assist.home import Home
from assist.jobs import Job
from assist.system import files
from assist.timer import heartbeat


def tick(home: Home, period: str = "") -> tuple[list[tuple[str, str, str]], Survey]:
    """What happened, as rows of a kind, a name and a text, and the survey behind it."""
    heartbeat.beat(home, period)
    round_ = Round.begin(home)
    survey = round_.survey
    for supervisor in round_.start():
        supervisor.leave()
    happened = [("event", event, subject) for _, event, subject in survey.events.fired]
    happened += [("check", check.task.id, check.task.title) for check in round_.to_run]
    happened += _wake_goals(survey)
    for job in filter(None, _configured_jobs(survey)):
        job.start().leave()
    return happened, survey


def _wake_goals(survey: Survey) -> Iterator[tuple[str, str, str]]:
    if not files.exists(survey.home.path("goals")):
        return
    from assist.goals.goal import read_all
    from assist.goals.status import GoalStatus

    for goal in read_all(survey.home)[0]:
        if goal.state == "active" and (status := GoalStatus(survey, goal)).wants_a_wake:
            Job(survey.home, "wake", goal.name, ["timer"]).start().leave()
            yield "wake", goal.name, status.decision.message


def _configured_jobs(survey: Survey) -> Iterator[Job | None]:
    home, config = survey.home, survey.config
    if config.get("patrol", "notify"):
        from assist.attention import notify
        from assist.attention.overview import Attention

        yield notify.due_job(Attention(survey))
    if page := config.get("tick", "report"):
        yield Job(home, "report", "", [config.path(page)])
    if config.get("sync", "remote"):
        from assist.wiki import schedule

        yield schedule.due_job(home, config)
