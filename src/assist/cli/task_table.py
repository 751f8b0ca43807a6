"""A list of tasks, for a pipe, a terminal or as JSON."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

from assist.book.index import Index
from assist.book.task import FIELDS, Task
from assist.cli import output
from assist.timing.instants import Instant, from_text

# The columns for a pipe, and those for a terminal if they differ.
Columns = tuple[Sequence[str], Sequence[str]]

LIST = (
    ("id", "kind", "state", "trigger", "recur", "due", "last_run", "next_run", "fail_count", "title"),
    ("id", "priority", "state", "owner", "trigger", "recur", "not_before", "due", "fail_count", "tags", "title"),
)
READY = (("id", "priority", "due", "tags", "title"), ())


def show(args: Namespace, index: Index, tasks: Iterable[Task], defaults: Columns, now: Instant, empty: str) -> None:
    hand_added = {key: None for keys in index.hand_added.values() for key in keys}
    names = output.columns(args, defaults[0], [*FIELDS, *hand_added], defaults[1])
    if args.json:
        objects = map(index.as_json, tasks)
        output.json_list(({name: each.get(name) for name in names} for each in objects) if args.columns else objects)
        return
    if output.on_terminal() and args.columns is None:
        tasks = (_without_idle_times(task, now) for task in tasks)
    rows = (_row(index, task, names) for task in tasks) if hand_added.keys() & names else tasks
    output.table(args, names, rows, now, empty)


def _without_idle_times(task: Task, now: Instant) -> Task:
    """Without a snooze that is over, or a trigger that only says when the task was written down."""
    if task.starts_when_added:
        task = task.but(trigger="")
    return task.but(not_before="") if task.not_before and from_text(task.not_before) <= now else task


def _row(index: Index, task: Task, names: list[str]) -> object:
    cells = {**task.fields(), **index.hand_added.get(task.id, {})}
    return SimpleNamespace(**{name: cells.get(name, "") for name in names})
