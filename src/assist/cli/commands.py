"""A table of commands. Only the one that is called gets a parser."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from assist.book import values
from assist.cli import output
from assist.errors import Invalid, Usage
from assist.hints import Any
from assist.home import Home
from assist.text import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    # Returns the name of its outcome, or None for success.
    Handler = Callable[[Home, Namespace], "str | None"]
    Option = tuple[str, dict[str, Any]]


def option(name: str, metavar: str, help: str, **settings: Any) -> Option:
    return name, {"metavar": metavar, "help": help, **settings}


def flag(name: str, help: str) -> Option:
    return name, {"action": "store_true", "help": help}


JSON = flag("--json", "print JSON")
TABLE = (JSON, option("--columns", "A,B", "pick and order the columns"))
DRY_RUN = flag("--dry-run", "write nothing")


class Command:
    def __init__(self, handler: Handler, summary: str, options: Sequence[Option], examples: str, root: bool) -> None:
        self.handler = handler
        self.summary = summary
        self.options = options
        self.examples = examples
        self.needs_root = root


class Commands:
    def __init__(self, default: str = "") -> None:
        self.table: dict[str, Command] = {}
        self._default = default

    def add(
        self, name: str, summary: str, *options: Option, examples: str, root: bool = True
    ) -> Callable[[Handler], Handler]:
        """`examples` has one call a line, each without the command's name."""

        def register(handler: Handler) -> Handler:
            self.table[name] = Command(handler, summary, options, examples, root)
            return handler

        return register

    def run(self, argv: list[str]) -> str:
        group, word = argv[0], "".join(argv[1:2])
        if group in self.table:
            name, rest = group, argv[1:]
        elif f"{group} {word}" in self.table:
            name, rest = f"{group} {word}", argv[2:]
        elif word in ("-h", "--help", "help"):
            output.lines(self._overview(group))
            return "ok"
        elif self._default and word[:1] in ("", "-"):
            name, rest = self._default, argv[1:]
        else:
            problem = f"there is no command {quote(f'{group} {word}')}" if word else f"`{group}` needs a command"
            raise Usage(f"{problem}; use one of {', '.join(name.split()[1] for name in self.table)}")
        from assist.cli.parser import parse  # a hook needs no parser

        command = self.table[name]
        args = parse(name, command, rest)
        if args is None:
            return "ok"
        home = Home.from_environment(os.environ, command.needs_root)
        if home.unattended:
            from assist.actions.permissions import check_command

            check_command(home, name, vars(args))
        return command.handler(home, args) or "ok"

    def _overview(self, group: str) -> list[str]:
        return [
            f"usage: assist {group} COMMAND [--help]",
            "",
            *(f"  {name.split()[1]:8} {command.summary}" for name, command in self.table.items()),
            "",
            "examples:",
            *(f"  assist {name} {each.examples.splitlines()[0]}".rstrip() for name, each in self.table.items()),
        ]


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
