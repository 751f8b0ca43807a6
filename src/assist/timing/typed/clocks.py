"""Which times of day, and in which zones, the fields may mean. 25:00 is 01:00 on the next day."""

from __future__ import annotations

from datetime import timedelta, timezone, tzinfo

from assist.timing import zones
from assist.timing.typed.refusals import NoTime, not_understood
from assist.timing.typed.words import ZONES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.timing.typed.grammar import Fields

FIELDS = {"clock", "part", "night", "day_end"}
END_OF_DAY = timedelta(1, -1)

# The first and last hour that can go with each part of the day.
_PARTS = {
    "凌晨": (0, 7),
    "morning": (0, 12),
    "noon": (10, 14),
    "afternoon": (12, 23),
    "傍晚": (16, 20),
    "evening": (15, 24),
    "night": (16, 30),
    "半夜": (21, 29),
    "midnight": (23, 27),
}
_QUARTERS = {"1": 15, "quarter": 15, "half": 30, "3": 45}


def readings(said: Fields) -> list[timedelta]:
    if "day_end" in said:
        if len(said.keys() & FIELDS) > 1:
            raise not_understood()
        return [END_OF_DAY]
    if "clock" not in said and said.get("part") not in ("noon", "midnight"):
        raise NoTime("add the hour, like tomorrow 9am or 今晚8点")
    hour, rest = _written(said)
    return [timedelta(hours=each) + rest for each in _hours(said, hour)]


def zone_readings(said: Fields, own: str) -> list[tzinfo | None]:
    if "offset" in said:
        if said.get("zone", "utc") != "utc":
            raise not_understood()
        offset = _fixed(said["sign"] + said["offset"])
        return [zones.load(own), offset] if _may_be_a_range(said, offset) else [offset]
    if "zone" not in said:
        return [zones.load(own)]
    names = ZONES.get(said["zone"], said["zone"].title()).split()
    return [_fixed(name) if name[0] in "+-" else zones.load(name) for name in names]


def _written(said: Fields) -> tuple[int, timedelta]:
    """The hour as it was written, and the time past it."""
    digits, _, fraction = said.get("clock", "12").replace(",", ".").partition(".")
    hour, minute, second = _pairs(digits, 3)
    minute += int(said.get("minute", 0)) + _QUARTERS.get(said.get("quarters", ""), 0)
    second += int(said.get("second", 0))
    if "dian" not in said and len(said.get("minute", "00")) < 2:
        raise not_understood()
    rest = timedelta(minutes=minute, seconds=second, microseconds=int(fraction[:6].ljust(6, "0")))
    if minute > 59 or second > 59 or timedelta(hours=hour) + rest > timedelta(1):
        raise NoTime("write the hour from 0 to 23, and minutes and seconds from 0 to 59")
    return hour, rest


def _hours(said: Fields, hour: int) -> list[int]:
    """Which hours of the day the written one may mean: `at 9` is 9 or 21."""
    parts = [said[field] for field in ("part", "night") if field in said]
    either_half = [hour % 12, hour % 12 + 12]
    if "meridiem" in said:
        if not 1 <= hour <= 12:
            raise NoTime("with am or pm, write the hour from 1 to 12")
        hours = [either_half[said["meridiem"] == "pm"]]
    elif parts == ["morning"] and hour <= 12 and (hour == 0 or _has_seconds(said)):
        hours = either_half[:1]  # computers write 12:30 am as 上午12:30:00
    elif parts:
        hours = either_half if hour <= 12 else [hour]
    elif _is_24_hour(said):
        hours = [hour]
    elif 1 <= hour <= 12 and said["clock"][0] != "0":
        hours = either_half
    elif said.keys() & {"at", "oclock"}:
        hours = [hour]
    else:
        raise not_understood()  # a number alone might be a day or a year
    # Just after midnight, `tonight 12:30` may be minutes away.
    ends_the_day = "night" in said and hour in (12, 24) and said.get("ahead") != "today"
    return _within(parts, hours, ends_the_day) if parts else hours


def _within(parts: list[str], hours: list[int], ends_the_day: bool) -> list[int]:
    """Those of the hours that lie in each of these parts of the day."""
    for part in parts:
        first, last = _PARTS[part]
        hours = [each for each in range(first, last + 1) if any((each - other) % 24 == 0 for other in hours)]
    if not hours:
        raise NoTime("the hour is not in that part of the day; write it from 0 to 23")
    if hours[0] in (17, 18):  # 5 at night is not yet the morning after
        return hours[:1]
    # The small hours of a day's night may be at either end of that day, but 12 at night ends it.
    return hours if hours[-1] < 24 or ends_the_day else [hours[-1] - 24, *hours]


def _is_24_hour(said: Fields) -> bool:
    return ":" in said["clock"] + said.get("offset", "") or "iso" in said or "dian" in said


def _has_seconds(said: Fields) -> bool:
    return len(said.get("clock", "").replace(":", "")) > 4


def _may_be_a_range(said: Fields, offset: timezone) -> bool:
    """`9:00-10:00` is more often a meeting than a time in Hawaii."""
    if said["sign"] == "+" or said.keys() & {"zone", "iso"} or _has_seconds(said):
        return False
    end = said["offset"]
    if said["sign"] == "−" and ":" not in end:
        return False
    if not (_is_24_hour(said) or "meridiem" in said):
        return True
    if len(end) > 2 and ":" not in end:
        return False
    hour, rest = _written(said)
    is_later = -offset.utcoffset(None) > timedelta(hours=hour) + rest
    if end[0] != "0":
        return is_later or not said.keys() & {"year", "compact"}
    return is_later and ":" in end and ":" in said["clock"] and "meridiem" not in said


def _fixed(text: str) -> timezone:
    hours, minutes = _pairs(text[1:], 2)
    offset = timedelta(hours=hours, minutes=minutes)
    if minutes > 59 or offset > timedelta(hours=18):
        raise NoTime("an offset is at most 18:00")
    return timezone(offset if text[0] == "+" else -offset)


def _pairs(text: str, count: int) -> list[int]:
    """`9:30`, `930` and `0930` all give 9, 30 and then zeros."""
    digits = text.replace(":", "")
    if len(digits) > 2 * count or any(not group or len(group) % 2 for group in text.split(":")[1:]):
        raise not_understood()
    digits = ("0" * (len(digits) % 2) + digits).ljust(2 * count, "0")
    return [int(digits[at : at + 2]) for at in range(0, 2 * count, 2)]
