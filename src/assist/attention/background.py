"""Background work that keeps failing, or is due and does not start."""

from __future__ import annotations

from assist import jobs
from assist.attention.items import Fix, Item
from assist.checks import history
from assist.due.survey import Survey
from assist.errors import AssistError, describe
from assist.heartbeat import Heartbeat
from assist.text import counted
from assist.timing.instants import to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.goals.views.status import GoalStatus

_RETRY = {"sync": "assist sync", "report": "assist report", "notify": "assist patrol run", "check": "assist patrol run"}


class BackgroundTroubles:
    """`items` has the troubles that last, and `warnings` those that may yet pass."""

    def __init__(self, survey: Survey, timer: Heartbeat, goals: list[GoalStatus]) -> None:
        self.items: list[Item] = []
        self.warnings: list[str] = []
        if timer.failing_since and timer.has_ticked_thrice_since(timer.failing_since):
            since, cause = to_whole_text(timer.failing_since), timer.error or "they hang, or are killed"
            why = f"no tick has ended well since {since}, so due work may not start: {cause}"
            self.items.append(Item("chore", "tick", why, Fix("assist tick", "mend that, then"), since))
        try:
            failures = jobs.failures(survey.home)
        except OSError as error:
            why = f"cannot tell whether background work fails: {describe(error)}"
            self.items.append(Item("chore", "setbacks", why, Fix(advice="make that folder yours")))
            return
        due = _due_work(survey, goals) if any(each.is_unstarted for each in failures) else {}
        for each in failures:
            if each.is_unstarted and (each.job not in due or _has_started(survey, each.job)):
                continue
            has_failed_often = each.count >= each.LASTING and bool(each.cause)
            if has_failed_often or (each.is_unstarted and timer.has_ticked_thrice_since(each.since)):
                self.items.append(_item(each, due.get(each.job, "")))
            elif each.cause:
                self.warnings.append(f"{each.job} failed, and will be tried again: {each.cause}")


def _due_work(survey: Survey, goals: list[GoalStatus]) -> dict[str, str]:
    """The title of each job that is due. What has been paused, snoozed or settled since its launch is no trouble."""
    tasks = (verdict.task for verdict in survey.due_with_a_command())
    due = {jobs.Job(survey.home, "check", task.id).key: task.title for task in tasks}
    return due | {jobs.Job(survey.home, "wake", each.goal.name).key: "" for each in goals if each.wants_a_wake}


def _has_started(survey: Survey, job: str) -> bool:
    """A tick that lost a race notes its launch after the winner has started the check."""
    name, _, task_id = job.partition("-")
    try:
        return name == "check" and history.is_under_way(survey.home, task_id, history.read(survey.home, task_id))
    except (AssistError, OSError):
        return False


def _item(failures: jobs.Failures, title: str) -> Item:
    since = to_whole_text(failures.since)
    if failures.is_unstarted:
        cause = failures.cause or "its supervisor dies, hangs or is busy with others"
        why = f"it has been due since {since} and has not started: {cause}"
    else:
        why = f"failed {counted(failures.count, 'time')} since {since}: {failures.cause}"
    fix = Fix(_RETRY.get(failures.job.partition("-")[0], "assist doctor"))
    return Item("chore", failures.job, why, fix, since, title)
