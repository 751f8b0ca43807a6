"""Reads the text of an RRULE (RFC 5545, section 3.3.10) and refuses what would not be honoured."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timezone

from assist.errors import Invalid
from assist.hints import TypeVar

Value = TypeVar("Value")

MAX_INTERVAL = 1_000_000
MAX_COUNT = 1_000_000_000

_FREQUENCIES = ("MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY")
_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_FILTERS = ("BYSECOND", "BYMINUTE", "BYHOUR", "BYDAY", "BYMONTHDAY", "BYMONTH")
_SUPPORTED = ("FREQ", "INTERVAL", "COUNT", "UNTIL", *_FILTERS, "BYSETPOS", "WKST")


class Parts:
    """The values of a valid rule. A BY part that was left out is an empty set."""

    def __init__(self, rule: str) -> None:
        reader = _Reader(rule)
        self.frequency = reader.one("FREQ", _frequency, "")
        self.interval = reader.one("INTERVAL", lambda text: _number(text, 1, MAX_INTERVAL), 1)
        self.count = reader.one("COUNT", lambda text: _number(text, 1, MAX_COUNT), None)
        self.until = reader.one("UNTIL", _until, None)
        self.seconds = reader.many("BYSECOND", _second)
        self.minutes = reader.many("BYMINUTE", lambda text: _number(text, 0, 59))
        self.hours = reader.many("BYHOUR", lambda text: _number(text, 0, 23))
        self.weekdays = reader.many("BYDAY", _nth_weekday)
        self.month_days = reader.many("BYMONTHDAY", lambda text: _position(text, 31))
        self.months = reader.many("BYMONTH", lambda text: _number(text, 1, 12))
        self.positions = reader.many("BYSETPOS", lambda text: _position(text, 366))
        self.week_start = reader.one("WKST", _weekday, 0)
        if problems := reader.problems + self._conflicts(reader.texts):
            raise Invalid(*(f"rrule {problem}" for problem in dict.fromkeys(problems)))

    def _conflicts(self, texts: dict[str, str]) -> list[str]:
        problems = []
        if "FREQ" not in texts:
            problems.append("FREQ is missing: add one, such as FREQ=DAILY")
        if "COUNT" in texts and "UNTIL" in texts:
            problems.append("COUNT cannot go with UNTIL: keep one of them")
        if "BYSETPOS" in texts and not any(name in texts for name in _FILTERS):
            problems.append("BYSETPOS has nothing to choose from: add another BY part, such as BYDAY")
        if "BYMONTHDAY" in texts and self.frequency == "WEEKLY":
            problems.append("BYMONTHDAY cannot go with FREQ=WEEKLY: use FREQ=MONTHLY, or BYDAY")
        if any(nth for nth, _ in self.weekdays) and self.frequency not in ("MONTHLY", "YEARLY", ""):
            problems.append(
                f"BYDAY {texts['BYDAY']!r} cannot be numbered with FREQ={self.frequency}: "
                "drop the number, or use FREQ=MONTHLY or FREQ=YEARLY"
            )
        return problems


class _Reader:
    """Gathers every problem. The functions that it is given raise ValueError with the fix."""

    def __init__(self, rule: str) -> None:
        self.texts: dict[str, str] = {}
        self.problems: list[str] = []
        for part in filter(str.strip, rule.upper().strip().removeprefix("RRULE:").split(";")):
            name, equals, text = (piece.strip() for piece in part.partition("="))
            if name.startswith("DTSTART"):
                self.problems.append("DTSTART is not supported: give the start with --at")
            elif not equals:
                self.problems.append(f"part {name!r} has no value: write NAME=VALUE, as in FREQ=DAILY")
            elif name not in _SUPPORTED:
                self.problems.append(f"part {name!r} is not supported: use only {', '.join(_SUPPORTED)}")
            elif name in self.texts:
                self.problems.append(f"{name} is given more than once: keep one")
            else:
                self.texts[name] = text

    def one(self, name: str, read: Callable[[str], Value], default: Value) -> Value:
        values = self._read(name, read, [self.texts[name]]) if name in self.texts else []
        return values[0] if values else default

    def many(self, name: str, read: Callable[[str], Value]) -> frozenset[Value]:
        return frozenset(self._read(name, read, self.texts[name].split(",")) if name in self.texts else ())

    def _read(self, name: str, read: Callable[[str], Value], items: list[str]) -> list[Value]:
        values = []
        for item in map(str.strip, items):
            try:
                values.append(read(item))
            except ValueError as fix:
                self.problems.append(f"{name} {item!r} is not valid: {fix}")
        return values


def _frequency(text: str) -> str:
    if text not in _FREQUENCIES:
        raise ValueError(f"use one of {', '.join(_FREQUENCIES)}")
    return text


def _second(text: str) -> int:
    if text not in ("0", "00"):
        raise ValueError("use 0, or leave BYSECOND out and give the second with --at")
    return 0


def _weekday(text: str) -> int:
    if text not in _WEEKDAYS:
        raise ValueError(f"use one of {', '.join(_WEEKDAYS)}")
    return _WEEKDAYS.index(text)


def _nth_weekday(text: str) -> tuple[int, int]:
    nth, name = text[:-2], text[-2:]
    try:
        return _position(nth, 53) if nth else 0, _weekday(name)
    except ValueError:
        raise ValueError(
            f"use one of {', '.join(_WEEKDAYS)}, alone or after 1 to 53 or -53 to -1, as in 2TU or -1FR"
        ) from None


def _number(text: str, low: int, high: int) -> int:
    if not (_is_digits(text) and low <= int(text) <= high):
        raise ValueError(f"use a number from {low} to {high}")
    return int(text)


def _position(text: str, limit: int) -> int:
    unsigned = text[1:] if text.startswith(("+", "-")) else text
    if not (_is_digits(unsigned) and 1 <= int(unsigned) <= limit):
        raise ValueError(f"use 1 to {limit}, or -{limit} to -1 to count from the end")
    return int(text)


def _until(text: str) -> datetime:
    """The last moment allowed: aware if it is in UTC, else on the task's own clock."""
    fix = "use a real date such as 20271231, a local time 20271231T090000 or a UTC time 20271231T090000Z"
    day, has_time, time = text.partition("T")
    clock = time.removesuffix("Z") if has_time else "235959"
    if not (len(day) == 8 and len(clock) == 6 and _is_digits(day + clock)):
        raise ValueError(fix)
    month, month_day, hour, minute, second = (int((day + clock)[at : at + 2]) for at in range(4, 14, 2))
    zone = timezone.utc if time.endswith("Z") else None
    try:
        return datetime(int(day[:4]), month, month_day, hour, minute, second, 999_999, zone)
    except ValueError:
        raise ValueError(fix) from None


def _is_digits(text: str) -> bool:
    # `int` alone would take "1_0" and the digits of other scripts, and is slow on huge numbers.
    return text.isascii() and text.isdigit() and len(text) < 20
