"""The output of `due agenda`."""

from __future__ import annotations

from argparse import Namespace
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
    todo = {each.task.id for each in survey.may_be_due if kind_of(each, survey.home, survey.now) == "todo"}
    for day, everything in by_day:
        entries = [entry for entry in everything if entry.what != "due" or entry.id not in todo]
        output.lines([terminal.paint(f"{day:%a %Y-%m-%d}", "bold" if entries else "dim"), *map(_line, entries)])
    if todo:
        output.lines(["", f"To do: {counted(len(todo), 'task')} with no time; see `assist tasks ready`"])


def _line(entry: Entry) -> str:
    clock = "due  " if entry.what == "due" else f"{to_wall(entry.time, None):%H:%M}"
    repeats = f"{MOST_SLOTS} times or more" if entry.slots >= MOST_SLOTS else f"{entry.slots} times"
    remark = " (deadline)" if entry.what == "deadline" else f" ({repeats})" if entry.slots > 1 else ""
    start = f"  {clock}  {entry.id}  "
    return start + terminal.fit(entry.title, terminal.screen_width() - len(start + remark)) + remark
