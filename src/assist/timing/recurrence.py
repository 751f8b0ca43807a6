"""One question for every kind of recurrence: which is the next slot after this instant?"""

from __future__ import annotations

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


@lru_cache(maxsize=1024)
def canonical(recur: str) -> str:
    kind, _, rule = recur.partition(":")
    kind, rule = kind.strip().lower(), " ".join(rule.split())
    if kind == "once" and not rule:
        return kind
    if kind == "every":
        return f"every:{durations.canonical(rule)}"
    if kind == "cron":
        _cron(rule)
    elif kind == "rrule":
        _rrule(rule)
    else:
        raise Invalid(f"{quote(recur)} is no recurrence; write once, every:2h, cron:EXPRESSION or rrule:RULE")
    return f"{kind}:{rule}"


def follows_calendar(recur: str) -> bool:
    return interval(recur).follows_calendar if recur.startswith("every:") else recur != "once"


def next_slot(recur: str, start: Instant, zone: str, after: Instant, clock: str = "") -> Instant | None:
    """The first slot that is strictly later than `after` and not before `start`, if one is left.

    `clock` is the start's time of day as it was typed, if the clocks skipped it.
    """
    if recur == "once":
        return start if start > after else None
    if recur.startswith("every:"):
        every = interval(recur)
        return every.next_after(after, start, zones.load(zone) if every.follows_calendar else None, clock)
    if recur.startswith("cron:"):
        return _next_cron_run(recur[5:], max(after, start - 1), zones.load(zone))
    return _rrule(recur[6:]).next_after(after, start, zones.load(zone), clock)


def count_slots(
    recur: str, start: Instant, zone: str, after: Instant, before: Instant, most: int, clock: str = ""
) -> tuple[int, Instant | None]:
    """How many slots lie strictly between the two instants, up to `most`, and the first slot from `before` on."""
    count, slot = 0, next_slot(recur, start, zone, after, clock)
    if slot is not None and slot < before and not follows_calendar(recur) and recur != "once":
        count = min((before - 1 - slot) // interval(recur).length + 1, most)
    else:
        while slot is not None and slot < before and count < most:
            count, slot = count + 1, next_slot(recur, start, zone, slot, clock)
    return count, slot if slot is None or slot >= before else next_slot(recur, start, zone, before - 1, clock)


@lru_cache(maxsize=1024)
def interval(recur: str) -> Interval:
    return Interval(int(recur[6:-1]), recur[-1])


@lru_cache(maxsize=4096)
def _next_cron_run(expression: str, after: Instant, zone: tzinfo | None) -> Instant | None:
    """It does not depend on a task's start, so tasks with one expression share the answer."""
    return _cron(expression).next_after(after, zone)


@lru_cache(maxsize=1024)
def _cron(expression: str) -> Cron:
    from assist.timing.cron import Cron

    return Cron(expression)


@lru_cache(maxsize=1024)
def _rrule(rule: str) -> RRule:
    from assist.timing.rrule import RRule

    return RRule(rule)
