"""A failing check stays due for ever, but is not run for ever in every round."""

from __future__ import annotations

from assist.book.slots import credible_last_run
from assist.due.survey import Survey
from assist.due.verdict import Verdict, by_trigger
from assist.timing.instants import HOUR, MINUTE, SECOND, Instant, whole_second

QUICK_RETRIES = 3


def gap(failures: int) -> int:
    return 30 * SECOND if failures < QUICK_RETRIES else min(2 * MINUTE << min(failures - QUICK_RETRIES, 5), HOUR)


def withheld_until(survey: Survey, verdict: Verdict) -> Instant | None:
    task, now = verdict.task, survey.now
    if verdict.reason != "retry" or (last_run := credible_last_run(task, now)) is None:
        return None
    if task.recur != "once" and by_trigger(task, survey.events, now).status == "due":
        return None  # one of its own slots has come
    until = whole_second(last_run) + gap(int(task.fail_count))
    return min(until, verdict.next_run or until) if until > now else None
