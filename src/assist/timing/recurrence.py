"""One question for every kind of recurrence: which slots come after this instant?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import tzinfo
from functools import lru_cache

from assist.errors import Invalid
from assist.text import quote
from assist.timing import durations, zones
from assist.timing.instants import Instant
from assist.timing.interval import Interval

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.timing.cron import Cron
    from assist.timing.rrule import RRule

_UNEVEN_UNITS = (
    ("mo mos mth mths month months monthly", 1, "MONTHLY"),
    ("q quarter quarters quarterly", 3, "MONTHLY"),
    ("y yr yrs year years yearly annual annually", 1, "YEARLY"),
)


@lru_cache(maxsize=1024)
def canonical(recur: str) -> str:
    kind, _, rule = recur.partition(":")
    kind, rule = kind.strip().lower(), " ".join(rule.split())
    if kind == "once" and not rule:
        return kind
    if kind == "every":
        return f"every:{_length(rule)}"
    if kind == "cron":
        _cron(rule)
    elif kind == "rrule":
        _rrule(rule)
    else:
        _refuse_months(recur)
        raise Invalid(f"{quote(recur)} is no recurrence; write once, every:2h, cron:EXPRESSION or rrule:RULE")
    return f"{kind}:{rule}"


def _length(text: str) -> str:
    _refuse_months(text)
    length = durations.canonical(text)
    if durations.minutes_or_months(text):
        months = _calendar_for(int(length[:-1]), "MONTHLY")
        raise Invalid(f"{quote(text)} is ambiguous; for minutes write {length}, and for months {months}")
    return length


def _refuse_months(text: str) -> None:
    found = re.fullmatch(r"(?:every\s*)?([1-9]\d{0,3})?\s*([a-z]+)", text.strip().lower())
    for spellings, size, frequency in _UNEVEN_UNITS:
        if found and found[2] in spellings.split():
            rule = _calendar_for(int(found[1] or 1) * size, frequency)
            raise Invalid(f"{quote(text)} has no fixed length; write {rule}")


def _calendar_for(count: int, frequency: str) -> str:
    rrule = f"--rrule 'FREQ={frequency}" + (f";INTERVAL={count}'" if count > 1 else "'")
    cron = " or --cron '0 9 1 * *' (the 1st at 9:00)" if (count, frequency) == (1, "MONTHLY") else ""
    return f"{rrule} (from the day of --at){cron}"


def follows_calendar(recur: str) -> bool:
    return interval(recur).follows_calendar if recur.startswith("every:") else recur != "once"


def slots_after(recur: str, start: Instant, zone: str, after: Instant, clock: str = "") -> Iterator[Instant]:
    """The slots that are strictly later than `after` and not before `start`, in order.

    `clock` is the start's time of day as it was typed, if the clocks skipped it.
    """
    if recur == "once":
        return iter([start] if start > after else [])
    if recur.startswith("every:"):
        every = interval(recur)
        return every.slots_after(after, start, zones.load(zone) if every.follows_calendar else None, clock)
    if recur.startswith("cron:"):
        return _cron_runs(recur[5:], max(after, start - 1), zones.load(zone))
    return _rrule(recur[6:]).slots_after(after, start, zones.load(zone), clock)


@lru_cache(maxsize=1024)
def interval(recur: str) -> Interval:
    return Interval(int(recur[6:-1]), recur[-1])


def _cron_runs(expression: str, after: Instant, zone: tzinfo | None) -> Iterator[Instant]:
    if (first := _next_cron_run(expression, after, zone)) is not None:
        yield first
        yield from _cron(expression).slots_after(first, zone)


@lru_cache(maxsize=4096)
def _next_cron_run(expression: str, after: Instant, zone: tzinfo | None) -> Instant | None:
    """It does not depend on a task's start, so tasks with one expression share the answer."""
    return next(_cron(expression).slots_after(after, zone), None)


@lru_cache(maxsize=1024)
def _cron(expression: str) -> Cron:
    from assist.timing.cron import Cron

    return Cron(expression)


@lru_cache(maxsize=1024)
def _rrule(rule: str) -> RRule:
    from assist.timing.rrule import RRule

    return RRule(rule)
