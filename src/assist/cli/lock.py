"""`assist lock`."""

from __future__ import annotations

from argparse import Namespace

from assist import locks
from assist.cli import output
from assist.cli.commands import TABLE, Commands, option
from assist.errors import Usage
from assist.home import Home
from assist.text import quote, shell_words

commands = Commands()

_OWNER = option("owner", "OWNER", "who holds it (ASSIST_LOCK_OWNER)", nargs="?")
_DOMAINS = option(
    "--domains",
    "D",
    "labels such as app/api, or paths that start with / or .",
    nargs="+",
    action="extend",
    required=True,
)


@commands.add(
    "lock claim",
    "Take all the domains or none, until they are released",
    _OWNER,
    _DOMAINS,
    examples="refactor-7 --domains app/api ./docs",
)
def claim(home: Home, args: Namespace) -> None:
    owner = _owner(home, args)
    locks.claim(home, locks.wanted(owner, locks.resolve_domains(args.domains)))
    output.lines([_release_command(owner)])


@commands.add(
    "lock run",
    "Hold the domains for as long as a command runs",
    _OWNER,
    _DOMAINS,
    option("command", "OWNER --domains D... -- CMD...", "", nargs="..."),
    examples="deploy --domains app -- make deploy",
)
def run(home: Home, args: Namespace) -> str:
    from assist.system import abilities, children

    abilities.require_supervisor("`lock run`")
    if not args.command:
        raise Usage("there is no command; put it after `--`")
    with locks.Hold(home, locks.wanted(_owner(home, args), locks.resolve_domains(args.domains))) as lease:
        try:
            children.become(args.command, lease)
        except OSError as error:
            output.note(f"{quote(args.command[0])} cannot be run: {error.strerror}")
            return "no-such-command" if isinstance(error, FileNotFoundError) else "not-executable"


@commands.add("lock release", "Give up a claim", _OWNER, examples="refactor-7")
def release(home: Home, args: Namespace) -> None:
    if not (args.owner or home.owner):
        claims = [holder for holder in locks.holders(home) if holder.kind == "claim" and not holder.token]
        choices = [f"{holder}; if that is you: {_release_command(holder.owner)}" for holder in claims]
        raise Usage("the owner is never guessed; name it, or set ASSIST_LOCK_OWNER", *choices)
    locks.release(home, _owner(home, args))


@commands.add("lock list", "Show who holds what", *TABLE, examples="--json")
def list_(home: Home, args: Namespace) -> None:
    rows = [holder.as_json() for holder in locks.holders(home)]
    output.records(args, ("owner", "kind", "since", "domains"), rows, home.clock(), "No locks.")


@commands.add("lock break", "Clear a dead claim", option("owner", "OWNER", "who holds it"), examples="refactor-7")
def break_(home: Home, args: Namespace) -> None:
    locks.break_claim(home, locks.checked_owner(args.owner))


def _owner(home: Home, args: Namespace) -> str:
    if owner := args.owner or home.owner:
        return locks.checked_owner(owner)
    raise Usage("the owner is never guessed; name it before --domains, or set ASSIST_LOCK_OWNER")


def _release_command(owner: str) -> str:
    return shell_words("assist", "lock", "release", *(["--"] if owner[0] == "-" else []), owner)
