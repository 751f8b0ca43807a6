"""The next seven days: a row for each task and a column for each day."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date

from assist.due.agenda import MOST_SLOTS, Entry, agenda, tasks_within
from assist.due.survey import Survey
from assist.page.markup import Html, command, more, section, tag, title
from assist.timing.instants import to_wall

_DAYS = 7
_MOST_REMINDERS = 20
_MOST_CHECKS = 10
_MOST_RECURRING = 300
_SEE_ALL = "assist due agenda"


def timeline(survey: Survey) -> Html:
    recurring = [task.id for task in tasks_within(survey, _DAYS) if task.recur != "once" and not task.event]
    left_out = set(recurring[_MOST_RECURRING:])  # each would cost a week of slots
    # What is due already stands at the top of the page.
    days = {day: [each for each in entries if each.what != "due"] for day, entries in agenda(survey, _DAYS, left_out)}
    tasks = {entry.id: entry for entries in days.values() for entry in entries}.values()
    reminders, checks = [task for task in tasks if not task.is_check], [task for task in tasks if task.is_check]
    shown = reminders[:_MOST_REMINDERS] + checks[:_MOST_CHECKS]
    gaps = _gaps(survey, len(left_out))
    if not shown:
        return section("Next seven days", 0, *gaps or [tag("p.more", "Nothing is scheduled.")])
    cells: dict[str, dict[date, list[Entry]]] = {task.id: {day: [] for day in days} for task in shown}
    for day, entries in days.items():
        for entry in entries:
            if entry.id in cells:
                cells[entry.id][day].append(entry)
    rows = (_row(task.title, cells[task.id].values()) for task in shown)
    table = tag("div.week", _heading(days), *rows, role="table")
    return section("Next seven days", len(tasks), table, more(len(tasks) - len(shown), _SEE_ALL), *gaps)


def _gaps(survey: Survey, left_out: int) -> list[Html]:
    gaps = []
    if left_out:
        gaps.append(tag("p.more", f"Recurring tasks left out: {left_out:,}. ", command(_SEE_ALL)))
    if survey.outcome() != "ok":
        gaps.append(tag("p.more", "This may be incomplete: some tasks cannot be judged."))
    return gaps


def _heading(days: Iterable[date]) -> Html:
    names = (
        tag("div", tag("b", f"{day:%a}" if ahead else "Today"), f"{day:%b} {day.day}", role="columnheader")
        for ahead, day in enumerate(days)
    )
    return tag("div.days", tag("div", role="columnheader", aria_label="Task"), *names, role="row")


def _row(name: str, days: Iterable[list[Entry]]) -> Html:
    cells = (tag("div", *map(_mark, entries), role="cell") for entries in days)
    return tag("div", tag("div", title(name), role="rowheader"), *cells, role="row")


def _mark(entry: Entry) -> Html:
    clock = f"{to_wall(entry.time, None):%H:%M}"
    if entry.what == "deadline":
        return tag("span.mark.bad", f"by {clock}", title="deadline")
    tone = "idle" if entry.is_check else "plan"
    if entry.slots == 1:
        return tag(f"span.mark.{tone}", clock)
    count = f"{entry.slots}{'+' if entry.slots >= MOST_SLOTS else '×'}"
    return tag(f"span.mark.{tone}", count, title=f"times that day, from {clock}")
