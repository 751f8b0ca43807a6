"""The tools. None takes a command or a goal: either would have work run outside the agent's own permissions."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from assist.actions import changes, claims, permissions, register
from assist.actions.questions import open_questions
from assist.attention.confirmation import delivery_gaps, understood
from assist.attention.status import Next, Status
from assist.book import notes, store
from assist.book.index import Index
from assist.book.search import Search
from assist.book.task import OPTIONS, Task
from assist.book.values import KINDS, STATES, checked_text
from assist.drafts.draft import Draft
from assist.due.explain import explanation
from assist.due.ready import ready
from assist.due.survey import Survey
from assist.errors import Invalid, describe
from assist.hints import Any
from assist.home import Home
from assist.mcp.toolbox import Arguments, Required, Schema, Toolbox, number, one_of, switch, text, words
from assist.system import paths
from assist.text import clip

Answer = dict[str, Any]

tools = Toolbox()

_LONGEST_TEXT = 1000
_MOST_WARNINGS = 20
_MOST_NOTES = 20
_ID = Required(text("The task's whole id"))
_OWNER = text("Your own name, unlike any other agent's, and the same in each call")
_FOLDER = text("The absolute path of the folder being worked in; by default the server's")
_FILTERS = {
    "search": text("Only tasks with each of these words in title, action, tags or notes"),
    "tags": words("Only tasks with all these tags"),
    "repo": text("Only tasks of this folder"),
}
_NARROWED = {
    "kind": one_of(KINDS, OPTIONS["kind"].help),
    "origin": {**text(OPTIONS["origin"].help), "default": "mcp"},
    "priority": one_of((*"01234", "high", "medium", "low"), OPTIONS["priority"].help),
    "tags": words("Words to find it by"),
    "after": words("The ids of tasks that must be finished first"),
}
_SETTLING = {
    "id": _ID,
    "last_run": text("When the work began, if not now; an event since then keeps a recurring task due"),
    "note": text("A note to add"),
    "owner": _OWNER,
}


def _paging(limit: int) -> dict[str, Schema]:
    return {
        "limit": number("The most tasks to return", limit, 1, 200),
        "offset": number("How many to skip", 0, 0, 1_000_000_000),
    }


@tools.add(
    "What needs the person, and what is overdue, due, failing, claimed, to do or coming up, in the whole book. "
    "An entry of `due` that has `backlog` is no alarm, only a `todo`. `counts` has the totals of the lists.",
    effect="reads",
    limit=number("The most entries in each list", 10, 1, 100),
)
def status(home: Home, given: Arguments) -> Answer:
    return _abridged(Status(home).as_json(given["limit"]))


@tools.add(
    "The one most pressing thing for a folder, why, and the command that settles it.",
    effect="reads",
    folder=_FOLDER,
    owner=_OWNER,
)
def next_(home: Home, given: Arguments) -> Answer:
    permissions.act_as(home, given.get("owner"))
    pressing = Next(home, _folder(given, "folder") or paths.working_folder())
    answer: Answer = pressing.as_json()
    return _abridged({**answer, "warnings": [*answer["warnings"], *pressing.survey.index.damaged.values()]})


@tools.add(
    "Open tasks, oldest first, whether due or not. `total` is how many match.",
    effect="reads",
    all=switch("Closed tasks too"),
    state=one_of(STATES, "Only tasks in this state"),
    kind=one_of(KINDS, "Only tasks of this kind"),
    owner=text("Only tasks that this owner has claimed"),
    since=text("Only tasks finished since this time"),
    **_FILTERS,
    **_paging(50),
)
def list_tasks(home: Home, given: Arguments) -> Answer:
    index, search = Index(home), _search(home, given)
    page = _page(index, search.in_book(index, given.get("all", False)), given)
    return _abridged({**page, "warnings": [*index.warnings, *index.damaged.values(), *search.problems]})


@tools.add(
    "Tasks that can be taken now: due, unclaimed and waiting for no other. By priority, then deadline, then age.",
    effect="reads",
    **_FILTERS,
    **_paging(10),
)
def ready_tasks(home: Home, given: Arguments) -> Answer:
    survey, search = Survey(home), _search(home, given)
    page = _page(survey.index, ready(survey, search), given)
    return _abridged({**page, "warnings": [*survey.doubts(), *survey.warnings(), *search.problems]})


@tools.add(
    "Take a task so that nobody else does; without an id, the first ready one for the folder. "
    "complete_task, fail_task or release_task ends the claim.",
    "adds",
    id=text(_ID["description"]),
    owner=_OWNER,
    folder=_FOLDER,
    tags=_FILTERS["tags"],
)
def claim_task(home: Home, given: Arguments) -> Answer:
    permissions.act_as(home, given.get("owner"))
    if "id" in given:
        task = claims.claim(home, given["id"])
    else:
        folder = _folder(given, "folder") or paths.working_folder()
        task = claims.claim_first(Survey(home), folder, Search(home, tags=given.get("tags", ())))
    return _abridged({"task": task.as_json(), **_notes(home, task)})


@tools.add("Give a claimed task back, undone.", "adds", id=_ID, owner=_OWNER)
def release_task(home: Home, given: Arguments) -> Answer:
    permissions.act_as(home, given.get("owner"))
    return _abridged({"task": claims.release(home, given["id"]).as_json()})


@tools.add(
    "Add a note to a task, for whoever works on it next.", "adds", id=_ID, text=Required(text("The note")), owner=_OWNER
)
def add_note(home: Home, given: Arguments) -> Answer:
    permissions.act_as(home, given.get("owner"))
    changes.add_note(home, given["id"], given["text"])
    return {"id": store.whole_id(given["id"]), "author": home.author}


@tools.add(
    "Register a task. With only a title it is due now, once. Without a title nothing is added, and the result has "
    "the questions to put to the person. A command or a goal step can only be added with the `assist` command line.",
    "adds",
    **{name: text(field.help) for name, field in OPTIONS.items() if field.is_for_agents and name not in _NARROWED},
    **_NARROWED,
)
def add_task(home: Home, given: Arguments) -> Answer:
    typed = _with_plain_answers(given)
    if not typed.get("title", "").strip():
        Draft(home, {**typed, "title": "?"})  # no answer can mend a bad argument
        questions = open_questions({name: value for name, value in given.items() if name != "title"})
        asked = [{"question": each.text, "hint": each.hint, "argument": each.answered_by[0]} for each in questions]
        return {"task": None, "questions": asked, "warnings": ["nothing was added; call again with the answers"]}
    task, notes = register.add(home, typed)
    warnings = notes + delivery_gaps(home, task)
    return _abridged({"task": task.as_json(), "understood": understood(task, home.clock()), "warnings": warnings})


@tools.add(
    "Record that a task was done. A one-off task closes; a recurring one waits for its next time.",
    "changes",
    **_SETTLING,
)
def complete_task(home: Home, given: Arguments) -> Answer:
    return _settle(changes.done, home, given)


@tools.add("Record a failed attempt. The task stays due, and its failures are counted.", "changes", **_SETTLING)
def fail_task(home: Home, given: Arguments) -> Answer:
    return _settle(changes.fail, home, given)


@tools.add("One task's whole record, its notes, and why it is or is not due.", effect="reads", id=_ID)
def explain_task(home: Home, given: Arguments) -> Answer:
    survey = Survey(home)
    verdict = survey.judge(store.read(home, given["id"]).task)
    return {"task": verdict.task.as_json(), **explanation(survey, verdict), **_notes(home, verdict.task)}


def _settle(change: Callable[..., Task], home: Home, given: Arguments) -> Answer:
    permissions.act_as(home, given.get("owner"))
    task = change(home, given["id"], given.get("last_run", ""), note=given.get("note", ""))
    return _abridged({"task": task.as_json()})


def _search(home: Home, given: Arguments) -> Search:
    filters = {name: given[name] for name in ("tags", "owner", "since", "state", "kind") if name in given}
    return Search(home, [given.get("search", "")], repo=_folder(given, "repo"), **filters)


def _page(index: Index, found: Iterable[Task], given: Arguments) -> Answer:
    end, page, total = given["offset"] + given["limit"], [], 0
    for total, task in enumerate(found, 1):
        if given["offset"] < total <= end:
            page.append(index.as_json(task))
    return {"total": total, "next_offset": end if end < total else None, "tasks": page}


def _notes(home: Home, task: Task) -> Answer:
    """Notes that cannot be read must not hide that a claim was made."""
    try:
        found = notes.read(home, task.id)
    except (Invalid, OSError) as error:
        return {"notes": None, "warnings": [describe(error)]}
    return {"notes": [each.as_json() for each in found[-_MOST_NOTES:]], "earlier_notes": len(found[:-_MOST_NOTES])}


def _with_plain_answers(given: Arguments) -> dict[str, str]:
    """What the questions suggest, such as "daily" or "none", means here what it means on a terminal."""
    typed = {name: " ".join(value) if isinstance(value, list) else value for name, value in given.items()}
    for question in open_questions({}):
        if (name := question.answered_by[0]) in typed:
            typed.update(question.fields(typed.pop(name)))
    return typed


def _folder(given: Arguments, name: str) -> str | None:
    if name not in given:
        return None
    return paths.absolute(checked_text(given[name], verbatim=True))


def _abridged(answer: Answer) -> Answer:
    """A value can hold 16 KiB, and each file of a book can be damaged. A model's context is dearer than that."""
    warnings = answer.get("warnings", [])
    if (rest := len(warnings) - _MOST_WARNINGS) > 0:
        answer["warnings"] = [
            *warnings[:_MOST_WARNINGS],
            f"and {rest} more; `assist tasks list` names every damaged file",
        ]
    return {key: _clipped(value) for key, value in answer.items()}


def _clipped(value: object) -> object:
    if isinstance(value, str):
        return clip(value, _LONGEST_TEXT)
    if isinstance(value, dict):
        return {key: _clipped(each) for key, each in value.items()}
    return list(map(_clipped, value)) if isinstance(value, list) else value
