"""What will come due, day by day."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta

from assist.book.task import Task
from assist.due.survey import Survey
from assist.errors import Invalid
from assist.timing import recurrence
from assist.timing.instants import Instant, from_text, from_wall, to_wall

# A task has one entry a day, and its slots are counted only this far: a per-minute rule must cost no more.
MOST_SLOTS = 25


class Entry:
    """`what` is `due` (already), `slot` or `deadline`. It keeps no task, since a large book has many of these."""

    __slots__ = ("id", "is_check", "slots", "time", "title", "what")

    def __init__(self, time: Instant, what: str, task: Task | _Series, slots: int = 1) -> None:
        self.time = time
        self.what = what
        self.id, self.title, self.is_check = task.id, task.title, bool(task.command)
        self.slots = slots


class _Series:
    """A task's slots to come."""

    __slots__ = ("at_clock", "command", "id", "recur", "slot", "start", "title", "tz")

    def __init__(self, task: Task, slot: Instant) -> None:
        self.id, self.title, self.command, self.tz = task.id, task.title, task.command, task.tz
        self.recur, self.start = ("once", slot) if task.event else (task.recur, task.start)
        self.at_clock = task.at_clock
        self.slot: Instant | None = slot

    def entry_before(self, midnight: Instant) -> Entry | None:
        if (first := self.slot) is None or first >= midnight:
            return None
        try:
            more, self.slot = recurrence.count_slots(
                self.recur, self.start, self.tz, first, midnight, MOST_SLOTS - 1, self.at_clock
            )
        except Invalid:  # a snooze hid that its zone cannot be loaded
            more, self.slot = 0, None
        return Entry(first, "slot", self, 1 + more)


def tasks_within(survey: Survey, days: int) -> Iterator[Task]:
    return survey.index.may_be_due(survey.now, _end_of(_dates(survey.now, days)[-1]))


def agenda(survey: Survey, days: int, tasks: Iterable[Task]) -> Iterator[tuple[date, list[Entry]]]:
    """Each local day from today, with its entries in order of time."""
    now, single, series = survey.now, [], []
    for verdict in survey.verdicts(tasks):
        task = verdict.task
        if verdict.status == "due":
            single.append(Entry(min(verdict.cause or now, now), "due", task))
        if task.due and from_text(task.due) >= now:
            single.append(Entry(from_text(task.due), "deadline", task))
        if (slot := verdict.rearm_at if task.event and verdict.cause else verdict.next_run) is not None:
            series.append(_Series(task, slot))
    for day in _dates(now, days):
        midnight = _end_of(day)
        entries = [entry for entry in single if entry.time < midnight]
        single = [entry for entry in single if entry.time >= midnight]
        entries += filter(None, (each.entry_before(midnight) for each in series))
        yield day, sorted(entries, key=lambda entry: entry.time)


def _dates(now: Instant, days: int) -> list[date]:
    today = to_wall(now, None).date()
    return [today + timedelta(ahead) for ahead in range(days)]


def _end_of(day: date) -> Instant:
    return from_wall(datetime.combine(day + timedelta(1), time()), None)
