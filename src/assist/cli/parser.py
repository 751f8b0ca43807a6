"""argparse, without the imports that it makes for help text that is seldom shown."""

from __future__ import annotations

import argparse

from assist.cli import output
from assist.cli.commands import Command
from assist.errors import Usage
from assist.hints import NoReturn


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str, **_: object) -> None:
        super().__init__(prog, max_help_position=28, width=80)  # without a width, it imports shutil


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Usage(f"{message}; see `{self.prog} --help`")


def parse(name: str, command: Command, argv: list[str]) -> argparse.Namespace | None:
    """None if it has printed the help."""
    parser = _Parser(f"assist {name}", formatter_class=_Formatter, allow_abbrev=False, add_help=False)
    end = argv.index("--") if "--" in argv else len(argv)
    words, rest, args = _with_values_attached(argv[:end], command), argv[end:], argparse.Namespace()
    # A group does not build a formatter for each argument, as the parser itself would.
    arguments = parser.add_argument_group("arguments")
    for option, settings in command.options:
        if settings.get("nargs") == argparse.REMAINDER:  # all that follows `--`, which no option may swallow
            setattr(args, option, rest[1:])
            parser.usage, rest = f"%(prog)s {settings['metavar']}", []
        else:
            arguments.add_argument(option, **{key: value for key, value in settings.items() if key != "offers"})
    if "-h" in words or "--help" in words:
        examples = "".join(f"\n  assist {name} {example}".rstrip(" ") for example in command.examples.splitlines())
        parser.description, parser.epilog = command.summary, f"examples:{examples}"
        output.lines(parser.format_help().splitlines())
        return None
    if dict(command.options).get("words", {}).get("nargs") != "*":
        return parser.parse_args(words + rest, args)
    # Free words may stand on both sides of an option, where argparse takes only the first run of them.
    args, others = parser.parse_known_args(words, args)
    if unknown := [
        word for word in others if word[:1] == "-" and word[1:].lstrip("-")[:1].isalpha() and " " not in word
    ]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)} (put -- before words that begin with a dash)")
    args.words = [*args.words, *others, *rest[1:]]
    return args


def _with_values_attached(words: list[str], command: Command) -> list[str]:
    """A script's `--title "$text"` must work when the text begins with a dash; argparse would take it for an option."""
    options, attached = dict(command.options), [""]
    for word in words:
        settings = options.get(attached[-1], {}) if attached[-1].startswith("--") else {}
        if (
            "metavar" in settings
            and "nargs" not in settings
            and word.startswith("-")
            and word not in ("--help", *options)
        ):
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached[1:]
