"""What a person is told after adding a task: how its times were understood, and whether anything will deliver it."""

from __future__ import annotations

from assist.agents.hook_settings import installed_clis
from assist.book.slots import slot_after
from assist.book.task import Task
from assist.config import Config
from assist.home import Home
from assist.timer.heartbeat import Heartbeat
from assist.timing import display
from assist.timing.instants import Instant, from_text


def understood(task: Task, now: Instant) -> list[str]:
    def moment(instant: Instant) -> str:
        return f"{display.in_zone(instant, task.tz)}, {display.relative(instant, now)}"

    if task.event:
        pace = "" if task.recur == "once" else f", at most once in {task.recur[6:]}"
        said = [f"due on {task.trigger[3:]}{pace}"]
    else:
        first = slot_after(task, -1) or task.start
        said = [f"due {moment(first)}" if task.recur == "once" else f"{task.recur}, first {moment(first)}"]
    return [*said, f"deadline {moment(from_text(task.due))}"] if task.due else said


def delivery_gaps(home: Home, task: Task) -> list[str]:
    is_ticking = Heartbeat(home, home.clock()).state == "alive"
    if task.command or task.goal:
        return [] if is_ticking else ["no timer is ticking, so nothing will run it; see `assist schedule install`"]
    if installed_clis() or (is_ticking and Config(home).get("patrol", "notify")):
        return []
    return ["nothing will remind you of it yet, since no hook is installed; see `assist help checks`"]
