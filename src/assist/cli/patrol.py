"""`assist patrol`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence

from assist.attention import backlog, notify
from assist.attention.items import Item, TaskItem
from assist.attention.overview import Attention
from assist.book import store
from assist.checks import history
from assist.checks.round import Round
from assist.cli import output, terminal
from assist.cli.commands import DRY_RUN, JSON, TABLE, Commands, option
from assist.errors import Invalid
from assist.home import Home
from assist.timing.instants import to_text

commands = Commands(default="patrol run")

_LOG_COLUMNS = ("time", "id", "result", "exit", "seconds", "output")


@commands.add(
    "patrol run",
    "Run the due checks, then report",
    option("id", "ID", "run only this task's command, now, even if it is not due", nargs="?"),
    DRY_RUN,
    JSON,
    examples="--dry-run\n--json\n3f2a9c1e",
)
def run(home: Home, args: Namespace) -> str:
    round_ = Round.begin(home, args.dry_run) if args.id is None else Round.of_one(home, args.id, args.dry_run)
    if not args.dry_run:
        round_.run()
    survey = round_.survey
    attention = Attention(survey)
    warnings = attention.warnings() + round_.warnings() + ([] if args.dry_run else notify.deliver(survey))
    warnings = list(dict.fromkeys(warnings))
    if args.json:
        fields = {
            "as_of": to_text(survey.as_of),
            "checks": [check.as_json() for check in round_.checks],
            "warnings": warnings,
            "needs_person": [item.as_json() for item in attention.needs_person],
            "finished_goals": [item.as_json() for item in attention.section("news")],
        }
        output.json_object(fields, "reminders", (item.as_json() for item in (*attention.reminders, *attention.todo)))
    else:
        output.lines(_report(round_, attention, warnings))
    output.note(store.missing_book(home))
    return round_.outcome()


@commands.add(
    "patrol log",
    "Show the last runs of a check, or of all",
    option("id", "ID", "the task's whole id", nargs="?"),
    *TABLE,
    examples="3f2a9c1e",
)
def log(home: Home, args: Namespace) -> str:
    ids = history.task_ids(home) if args.id is None else [store.read(home, args.id).task.id]
    runs, damage = [], []
    for task_id in ids:
        try:
            runs += history.shown(home, task_id)
        except Invalid as error:
            damage.append(str(error))
    runs.sort(key=lambda run: run["time"])
    output.records(args, _LOG_COLUMNS, runs, home.clock(), "No check has run yet.")
    if args.id and runs and runs[-1]["output"] and output.on_terminal() and not (args.json or args.columns):
        output.lines(["", terminal.paint("Output of the last run", "bold"), *runs[-1]["output"].splitlines()])
    output.note(*damage, store.missing_book(home))
    return "partial" if damage else "ok"


def _report(round_: Round, attention: Attention, warnings: list[str]) -> Iterator[str]:
    # Scripts read the piped report, and find the backlog at the end of the reminders.
    reminders = list(attention.reminders) if output.on_terminal() else _all_reminders(attention)
    sections = {
        "Checks": _checks(round_) or ["none is due"],
        "Reminders": _items(reminders) or ["none"],
        "To do": _todo(attention) if output.on_terminal() else [],
        "Finished goals": _items(attention.section("news")),
        "Warnings": warnings,
        "Needs a person": _items(attention.needs_person),
    }
    yield f"Patrol as of {to_text(round_.survey.as_of)}"
    for heading, lines in sections.items():
        if lines:
            yield from ("", terminal.paint(heading, "bold"), *(f"  {line}" for line in lines))


def _all_reminders(attention: Attention) -> list[TaskItem]:
    return [*attention.reminders, *(item.as_reminder() for item in attention.todo)]


def _todo(attention: Attention) -> list[str]:
    named = [f"{item.id}  {item.title}{item.source}" for item in attention.todo[: backlog.MOST_TOLD]]
    return [*named, backlog.Rest(attention.todo, len(named)).why()] if len(attention.todo) > len(named) else named


def _checks(round_: Round) -> list[str]:
    room = min(max((terminal.width(check.task.title) for check in round_.checks), default=0), 40)
    return [
        "  ".join(
            [
                terminal.paint(f"{check.result:7}", terminal.colour_of(check.result)),
                check.task.id,
                check.task.title + " " * (room - terminal.width(check.task.title)),
                f"{check.run.seconds:.1f}s" if check.run.seconds is not None else "-",
                f"exit {check.run.exit}: {check.detail}".rstrip(": ")
                if check.result == "failed" and check.run.exit
                else check.detail,
            ]
        ).rstrip()
        for check in round_.checks
    ]


def _items(items: Sequence[Item]) -> list[str]:
    lines = []
    for item in items:
        name = "  ".join(filter(None, [item.id, item.title, item.source.strip()]))
        details = [item.why(), f"action: {item.action}" if item.action else "", str(item.fix()) and f"-> {item.fix()}"]
        lines += [
            f"{terminal.paint(item.kind, 'yellow')}  {name}".rstrip(),
            *(f"    {each}" for each in details if each),
        ]
    return lines
