"""The output of `task export`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from assist.errors import Invalid
from assist.text import fold, quote
from assist.timing import recurrence
from assist.timing.instants import Instant, to_text
from assist.transfer.entry import Entry, OnLine, Source, as_tags
from assist.transfer.objects import Object, objects
from assist.transfer.repeats import recurrence_of

_BOOKKEEPING = frozenset(("id", "urgency", "modified", "mask", "imask", "rtype"))
_STATUSES = ("pending", "waiting", "recurring", "completed", "deleted")
_PRIORITIES = {"H": "1", "M": "2", "L": "3"}
_PERIODS = {
    name: period
    for period, names in {
        (1, "s"): "s sec secs second seconds",
        (1, "m"): "min mins minute minutes",
        (1, "h"): "h hr hrs hour hours",
        (1, "d"): "d day days daily",
        (1, "b"): "weekdays",
        (1, "w"): "w wk wks week weeks weekly sennight",
        (2, "w"): "biweekly fortnight",
        (1, "mo"): "m mo mos mth mths mnths month months monthly",
        (2, "mo"): "bimonthly",
        (1, "q"): "q qtr qtrs qrtrs quarter quarters quarterly",
        (2, "q"): "semiannual",
        (1, "y"): "y yr yrs year years yearly annual",
        (2, "y"): "biannual biyearly",
    }.items()
    for name in names.split()
}


def read(source: Source) -> Iterator[Entry]:
    for line, task in objects(source.text):
        with OnLine(line):
            entry = _entry(line, task, source.now)
        yield entry


def _entry(line: int, task: Object, now: Instant) -> Entry:
    if not (uuid := task.text("uuid")):
        raise Invalid("the task has no uuid, as each from `task export` has; is --format right?")
    if (status := task.keyword("status") or "pending") not in _STATUSES:
        raise Invalid(f"the status {quote(status)} is none of {', '.join(_STATUSES)}")
    entry, created = Entry(line, _origin(uuid)), task.time("entry") or now
    entry.fields = {"title": task.text("description"), "created": to_text(created)}
    entry.fields["tags"] = as_tags([task.text("project"), *task.words("tags")])
    if (priority := str(task.rest.get("priority"))) in _PRIORITIES:
        entry.fields["priority"] = _PRIORITIES[priority]
        del task.rest["priority"]
    entry.after = list(map(_origin, task.words("depends")))
    for note in map(Object, task.each("annotations", dict)):
        entry.add_note(note.time("entry") or created, "taskwarrior", note.text("description"))
    if parent := task.text("parent"):
        entry.series = _origin(parent)
        task.rest.pop("recur", None)  # its parent's
    if status in ("completed", "deleted"):
        end = task.time("end") or task.time("modified") or created
        entry.close("finished" if status == "completed" else "dropped", to_text(end))
    starts = ("wait", "scheduled", "due") if status == "recurring" else ("wait", "scheduled")
    for key in task.somedays(*starts):
        entry.put_off(key, "someday")
    if not (status == "recurring" and _start_series(entry, task, now)):
        for key, field, prefix in (("due", "due", ""), ("wait", "not_before", ""), ("scheduled", "trigger", "at:")):
            if (time := task.time(key)) is not None:
                entry.fields[field] = prefix + to_text(time)
    task.leave_to(entry, _BOOKKEEPING)
    return entry


def _origin(uuid: str) -> str:
    return f"taskwarrior:{fold(uuid).lower()}"


def _start_series(entry: Entry, task: Object, now: Instant) -> bool:
    """The slots that Taskwarrior has made tasks of come in as those tasks, so the series starts after them."""
    seen = Object(dict(task.rest))  # a copy, so that nothing is taken unless there is a rule for the period
    first, period = seen.time("due") or now, _period(seen.text("recur"))
    if not (recur := period and recurrence_of(*period, first, seen.time("until"))):
        return False
    made = len(seen.text("mask"))  # it has a character for each of those tasks
    slot = next(islice(recurrence.slots_after(recur, first, "", first - 1), made, None), None)
    entry.fields.update(recur=recur, trigger=f"at:{to_text(slot or first)}")
    if slot is None:
        entry.close("finished", to_text(now))
    task.rest = seen.rest
    return True


def _period(text: str) -> tuple[int, str] | None:
    if iso := re.fullmatch(r"P(T?)([0-9]{1,9})([YMWDHS])", text):
        text = iso[2] + ("min" if iso[1] and iso[3] == "M" else iso[3])
    found = re.fullmatch(r"([0-9]{0,9})\s*([a-z]+)", text.lower())
    if not found or found[2] not in _PERIODS:
        return None
    count, unit = _PERIODS[found[2]]
    return count * int(found[1] or 1), unit
