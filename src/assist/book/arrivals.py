"""`var/arrivals`: the last task of each of the last few seconds in which any was added, and its `arrival`."""

from __future__ import annotations

import re

from assist.book.task import Task
from assist.errors import Invalid
from assist.home import Home
from assist.system import files

_SECONDS_KEPT = 8  # more than one, since a task with a `created` of its own may come between two others


def numbered(home: Home, task: Task) -> Task:
    """A task that is about to be written, with its `arrival` unless it is the first. Needs the book's lock."""
    path = home.path("var/arrivals")
    try:
        lines = re.findall(r"(\S{20}) ([0-9]{1,18}) ([0-9a-f]{8,40})\n", files.read_text(path))
    except (OSError, Invalid):
        lines = []
    latest = {created: (int(arrival), name) for created, arrival, name in lines}
    arrival, name = latest.pop(task.created, (0, ""))
    # A crash may have kept that task from being written, and its number is then still free.
    free = arrival + bool(name and files.exists(home.path(f"tasks/{name}")))
    task = task.but(arrival=str(free)) if free and not task.arrival else task
    own = int(task.arrival or 0)
    latest[task.created] = (own, task.id) if own >= free else (arrival, name)
    kept = [f"{created} {arrival} {name}\n" for created, (arrival, name) in latest.items()][-_SECONDS_KEPT:]
    try:
        files.replace(path, "".join(kept).encode(), durable=False)
    except (PermissionError, IsADirectoryError):
        return task  # that would last, and the order within a second is not worth refusing every task for
    return task
