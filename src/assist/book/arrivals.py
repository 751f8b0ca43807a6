"""`var/arrivals`: how many tasks were added in each of the last few seconds in which any was."""

from __future__ import annotations

import re

from assist.book.task import Task
from assist.errors import Invalid
from assist.home import Home
from assist.system import files

_SECONDS_KEPT = 8  # more than one, since a task with a `created` of its own may come between two others


def numbered(home: Home, task: Task) -> Task:
    """The task with its `arrival`, unless it is the first of its second. Needs the book's lock."""
    path = home.path("var/arrivals")
    try:
        counts = dict(re.findall(r"(\S{20}) ([0-9]{18})\n", files.read_text(path)))
    except (OSError, Invalid):
        counts = {}
    earlier = int(counts.pop(task.created, 0))
    task = task.but(arrival=str(earlier)) if earlier and not task.arrival else task
    counts[task.created] = f"{max(earlier, int(task.arrival or 0)) + 1:018}"
    try:
        files.overwrite(path, "".join([f"{at} {count}\n" for at, count in counts.items()][-_SECONDS_KEPT:]).encode())
    except OSError:
        return task  # the order within a second is not worth refusing a task for
    return task
