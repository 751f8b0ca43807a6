"""Decides whether a task is due. It does no I/O of its own: the events and the time are handed in."""

from __future__ import annotations

from assist.book.slots import awaited_slot, credible_last_run, slot_after
from assist.book.task import Task
from assist.book.values import CHECK_FAILED, is_id
from assist.errors import Invalid
from assist.events import gaps
from assist.events.detection import Events
from assist.hints import Literal
from assist.text import quote
from assist.timing import recurrence
from assist.timing.instants import Instant, from_text, whole_second

Status = Literal["due", "waiting", "paused", "finished", "unwired", "unknown"]

VERDICTS = ("due", "waiting", "paused", "finished", "unwired", "unknown")
CANNOT_TELL = ("unwired", "unknown")
NEEDS_A_LOOK = ("due", *CANNOT_TELL)


class Verdict:
    """`cause` is the slot or the event that a task is due for, or is held with. `next_run` is a slot to come."""

    __slots__ = ("cause", "next_run", "rearm_at", "reason", "status", "task")

    def __init__(
        self,
        task: Task,
        status: Status,
        reason: str = "",
        cause: Instant | None = None,
        next_run: Instant | None = None,
        rearm_at: Instant | None = None,
    ) -> None:
        self.task = task
        self.status = status
        self.reason = reason
        self.cause = cause
        self.next_run = next_run
        self.rearm_at = rearm_at

    @property
    def next_time(self) -> Instant | None:
        """Its next slot, or the end of the interval that holds back an event that has come."""
        return self.rearm_at if self.task.event and self.cause else self.next_run


def judge(task: Task, events: Events, now: Instant) -> Verdict:
    if task.state != "pending":
        return Verdict(task, "paused" if task.state == "paused" else "finished")
    verdict = by_trigger(task, events, now)
    if task.fail_count != "0":
        verdict = Verdict(task, "due", "retry", verdict.cause, verdict.next_run)
    if task.not_before and (until := from_text(task.not_before)) > now:
        next_run = until if verdict.status == "due" else verdict.next_run and max(verdict.next_run, until)
        if verdict.status != "finished":
            return Verdict(task, "waiting", "snoozed", None, None if task.event else next_run, verdict.rearm_at)
    return verdict


def by_trigger(task: Task, events: Events, now: Instant) -> Verdict:
    """The verdict as if the task had neither failed nor been snoozed."""
    try:
        return _by_clock(task, now) if task.trigger[0] == "a" else _by_event(task, events, now)
    except Invalid as error:
        return Verdict(task, "unknown", str(error))


def may_have_missed_its_event(verdict: Verdict) -> bool:
    return verdict.status == "unwired" and gaps.is_reason(verdict.task, verdict.reason)


def failures(task: Task) -> str:
    return "failed once" if task.fail_count == "1" else f"failed {task.fail_count} times in a row"


def stays_due_until_next_run(verdict: Verdict, now: Instant) -> bool:
    """Whether time alone changes nothing about this verdict before its `next_run`."""
    task = verdict.task
    is_credible = not task.last_run or credible_last_run(task, now) is not None
    return verdict.reason == "clock" and verdict.next_run is not None and is_credible


def _by_clock(task: Task, now: Instant) -> Verdict:
    slot = awaited_slot(task, credible_last_run(task, now))
    if slot is None:
        return Verdict(task, "finished")
    if slot > now:
        return Verdict(task, "waiting", "", None, slot)
    return Verdict(task, "due", "clock", slot, None if task.recur == "once" else slot_after(task, now))


def _by_event(task: Task, events: Events, now: Instant) -> Verdict:
    event = task.event
    if event == CHECK_FAILED and task.subject and not is_id(task.subject):
        raise Invalid(f"the subject of {CHECK_FAILED} is a check's id, which {quote(task.subject)} is not")
    last_run = None if task.recur == "once" else credible_last_run(task, now)
    rearm_at = None
    if last_run is not None:
        rearm_at = recurrence.interval(task.recur).one_after(whole_second(last_run), task.tz)
        rearm_at = rearm_at if rearm_at > now else None
    cause = events.news_for(task, last_run)
    if cause is not None and rearm_at is None:
        return Verdict(task, "due", "event", cause)
    doubt = events.cannot_tell(event)
    if cause is None and not (doubt and doubt[0] == "unknown"):
        doubt = events.gap_for(task, last_run) or doubt
    status, reason = doubt or ("waiting", "")
    return Verdict(task, status, reason, cause, None, rearm_at)
