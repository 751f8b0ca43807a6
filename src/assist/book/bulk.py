"""Adds many tasks and their notes as one change. The caller holds the book's lock.

They are written into hidden folders beside their places. Renaming the one with the tasks decides the change: before
that it is thrown away, and after that `finish` completes it, however often it is cut short.
"""

from __future__ import annotations

from collections.abc import Mapping

from assist.home import Home
from assist.system import batches, files

_TASKS, _NOTES, _DECIDED = "tasks/.incoming", "notes/.incoming", "tasks/.arrived"


def add(home: Home, tasks: Mapping[str, bytes], notes: Mapping[str, bytes]) -> None:
    """Both are by file name. `finish` must have been called under the same lock."""
    try:
        batches.write({home.path(folder): each for folder, each in ((_NOTES, notes), (_TASKS, tasks)) if each})
        files.rename(home.path(_TASKS), home.path(_DECIDED))
    finally:
        finish(home)


def finish(home: Home) -> None:
    tasks, notes = home.path(_DECIDED), home.path(_NOTES)
    if files.exists(tasks):
        if files.exists(notes):  # first, so that no task is seen without its notes
            batches.move_up(notes, files.names_in(notes))
        taken = set(files.all_names_in(home.path("tasks")))
        batches.move_up(tasks, [name for name in files.names_in(tasks) if name not in taken])
    for folder in (notes, home.path(_TASKS)):
        if files.exists(folder):
            files.remove_tree(folder)
