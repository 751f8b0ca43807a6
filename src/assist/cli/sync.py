"""`assist sync`, and `assist status --machines`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from assist import jobs, stored
from assist.cli import output, terminal
from assist.cli.commands import DRY_RUN, JSON, Commands, choice, option
from assist.config import Config
from assist.errors import Invalid
from assist.home import Home
from assist.system import abilities
from assist.system.restart import restart
from assist.text import counted
from assist.timing.display import friendly
from assist.timing.instants import to_text
from assist.wiki import schedule
from assist.wiki.exchange import Exchange, exchange, rehearse
from assist.wiki.machines import Machine, machines
from assist.wiki.remote import Remote
from assist.wiki.snapshot import SYNCED

commands = Commands()

_PAGES = ("new", "keep")

_REMOTE_VARIABLE = "ASSIST_SYNC_REMOTE"
_BOXES = {"open": "[ ]", "ticked": "[x]", "": ""}


@commands.add(
    "sync",
    "Apply the wiki's ticks and new lines, and publish this book's page",
    option("--remote", "URL", "the wiki's git URL (ASSIST_SYNC_REMOTE, else `remote` under [sync])"),
    option("--page", "CHOICE", "new or keep (in a copied root: a new page, or the original's)", offers=_PAGES),
    DRY_RUN,
    JSON,
    examples="--remote git@example.com:team/project.wiki.git\n--dry-run",
)
def sync(home: Home, args: Namespace) -> str:
    abilities.require_supervisor("`sync`")
    if page := choice("--page", args.page, _PAGES):
        home.require_person("sync --page")
    config = Config(home)
    remote = _remote(args.remote, config)
    if args.remote and remote.user is not None:
        _restart_without_the_login(args)
    if args.dry_run:
        result = rehearse(home, remote, page)
    else:
        with jobs.Job(home, "sync"):
            result = exchange(home, remote, page)
    # A book's page gets its name at the first real sync.
    name = None if args.dry_run and result.identity.is_new else result.identity.page
    is_written = result.identity.page in result.written
    if args.json:
        edits = [{"result": verb, "id": task_id or None, "title": title} for verb, task_id, title in result.happened]
        output.json({"page": name, "written": is_written, "dry_run": args.dry_run, "edits": edits})
    elif output.on_terminal():
        output.lines(terminal.table(("result", "id", "title"), result.happened, home.clock()))
        output.flush()
        output.note(_edits_in_words(result, args.dry_run), _page_in_words(name, is_written, args.dry_run))
    else:
        rows = [*result.happened, ("written" if is_written else "unchanged", name, "")]
        output.lines("\t".join([verb, subject or "-", title]).rstrip() for verb, subject, title in rows)
    output.note(*dict.fromkeys(result.warnings), "a dry run: nothing was changed" if args.dry_run else "")
    try:
        schedule.period(config)
    except Invalid as error:  # `status` sends people here when the timer's syncs fail
        output.note(f"{error}; until then the timer does not sync")
    return result.outcome


def _remote(option: str | None, config: Config) -> Remote:
    if option is not None:
        return Remote.typed(option)
    variable = os.environ.get(_REMOTE_VARIABLE)
    return Remote.typed(variable) if variable else Remote.configured(config)


def _edits_in_words(result: Exchange, is_dry_run: bool) -> str:
    verbs = {"done": "finish", "added": "add"} if is_dry_run else {"done": "finished", "added": "added"}
    counts = Counter(what for what, _, _ in result.happened)
    edits = " and ".join(f"{verb} {counted(counts[what], 'task')}" for what, verb in verbs.items() if counts[what])
    return edits and f"{'would ' if is_dry_run else ''}{edits} from the wiki"


def _page_in_words(name: str | None, is_written: bool, is_dry_run: bool) -> str:
    if not is_written:
        return f"nothing new for {name}"
    return ("would write " if is_dry_run else "wrote ") + (f"the page {name}" if name else "a new page")


def _restart_without_the_login(args: Namespace) -> None:
    output.note(f"a login in --remote shows in `ps` for a moment; give the URL in {_REMOTE_VARIABLE} or config.ini")
    output.flush()
    flags = {"--dry-run": args.dry_run, "--json": args.json, f"--page={args.page}": args.page}
    restart(["sync", *(flag for flag, is_given in flags.items() if is_given)], {_REMOTE_VARIABLE: args.remote})


def show_machines(home: Home, args: Namespace) -> str:
    found, synced = machines(home), stored.noted_time(home.path(SYNCED))
    if args.json:
        output.json({"synced": synced and to_text(synced), "machines": [machine.as_json() for machine in found]})
    elif found:
        when = friendly(synced, home.clock()) if synced else "an unknown time"
        output.lines([f"As of the sync at {when}", *(line for machine in found for line in _described(machine))])
    if not found:
        output.note("no machine is known yet; run `assist sync`")
    output.note(*(f"the last sync failed: {each.cause}" for each in jobs.failures(home) if each.job == "sync"))
    problems = [machine.problem for machine in found if machine.problem]
    output.note(*problems)
    return "partial" if problems else "ok"


def _described(machine: Machine) -> Iterator[str]:
    room = terminal.screen_width() if output.on_terminal() else sys.maxsize
    name = f"{machine.name or 'unnamed'}{', this machine' if machine.is_this else ''}"
    yield ""
    yield terminal.paint(terminal.fit(f"{name}: {machine.health or 'health unknown'}", room), "bold")
    yield terminal.paint(f"  {machine.page}", "dim")
    for section, entries in groupby(machine.entries, lambda entry: entry.section):
        yield terminal.fit(f"  {section}", room)
        for entry in entries:
            yield terminal.fit(f"    {_BOXES[entry.box]:3} " + "  ".join(filter(None, [entry.id, entry.text])), room)
