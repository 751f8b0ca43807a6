"""What will come due, day by day."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from functools import partial
from itertools import chain, starmap
from operator import attrgetter

from assist.book.slots import has_met_deadline, slots_after
from assist.book.task import Task
from assist.due.survey import Survey
from assist.due.verdict import Verdict
from assist.errors import Invalid
from assist.timing.instants import END_OF_TIME, Instant, from_text, from_wall, to_wall

# A task has one entry a day, and its slots are counted only this far: a per-minute rule must cost no more.
MOST_SLOTS = 25
_DAYS_AT_ONCE = 7  # a year of a large book would not fit in memory

Cells = tuple[Instant, str, int, str, str, bool]  # an `Entry` as plain data, which a second process can hand over


class Entry:
    """`what` is `due` (already), `slot` or `deadline`."""

    __slots__ = ("id", "is_check", "slots", "time", "title", "what")

    def __init__(self, time: Instant, what: str, slots: int, task_id: str, title: str, is_check: bool) -> None:
        self.time, self.what, self.slots = time, what, slots
        self.id, self.title, self.is_check = task_id, title, is_check


def tasks_within(survey: Survey, days: int) -> Iterator[Task]:
    return survey.index.may_be_due(survey.now, _start_of(_today(survey) + timedelta(days)))


def agenda(survey: Survey, days: int, left_out: Collection[str] = ()) -> Iterator[tuple[date, list[Entry]]]:
    """Each local day from today, with its entries in order of time. `left_out` has ids."""
    dates = [_today(survey) + timedelta(ahead) for ahead in range(days + 1)]
    midnights = [-END_OF_TIME, *map(_start_of, dates[1:])]  # today also has all that was due before
    for first in range(0, days, _DAYS_AT_ONCE):
        bounds = midnights[first : first + _DAYS_AT_ONCE + 1]
        parts = survey.index.share_out(partial(_by_day, survey, bounds, left_out), survey.now, bounds[-1])
        for day, halves in zip(dates[first:], zip(*parts)):
            yield day, sorted(starmap(Entry, chain(*halves)), key=attrgetter("time"))


def _by_day(
    survey: Survey, bounds: list[Instant], left_out: Collection[str], tasks: Iterable[Task]
) -> list[list[Cells]]:
    """A list for each day between the `bounds`."""
    days: list[list[Cells]] = [[] for _ in bounds[1:]]
    for verdict in survey.verdicts(task for task in tasks if task.id not in left_out):
        task = verdict.task
        about = task.id, task.title, bool(task.command)
        for times in _times(verdict, survey.now, bounds):
            if bounds[0] <= times[0] < bounds[-1]:
                days[bisect_right(bounds, times[0]) - 1].append(times + about)
    return days


def _times(verdict: Verdict, now: Instant, bounds: list[Instant]) -> Iterator[tuple[Instant, str, int]]:
    task = verdict.task
    if verdict.status == "due":
        yield min(verdict.cause or now, now), "due", 1
    if task.due and (deadline := from_text(task.due)) >= now and not has_met_deadline(task, now):
        yield deadline, "deadline", 1
    if (slot := verdict.next_time) is not None:
        try:
            yield from _daily_slots(task, slot, bounds)
        except Invalid:  # a snooze hid that its zone cannot be loaded
            yield slot, "slot", 1


def _daily_slots(task: Task, slot: Instant, bounds: list[Instant]) -> Iterator[tuple[Instant, str, int]]:
    """The first slot of each day and the day's count, from `slot` on. That may be the end of a snooze."""
    later = slots_after(task, max(slot, bounds[0] - 1))
    if slot < bounds[0]:
        slot = next(later, END_OF_TIME)
    for midnight in bounds[1:]:
        first, count = slot, 0
        while slot < midnight:
            count += 1
            if count == MOST_SLOTS:
                later = slots_after(task, midnight - 1)
            slot = next(later, END_OF_TIME)
        if count:
            yield first, "slot", count


def _today(survey: Survey) -> date:
    return to_wall(survey.now, None).date()


def _start_of(day: date) -> Instant:
    return from_wall(datetime.combine(day, time()), None)
