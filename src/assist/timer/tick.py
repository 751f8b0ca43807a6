"""One tick starts what is due and waits for none of it: a timer never starts a job that is still running."""

from __future__ import annotations

from functools import partial

from assist import jobs as chores
from assist.checks.round import Round
from assist.due.survey import Survey
from assist.home import Home
from assist.system import files
from assist.timer import heartbeat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


def tick(home: Home, period: str = "") -> tuple[list[tuple[str, str, str]], Survey]:
    """What happened, as rows of a kind, a name and a text, and the survey behind it."""
    heartbeat.beat(home, period)
    round_ = Round(home)
    survey = round_.survey
    for supervisor in round_.start():
        supervisor.leave()
    happened = [("event", event, subject) for _, event, subject in survey.events.fired]
    happened += [("check", check.task.id, check.task.title) for check in round_.to_run]
    happened += _wake_goals(survey)
    _start_chores(survey)
    return happened, survey


def _wake_goals(survey: Survey) -> Iterator[tuple[str, str, str]]:
    if not files.exists(survey.home.path("goals")):
        return
    from assist.goals.goal import read_all
    from assist.goals.status import Outlook

    for goal in read_all(survey.home)[0]:
        if goal.state == "active" and (outlook := Outlook(survey, goal)).wants_a_wake:
            _in_background(partial(chores.watched, survey.home, "wakes", partial(_wake, survey.home, goal.name)))
            yield "wake", goal.name, outlook.decision.message


def _wake(home: Home, name: str) -> None:
    from assist.goals.wake import wake

    wake(home, name, by_timer=True)


def _start_chores(survey: Survey) -> None:
    home, settings = survey.home, survey.settings
    if command := settings.get("patrol", "notify"):
        from assist.attention import notify
        from assist.attention.overview import Attention

        if notify.has_work(Attention(survey)):
            _in_background(partial(notify.deliver, home, command))
    if page := settings.get("tick", "report"):
        _in_background(partial(chores.alone, home, "report", partial(_write_page, home, settings.path(page))))
    if settings.get("sync", "remote"):
        from assist.wiki import timer

        if timer.is_due(home, settings):
            _in_background(partial(timer.sync, home, settings))


def _write_page(home: Home, path: str) -> None:
    from assist.page import write_page

    write_page(home, path)


def _in_background(work: Callable[[], object]) -> None:
    from assist.system.detached import Detached

    Detached(work).leave()
