"""`assist tick`."""

from __future__ import annotations

import gc
import sys
import time
from argparse import Namespace

from assist.book import store
from assist.cli import output
from assist.cli.commands import Commands, flag, option
from assist.errors import AssistError, describe
from assist.heartbeat import DEFAULT_PERIOD
from assist.home import Home
from assist.system import abilities, program
from assist.timer.tick import Tick
from assist.timing import durations

commands = Commands()


@commands.add(
    "tick",
    "Write the heartbeat, start the due checks and wakes, and wait for none",
    flag("--loop", "repeat in the foreground, on a machine with no timer"),
    option("--every", "LENGTH", "the period (1m; without --loop, the installed timer's)"),
    examples="\n--loop --every 30s",
)
def tick_(home: Home, args: Namespace) -> str:
    abilities.require_supervisor("`tick`")
    period = "" if args.every is None else durations.canonical(args.every)
    if not args.loop:
        outcome, troubles = _once(home, period)
        output.note(*troubles)
        return outcome
    from assist.system import first_process

    first_process.step_aside()
    gc.enable()
    program.outlast_upgrades()
    period = period or DEFAULT_PERIOD
    told: list[str] = []
    seconds, began = durations.seconds(period), time.monotonic()
    while True:
        try:
            _, troubles = _once(home, period)
        except BrokenPipeError:
            raise
        except (AssistError, OSError) as error:  # a full disk may be emptied by morning
            troubles = [describe(error)]
        output.note(*(trouble for trouble in troubles if trouble not in told))
        told = troubles
        output.flush()
        time.sleep(seconds - (time.monotonic() - began) % seconds)


def _once(home: Home, period: str) -> tuple[str, list[str]]:
    tick = Tick(home).run(period)
    output.lines("\t".join(cell or "-" for cell in row) for row in tick.happened)
    events = tick.survey.events
    # A timer may well be installed before the first task, and would mail this every minute.
    no_book = store.missing_book(home) if sys.stderr.isatty() else ""
    troubles = [*events.warnings, *events.bad_settings(), *filter(None, [events.failure, no_book])]
    return tick.outcome, list(dict.fromkeys([*map(describe, tick.errors), *troubles]))
