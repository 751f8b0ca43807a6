"""`assist tasks`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from functools import cache

from assist.actions import changes, permissions, register
from assist.book import store
from assist.book.index import Index
from assist.book.task import OPTIONS, Task
from assist.book.values import KINDS, STATES
from assist.cli import output, task_table
from assist.cli.commands import JSON, TABLE, Commands, choice, flag, given, goal_names, option
from assist.drafts.draft import Draft
from assist.errors import AssistError, Duplicate, Invalid, Usage, describe
from assist.home import Home
from assist.system import paths, streams
from assist.text import fold
from assist.timing import zones
from assist.timing.instants import to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.book.search import Search

commands = Commands()

_ID = option("id", "ID", "the task's whole id")
_AS = option("--as", "OWNER", "your owner name (ASSIST_LOCK_OWNER)", dest="caller")
_WORDS = option("words", "WORD", "only those with each word in title, action, tags or notes", nargs="*")
_TAG = option("--tag", "WORD", "only those with this tag", dest="tags", action="append")
FILTERS = (
    option("--state", "STATE", "only pending, paused or done", offers=STATES),
    option("--kind", "KIND", "only todo or check", offers=KINDS),
    option("--repo", "DIR", "only those of this folder"),
    _TAG,
    option("--owner", "OWNER", "only those that this owner holds"),
    option("--since", "TIME", "only those finished since then"),
)
_RUN = (
    _AS,
    option("--last-run", "TIME", "when it ran (now); pass the round's as_of", default=""),
    option("--next-run", "TIME", "for display only", default="", nargs="?", const=""),
    option("--note", "TEXT", "add this note too; - reads it from stdin", default=""),
)
_VERIFY = option("--verify", "CMD", "for a step: must pass for it to be done, or none")
_FIELD_NAMES = [name for name in OPTIONS if name != "title"]
_SPELLINGS = {"tags": ["--tag"], "priority": ["--priority", "-p"]}
_OFFERS = {"kind": KINDS, "priority": ("high", "medium", "low")}
_FIELDS = [
    option(
        spelling,
        each.metavar,
        each.help,
        dest=name,
        action="append" if each.repeats else "store",
        offers=_OFFERS.get(name, ()),
    )
    for name, each in OPTIONS.items()
    if name != "title"
    for spelling in _SPELLINGS.get(name, [f"--{name}"])
]


@commands.add(
    "tasks add",
    "Register a task and print its id",
    option("name", "TITLE", "what the task is", nargs="?"),
    option("--title", "TITLE", "the same"),
    *_FIELDS,
    option("--created", "TIME", "when it was registered (now)"),
    option("--goal", "NAME", "make it the last step of this goal", offers=goal_names),
    option("--before", "ID", "with --goal: put it before this step"),
    _VERIFY,
    flag("--update", "change the open task with this title and repo, if there is one"),
    flag("--ask", "ask for what is missing"),
    JSON,
    examples="'Review the release notes' --at 'tomorrow 9:00' --due fri\n"
    "'Update the changelog' --on wp-merged:parser\n"
    "'Tests pass' --kind check --every 1h --command 'make test' --update",
)
def add(home: Home, args: Namespace) -> None:
    if args.name is not None and args.title is not None:
        raise Usage("the title is given twice; if it has spaces, put it in quotes")
    args.title = args.title if args.name is None else args.name
    typed = given(args, ["title", "created", *_FIELD_NAMES])
    has_step_options = args.before is not None or args.verify is not None
    if (has_step_options and args.goal is None) or (args.update and args.goal is not None):
        raise Usage(
            "--before and --verify need --goal, and --update cannot go with it; change a step with `assist tasks edit`"
        )
    if args.ask or args.title is None:
        from assist.cli.asking import ask

        typed = ask(home, typed, args)
    try:
        task, notes = _register(home, typed, args)
    except Duplicate as error:
        if not args.json:
            raise
        output.json(store.read(home, error.existing).as_json())
        raise AssistError.of(error.outcome, "; ".join(error.args)) from None
    args.id = task.id
    if args.json:
        output.json(store.read(home, task.id).as_json())  # with the keys that were added by hand
    else:
        output.lines([task.id])
    output.note(*notes)


def _register(home: Home, typed: dict[str, str], args: Namespace) -> tuple[Task, list[str]]:
    if args.goal is None:
        return register.add_or_update(home, typed) if args.update else register.add(home, typed)
    from assist.goals.control import add_step

    return add_step(home, args.goal, typed, args.before or "", args.verify)


@commands.add(
    "tasks list",
    "List open tasks, oldest first",
    _WORDS,
    flag("--all", "closed ones too"),
    *FILTERS,
    *TABLE,
    examples="--kind check\nparser --tag bug\n--since yesterday\n--all --columns id,state,title",
)
def list_(home: Home, args: Namespace) -> str:
    search, index = search_for(home, args), Index(home)
    empty = "No task that can be read." if index.damaged else "No tasks."
    task_table.show(args, index, search.in_book(index, args.all), task_table.LIST, home.clock(), empty)
    output.note(*index.warnings, *index.damaged.values(), *search.problems, *zones.local_warnings())
    return "partial" if index.damaged or search.problems else "ok"


@commands.add(
    "tasks ready",
    "List what can be taken now, most urgent first",
    _WORDS,
    *FILTERS,
    *TABLE,
    examples="--repo .\n--tag bug --json",
)
def ready(home: Home, args: Namespace) -> str:
    from assist.due import ready
    from assist.due.survey import Survey

    search, survey = search_for(home, args), Survey(home)
    doubts = [*survey.doubts(), *survey.warnings()]
    empty = "No task is known to be ready." if doubts else "No task is ready."
    task_table.show(args, survey.index, ready.ready(survey, search), task_table.READY, survey.now, empty)
    output.note(*doubts, *search.problems)
    return "partial" if search.problems else survey.outcome()


@commands.add(
    "tasks claim",
    "Take a task, or the first ready one for this folder, and print its id",
    option("id", "ID", "the task's whole id", nargs="?"),
    _AS,
    _TAG,
    option("--repo", "DIR", "as if in this folder"),
    JSON,
    examples="--as agent-1\n3f2a9c1e --as agent-1",
)
def claim(home: Home, args: Namespace) -> None:
    from assist.actions import claims

    permissions.act_as(home, args.caller)
    if args.id is None:
        from assist.book.search import Search
        from assist.due.survey import Survey

        task = claims.claim_first(Survey(home), paths.absolute(args.repo or "."), Search(home, tags=args.tags or ()))
    elif args.tags or args.repo:
        raise Usage("--tag and --repo choose a task, so they cannot go with an id")
    else:
        task = claims.claim(home, args.id)
    args.id = task.id
    if args.json:
        output.json(task.as_json())
    else:
        output.lines([task.id])


@commands.add("tasks release", "Give a claimed task back", _ID, _AS, examples="3f2a9c1e")
def release(home: Home, args: Namespace) -> None:
    from assist.actions import claims

    permissions.act_as(home, args.caller)
    claims.release(home, args.id)


def search_for(home: Home, args: Namespace) -> Search:
    from assist.book.search import Search

    state, kind = choice("--state", args.state, STATES), choice("--kind", args.kind, KINDS)
    repo = args.repo and paths.absolute(args.repo)
    return Search(home, args.words, args.tags or (), args.owner or "", args.since or "", state, kind, repo)


@commands.add("tasks show", "Print a task's record and notes", _ID, JSON, examples="3f2a9c1e")
def show(home: Home, args: Namespace) -> str:
    from assist.book import notes

    record, found, problem = store.read(home, args.id), [], ""
    try:
        found = notes.read(home, args.id)
    except (Invalid, OSError) as error:
        problem = describe(error)
    if args.json:
        fields = record.as_json()
        output.json({**fields, "notes": [each.as_json() for each in found] or fields.get("notes", [])})
    else:
        output.lines(map(fold, record.render().split("\n")[:-1]))
        if output.on_terminal():
            output.lines(f"\n{each.render()[:-1]}" for each in found)
        else:
            output.lines(
                f"note_{number}={to_text(each.time)} {each.author}: {fold(each.text)}"
                for number, each in enumerate(found, 1)
            )
    output.note(problem)
    return "partial" if problem else "ok"


@commands.add(
    "tasks note",
    "Add a note to a task",
    _ID,
    option("text", "TEXT", "the note; - reads it from stdin"),
    _AS,
    examples="3f2a9c1e 'The parser is done; the docs are not'\n3f2a9c1e - < findings.txt",
)
def note(home: Home, args: Namespace) -> None:
    permissions.act_as(home, args.caller)
    changes.add_note(home, args.id, _note_text(args.text))


@cache  # several tasks may get the note, and stdin has it only once
def _note_text(typed: str) -> str:
    if typed != "-":
        return typed
    from assist.book.notes import NOTE_LIMIT

    return streams.read_text(NOTE_LIMIT + len("\ufeff".encode()))


@commands.add(
    "tasks done", "Record that a task was done", _ID, *_RUN, examples='3f2a9c1e\n3f2a9c1e --last-run "$as_of"'
)
def done(home: Home, args: Namespace) -> None:
    permissions.act_as(home, args.caller)
    changes.done(home, args.id, args.last_run, args.next_run, _note_text(args.note))


@commands.add("tasks fail", "Record a failed attempt; the task stays due", _ID, *_RUN, examples="3f2a9c1e")
def fail(home: Home, args: Namespace) -> None:
    permissions.act_as(home, args.caller)
    changes.fail(home, args.id, args.last_run, args.next_run, _note_text(args.note))


def _change(name: str, summary: str, change: Callable[[Home, str], Task]) -> None:
    @commands.add(f"tasks {name}", summary, _ID, examples="3f2a9c1e")
    def run(home: Home, args: Namespace) -> None:
        change(home, args.id)


_change("pause", "Keep a task from coming due", changes.pause)
_change("resume", "Undo a pause", changes.resume)
_change("close", "End a task, a recurring or paused one too", changes.close)


@commands.add("tasks reopen", "Undo a wrong done or close", _ID, examples="3f2a9c1e")
def reopen(home: Home, args: Namespace) -> None:
    before = store.read(home, args.id).task
    task = changes.reopen(home, args.id)
    if not before.is_open:
        return
    if before.last_run == task.last_run:
        effect = "nothing changed"
    else:
        effect = f"its run at {before.last_run} is forgotten"
        if task.command:
            effect += f", but no round repeats a slot that patrol ran; `assist patrol run {task.id}` runs it again"
    output.note(f"task {task.id} is open already; {effect}")


@commands.add(
    "tasks snooze",
    "Hold a task back until a time",
    _ID,
    option("time", "TIME", "when it may be due again"),
    examples="3f2a9c1e +2h\n3f2a9c1e 'mon 9:00'",
)
def snooze(home: Home, args: Namespace) -> None:
    changes.snooze(home, args.id, args.time)


@commands.add(
    "tasks edit",
    "Change a task; an empty value clears a field",
    _ID,
    *_FIELDS,
    option("--goal", "NAME", "make it the last step of this goal", offers=goal_names),
    _VERIFY,
    option("--title", "TITLE", "new words; the id stays"),
    option("--created", "TIME", "refused: the id is made from it"),
    examples="3f2a9c1e --every 2h\n3f2a9c1e --due ''",
)
def edit(home: Home, args: Namespace) -> None:
    if args.created is not None:
        raise Usage("the id is made from created, so that cannot change; close the task and add another")
    typed = given(args, ["title", *_FIELD_NAMES])
    if not typed and args.goal is None and args.verify is None:
        raise Usage("nothing to change; see `assist tasks edit --help`")
    if args.goal is not None:
        from assist.goals.control import move_step

        Draft(home, typed, store.read(home, args.id).task.but(goal=args.goal))  # a bad option must move nothing
        move_step(home, args.id, args.goal)
    if typed:
        output.note(*register.edit(home, args.id, typed)[1])
    if args.verify is not None:
        from assist.goals.control import set_verification

        set_verification(home, args.id, args.verify)
