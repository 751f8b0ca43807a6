"""Instants are whole microseconds since 1970 UTC, so they compare and round-trip exactly."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone, tzinfo

from assist.system.native import seconds_of, wall_of

Instant = int

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY

# Stops short of datetime's own limit, so that any instant can be shown in any zone.
LAST_YEAR = 9998
END_OF_TIME = 253_370_764_800 * SECOND

# A recorded time further ahead than this came from a wrong clock.
CLOCK_TOLERANCE = HOUR

_EPOCH = datetime(1970, 1, 1)
_EPOCH_UTC = _EPOCH.replace(tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)


def to_text(instant: Instant) -> str:
    """The stored spelling: 2027-01-04T09:00:00Z, with a fraction only if there is one."""
    return (_EPOCH + _MICROSECOND * instant).isoformat() + "Z"


def from_text(text: str) -> Instant:
    """The inverse of `to_text`. What people type goes through `read_instant`."""
    return (datetime.fromisoformat(text[:-1] + "+00:00") - _EPOCH_UTC) // _MICROSECOND


def whole_second(instant: Instant) -> Instant:
    return instant - instant % SECOND


def to_whole_text(instant: Instant) -> str:
    """The stored spelling without the fraction, which only the order of events needs."""
    return to_text(whole_second(instant))


def to_wall(instant: Instant, zone: tzinfo | None) -> datetime:
    """What a clock in `zone` shows, as a naive time to the second. No zone means local time."""
    shown = wall_of(instant // SECOND, zone)
    return datetime.combine(shown, shown.time())  # `replace` takes five times as long


def from_wall(wall: datetime, zone: tzinfo | None, fold: int = 0) -> Instant:
    """With fold 0, a repeated time is its first pass and a time in a gap has the offset from before it."""
    if wall.tzinfo or wall.fold != fold:
        wall = wall.replace(tzinfo=None, fold=fold)
    if zone and (offset := zone.utcoffset(wall)) is not None:
        return (wall - _EPOCH - offset) // _MICROSECOND
    return int(seconds_of(wall.replace(microsecond=0))) * SECOND + wall.microsecond


def wall_as_typed(instant: Instant, zone: tzinfo | None, clock: str) -> datetime:
    """As `to_wall`, unless `clock` is a time of day that a gap pushed on to this instant, perhaps past midnight."""
    shown = to_wall(instant, zone)
    if not clock:
        return shown
    typed = [datetime.fromisoformat(f"{shown.date() - timedelta(back)}T{clock}") for back in (0, 1)]
    return next((wall for wall in typed if from_wall(wall, zone) == instant), shown)
