"""Times as people read them."""

from __future__ import annotations

from assist.errors import Invalid
from assist.timing import zones
from assist.timing.durations import roughly
from assist.timing.instants import SECOND, Instant, to_wall


def relative(instant: Instant, now: Instant) -> str:
    if abs(instant - now) < SECOND:
        return "now"
    return f"in {roughly(instant - now)}" if instant > now else f"{roughly(now - instant)} ago"


def local(instant: Instant, now: Instant) -> str:
    """Local time, with only as much of the date as it takes to tell it from today."""
    wall, today = to_wall(instant, None), to_wall(now, None).date()
    days_ahead = (wall.date() - today).days
    if days_ahead == 0:
        return f"{wall:%H:%M}"
    return f"{wall:%a %H:%M}" if 0 < days_ahead < 7 else f"{wall:%Y-%m-%d %H:%M}"


def in_zone(instant: Instant, zone: str) -> str:
    try:
        return f"{to_wall(instant, zones.load(zone)):%a %Y-%m-%d %H:%M} {zone or zones.local_name() or 'local time'}"
    except Invalid:  # this only shows a time that is settled already
        return in_zone(instant, "UTC")


def friendly(instant: Instant, now: Instant) -> str:
    return f"{local(instant, now)} ({relative(instant, now)})"
