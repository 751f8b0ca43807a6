"""`assist hook`."""

from __future__ import annotations

import sys

from assist import agents
from assist.agents.cli import PLAIN
from assist.cli import output
from assist.cli.commands import Commands, flag, option
from assist.errors import describe
from assist.home import Home
from assist.hooks.call import Call
from assist.hooks.reminding import remind
from assist.system import abilities, files, streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

_CLI = option("cli", "CLI", "claude, codex, gemini or copilot", offers=agents.WITH_HOOKS)
_LARGEST_INPUT = 64 * files.MIB
_SECONDS_OF_SILENCE = 2


class _HookCommands(Commands):
    def run(self, argv: list[str]) -> str:
        """`hook run` comes before every prompt. It builds no parser, and never fails: that can erase the prompt."""
        if argv[1:2] != ["run"]:
            return super().run(argv)
        try:
            if len(argv) == 3 and not argv[2].startswith("-"):
                _answer(argv[2])
            else:
                super().run(argv)
        except Exception as error:
            output.note(describe(error))
        return "ok"


commands = _HookCommands()


@commands.add(
    "hook install",
    "Have an agent CLI show reminders in its sessions",
    _CLI,
    flag("--print", "print the hooks as JSON, and write nothing"),
    examples="claude\ngemini --print",
)
def install(home: Home, args: Namespace) -> None:
    from assist.agents import hook_settings

    cli = agents.with_hooks(args.cli)
    if args.print:
        hooks = {event: [entry] for event, entry in hook_settings.entries(home, cli).items()}
        output.json({**cli.blank_settings(), "hooks": hooks})
        return
    abilities.require_supervisor("`hook install` without --print")
    if hook_settings.install(home, cli):
        output.lines(
            [f"Installed in {cli.settings_path()}; new {cli.name} sessions show the reminders of {home.root}."]
        )
    else:
        output.lines([f"Installed already in {cli.settings_path()}."])
    if not hook_settings.is_trusted(cli):
        output.note(f"{cli.name} skips a new or changed hook until you trust it; type /hooks there")
    if cli.caveat:
        output.note(cli.caveat)


@commands.add("hook remove", "Take the hooks out of an agent CLI's settings", _CLI, examples="claude", root=False)
def remove(home: Home, args: Namespace) -> None:
    from assist.agents import hook_settings

    cli = agents.with_hooks(args.cli)
    output.lines([f"{'Removed from' if hook_settings.remove(cli) else 'Not installed in'} {cli.settings_path()}."])


@commands.add(
    "hook run",
    "Answer a CLI's hook, given its JSON on stdin; always exits 0",
    option("cli", "CLI", "claude, codex, gemini, copilot or plain", offers=(*agents.WITH_HOOKS, "plain")),
    examples="plain\nclaude < input.json",
    root=False,
)
def run(home: Home, args: Namespace) -> None:
    _answer(args.cli)


def _answer(name: str) -> None:
    dialect = PLAIN if name.lower() == PLAIN.name else agents.with_hooks(name)
    # Unbuffered, so that an answer that could not be written is known not to have been shown.
    call = Call(dialect, streams.read_what_comes(_LARGEST_INPUT, _SECONDS_OF_SILENCE))
    remind(call, lambda answer: files.write_all(sys.stdout.fileno(), answer))
