"""When a limit ends, as the CLIs word it."""

from __future__ import annotations

import re
from datetime import timedelta

from assist.errors import Invalid
from assist.timing import zones
from assist.timing.instants import DAY, HOUR, MINUTE, SECOND, Instant, from_wall, to_wall

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_UNITS = {"ms": SECOND // 1000, "s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?) ?(ms|[smhd])[a-z]*"
_AFTER = re.compile(rf"(?:retry|try again|resets?) (?:after|in) ((?:{_AMOUNT},? ?)+)")
_AT = re.compile(
    r"(?:resets|try again)(?: at| on)? "
    rf"(?:(?P<month>{'|'.join(_MONTHS)})\w* (?P<day>\d\d?)\w*,?(?: \d{{4}},?)?(?: at)? )?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap])m(?: \((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE,
)
_JUST_PASSED = 5 * MINUTE  # the seconds are left out, so such a time does not mean tomorrow
_FURTHEST = 40 * DAY


def reset_in(sentence: str, now: Instant) -> Instant | None:
    if epoch := re.search(r"limit reached\|(\d{10})\b", sentence):  # as older versions of Claude Code put it
        return reset_at(int(epoch[1]), now)
    if at := _AT.search(sentence):
        try:
            return _believable(_next_time(at, now), now)
        except (Invalid, ValueError):
            return None
    if after := _AFTER.search(sentence.lower()):
        wait = sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_AMOUNT, after[1]))
        return _believable(now + int(wait), now)
    return None


def reset_at(epoch_seconds: float | None, now: Instant) -> Instant | None:
    return _believable(int(epoch_seconds * SECOND), now) if epoch_seconds else None


def _believable(reset: Instant, now: Instant) -> Instant | None:
    return reset if now - _JUST_PASSED <= reset <= now + _FURTHEST else None


def _next_time(at: re.Match[str], now: Instant) -> Instant:
    zone = zones.load(at["zone"] or "")
    earliest = to_wall(now - _JUST_PASSED, zone)
    hour = int(at["hour"]) % 12 + (12 if at["half"].lower() == "p" else 0)
    wall = earliest.replace(hour=hour, minute=int(at["minute"] or 0), second=0)
    if at["month"]:
        wall = wall.replace(month=_MONTHS.index(at["month"].lower()) + 1, day=int(at["day"]))
    if wall < earliest:
        wall = wall.replace(year=wall.year + 1) if at["month"] else wall + timedelta(days=1)
    return from_wall(wall, zone)
