"""What will come due, day by day."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta

from assist.book.task import Task
from assist.due.survey import Survey
from assist.due.verdict import Verdict, slot_after
from assist.errors import Invalid
from assist.timing.instants import Instant, from_text, from_wall, to_wall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# A task has one entry a day, and its slots are counted only this far: a per-minute rule must cost no more.
MOST_SLOTS = 25


class Entry:
    """`what` is `due` (already), `slot` or `deadline`."""

    def __init__(self, time: Instant, what: str, task: Task, slots: int = 1) -> None:
        self.time = time
        self.what = what
        self.task = task
        self.slots = slots


def agenda(survey: Survey, days: int) -> dict[date, list[Entry]]:
    """Each local day from today, with its entries in order of time."""
    today = to_wall(survey.now, None).date()
    dates = [today + timedelta(ahead) for ahead in range(days)]
    end = _end_of(dates[-1])
    entries = [
        entry
        for verdict in survey.verdicts(survey.index.stirring(survey.now, end))
        for entry in _entries(verdict, survey.now, end)
    ]
    by_day: dict[date, list[Entry]] = {day: [] for day in dates}
    for entry in sorted(entries, key=lambda entry: entry.time):
        by_day[max(to_wall(entry.time, None).date(), today)].append(entry)
    return by_day


def _entries(verdict: Verdict, now: Instant, end: Instant) -> Iterator[Entry]:
    task = verdict.task
    if verdict.status == "due":
        yield Entry(min(verdict.cause or now, now), "due", task)
    if task.due and now <= from_text(task.due) < end:
        yield Entry(from_text(task.due), "deadline", task)
    slot = verdict.rearm_at if task.event and verdict.cause else verdict.next_run
    while slot is not None and slot < end:
        entry, midnight = Entry(slot, "slot", task), _end_of(to_wall(slot, None).date())
        while (slot := _following(task, slot)) is not None and slot < midnight:
            entry.slots += 1
            if entry.slots == MOST_SLOTS:
                slot = _following(task, midnight - 1)
                break
        yield entry


def _following(task: Task, slot: Instant | None) -> Instant | None:
    try:
        return None if slot is None else slot_after(task, slot)
    except Invalid:  # a snooze hid that its zone cannot be loaded
        return None


def _end_of(day: date) -> Instant:
    return from_wall(datetime.combine(day + timedelta(1), time()), None)
