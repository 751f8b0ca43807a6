"""A table of commands. Only the one that is called gets a parser."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence

from assist.book import values
from assist.cli import output
from assist.errors import Invalid, Usage
from assist.hints import Any
from assist.home import Home
from assist.system import files
from assist.text import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    # Returns the name of its outcome, or None for success.
    Handler = Callable[[Home, Namespace], "str | None"]
    Option = tuple[str, dict[str, Any]]


def option(name: str, metavar: str, help: str, **settings: Any) -> Option:
    """`settings` are argparse's, but for `offers`: the words that Tab completes, or a function that finds them."""
    return name, {"metavar": metavar, "help": help, **settings}


def flag(name: str, help: str) -> Option:
    return name, {"action": "store_true", "help": help}


def goal_names() -> list[str]:
    return list(filter(values.is_name, files.stems_in(Home.from_environment(os.environ).path("goals"), ".json")))


GOAL = option("name", "NAME", "the goal", offers=goal_names)
JSON = flag("--json", "print JSON")
TABLE = (JSON, option("--columns", "A,B", "pick and order the columns"))
DRY_RUN = flag("--dry-run", "write nothing")
_HELP = ("-h", "--help", "help")


class Command:
    def __init__(
        self, handler: Handler, summary: str, options: Sequence[Option], examples: str, root: bool, acts_as: str
    ) -> None:
        self.handler = handler
        self.summary = summary
        self.options = options
        self.examples = examples
        self.needs_root = root
        self.acts_as = acts_as


class Commands:
    def __init__(self, default: str = "") -> None:
        self.table: dict[str, Command] = {}
        self._default = default

    def add(
        self, name: str, summary: str, *options: Option, examples: str, root: bool = True, acts_as: str = ""
    ) -> Callable[[Handler], Handler]:
        """`examples` has one call a line, each without the command's name. It has the permissions of `acts_as`."""

        def register(handler: Handler) -> Handler:
            self.table[name] = Command(handler, summary, options, examples, root, acts_as)
            return handler

        return register

    def within(self, group: str) -> list[str]:
        return [name for name in self.table if name.startswith(f"{group} ")]

    def find(self, argv: list[str]) -> tuple[str, list[str]]:
        """The name of the command that is called, or none, and its arguments."""
        group, word = argv[0], "".join(argv[1:2])
        if group in self.table:
            return group, argv[1:]
        if f"{group} {word}" in self.table:
            return f"{group} {word}", argv[2:]
        names_no_command = word[:1] in ("", "-") and word not in _HELP
        return (self._default if names_no_command else ""), argv[1:]

    def run(self, argv: list[str]) -> str:
        name, rest = self.find(argv)
        if not name:
            return self._help_or_refuse(argv[0], "".join(rest[:1]))
        from assist.cli.parser import parse  # a hook needs no parser

        command = self.table[name]
        args = parse(name, command, rest)
        if args is None:
            return "ok"
        home = Home.from_environment(os.environ, command.needs_root)
        if home.unattended:
            from assist.actions.permissions import check_command

            check_command(home, command.acts_as or name, vars(args))
        return self.call(name, home, args)

    def call(self, name: str, home: Home, args: Namespace) -> str:
        def work() -> str:
            return self.table[name].handler(home, args) or "ok"

        group, _, verb = name.partition(" ")
        if group != "tasks" or home.unattended or not sys.stderr.isatty():
            return work()
        from assist.cli.receipts import with_receipt

        return with_receipt(verb, home, args, work)

    def _help_or_refuse(self, group: str, word: str) -> str:
        if word in _HELP:
            output.lines(self._overview(group))
            return "ok"
        names = self.within(group)
        problem = f"there is no command {quote(f'{group} {word}')}" if word else f"`{group}` needs a command"
        raise Usage(f"{problem}; {did_you_mean(word, names)}use one of {', '.join(name.split()[1] for name in names)}")

    def _overview(self, group: str) -> list[str]:
        return [
            f"usage: assist {group} COMMAND [--help]",
            "",
            *(f"  {name.split()[1]:8} {command.summary}" for name, command in self.table.items()),
            "",
            "examples:",
            *(f"  assist {name} {each.examples.splitlines()[0]}".rstrip() for name, each in self.table.items()),
        ]


def did_you_mean(word: str, names: Sequence[str]) -> str:
    """Offers the command whose last word is nearest, the first of equals. Empty if none is near."""
    from difflib import SequenceMatcher

    def likeness(name: str) -> float:
        matcher = SequenceMatcher(None, word.lower(), name.split()[-1])
        return matcher.ratio() + matcher.quick_ratio()  # the second ignores swapped letters

    nearest = max(names, key=likeness)
    return f"did you mean `assist {nearest}`? " if likeness(nearest) >= 1.3 else ""


def given(args: Namespace, names: Sequence[str]) -> dict[str, str]:
    """The options that were given, an empty one included. The values of a repeated one are joined by spaces."""
    found = {name: value for name in names if (value := getattr(args, name, None)) is not None}
    return {name: " ".join(value) if isinstance(value, list) else value for name, value in found.items()}


def choice(name: str, value: str | None, choices: Sequence[str]) -> str:
    return "" if value is None else _named(name, values.one_of(tuple(choices)), value)


def number(name: str, value: str, most: int) -> int:
    return int(_named(name, lambda text: str(values.number(text, most)), value))


def _named(name: str, spell: Callable[[str], str], value: str) -> str:
    try:
        return spell(value)
    except Invalid as error:
        raise Invalid(f"{name}: {error}") from None
