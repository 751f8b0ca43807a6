"""`assist due`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from itertools import chain, islice

from assist.book import store
from assist.book.slots import slot_after, slots_after
from assist.book.task import OPTIONS
from assist.book.values import checked_text
from assist.cli import output
from assist.cli.commands import DRY_RUN, JSON, TABLE, Commands, choice, flag, given, number, option
from assist.due.explain import COLUMNS, Row, explain, explanation
from assist.due.survey import Survey
from assist.due.verdict import CANNOT_TELL, NEEDS_A_LOOK, VERDICTS, Verdict
from assist.errors import Usage
from assist.events import testimony
from assist.home import Home
from assist.text import counted
from assist.timing import display
from assist.timing.instants import to_text
from assist.timing.spellings import read_instant

commands = Commands()

_TERMINAL_COLUMNS = tuple(name for name in COLUMNS if name != "as_of")
_EVENT_COLUMNS = ("time", "name", "subject")
_RECURRENCES = ("recur", "every", "cron", "rrule")
_ID = option("id", "ID", "the task's whole id")
_EVENT = (option("name", "NAME", "the event"), option("subject", "SUBJECT", "what it is about", nargs="?", default=""))


@commands.add(
    "due run",
    "Detect events, then list what is due or cannot be told",
    flag("--all", "every open task"),
    option("--only", "VERDICT", f"only one of {', '.join(VERDICTS)}", offers=VERDICTS),
    DRY_RUN,
    *TABLE,
    examples="--only due --columns id,as_of,title\n--all --json",
)
def run(home: Home, args: Namespace) -> str:
    only = choice("--only", args.only, VERDICTS)
    names = output.columns(args, COLUMNS, terminal=_TERMINAL_COLUMNS)
    survey = Survey.after_detection(home, args.dry_run)
    wanted = (only,) if only else VERDICTS if args.all else NEEDS_A_LOOK
    verdicts: Iterable[Verdict] = survey.may_be_due
    if any(status not in NEEDS_A_LOOK for status in wanted):
        verdicts = survey.verdicts(survey.index.open_tasks())
    spelled = {time: to_text(time) for time in (survey.as_of, survey.slots_as_of)}
    rows = (
        Row(verdict, spelled[survey.as_of_for(verdict.task)])
        for verdict in chain(verdicts, survey.damaged())
        if verdict.status in wanted
    )
    warnings = [*survey.event_troubles(), *survey.index.damaged.values(), *survey.warnings()]
    if args.json:
        fields = {"as_of": spelled[survey.as_of], "events": _fired(survey), "warnings": warnings}
        output.json_object(fields, "tasks", (row.as_json(names, survey.now) for row in rows))
    else:
        output.table(args, names, rows, survey.now, "No such task." if only or args.all else "Nothing is due.")
    output.note(*warnings)
    if only and (hidden := sum(each.status in CANNOT_TELL and each.status != only for each in survey.may_be_due)):
        output.note(f"--only hides {counted(hidden, 'task')} for which nobody can tell")
    return survey.outcome()


@commands.add("due events", "Detect events and list the new ones", DRY_RUN, *TABLE, examples="--dry-run")
def events(home: Home, args: Namespace) -> str:
    output.columns(args, _EVENT_COLUMNS)  # a bad one must not cost the events
    survey = Survey.after_detection(home, args.dry_run)
    output.records(args, _EVENT_COLUMNS, _fired(survey), survey.now, "No new event.")
    output.note(store.missing_book(home), *survey.event_troubles(), *survey.event_warnings())
    return survey.event_outcome()


@commands.add("due next", "Print a task's first slot after now", _ID, JSON, examples="3f2a9c1e")
def next_(home: Home, args: Namespace) -> None:
    task = store.read(home, args.id).task
    slot = slot_after(task, home.clock()) if task.is_open else None
    if args.json:
        output.json({"id": task.id, "next_run": None if slot is None else to_text(slot)})
    elif slot is not None:
        output.lines([to_text(slot)])


@commands.add(
    "due emit",
    "Record an event now",
    *_EVENT,
    examples="wp-merged parser",
)
def emit(home: Home, args: Namespace) -> None:
    testimony.it_came(home, args.name.strip().lower(), checked_text(args.subject))
    output.note(store.missing_book(home))


@commands.add(
    "due dismiss", "Say that an event which may have come unseen did not", *_EVENT, examples="wp-merged parser"
)
def dismiss(home: Home, args: Namespace) -> None:
    testimony.it_did_not_come(home, args.name.strip().lower(), checked_text(args.subject))


@commands.add("due why", "Explain a task's verdict", _ID, JSON, examples="3f2a9c1e")
def why(home: Home, args: Namespace) -> str:
    survey = Survey(home)
    verdict = survey.judge(store.read(home, args.id).task)
    if args.json:
        output.json(explanation(survey, verdict))
    else:
        output.lines([f"{verdict.status}: {verdict.task.title}", *explain(survey, verdict)])
    return "partial" if verdict.status == "unknown" else "ok"


@commands.add(
    "due preview",
    "Print the first slots of a recurrence",
    *(option(f"--{name}", OPTIONS[name].metavar, OPTIONS[name].help) for name in _RECURRENCES),
    option("--at", "TIME", "its start (now)"),
    option("--tz", "ZONE", "its zone (the local one)"),
    option("--after", "TIME", "only slots strictly later than this"),
    option("--count", "N", "how many (5)", default="5"),
    JSON,
    examples="--recur 'cron:0 9 * * MON-FRI' --tz Asia/Taipei\n--rrule 'FREQ=MONTHLY;BYDAY=-1FR' --at 17:00",
    root=False,
)
def preview(home: Home, args: Namespace) -> None:
    from assist.drafts.draft import Draft

    if not (typed := given(args, _RECURRENCES)):
        raise Usage("--recur is missing; see `assist due preview --help`")
    count, now = number("--count", args.count, 100_000), home.clock()
    after = None if args.after is None else read_instant(args.after, now, args.tz or "")
    start = {"at": to_text(after)} if after is not None and after < now else {}
    task = Draft(home, {"title": "preview", **start, **typed, **given(args, ("at", "tz"))}).task
    slots = list(islice(slots_after(task, -1 if after is None else after), count))
    if args.json:
        output.json([to_text(slot) for slot in slots])
    elif output.on_terminal():
        output.lines([f"{to_text(slot)}  {display.in_zone(slot, task.tz)}" for slot in slots] or ["No slot is left."])
    else:
        output.lines(map(to_text, slots))


@commands.add(
    "due agenda",
    "Show what will come due, day by day",
    option("--days", "N", "how many days, today included (7)", default="7"),
    *TABLE,
    examples="--days 14",
)
def agenda(home: Home, args: Namespace) -> str:
    from assist.cli.agenda import show

    survey = Survey(home)
    show(survey, number("--days", args.days, 366), args)
    output.note(*survey.doubts(), *survey.warnings())
    return survey.outcome()


def _fired(survey: Survey) -> list[dict[str, str | None]]:
    return [
        {"time": to_text(time), "name": name, "subject": about or None} for time, name, about in survey.events.fired
    ]
