"""Adding a task, and changing what one says."""

from __future__ import annotations

from collections.abc import Mapping

from assist.actions.drafts import Draft
from assist.book import store, transitions
from assist.book.index import Index
from assist.book.task import Task
from assist.errors import Invalid
from assist.home import Home
from assist.text import quote
from assist.timing.instants import from_text, to_text


def add(home: Home, typed: Mapping[str, str]) -> tuple[Task, list[str]]:
    """The stored task, and what its author should be told. A plain todo reads no other task."""
    if typed.get("command"):
        home.require_person("tasks add --command")
    draft = Draft(home, typed)
    with store.lock(home):
        notes = draft.notes + refuse_second_copy(home, draft.task)
        return store.insert(home, armed(home, draft)), notes


def add_or_update(home: Home, typed: Mapping[str, str]) -> tuple[Task, list[str]]:
    home.require_person("tasks add --update")
    wanted = Draft(home, typed).task
    with store.lock(home):
        twins, _ = _open_twins(home, wanted)
        twins = [task for task in twins if task.is_standing] or twins
        if len(twins) > 1:
            ids = ", ".join(task.id for task in twins)
            raise Invalid(f"{ids} all have the title {quote(wanted.title)}; choose one with `assist tasks edit ID`")
        if not twins:
            return add(home, typed)
        return edit(home, twins[0].id, {key: value for key, value in typed.items() if key not in ("title", "created")})


def edit(home: Home, task_id: str, typed: Mapping[str, str]) -> tuple[Task, list[str]]:
    home.require_person("tasks edit")
    notes: list[str] = []

    def change(task: Task) -> Task:
        transitions.require_open(task)
        draft = Draft(home, typed, task)
        notes.extend(draft.notes)
        if (draft.task.is_standing, draft.task.repo) != (task.is_standing, task.repo):
            notes.extend(refuse_second_copy(home, draft.task))
        return draft.task

    return store.update(home, task_id, change), notes


def refuse_second_copy(home: Home, task: Task) -> list[str]:
    """Raises `Duplicate` if an open check does this work already. Returns what could not be compared."""
    if not task.is_standing:
        return []
    twins, notes = _open_twins(home, task)
    for twin in twins:
        if twin.is_standing and twin.id != task.id:
            raise store.duplicate(task, twin)
    return notes


def armed(home: Home, draft: Draft) -> Task:
    """`created` is a whole second, so an event from earlier in that second must be marked as coming before it."""
    task = draft.task
    if not task.event or draft.given.get("created"):
        return task
    from assist.events.detection import begin_waiting

    earlier = begin_waiting(home, task.event, task.subject, from_text(task.created))
    return task if earlier is None else task.but(armed=to_text(earlier))


def _open_twins(home: Home, task: Task) -> tuple[list[Task], list[str]]:
    index = Index(home)
    for name, cause in index.damaged.items():
        if task.title in (store.peek(home, name, "title") or ()):
            raise Invalid(f"a damaged file has this title, and may be this task; mend or remove {cause}")
    twins = [each for each in index.having("title", task.title) if each.is_open and not each.goal]
    notes = [f"not compared with the damaged {cause}" for cause in index.damaged.values()]
    return [each for each in twins if each.repo == task.repo], notes
