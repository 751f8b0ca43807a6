"""The one way in which a user's command is run, and the one wording of how it failed."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence

from assist.errors import describe
from assist.hints import Any
from assist.home import Home
from assist.system import children
from assist.text import fold, last_line, last_lines
from assist.timing import durations

CANNOT_RUN = (126, 127)  # the shell's exit codes for a program that it cannot start


class Command:
    """Text for `sh -c`, or a program's words, run unattended in `folder`. `timeout` is a length, or "" or "none".

    It gets `variables` on top of `inherited`. `options` are those of a `Child`.
    """

    def __init__(
        self,
        home: Home,
        text: str | list[str],
        folder: str,
        timeout: str,
        variables: Mapping[str, str] = {},
        inherited: Mapping[str, str] = os.environ,
        **options: Any,
    ) -> None:
        environment = {**inherited, **variables, "ASSIST_HOME": home.root, "ASSIST_UNATTENDED": "1"}
        seconds = durations.seconds(timeout) if timeout not in ("", "none") else None
        argv = ["/bin/sh", "-c", text] if isinstance(text, str) else text
        self.child = children.Child(argv, folder, environment, timeout=seconds, **options)
        self.left_processes = False
        self.timeout = timeout
        self.start_error = ""
        self.seconds = 0.0

    def start(self) -> Command:
        try:
            self.child.start()
        except (OSError, ValueError) as error:
            self.start_error = fold(describe(error) if isinstance(error, OSError) else str(error))
        return self

    def run(self) -> Command:
        run_together([self])
        return self

    def wait(self) -> Command:
        children.wait_for([self.child])
        return self

    def end_leftovers(self) -> None:
        self.left_processes = not self.start_error and self.child.end_leftovers()

    def mask(self, mask: Callable[[str], str]) -> None:
        """Before any of its output is cut, which could leave half a secret."""
        self.start_error = mask(self.start_error)
        self.child.stdout[:] = mask(self.child.stdout.decode(errors="replace")).encode()

    @property
    def failure(self) -> str:
        """What follows "the command" in a sentence, or "" if it passed."""
        if self.start_error:
            return f"could not be started: {self.start_error}"
        if self.child.timed_out:
            return timed_out(self.timeout)
        said = last_line(last_lines(bytes(self.child.stderr or self.child.stdout), 300))
        return f"exited {self.child.code}" + (f": {said}" if said else "") if self.child.code else ""

    def output(self, size: int) -> str:
        """The end of what it printed, and why it ended if that was not its own doing."""
        ending = self.failure if self.start_error or self.child.timed_out else ""
        return f"{last_lines(bytes(self.child.stdout), size)}\n{ending}".strip()


def run_together(commands: Sequence[Command]) -> None:
    began = time.monotonic()
    children.wait_for([command.child for command in commands if not command.start().start_error])
    for command in commands:
        command.seconds = round(time.monotonic() - began, 2)


def timed_out(timeout: str) -> str:
    return f"timed out after {timeout}"
