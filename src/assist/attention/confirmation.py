"""How the times of a new or changed task were understood, and whether anything will deliver it."""

from __future__ import annotations

from assist.agents.hook_settings import installed_clis
from assist.book.slots import awaited_slot, credible_last_run
from assist.book.task import Task
from assist.config import Config
from assist.heartbeat import Heartbeat
from assist.home import Home
from assist.timing import display
from assist.timing.instants import Instant, from_text


def understood(task: Task, now: Instant) -> list[str]:
    return [when_due(task, now), deadline(task, now)] if task.due else [when_due(task, now)]


def when_due(task: Task, now: Instant) -> str:
    if task.is_backlog:
        return "no time of its own, so it is in the backlog"
    if task.event:
        pace = "" if task.recur == "once" else f", at most once in {task.recur.removeprefix('every:')}"
        return f"due on {task.trigger.removeprefix('on:')}{pace}"
    if task.recur == "once":
        return f"due {_moment(task.start, task, now)}"
    last_run = credible_last_run(task, now)
    if (slot := awaited_slot(task, last_run)) is None:
        return f"{task.recur}, with no slot left"
    return f"{task.recur}, {'first' if last_run is None else 'next'} {_moment(slot, task, now)}"


def deadline(task: Task, now: Instant) -> str:
    """Empty if it has none."""
    return task.due and f"deadline {_moment(from_text(task.due), task, now)}"


def delivery_gaps(home: Home, task: Task) -> list[str]:
    is_ticking = Heartbeat(home, home.clock()).state == "alive"
    if task.command or task.goal:
        return [] if is_ticking else ["no timer is ticking, so nothing will run it; see `assist schedule install`"]
    if task.is_backlog or installed_clis() or (is_ticking and Config(home).get("patrol", "notify")):
        return []
    return ["nothing will remind you of it yet, since no hook is installed; see `assist help checks`"]


def _moment(instant: Instant, task: Task, now: Instant) -> str:
    return f"{display.in_zone(instant, task.tz)}, {display.relative(instant, now)}"
