"""`assist schedule`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator

from assist.cli import output, terminal
from assist.cli.commands import JSON, Commands, choice, flag, option
from assist.home import Home
from assist.system import abilities
from assist.text import fold, shell_words
from assist.timer.health import Health
from assist.timer.installation import BACKENDS, Installation
from assist.timing import display

commands = Commands(default="schedule status")


@commands.add(
    "schedule install",
    "Have systemd, launchd or cron call `assist tick`",
    option("--every", "LENGTH", "the period (the installed timer's, else 1m)"),
    option(
        "--backend", "NAME", "systemd, launchd or cron (the one in use, else the first that works)", offers=BACKENDS
    ),
    flag("--print", "show what would be installed, and write nothing"),
    examples="\n--every 5m\n--backend cron --print",
)
def install(home: Home, args: Namespace) -> None:
    abilities.require_supervisor("`schedule`")
    installation = Installation(home)
    period = installation.period(args.every)
    backend = installation.choose(choice("--backend", args.backend, list(BACKENDS)))
    if args.print:
        script, entry = installation.render(backend, period)
        output.lines(f"==> {place} <==\n{os.fsdecode(content)}" for place, content in {**entry, **script}.items())
        return
    installation.install(backend, period)
    output.lines([f"Installed: {backend.name} ticks every {period}."])
    output.note(*installation.doubts, *installation.warnings(backend))


@commands.add("schedule status", "Show whether the timer is installed and ticking", JSON, examples="\n--json")
def status(home: Home, args: Namespace) -> str:
    abilities.require_supervisor("`schedule`")
    health = Health(home)
    if args.json:
        output.json(health.as_json())
    else:
        output.lines(_row(name, text) for name, text in _facts(health))
    return "check-failed" if health.problems else "partial" if health.is_in_doubt else "ok"


@commands.add("schedule remove", "Remove this root's timer; running checks and agents go on", examples="\n")
def remove(home: Home, args: Namespace) -> None:
    abilities.require_supervisor("`schedule`")
    installation = Installation(home)
    removed = [f"Removed the {backend.name} timer." for backend in installation.remove()]
    output.lines(removed or ["No timer was installed."])
    output.note(*installation.doubts)


def _facts(health: Health) -> Iterator[tuple[str, str]]:
    timer = health.timer
    if health.is_installed:
        yield "timer", f"{health.backend}, every {health.script.period or timer.period} ({health.script.name})"
        yield "command", shell_words(*health.script.command) or "-"
    else:
        yield "timer", "cannot tell" if health.is_installed is None else "none; `assist schedule install` adds one"
    yield "last tick", "never" if timer.last_tick is None else display.friendly(timer.last_tick, health.now)
    yield from (("problem", problem) for problem in health.problems)
    yield from (("warning", warning) for warning in health.warnings)


def _row(name: str, text: str) -> str:
    if not output.on_terminal():
        return f"{name}\t{fold(text)}"
    colour = {"problem": "red", "warning": "yellow"}.get(name, "dim")
    return f"{terminal.paint(f'{name:9}', colour)}  {fold(text)}"
