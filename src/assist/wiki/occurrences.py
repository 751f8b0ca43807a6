"""Which occurrence of a task a line shows, so that a tick settles that one and no other.

For a task that runs once, it is its `last_run`, which tells if it was done and reopened since. For one that recurs,
it is a checksum of its schedule and the last instant that the line speaks for.
"""

from __future__ import annotations

import re

from assist.book.slots import credible_last_run, slot_after
from assist.book.task import Task
from assist.due.verdict import Verdict
from assist.errors import Refused
from assist.timing.instants import END_OF_TIME, SECOND, Instant, from_text, whole_second
from assist.wiki.markup import checksum


def why_no_box(task: Task) -> str:
    if task.goal:
        return "it is a step of a goal"
    if task.is_standing:
        return "it is a check, or has a command"
    return "it is paused" if task.state == "paused" else ""


def shown(verdict: Verdict) -> str:
    """Empty if there is nothing to tick."""
    task = verdict.task
    if why_no_box(task):
        return ""
    if task.recur == "once":
        return f"{_last_run(task):x}"
    if verdict.status != "due":
        return ""
    if task.event:
        through = verdict.cause or _last_run(task)
    else:  # up to the next slot rather than up to now, which would change the page at every sync
        through = END_OF_TIME if verdict.next_run is None else verdict.next_run - SECOND
    return f"{_schedule(task)}.{through:x}"


def last_run_for(task: Task, occurrence: str, now: Instant) -> Instant | None:
    """The `last_run` that settles the occurrence, or None if it is settled. Raises `Refused` if no tick can."""
    if not task.is_open:
        return None
    if reason := why_no_box(task):
        raise Refused(reason)
    has_failed = task.fail_count != "0"
    if task.recur == "once":
        return whole_second(now) if has_failed or occurrence in ("", f"{_last_run(task):x}") else None
    if not occurrence:
        raise Refused("the line showed no occurrence that was due")
    if not (parts := re.fullmatch(rf"{_schedule(task)}\.([0-9a-f]{{1,15}})", occurrence)):
        raise Refused("its schedule has changed since")
    through, last_run = int(parts[1], 16), credible_last_run(task, now) or -1
    # An event's instant can be a little ahead of the clock.
    through = min(through, now + SECOND if task.event else whole_second(now))
    if has_failed:
        return through if last_run <= through else None
    awaited = last_run + 1 if task.event else slot_after(task, last_run)
    return through if awaited is not None and awaited <= through else None


def _last_run(task: Task) -> Instant:
    return from_text(task.last_run) if task.last_run else 0


def _schedule(task: Task) -> str:
    return checksum(task.trigger, task.recur, task.tz)
