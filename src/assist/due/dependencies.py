"""What a task's `after` does to its verdict."""

from __future__ import annotations

from collections.abc import Callable

from assist.book.task import Task
from assist.due.verdict import Verdict
from assist.errors import Invalid, NotFound


def with_dependencies(verdict: Verdict, read: Callable[[str], Task]) -> Verdict:
    task, is_waiting = verdict.task, False
    for name in task.dependencies if task.state == "pending" else ():
        try:
            other = read(name)
        except (Invalid, NotFound, OSError):
            return Verdict(task, "unknown", f"it is after {name}, which is missing or damaged")
        if not (other.is_open or other.is_finished):
            return Verdict(task, "unknown", f"it is after {name}, which was given up")
        is_waiting = is_waiting or other.is_open
    return Verdict(task, "waiting", "after") if is_waiting else verdict
