"""`assist tick`."""

from __future__ import annotations

import time

from assist.cli import output
from assist.cli.commands import Commands, flag, option
from assist.errors import AssistError, describe
from assist.home import Home
from assist.patrol.heartbeat import DEFAULT_PERIOD
from assist.tick.tick import tick
from assist.timing import durations
from assist.timing.instants import SECOND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

commands = Commands()


@commands.add(
    "tick",
    "Write the heartbeat, start the due checks and wakes, and wait for none",
    flag("--loop", "repeat in the foreground, on a machine with no timer"),
    option("--every", "LENGTH", "the period (the installed timer's, else 1m)"),
    examples="\n--loop --every 30s",
)
def tick_(home: Home, args: Namespace) -> str:
    period = "" if args.every is None else durations.canonical(args.every)
    if not args.loop:
        return _once(home, period)
    import gc

    from assist.system.detached import load_all_modules

    gc.enable()
    load_all_modules()
    period, last_error = period or DEFAULT_PERIOD, ""
    seconds, began = durations.length(period) / SECOND, time.monotonic()
    while True:
        try:
            _once(home, period)
            last_error = ""
        except BrokenPipeError:
            raise
        except (AssistError, OSError) as error:  # a full disk may be emptied by morning
            if describe(error) != last_error:
                output.note(last_error := describe(error))
        output.flush()
        time.sleep(seconds - (time.monotonic() - began) % seconds)


def _once(home: Home, period: str) -> str:
    happened, survey = tick(home, period)
    output.lines("\t".join(cell or "-" for cell in row) for row in happened)
    output.note(*survey.events.warnings, *filter(None, [survey.events.failure]))
    return "io" if survey.events.failure else "ok"
