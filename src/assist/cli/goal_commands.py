"""What the commands on goals do before and after their own work."""

from __future__ import annotations

import contextlib
import sys
import time
from argparse import Namespace

from assist.cli import output
from assist.cli.commands import Commands
from assist.due.survey import Survey
from assist.errors import AssistError
from assist.goals import goal as goals
from assist.goals.views.status import GoalStatus
from assist.goals.views.wording import words
from assist.goals.work.journal import swap_path
from assist.home import Home
from assist.system import files, paths


class GoalCommands(Commands):
    """Each begins by putting a step's work back, if a kill has left the files of a trial in the person's folder."""

    def call(self, name: str, home: Home, args: Namespace) -> str:
        with contextlib.suppress(OSError):
            for each in files.names_in(home.path("snapshots")):
                if paths.is_taken(swap_path(home, each)):
                    from assist.goals.control import recover

                    with contextlib.suppress(AssistError):  # its supervisor is alive, or its next wake will tell
                        recover(home, each)
        return super().call(name, home, args)


def prove_check(home: Home, name: str) -> bool:
    """Waits for the goal's first check, if that is yet to run. False if it has blocked the goal."""
    from assist.goals.wake.job import TO_PROVE
    from assist.jobs import Job

    if GoalStatus(Survey(home), goals.read(home, name)).decision.outcome != "first check":
        return True
    job, began = Job(home, "wake", name, [TO_PROVE]).start(), time.monotonic()
    try:
        while not job.has_ended(patience=0.5):
            _show_progress(f"running the check before any agent: {time.monotonic() - began:.0f}s (Ctrl-C leaves it)")
    except KeyboardInterrupt:
        _show_progress("")
        output.note(f"the check goes on in the background; `assist goal status {name}` will have its result")
        return True
    finally:
        job.leave()
    if time.monotonic() - began > 0.5:
        _show_progress("")
    status = GoalStatus(Survey(home), goal := goals.read(home, name))
    passes = "the check passes" + (goal.check_said and f": {goal.check_said}") if goal.check_state == "passing" else ""
    output.note(words(goal.need) or words(status.check_warning) or passes)
    return not goal.need


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        sys.stderr.write(f"\r\x1b[K{text}")
        sys.stderr.flush()
