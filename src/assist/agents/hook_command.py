"""The shell command that stands in a CLI's settings."""

from __future__ import annotations

import shlex

from assist.agents.cli import HookedCli
from assist.system import program

_PIN = "ASSIST_HOME="
_CANNOT_RUN = "assist cannot be run, so reminders may be missed; install it again, or remove this hook"


def invocation(root: str, argv: list[str] | None = None) -> str:
    """Calls this `assist` on this root, whatever the environment holds."""
    return f"{_PIN}{shlex.quote(root)} {shlex.join(argv or program.argv())}"


def hook_command(root: str, cli: HookedCli) -> str:
    """Python exits 2 if the archive is gone, and that code makes a CLI erase the prompt."""
    call = f"{invocation(root, program.quick_argv())} hook run {cli.name}"
    return f"{call} || echo {shlex.quote(cli.notice(_CANNOT_RUN))} || true"


class Installed:
    """What a hook command of ours names."""

    def __init__(self, root: str, interpreter: str, code: str) -> None:
        self.root = root
        self.interpreter = interpreter
        self.code = code

    @classmethod
    def read(cls, command: object, cli: str) -> Installed | None:
        """None for someone else's command. Ours is known by its shape, since `assist` may have moved."""
        try:
            words = shlex.split(command) if isinstance(command, str) else []
        except ValueError:
            return None
        # ASSIST_HOME=ROOT INTERPRETER -I -S -c START CODE hook run CLI || ...
        if words[7:11] != ["hook", "run", cli, "||"] or not words[0].startswith(_PIN):
            return None
        return cls(words[0].removeprefix(_PIN), words[1], words[6])
