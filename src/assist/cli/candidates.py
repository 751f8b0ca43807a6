"""What may come next on a command line, read from the tables of commands.

An argument says what it takes by its metavar (`ID`, `DIR`, `FILE`), or by what it `offers`.
"""

from __future__ import annotations

import os
from argparse import REMAINDER

from assist.book.index import Index
from assist.cli import terminal
from assist.cli.commands import Command
from assist.cli.main import GROUPS, commands_of
from assist.errors import AssistError
from assist.hints import Any
from assist.home import Home

_MOST_IDS = 200  # shells take seconds to lay out thousands, and nobody reads them
_ROOM = 60
_STATE_WANTED = {"tasks reopen": "done", "tasks resume": "paused"}


def candidates(words: list[str]) -> list[str]:
    """For the last word, which may be empty."""
    *before, begun = words[1:] if words[0] == "help" and words[1:] else words
    try:
        return _after(before, begun)
    except (AssistError, OSError):
        return []  # a prompt is no place for it, and the command itself will tell


def _after(before: list[str], begun: str) -> list[str]:
    if not before:
        tops = {"--help": "", "--version": ""} if begun[:1] == "-" else {name: each[1] for name, each in GROUPS.items()}
        return _lines(tops, begun)
    if before[0] not in GROUPS:
        return []
    commands = commands_of(before[0])
    if len(before) == 1 and begun[:1] != "-" and (names := commands.within(before[0])):
        return _lines({name.split()[1]: commands.table[name].summary for name in names}, begun)
    name, typed = commands.find(before)
    return _arguments(name, commands.table[name], typed, begun) if name else _lines({"--help": ""}, begun)


class _Position:
    """Where the typed words have led: to an option that awaits its value, or to the next argument that is no option."""

    def __init__(self, command: Command, typed: list[str]) -> None:
        self.options = {key: each for key, each in command.options if key[0] == "-"}
        self.positionals = [
            (key, each) for key, each in command.options if key[0] != "-" and each.get("nargs") != REMAINDER
        ]
        self.open_option = ""
        self.has_positional = False
        for word in typed:
            self._move_past(word)

    def _move_past(self, word: str) -> None:
        if word[:1] == "-" and word != "-":
            self.open_option = word if "metavar" in self.options.get(word, {}) else ""
        elif self.open_option:
            if not _takes_many(self.options[self.open_option]):
                self.open_option = ""
        elif self.positionals:
            self.has_positional = True
            if not _takes_many(self.positionals[0][1]):
                del self.positionals[0]


def _arguments(name: str, command: Command, typed: list[str], begun: str) -> list[str]:
    if "--" in typed:
        return []
    position, lead = _Position(command, typed), ""
    option, helps = position.open_option, {key: each["help"] for key, each in position.options.items()}
    if begun[:2] == "--" and "=" in begun:
        option, _, begun = begun.partition("=")
        lead = f"{option}="
    elif begun[:1] == "-":
        return _lines({**helps, "--help": ""}, begun)
    if option and option not in position.options:
        return []
    if not (option or position.positionals):
        return _lines(helps, begun)
    settings = position.options[option] if option else position.positionals[0][1]
    metavar = settings.get("metavar")
    if metavar in ("DIR", "FILE"):
        return [metavar]
    if metavar == "ID" or (metavar == "ID TEXT" and not position.has_positional):
        found = _ids(_STATE_WANTED.get(name, ""), begun, typed)
    else:
        offers = settings.get("offers", ())
        found = dict.fromkeys(offers() if callable(offers) else offers, "")
    return [lead + line for line in _lines(found, begun)]


def _takes_many(settings: dict[str, Any]) -> bool:
    return settings.get("nargs") in ("+", "*")


def _ids(state: str, begun: str, typed: list[str]) -> dict[str, str]:
    """Newest first: the open tasks, or those in `state`. Any task will do once the digits fit none of them."""
    index = Index(Home.from_environment(os.environ))
    tasks = [task for task in index.select(False, state) if task.id.startswith(begun)]
    if begun and not tasks:
        tasks = [task for task in index.select(True) if task.id.startswith(begun)]
    return {task.id: task.title for task in reversed(tasks[-_MOST_IDS:]) if task.id not in typed}


def _lines(described: dict[str, str], begun: str) -> list[str]:
    return [f"{word}\t{terminal.fit(about, _ROOM)}" for word, about in described.items() if word.startswith(begun)]
