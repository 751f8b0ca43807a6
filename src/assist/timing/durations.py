"""Lengths of time, as people type them and as they are shown."""

from __future__ import annotations

import re

from assist.errors import Invalid
from assist.text import quote
from assist.timing.instants import DAY, HOUR, MINUTE, SECOND, WEEK

UNITS = {"w": WEEK, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND}
_SPELLINGS = "s sec secs second seconds m min mins minute minutes h hr hrs hour hours d day days w week weeks"
_LONGEST = 36_525 * DAY


def split(text: str) -> tuple[int, str]:
    """`90 min` gives (90, "m")."""
    spelled = text.strip().lower()
    unit = spelled.lstrip("0123456789０１２３４５６７８９")
    digits = spelled[: len(spelled) - len(unit)]
    if digits and not unit:
        raise Invalid(f"{quote(text)} has no unit; write {digits[:9]}s for seconds or {digits[:9]}m for minutes")
    unit = unit.strip()
    if not digits or unit not in _SPELLINGS.split():
        raise Invalid(f"{quote(text)} is no length of time; write a whole number and s, m, h, d or w, like 30m")
    if len(digits) > 12 or not 0 < int(digits) * UNITS[unit[0]] <= _LONGEST:
        raise Invalid(f"{quote(text)} is out of range; give between 1s and 100 years")
    return int(digits), unit[0]


def minutes_or_months(text: str) -> str:
    """The number before a capital M, which people write for months too, if it is small enough to be either."""
    found = re.search(r"(\d[\d.]*)\s*[MＭ](?![A-Za-z])", text) if "M" in text or "Ｍ" in text else None
    return found[1] if found and len(found[1]) < 9 and int(found[1].partition(".")[0]) <= 24 else ""


def canonical(text: str) -> str:
    count, unit = split(text)
    return f"{count}{unit}"


def length(text: str) -> int:
    count, unit = split(text)
    return count * UNITS[unit]


def seconds(text: str) -> int:
    return length(text) // SECOND


def roughly(span: int) -> str:
    """`45s`, `90m`, `5h` or `12d`: the largest unit of which there are two."""
    unit = next((unit for unit in "dhm" if span >= 2 * UNITS[unit]), "s")
    return f"{(span + UNITS[unit] // 2) // UNITS[unit]}{unit}"
