"""Finds the command, runs it, and turns how it ended into an exit code."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable

from assist import __version__
from assist.cli import output
from assist.errors import EXIT_CODES, AssistError, Duplicate, Usage, advice_for, describe
from assist.hints import NoReturn
from assist.home import is_unattended
from assist.system import streams
from assist.text import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.cli.commands import Commands

# Under each heading of the help: the first word, the module that has it, and what it is for.
_SECTIONS = {
    "every day": {
        "add": ("short", "Add a task"),
        "list": ("short", "List open tasks, or search them"),
        "done": ("short", "Record that tasks were done"),
        "status": ("views", "What needs you, on one screen (also bare `assist`)"),
        "next": ("views", "The one most pressing thing for this folder"),
        "goal": ("goal", "Start and stop unattended work"),
        "show": ("short", "Print a task and its notes"),
        "note": ("short", "Add a note to a task"),
        "ready": ("short", "List what can be taken now"),
        "claim": ("short", "Take a task, so that nobody else does"),
    },
    "now and then": {
        "tasks": ("tasks", "Edit, snooze, pause or close a task; the strict forms for scripts"),
        "due": ("due", "What is due, and why"),
        "patrol": ("patrol", "Run the due checks and report"),
        "report": ("report", "Write the monitor page"),
        "import": ("transfer", "Bring tasks in from another tool"),
        "export": ("transfer", "Write out every task, with its notes"),
        "sync": ("sync", "Sync with the team wiki"),
    },
    "setting up": {
        "install": ("install", "Put the archive and the shims into a folder"),
        "schedule": ("schedule", "Install the timer"),
        "completion": ("completion", "Have Tab complete commands and ids in your shell"),
        "doctor": ("views", "Check the set-up"),
    },
    "for agents and the timer": {
        "hook": ("hook", "Bring reminders into agent sessions"),
        "mcp": ("mcp", "Serve the book over MCP, and set that up in an agent CLI"),
        "lock": ("lock", "Keep agents out of each other's way"),
        "wake": ("wake", "Wake a goal"),
        "tick": ("tick", "What the timer calls"),
    },
}
GROUPS = {name: group for section in _SECTIONS.values() for name, group in section.items()}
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
        return _help(argv[1:])
    if argv[:1] == ["--version"]:
        output.lines([f"assist {__version__}"])
        return "ok"
    if argv[:1] in (["-h"], ["--help"]):
        output.lines(_overview())
        return "ok"
    if not argv or argv[0].startswith("-"):
        argv = ["status", *argv]
    if argv[0] not in GROUPS:
        raise Usage(f"there is no command {quote(argv[0])}; {_guess(argv[0])}`assist --help` lists them all")
    return commands_of(argv[0]).run(argv)


def commands_of(group: str) -> Commands:
    """Imports only the module that has them."""
    module = f"assist.cli.{GROUPS[group][0]}"
    __import__(module)
    commands: Commands = sys.modules[module].commands
    return commands


def _help(words: list[str]) -> str:
    """A page of the manual, or else a command's own help."""
    from assist.cli import manual

    pages = manual.topics()
    topic = " ".join(words).lower().removesuffix(".md") or manual.CONTENTS
    if topic in pages:
        manual.show(pages[topic])
    elif words[0] in GROUPS or words[0].startswith("-"):
        run([*words, "--help"])
    else:
        found = ", ".join(manual.mentioning(pages, topic)[:5])
        advice = f"these topics mention it: {found}" if found else "`assist help` lists the topics"
        raise Usage(f"there is no topic or command {quote(topic)}; {advice}")
    return "ok"


def _guess(word: str) -> str:
    """`assist snooze` lacks a word, where `assist lsit` has a slip."""
    from assist.cli.commands import did_you_mean

    inner = [name for group in GROUPS for name in commands_of(group).within(group)]
    return did_you_mean(word, [*GROUPS, *inner])


def _end(work: Callable[[], str], codes: dict[str, int]) -> NoReturn:
    streams.ensure_utf8()
    gc.disable()  # a command is over before garbage matters; those that stay up see to it themselves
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
        output.note(describe(error), *advice_for(error, is_unattended(os.environ)))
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
        *(
            line
            for heading, section in _SECTIONS.items()
            for line in ("", f"{heading}:", *(f"  {name:11} {summary}" for name, (_, summary) in section.items()))
        ),
        "",
        "examples:",
        "  assist add Review the release notes --at 'tomorrow 9:00'",
        "  assist done 3f2a",
        "  assist add Tests pass --kind check --every 1h --command 'make test' --repo .",
        "  assist schedule install",
        "",
        "`assist help` has the manual; begin with `assist help tutorial`.",
    ]
