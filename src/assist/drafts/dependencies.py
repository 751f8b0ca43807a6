"""Keeps a task from being given an `after` that could never be met."""

from __future__ import annotations

from assist.book import store
from assist.book.index import Index
from assist.book.task import Task
from assist.errors import Invalid, NotFound
from assist.home import Home


def problems(home: Home, task: Task, before: Task | None) -> list[str]:
    """Only with what is new, so that a task whose dependency was lost can still be edited."""
    known = set(before.dependencies if before else ())
    added = [name for name in task.dependencies if name not in known]
    found = [f"after: {problem}" for name in added if (problem := _unfit(home, name))]
    if before and (name := _leading_back(home, added, task.id.lower())):
        found.append(f"after: {name} would make a cycle, in which task {task.id} waits for itself")
    if before and before.recur == "once" != task.recur:
        waiting = [each.id for each in Index(home).open_tasks() if task.id.lower() in each.dependencies]
        found += [f"recur: task {name} waits for this one to finish; change its --after first" for name in waiting]
    return found


def _unfit(home: Home, name: str) -> str:
    try:
        dependency = store.read(home, name).task
    except (Invalid, NotFound) as error:
        return str(error)
    return "" if dependency.recur == "once" else f"task {name} recurs, so it is never finished; name a one-off task"


def _leading_back(home: Home, starts: list[str], target: str) -> str:
    """Closed tasks are followed too, since they can be reopened."""
    seen: set[str] = set()
    for start in starts:
        ahead = [start]
        while ahead:
            if (name := ahead.pop()) == target:
                return start
            if name not in seen:
                seen.add(name)
                ahead += _dependencies_of(home, name)
    return ""


def _dependencies_of(home: Home, name: str) -> list[str]:
    try:
        return store.read(home, name).task.dependencies
    except (Invalid, NotFound):
        return []
