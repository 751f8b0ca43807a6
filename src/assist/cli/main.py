"""Finds the command, runs it, and turns how it ended into an exit code."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable

from assist import __version__
from assist.cli import output
from assist.errors import EXIT_CODES, AssistError, Duplicate, Usage, describe
from assist.hints import NoReturn
from assist.system import streams
from assist.text import quote

# The first word, the module that has it, and what it is for. Only the chosen module is imported.
GROUPS = {
    "status": ("views", "What needs you, on one screen (also bare `assist`)"),
    "next": ("views", "The one most pressing thing for this folder"),
    "tasks": ("tasks", "Add, list and settle tasks"),
    "due": ("due", "What is due, and why"),
    "patrol": ("patrol", "Run the due checks and report"),
    "tick": ("tick", "What the timer calls"),
    "schedule": ("schedule", "Install the timer"),
    "goal": ("goal", "Start and stop unattended work"),
    "wake": ("wake", "Wake a goal"),
    "lock": ("lock", "Keep agents out of each other's way"),
    "hook": ("hook", "Bring reminders into agent sessions"),
    "mcp": ("mcp", "Serve the book over MCP, and set that up in an agent CLI"),
    "report": ("report", "Write the monitor page"),
    "sync": ("sync", "Sync with the team wiki"),
    "import": ("transfer", "Bring tasks in from another tool"),
    "export": ("transfer", "Write out every task, with its notes"),
    "doctor": ("views", "Check the set-up"),
    "install": ("install", "Put the archive and the shims into a folder"),
}
_AS_A_SHELL = {"not-executable": 126, "no-such-command": 127, "interrupted": 130, "pipe-closed": 141}


def main() -> NoReturn:
    _end(lambda: run(sys.argv[1:]), EXIT_CODES)


def shim() -> NoReturn:
    """The entry point of the shell shims, which pass their folder and their name first."""
    folder, name, *argv = sys.argv[1:]
    codes = dict(EXIT_CODES)

    def through_shim() -> str:
        from assist.cli import shims

        codes.update(shims.pinned_codes(folder, name))
        return run(shims.translate(name, argv))

    _end((lambda: run(argv)) if name == "assist" else through_shim, codes)


def run(argv: list[str]) -> str:
    """The name of the outcome."""
    if argv[:1] == ["help"]:
        argv = [*argv[1:], "--help"]
    if argv[:1] == ["--version"]:
        output.lines([f"assist {__version__}"])
        return "ok"
    if argv[:1] in (["-h"], ["--help"]):
        output.lines(_overview())
        return "ok"
    if not argv or argv[0].startswith("-"):
        argv = ["status", *argv]
    if argv[0] not in GROUPS:
        raise Usage(f"there is no command {quote(argv[0])}; use one of {', '.join(GROUPS)}")
    module = f"assist.cli.{GROUPS[argv[0]][0]}"
    __import__(module)
    outcome: str = sys.modules[module].commands.run(argv)
    return outcome


def _end(work: Callable[[], str], codes: dict[str, int]) -> NoReturn:
    streams.ensure_utf8()
    gc.disable()  # a command is over before garbage matters; the two that stay up turn this back on
    streams.prepare()
    try:
        outcome = _outcome_of(work)
        output.flush()
        code = codes[outcome] if outcome in codes else _AS_A_SHELL[outcome]
    except BrokenPipeError:
        code = _AS_A_SHELL["pipe-closed"]
    except KeyboardInterrupt:
        code = _AS_A_SHELL["interrupted"]
    except OSError as error:
        output.note(f"cannot write the output: {describe(error)}")
        code = codes["io"]
    streams.exit_now(code)  # tearing the interpreter down would take as long as many commands do


def _outcome_of(work: Callable[[], str]) -> str:
    try:
        return work()
    except AssistError as error:
        if isinstance(error, Duplicate):
            output.lines([error.existing])
        output.note(*error.args)
        return error.outcome
    except BrokenPipeError:
        raise
    except OSError as error:
        output.note(describe(error))
        return "io"
    except Exception:
        import traceback

        traceback.print_exc()
        output.note("this is a bug in assist; please report it with the lines above")
        return "internal"


def _overview() -> list[str]:
    return [
        "usage: assist COMMAND [--help]",
        "",
        "The memory and alarm clock of AI coding agents.",
        "",
        *(f"  {name:9} {summary}" for name, (_, summary) in GROUPS.items()),
        "",
        "examples:",
        "  assist tasks add 'Review the release notes' --at 'tomorrow 9:00'",
        "  assist tasks add 'Tests pass' --kind check --every 1h --command 'make test' --repo .",
        "  assist schedule install",
    ]
