"""The tools. None takes a command or a goal: either would have work run outside the agent's own permissions."""

from __future__ import annotations

from assist.actions import changes, register
from assist.actions.drafts import Draft
from assist.actions.questions import open_questions
from assist.attention.confirmation import delivery_gaps, understood
from assist.attention.status import Next, Status
from assist.book import store
from assist.book.index import Index
from assist.book.search import Search
from assist.book.task import OPTIONS
from assist.book.values import KINDS, STATES, checked_text
from assist.due.explain import explanation
from assist.due.survey import Survey
from assist.hints import Any
from assist.home import Home
from assist.mcp.toolbox import Arguments, Toolbox, number, one_of, switch, text
from assist.system import paths
from assist.text import clip

Answer = dict[str, Any]

tools = Toolbox()

_LONGEST_TEXT = 1000
_MOST_WARNINGS = 20
_ID = text("The task's whole id")
_NARROWED = {"kind": one_of(KINDS, OPTIONS["kind"].help), "origin": {**text(OPTIONS["origin"].help), "default": "mcp"}}
_LAST_RUN = text("When the work began, if not now; an event since then keeps a recurring task due")


@tools.add(
    "What needs the person, and what is overdue, due, failing or coming up, in the whole book. "
    "`counts` has the totals of the lists.",
    effect="reads",
    limit=number("The most entries in each list", 10, 1, 100),
)
def status(home: Home, given: Arguments) -> Answer:
    return _abridged(Status(home).as_json(given["limit"]))


@tools.add(
    "The one most pressing thing for a folder, why, and the command that settles it.",
    effect="reads",
    folder=text("The absolute path of the folder being worked in; by default the server's"),
)
def next_(home: Home, given: Arguments) -> Answer:
    pressing = Next(home, _folder(given, "folder") or paths.working_folder())
    answer: Answer = pressing.as_json()
    return _abridged({**answer, "warnings": [*answer["warnings"], *pressing.survey.index.damaged.values()]})


@tools.add(
    "Open tasks, oldest first, whether due or not. `total` is how many match.",
    effect="reads",
    all=switch("Closed tasks too"),
    state=one_of(STATES, "Only tasks in this state"),
    kind=one_of(KINDS, "Only tasks of this kind"),
    repo=text("Only tasks of this folder"),
    limit=number("The most tasks to return", 50, 1, 200),
    offset=number("How many to skip", 0, 0, 1_000_000_000),
)
def list_tasks(home: Home, given: Arguments) -> Answer:
    index = Index(home)
    found = Search(home, state=given.get("state", ""), kind=given.get("kind", ""), repo=_folder(given, "repo")).in_book(
        index, given.get("all", False)
    )
    end, page, total = given["offset"] + given["limit"], [], 0
    for total, task in enumerate(found, 1):
        if given["offset"] < total <= end:
            page.append(index.as_json(task))
    return _abridged(
        {
            "total": total,
            "next_offset": end if end < total else None,
            "tasks": page,
            "warnings": [*index.warnings, *index.damaged.values()],
        }
    )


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
    id=_ID,
    last_run=_LAST_RUN,
)
def complete_task(home: Home, given: Arguments) -> Answer:
    return _abridged({"task": changes.done(home, given["id"], given.get("last_run", "")).as_json()})


@tools.add("Record a failed attempt. The task stays due, and its failures are counted.", id=_ID, last_run=_LAST_RUN)
def fail_task(home: Home, given: Arguments) -> Answer:
    return _abridged({"task": changes.fail(home, given["id"], given.get("last_run", "")).as_json()})


@tools.add("One task's whole record, and why it is or is not due.", effect="reads", id=_ID)
def explain_task(home: Home, given: Arguments) -> Answer:
    survey = Survey(home)
    verdict = survey.judge(store.read(home, given["id"]).task)
    return {"task": verdict.task.as_json(), **explanation(survey, verdict)}


def _with_plain_answers(given: Arguments) -> dict[str, str]:
    """What the questions suggest, such as "daily" or "none", means here what it means on a terminal."""
    typed = dict(given)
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
