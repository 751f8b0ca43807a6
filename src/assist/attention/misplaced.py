"""Tasks that no reminder would bring up. Their items belong to no folder, so they show in every one."""

from __future__ import annotations

from collections.abc import Iterator

from assist.attention.items import Fix, Item
from assist.book import store
from assist.book.task import Task, is_id
from assist.home import Home
from assist.text import fold, quote

_BACKUPS = ("bak", "old", "orig", "save", "swp", "tmp")


def without_its_folder(task: Task) -> Item:
    why = f"its folder {quote(task.repo)} is missing, so it comes up nowhere"
    fix = Fix(f"assist tasks edit {task.id} --repo DIR", "bring the folder back, or")
    item = Item("misplaced", task.id, why, fix, task.repo, task.title)
    item.origin = task.origin
    return item


def misnamed(home: Home, strays: list[str]) -> Iterator[Item]:
    for name in strays:
        if _is_meant_as_a_task(home, name):
            why = f"{quote(store.path_of(home, name))} looks like a task, but is not read: its name is not an id"
            fix = Fix(advice="name it with 8 to 40 hex digits and no ending, or move it out of tasks/")
            yield Item("misplaced", fold(name), why, fix)


def _is_meant_as_a_task(home: Home, name: str) -> bool:
    stem, _, ending = name.lower().rpartition(".")
    if ending in _BACKUPS or name[0] == name[-1] == "#" or store.peek(home, name, "state") == ["done"]:
        return False
    return (is_id(stem) and ending == "txt") or all(store.peek(home, name, key) for key in ("title", "trigger"))
