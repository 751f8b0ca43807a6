"""`assist patrol`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence

from assist.attention import backlog, notify
from assist.attention.items import Item
from assist.attention.kinds import KINDS
from assist.attention.overview import Attention
from assist.book import store
from assist.checks import history
from assist.checks.round import DueCheck, Round
from assist.cli import output, terminal
from assist.cli.commands import DRY_RUN, JSON, TABLE, Commands, option
from assist.errors import Invalid
from assist.home import Home
from assist.timing import display
from assist.timing.instants import to_text

commands = Commands(default="patrol run")

_LOG_COLUMNS = ("time", "id", "result", "exit", "seconds", "output")
_WIDEST_TITLE = 40  # a longer one does not push the other rows apart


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
        report = _for_a_terminal if output.on_terminal() else _for_a_pipe
        output.lines(report(round_, attention, warnings))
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


def _for_a_pipe(round_: Round, attention: Attention, warnings: list[str]) -> Iterator[str]:
    """Scripts read this, and find the backlog at the end of the reminders."""
    reminders = [*attention.reminders, *(item.as_reminder() for item in attention.todo)]
    room = _room_for_titles(round_)
    checks = [f"{_check_row(check, room)}  {_detail(check)}".rstrip() for check in round_.checks]
    sections = {
        "Checks": checks or ["none is due"],
        "Reminders": _piped_items(reminders) or ["none"],
        "Finished goals": _piped_items(attention.section("news")),
        "Warnings": warnings,
        "Needs a person": _piped_items(attention.needs_person),
    }
    yield f"Patrol as of {to_text(round_.survey.as_of)}"
    for heading, lines in sections.items():
        if lines:
            yield from ("", heading, *(f"  {line}" for line in lines))


def _piped_items(items: Sequence[Item]) -> list[str]:
    lines = []
    for item in items:
        lines.append("  ".join(filter(None, [item.kind, item.id, item.title, item.source.strip()])))
        fix = str(item.fix())
        details = [item.why(), item.action and f"action: {item.action}", fix and f"-> {fix}"]
        lines += [f"    {detail}" for detail in details if detail]
    return lines


def _for_a_terminal(round_: Round, attention: Attention, warnings: list[str]) -> Iterator[str]:
    from assist.cli import screen

    now = round_.survey.now

    def explained(items: Sequence[Item]) -> list[str]:
        return [line for item in items for line in screen.explained(item, now)]

    reminders = [item for item in attention.reminders if not KINDS[item.kind].needs_person]
    todo = [screen.todo_row(item, now) for item in attention.todo[: backlog.MOST_TOLD]]
    if len(attention.todo) > len(todo):
        todo += terminal.indented(backlog.Rest(attention.todo, len(todo)).why(), 2)
    sections = {
        "Checks": list(_checks_on_a_terminal(round_)) or ["  none is due"],
        "Reminders": explained(reminders) or ["  only those below" if attention.reminders else "  none"],
        "To do": todo,
        "Finished goals": explained(attention.section("news")),
        "Warnings": [line for warning in warnings for line in terminal.indented(warning, 2)],
        "Needs a person": explained(attention.needs_person),
    }
    yield f"{terminal.paint('Patrol', 'bold')}  {display.in_zone(now, '')}"
    for heading, lines in sections.items():
        if lines:
            yield from ("", terminal.paint(heading, "bold"), *lines)


def _checks_on_a_terminal(round_: Round) -> Iterator[str]:
    """What a check said stands beneath it, where there is room for all of it."""
    room = _room_for_titles(round_)
    for check in round_.checks:
        yield f"  {_check_row(check, room)}".removesuffix("  -").rstrip()
        detail = _detail(check)
        if time := check.next_attempt:
            detail = detail.replace(to_text(time), display.friendly(time, round_.survey.now))
        yield from terminal.indented(detail, 4)


def _room_for_titles(round_: Round) -> int:
    return min(max((terminal.width(check.task.title) for check in round_.checks), default=0), _WIDEST_TITLE)


def _check_row(check: DueCheck, room: int) -> str:
    result = terminal.paint(f"{check.result:7}", terminal.colour_of(check.result))
    title = check.task.title + " " * (room - terminal.width(check.task.title))
    seconds = "-" if check.run.seconds is None else f"{check.run.seconds:.1f}s"
    return f"{result}  {check.task.id}  {title}  {seconds}"


def _detail(check: DueCheck) -> str:
    if check.result == "failed" and check.run.exit:
        return f"exit {check.run.exit}: {check.detail}".rstrip(": ")
    return check.detail
