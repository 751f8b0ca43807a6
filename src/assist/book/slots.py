"""What a task's own file says about when it is due."""

from __future__ import annotations

from collections.abc import Iterator

from assist.book.task import Task
from assist.errors import Invalid
from assist.timing import recurrence
from assist.timing.instants import CLOCK_TOLERANCE, END_OF_TIME, Instant, from_text


def slots_after(task: Task, after: Instant) -> Iterator[Instant]:
    return iter(()) if task.event else recurrence.slots_after(task.recur, task.start, task.tz, after, task.at_clock)


def slot_after(task: Task, after: Instant) -> Instant | None:
    return next(slots_after(task, after), None)


def awaited_slot(task: Task, last_run: Instant | None) -> Instant | None:
    """The slot from which a task on the clock is due."""
    return task.start if task.recur == "once" else slot_after(task, -1 if last_run is None else last_run)


def is_overdue(task: Task, now: Instant) -> bool:
    return bool(task.due) and task.state == "pending" and from_text(task.due) < now and not has_met_deadline(task, now)


def has_met_deadline(task: Task, now: Instant) -> bool:
    """A recurring task stays pending. It has if it was done, and could not come due again before the deadline."""
    if task.recur == "once" or task.fail_count != "0" or (last_run := credible_last_run(task, now)) is None:
        return False
    try:
        again = (
            recurrence.interval(task.recur).one_after(last_run, task.tz) if task.event else slot_after(task, last_run)
        )
    except Invalid:
        return False
    return again is None or again > from_text(task.due)


def credible_last_run(task: Task, now: Instant) -> Instant | None:
    """A `last_run` from a wrong clock's future is ignored, so the task runs once and gets a right one."""
    if task.last_run and (last_run := from_text(task.last_run)) <= now + CLOCK_TOLERANCE:
        return last_run
    return None


def quiet_until(task: Task) -> Instant:
    """Before this instant a pending task is neither overdue nor in need of a look, if the clock is right."""
    if task.event or task.goal or task.fail_count != "0" or task.dependencies or task.claimed:
        return 0
    try:
        slot = awaited_slot(task, from_text(task.last_run) if task.last_run else None)
    except Invalid:
        return 0
    return min(END_OF_TIME if slot is None else slot, from_text(task.due) if task.due else END_OF_TIME)
