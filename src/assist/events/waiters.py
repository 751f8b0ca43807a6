"""The tasks that wait for an event, as the ledger needs to know them."""

from __future__ import annotations

from assist.book import store
from assist.book.index import Index
from assist.book.task import Task, clean
from assist.home import Home
from assist.timing.instants import Instant, from_text


def heard_until(task: Task, last_run: Instant | None) -> Instant:
    """Occurrences up to this instant do not count for the task."""
    return max(from_text(task.armed) if task.armed else from_text(task.created) - 1, last_run or 0)


def mark(task: Task, name: str) -> str:
    """Names the task until it runs or gets another trigger. `name` is its event, or a gap in that."""
    return f"{task.id} {task.last_run} {task.trigger}" + ("" if name == task.event else f"\t{name}")


def read(home: Home) -> tuple[list[Task], bool]:
    """The open tasks that wait for an event, and whether every task could be read."""
    index = Index(home, may_write=False)
    return [task for task in index.open_tasks() if task.event], not index.damaged


def damaged(home: Home) -> list[Task]:
    """The triggers alone of the damaged files that still name an event."""
    texts = (text for name in Index(home, may_write=False).damaged for text in store.peek(home, name, "trigger") or ())
    tasks = (Task.of(clean({"trigger": text}, None, "UTC")[0]) for text in texts)
    return [task for task in tasks if task.event]
