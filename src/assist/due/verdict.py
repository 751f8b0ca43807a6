"""Decides whether a task is due. It does no I/O of its own: the events and the time are handed in."""

from __future__ import annotations

from assist.book.task import Task
from assist.errors import Invalid
from assist.timing import recurrence
from assist.timing.instants import CLOCK_TOLERANCE, END_OF_TIME, Instant, from_text, whole_second

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.events.detection import Events
    from assist.events.ledger import Waiter

VERDICTS = ("due", "waiting", "paused", "finished", "unwired", "unknown")
CANNOT_TELL = ("unwired", "unknown")
NEEDS_A_LOOK = ("due", *CANNOT_TELL)


class Verdict:
    """`cause` is the slot or the event that a task is due for, or is held with. `next_run` is a slot to come."""

    __slots__ = ("cause", "next_run", "rearm_at", "reason", "status", "task")

    def __init__(
        self,
        task: Task,
        status: str,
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


def slot_after(task: Task, after: Instant) -> Instant | None:
    return None if task.event else recurrence.next_slot(task.recur, task.start, task.tz, after)


def is_overdue(task: Task, now: Instant) -> bool:
    return bool(task.due) and task.state == "pending" and from_text(task.due) < now


def failures(task: Task) -> str:
    return "failed once" if task.fail_count == "1" else f"failed {task.fail_count} times in a row"


def credible_last_run(task: Task, now: Instant) -> Instant | None:
    """A `last_run` from a wrong clock's future is ignored, so the task runs once and gets a right one."""
    if task.last_run and (last_run := from_text(task.last_run)) <= now + CLOCK_TOLERANCE:
        return last_run
    return None


def quiet_until(task: Task) -> Instant:
    """Before this instant a pending task is neither overdue nor in need of a look, if the clock is right."""
    if task.event or task.goal or task.fail_count != "0":
        return 0
    try:
        slot = _awaited_slot(task, from_text(task.last_run) if task.last_run else None)
    except Invalid:
        return 0
    return min(END_OF_TIME if slot is None else slot, from_text(task.due) if task.due else END_OF_TIME)


def stays_due_until_next_run(verdict: Verdict, now: Instant) -> bool:
    """Whether time alone changes nothing about this verdict before its `next_run`."""
    task = verdict.task
    is_credible = not task.last_run or credible_last_run(task, now) is not None
    return verdict.reason == "clock" and verdict.next_run is not None and is_credible


def _awaited_slot(task: Task, last_run: Instant | None) -> Instant | None:
    if task.recur == "once":
        return task.start
    return slot_after(task, -1 if last_run is None else last_run)


def _by_clock(task: Task, now: Instant) -> Verdict:
    slot = _awaited_slot(task, credible_last_run(task, now))
    if slot is None:
        return Verdict(task, "finished")
    if slot > now:
        return Verdict(task, "waiting", "", None, slot)
    return Verdict(task, "due", "clock", slot, None if task.recur == "once" else slot_after(task, now))


def _by_event(task: Task, events: Events, now: Instant) -> Verdict:
    event = task.event
    last_run = None if task.recur == "once" else credible_last_run(task, now)
    rearm_at = None
    if last_run is not None:
        rearm_at = recurrence.interval(task.recur).one_after(whole_second(last_run), task.tz)
        rearm_at = rearm_at if rearm_at > now else None
    cause = events.latest(event, task.subject)
    if cause is not None and cause <= _heard_until(task, last_run):
        cause = cause if events.ledger.owed and _mark(task) in events.ledger.owed else None
    if cause is not None and rearm_at is None:
        return Verdict(task, "due", "event", cause)
    status, reason = events.blindness(event) or ("waiting", "")
    return Verdict(task, status, reason, cause, None, rearm_at)


def as_waiter(task: Task) -> Waiter:
    from assist.events.ledger import Waiter

    last_run = from_text(task.last_run) if task.last_run and task.recur != "once" else None
    return Waiter(_mark(task), task.event, task.subject, _heard_until(task, last_run))


def _heard_until(task: Task, last_run: Instant | None) -> Instant:
    return max(from_text(task.armed) if task.armed else from_text(task.created) - 1, last_run or 0)


def _mark(task: Task) -> str:
    return f"{task.id} {task.last_run} {task.trigger}"
