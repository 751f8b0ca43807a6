"""The output of `due agenda`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import repeat

from assist.attention.kinds import kind_of
from assist.cli import output, terminal
from assist.due.agenda import MOST_SLOTS, Entry, agenda
from assist.due.survey import Survey
from assist.text import counted
from assist.timing.instants import to_wall, to_whole_text

_COLUMNS = ("day", "time", "what", "id", "slots", "title")


class _Row:
    __slots__ = _COLUMNS

    def __init__(self, day: str, entry: Entry) -> None:
        self.day, self.time, self.what = day, to_whole_text(entry.time), entry.what
        self.id, self.slots, self.title = entry.id, str(entry.slots), entry.title

    def as_json(self, name: str) -> object:
        return int(self.slots) if name == "slots" else getattr(self, name)


def show(survey: Survey, days: int, args: Namespace) -> None:
    by_day = agenda(survey, days)
    if args.json or args.columns or not output.on_terminal():
        names = output.columns(args, _COLUMNS)
        rows = (row for day, entries in by_day for row in map(_Row, repeat(str(day)), entries))
        if args.json:
            output.json_list({name: row.as_json(name) for name in names} for row in rows)
        else:
            output.table(args, names, rows, survey.now, "Nothing will come due.")
        return
    kinds = {each.task.id: kind_of(each, survey.home, survey.now) for each in survey.may_be_due}
    held = {each.task.id for each in survey.may_be_due if each.reason == "after"}
    for day, everything in by_day:
        entries = [entry for entry in everything if entry.what != "due" or kinds.get(entry.id) != "todo"]
        lines = (_line(entry, _remarks(entry, kinds.get(entry.id, ""), entry.id in held)) for entry in entries)
        output.lines([terminal.paint(f"{day:%a %Y-%m-%d}", "bold" if entries else "dim"), *lines])
    if todo := sum(kind == "todo" for kind in kinds.values()):
        output.lines(["", f"To do: {counted(todo, 'task')} with no time; see `assist tasks ready`"])


def _line(entry: Entry, remarks: Iterable[str]) -> str:
    clock = "due  " if entry.what == "due" else f"{to_wall(entry.time, None):%H:%M}"
    start, end = f"  {clock}  {entry.id}  ", f" ({said})" if (said := ", ".join(remarks)) else ""
    return start + terminal.fit(entry.title, terminal.screen_width() - len(start + end)) + end


def _remarks(entry: Entry, kind: str, is_held: bool) -> Iterator[str]:
    if entry.what == "deadline":
        yield "deadline"
    if entry.what == "due" and kind in ("overdue", "claimed"):
        yield kind
    if entry.slots > 1:
        yield f"{entry.slots} times or more" if entry.slots >= MOST_SLOTS else f"{entry.slots} times"
    if is_held:
        yield "waits for another task"
