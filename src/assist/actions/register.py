"""Adding a task, and changing what one says."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from assist.actions import permissions, repeats
from assist.actions.own_goal import masked
from assist.book import folders, store, transitions
from assist.book.index import Index
from assist.book.task import Task
from assist.drafts.draft import Draft, armed
from assist.errors import Invalid
from assist.home import Home
from assist.system import paths
from assist.text import quote


def add(home: Home, typed: Mapping[str, str], finish: Callable[[Task], Task] = Task) -> tuple[Task, list[str]]:
    """The stored task, and what its author should be told. A plain todo reads no other task."""
    if typed.get("command"):
        home.require_person("tasks add --command")
    draft = Draft(
        home, {key: masked(home, text) if key in ("title", "action") else text for key, text in typed.items()}
    )
    task = _filed(armed(home, draft))  # before the lock: a source command may be slow
    with store.lock(home):
        notes = draft.notes + refuse_second_copy(home, draft.task)
        return store.insert(home, finish(task)), notes


def add_or_update(home: Home, typed: Mapping[str, str]) -> tuple[Task, list[str]]:
    """The same words change nothing. A closed task is followed by a new one only for another time or command."""
    home.require_person("tasks add --update")
    wanted = Draft(home, {key: typed[key] for key in ("title", "repo") if key in typed}).task
    changes = {key: value for key, value in typed.items() if key not in ("title", "created")}
    if store.missing_book(home):
        Draft(home, typed)  # before the lock, which would create a root for a call that fails
    with store.lock(home):
        twins, _ = _twins(home, wanted)
        if task := _the_open_one(twins):
            news = repeats.without_old_times(changes, task)
            if not (paths.is_one_place(task.repo, wanted.repo) or news.get("command")):
                news.pop("repo")  # it names a worktree of the same repository
            return edit(home, task.id, news, partial(repeats.noting_times, news))
        for task in reversed(twins):
            if _is_the_same_work(home, changes, task):
                reopen = f"`assist tasks reopen {task.id}` opens it"
                return task, [f"task {task.id} is closed already, so nothing was changed; {reopen}"]
        return add(home, typed, partial(repeats.noting_times, typed))


def edit(
    home: Home, task_id: str, typed: Mapping[str, str], finish: Callable[[Task], Task] = Task
) -> tuple[Task, list[str]]:
    home.require_person("tasks edit")
    notes: list[str] = []

    def change(task: Task) -> Task:
        transitions.require_open(task)
        draft = Draft(home, typed, task)
        if "repo" in draft.given:
            draft.task = _filed(draft.task)
        if draft.task != task:
            permissions.check_holder(home, task)
        notes.extend(draft.notes)
        if (draft.task.is_standing, draft.task.repo, draft.task.title) != (task.is_standing, task.repo, task.title):
            notes.extend(refuse_second_copy(home, draft.task))
        return finish(draft.task if draft.task.trigger == task.trigger else armed(home, draft))

    return store.update(home, task_id, change), notes


def refuse_second_copy(home: Home, task: Task) -> list[str]:
    """Raises `Duplicate` if an open check does this work already. Returns what could not be compared."""
    if not task.is_standing:
        return []
    twins, notes = _twins(home, task)
    for twin in twins:
        if twin.is_open and twin.is_standing and twin.id != task.id:
            raise store.duplicate(task, twin)
    return notes


def _filed(task: Task) -> Task:
    return task if task.is_standing else task.but(repo=folders.lasting(task.repo))


def _twins(home: Home, task: Task) -> tuple[list[Task], list[str]]:
    index = Index(home)
    for name, cause in index.damaged.items():
        if task.title in (store.peek(home, name, "title") or ()):
            raise Invalid(f"a damaged file has this title, and may be this task; mend or remove {cause}")
    twins = [each for each in index.having("title", task.title) if not each.goal]
    notes = [f"not compared with the damaged {cause}" for cause in index.damaged.values()]
    # A command runs in its very folder, so each worktree may have its own.
    lasting = folders.lasting(task.repo)
    return [
        each
        for each in twins
        if paths.is_one_place(each.repo, task.repo) or (each.repo == lasting and not each.is_standing)
    ], notes


def _the_open_one(twins: list[Task]) -> Task | None:
    found = [task for task in twins if task.is_open]
    found = [task for task in found if task.is_standing] or found
    if len(found) > 1:
        ids = ", ".join(task.id for task in found)
        raise Invalid(f"{ids} all have the title {quote(found[0].title)}; choose one with `assist tasks edit ID`")
    return found[0] if found else None


def _is_the_same_work(home: Home, typed: Mapping[str, str], task: Task) -> bool:
    """Whether it would do the same at the same time. A deadline says when only to a person, not to a command."""
    try:
        wanted = Draft(home, repeats.without_old_times(typed, task), task).task
    except Invalid:
        return False
    keys = ["trigger", "recur", "command"]
    if task.recur != "once":
        keys.append("tz")
    if not task.command:
        keys.append("due")
    return all(getattr(wanted, key) == getattr(task, key) for key in keys)
