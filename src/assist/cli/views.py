"""`assist status`, `next` and `doctor`."""

from __future__ import annotations

from argparse import Namespace

from assist.attention.status import Next, Status
from assist.cli import output, terminal
from assist.cli.commands import JSON, Commands, flag
from assist.cli.screen import explained, screen
from assist.home import Home
from assist.system import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.attention.doctor import Finding

commands = Commands()

_LEVEL_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}
_UNDER_THE_TEXT = " " * 22  # past a finding's level and area


@commands.add(
    "status",
    "Show what needs you, on one screen",
    flag("--machines", "every machine's wiki page, as of the last sync"),
    JSON,
    examples="\n--json",
)
def status(home: Home, args: Namespace) -> str:
    if args.machines:
        from assist.cli.sync import show_machines

        return show_machines(home, args)
    book = Status(home)
    if args.json:
        output.json(book.as_json())
    else:
        output.lines(screen(book))
    output.note(*book.attention.warnings())
    return book.survey.outcome()


@commands.add("next", "Show the one most pressing thing for this folder", JSON, examples="\n--json")
def next_(home: Home, args: Namespace) -> str:
    pressing = Next(home, paths.working_folder())
    if args.json:
        output.json(pressing.as_json())
    elif pressing.item:
        others = [terminal.paint(f"  and {pressing.others} more; see `assist status`", "dim")]
        output.lines(explained(pressing.item, pressing.survey.now) + (others if pressing.others else []))
    else:
        output.lines(["Nothing is pressing in this folder."])
    output.note(*pressing.survey.warnings())
    return pressing.survey.outcome()


@commands.add("doctor", "Check the set-up, and give the fix for each finding", JSON, examples="\n--json")
def doctor(home: Home, args: Namespace) -> str:
    from assist.attention.doctor import examine

    findings = examine(home)
    if args.json:
        output.json_list(vars(finding) for finding in findings)
    else:
        output.lines(line for finding in findings for line in _finding_lines(finding))
    return "invalid" if any(finding.level == "problem" for finding in findings) else "ok"


def _finding_lines(finding: Finding) -> list[str]:
    level = terminal.paint(f"{finding.level:7}", _LEVEL_COLOURS[finding.level])
    room = terminal.screen_width() - len(_UNDER_THE_TEXT)
    first, *rest = terminal.wrap(finding.text, room) if output.on_terminal() else [finding.text]
    if finding.fix:
        rest.append(f"→ {finding.fix}")
    return [f"{level}  {finding.area:11}  {first}", *(_UNDER_THE_TEXT + line for line in rest)]
