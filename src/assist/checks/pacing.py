"""A failed command stays due for ever, but is not run for ever in every round.

A check only looks, so it is tried again and again, ever more slowly. A job, which is a todo with a command, may have
done half its work: it waits for its next slot, unless it has `retries`.
"""

from __future__ import annotations

from assist.book.slots import credible_last_run
from assist.book.task import Task
from assist.checks.history import CheckRun
from assist.due.survey import Survey
from assist.due.verdict import Verdict, by_trigger
from assist.timing.instants import END_OF_TIME, HOUR, MINUTE, SECOND, Instant, from_text, whole_second

QUICK_RETRIES = 3
NEXT_SLOT = END_OF_TIME


def gap(failures: int) -> int:
    return 30 * SECOND if failures < QUICK_RETRIES else min(2 * MINUTE << min(failures - QUICK_RETRIES, 5), HOUR)


def is_job(task: Task) -> bool:
    return task.kind == "todo" and bool(task.command)


def needs_person(task: Task) -> bool:
    failures = int(task.fail_count)
    return failures >= QUICK_RETRIES or (is_job(task) and failures > int(task.retries or 0))


def retry_number(survey: Survey, task: Task, runs: list[CheckRun]) -> int:
    """Which retry of its slot a run would be now. 0 if it is the slot's first run."""
    if task.fail_count == "0" or _has_new_slot(survey, task):
        return 0
    return runs[-1].retry + 1 if runs and runs[-1].retry is not None else int(task.fail_count)


def withheld_until(survey: Survey, verdict: Verdict, runs: list[CheckRun]) -> Instant | None:
    """`NEXT_SLOT` if no retry is to come."""
    task, now = verdict.task, survey.now
    if not (retry := retry_number(survey, task, runs)):
        return None
    if is_job(task) and retry > int(task.retries or 0):
        return NEXT_SLOT
    until = whole_second(credible_last_run(task, now) or 0) + gap(retry if is_job(task) else int(task.fail_count))
    return min(until, verdict.next_run or until) if until > now else None


def was_moved_past(task: Task, time: Instant) -> bool:
    """Whether a one-off has been given a time later than a run's, which asks for another run."""
    return task.recur == "once" and not task.event and task.start > time


def _has_new_slot(survey: Survey, task: Task) -> bool:
    if task.recur == "once" and task.last_run and not was_moved_past(task, from_text(task.last_run)):
        return False
    return by_trigger(task, survey.events, survey.now).status == "due"
