"""`assist add`, `done` and the like: `tasks ...` with unquoted words, several ids and the first digits of an id."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable

from assist.book.prefixes import whole_id
from assist.cli import output, tasks
from assist.cli.commands import Commands, option
from assist.errors import AssistError, Usage
from assist.home import Home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.cli.commands import Handler, Option

commands = Commands()

_IDS = option("words", "ID", "an id, or its first four or more digits", nargs="*")


def _short(name: str, words: Option | None, examples: str) -> Callable[[Handler], Handler]:
    """It has the options of the long form. `words` stands in for the arguments that are no options."""
    long = tasks.commands.table[f"tasks {name}"]
    options = [words, *(each for each in long.options if each[0][0] == "-")] if words else long.options
    return commands.add(name, long.summary, *options, examples=examples, acts_as=f"tasks {name}")


@_short(
    "add",
    option("words", "WORD", "what the task is", nargs="*"),
    "Call the bank --due fri\nWrite the docs --after 3f2a -p high --tag parser\n-- Explain --force",
)
def add(home: Home, args: Namespace) -> str:
    args.name = " ".join(args.words) if args.words else None
    args.before = args.before and whole_id(home, args.before)
    if args.after and " ".join(args.after).strip().lower() != "none":
        args.after = _whole_ids(home, args.after)
    return tasks.commands.call("tasks add", home, args)


_short("list", None, "parser --tag bug\n--since yesterday")(tasks.list_)
_short("ready", None, "--repo .\n--tag bug")(tasks.ready)


@_short("done", _IDS, "3f2a\n3f2a 9c1e --note 'Both are in the release'")
def done(home: Home, args: Namespace) -> str:
    return _for_each("done", home, args, args.words)


@_short("show", _IDS, "3f2a\n3f2a 9c1e --json")
def show(home: Home, args: Namespace) -> str:
    return _for_each("show", home, args, args.words, between=() if args.json else ("",))


@_short(
    "note",
    option("words", "ID TEXT", "the id, or several with commas; then the note, or - for stdin", nargs="*"),
    "3f2a The parser is done\n3f2a,9c1e - < findings.txt",
)
def note(home: Home, args: Namespace) -> str:
    """Only the first word can be ids: a note may well begin with "dead" or "2027"."""
    if len(args.words) < 2:
        raise Usage("give an id and then the note; see `assist note --help`")
    args.text = " ".join(args.words[1:])
    return _for_each("note", home, args, args.words[:1])


@_short("claim", _IDS, "3f2a\n--as agent-1 --tag bug")
def claim(home: Home, args: Namespace) -> str:
    args.id = None
    return _for_each("claim", home, args, args.words) if args.words else tasks.commands.call("tasks claim", home, args)


def _for_each(name: str, home: Home, args: Namespace, typed: list[str], between: tuple[str, ...] = ()) -> str:
    """Every id is found before any task is touched. A task that refuses does not hold up the rest."""
    if not (ids := _whole_ids(home, typed)):
        raise Usage(f"give the id of a task; see `assist {name} --help`")
    outcomes: list[str] = []
    for args.id in ids:
        output.lines(between if outcomes else ())
        try:
            outcomes.append(tasks.commands.call(f"tasks {name}", home, args))
        except AssistError as error:
            output.note(*error.args)
            outcomes.append(error.outcome)
    return next((each for each in outcomes if each != "ok"), "ok")


def _whole_ids(home: Home, typed: list[str]) -> list[str]:
    return list(dict.fromkeys(whole_id(home, word) for word in " ".join(typed).replace(",", " ").split()))
