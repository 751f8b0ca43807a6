"""`assist import` and `assist export`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from operator import attrgetter

from assist.book import values
from assist.cli import output, terminal
from assist.cli.commands import DRY_RUN, JSON, Commands, choice, option
from assist.errors import Invalid, NotFound, Refused
from assist.home import Home
from assist.system import files, paths, streams
from assist.text import counted
from assist.transfer.formats import READERS, format_of
from assist.transfer.importing import FILE_LIMIT, Import
from assist.transfer.own import Export

commands = Commands()

_TERMINAL_COLUMNS = ("id", "priority", "state", "recur", "due", "tags", "title")


@commands.add(
    "import",
    "Add the tasks of another tool's file that the book does not have yet",
    option("file", "FILE", "the file, or - for stdin"),
    option("--format", "FORMAT", f"{', '.join(READERS)} (by the file's name)", offers=READERS),
    DRY_RUN,
    JSON,
    examples="todo.txt --dry-run\n.beads/issues.jsonl\n- --format taskwarrior",
)
def import_(home: Home, args: Namespace) -> None:
    form = choice("--format", args.format, list(READERS))
    path = "" if args.file == "-" else paths.absolute(args.file)
    if path and not paths.is_present(path):
        raise NotFound(f"there is no file {path}")
    try:
        text = files.read_text(path, FILE_LIMIT) if path else values.as_text(streams.read_text(FILE_LIMIT))
        work = Import(home, path and paths.real(path), text, form or format_of(path, text))
        if args.dry_run:
            work.rehearse()
        else:
            work.run()
    except (Invalid, Refused) as error:
        raise type(error)(
            *(f"{path or 'stdin'}: {problem}" for problem in error.args), "nothing was imported"
        ) from None
    if args.json:
        noted = sum(1 for entry in work.added if entry.leftovers)
        counts = {"added": len(work.added), "known": work.known, "paused": work.held, "noted": noted}
        tasks = ({"id": each.task.id, "line": each.line, "title": each.task.title} for each in work.added)
        output.json_object({"dry_run": args.dry_run, **counts}, "tasks", tasks)
    elif output.on_terminal():
        cells_of = attrgetter(*_TERMINAL_COLUMNS)
        output.lines(terminal.table(_TERMINAL_COLUMNS, (cells_of(each.task) for each in work.added), home.clock()))
    else:
        output.lines(f"{each.task.id}\t{each.task.state}\t{each.task.title}" for each in work.added)
    output.flush()
    output.note(*work.warnings, *_summary(work, args.dry_run))


def _summary(work: Import, is_dry_run: bool) -> Iterator[str]:
    known = f"; the book had {work.known} already" if work.known else ""
    yield f"{'would import' if is_dry_run else 'imported'} {counted(len(work.added), 'task')}{known}"
    if noted := [entry.leftovers for entry in work.added if entry.leftovers]:
        names = list(dict.fromkeys(name for leftovers in noted for name in leftovers))
        listed = ", ".join(names[:12]) + (", and more" if names[12:] else "")
        yield f"{counted(len(noted), 'task')} with a note of what has no field here: {listed}"
    if work.held:
        yield (
            f"{counted(work.held, 'task')} paused, so that nothing runs twice: "
            "stop each where it came from, then `assist tasks resume ID`"
        )
    if is_dry_run:
        yield "a dry run: nothing was changed"


@commands.add("export", "Print every task, with its notes, for `assist import`", examples="> book.json")
def export(home: Home, args: Namespace) -> str:
    work = Export(home)
    output.lines(work.lines())
    output.note(*work.warnings, *work.problems)
    return "partial" if work.problems else "ok"
