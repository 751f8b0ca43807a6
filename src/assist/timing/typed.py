"""Times as people type them."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo

from assist.errors import Invalid
from assist.text import quote
from assist.timing import durations, zones
from assist.timing.instants import END_OF_TIME, SECOND, Instant, from_wall, to_wall, whole_second
from assist.timing.interval import Interval

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_DAYS_AHEAD = {"today": 0, "tomorrow": 1, "今天": 0, "明天": 1, "後天": 2, "后天": 2}
_AFTERNOON = ("pm", "p.m.", "下午", "晚上")

# Kept as text: `re` compiles one only when a time gets that far.
_DATES = (
    r"(?P<y>\d{4}) ?[-/.年] ?(?P<m>\d\d?) ?[-/.月] ?(?P<d>\d\d?)日?",
    r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)",
    r"(?:[a-z]{3,9},? )?(?P<d>\d\d?)[- ](?P<m>[a-z]{3,9})\.?,?[- ](?P<y>\d{4})",
    r"(?:[a-z]{3,9},? )?(?P<m>[a-z]{3,9})\.? (?P<d>\d\d?),? (?P<y>\d{4})",
)
_DAY_WORD = r"(?:週|周|星期|禮拜|礼拜)([一二三四五六日天])|[a-z]+|[今明後后]天"
_CLOCK = (
    r"(?P<early>上午|早上|下午|晚上)? ?(?P<h>\d\d?)"
    r"(?::?(?P<m>\d\d)(?::?(?P<s>\d\d)(?:[.,](?P<f>\d+))?)?|(?P<dian>[點点])(?:(?P<half>半)|(?P<fen>\d\d?)分?)?)?"
    r" ?(?P<late>[ap]m|[ap]\.m\.)? ?(?P<utc>z|utc|gmt)? ?(?:(?P<oh>[-+]\d\d?)(?::?(?P<om>[0-5]\d))?)?"
)


def parse(text: str, now: Instant | None, zone: str, end_of_day: bool) -> Instant:
    """With no `now`, as in a file, a time that moves with the clock is refused."""
    spelled = text
    if not text.isascii():
        import unicodedata

        spelled = unicodedata.normalize("NFKC", text)
    try:
        instant = _read(" ".join(spelled.lower().split()), now, zone, end_of_day)
        if not 0 <= instant < END_OF_TIME:
            raise ValueError("the year must be from 1970 to 9998")
    except (ValueError, OverflowError) as error:
        raise Invalid(f"{quote(text)} is no time: {error}") from None
    return instant


def _read(text: str, now: Instant | None, zone: str, end_of_day: bool) -> Instant:
    if text == "now" or text.startswith(("+", "in ")):
        instant = whole_second(_needed(now))
        for part in re.findall(r"\d+\D*|\D+", text.removeprefix("now").removeprefix("in").lstrip("+ ")):
            instant = Interval(*durations.split(part)).one_after(instant, zone)
        if text == "+":
            raise ValueError("write a length after the plus, like +30m")
        return instant
    for pattern in _DATES:
        if match := re.match(pattern + r"(?![\d.])", text):
            month = int(match["m"]) if match["m"].isdigit() else _position(match["m"], _MONTHS) + 1
            clock, offset = _clock(text[match.end() :], end_of_day)
            wall = datetime.combine(date(int(match["y"]), month, int(match["d"])), clock)
            return from_wall(wall, offset or zones.load(zone))
    if re.match(r"\d\d?[-/.]\d\d?([-/.]\d+)?( |t|$)", text):
        raise ValueError("the order of day and month is ambiguous; put the year first, like 2027-01-05")
    return _coming(text, now, zone, end_of_day)


def _coming(text: str, now: Instant | None, zone: str, end_of_day: bool) -> Instant:
    """`9:00`, `tomorrow 9:00` and `fri 17:00`."""
    word = re.match(_DAY_WORD, text)
    if not text:
        raise _not_understood()
    clock, offset = _clock(text[word.end() if word else 0 :], end_of_day)
    where = offset or zones.load(zone)
    weekday = None
    if word and word[0] not in _DAYS_AHEAD:
        weekday = min("一二三四五六日天".index(word[1]), 6) if word[1] else _position(word[0], _WEEKDAYS)
    now = _needed(now)
    days = [to_wall(now, where).date() + timedelta(ahead) for ahead in range(9)]
    if word and weekday is None:
        return from_wall(datetime.combine(days[_DAYS_AHEAD[word[0]]], clock), where)
    times = (from_wall(datetime.combine(day, clock), where) for day in days if weekday in (None, day.weekday()))
    return next(instant for instant in times if instant > now - SECOND)


def _clock(text: str, end_of_day: bool) -> tuple[time, tzinfo | None]:
    if not text:
        return time(23, 59, 59) if end_of_day else time(), None
    match = re.fullmatch(_CLOCK, text.removeprefix("t").lstrip(", ").removeprefix("at "))
    if not match:
        raise _not_understood()
    half_of_day = match["early"] or match["late"]
    if not (":" in text or text[0] == "t" or match["dian"] or half_of_day):
        raise _not_understood()
    hour = int(match["h"])
    if match["late"] and not 1 <= hour <= 12 or (match["early"], hour) == ("晚上", 12):  # noqa: RUF021
        raise ValueError("write the hour from 0 to 23")
    if half_of_day and hour <= 12:
        hour = hour % 12 + (12 if half_of_day in _AFTERNOON else 0)
    minute = 30 if match["half"] else int(match["m"] or match["fen"] or 0)
    clock = time(hour, minute, int(match["s"] or 0), int((match["f"] or "")[:6].ljust(6, "0")))
    if match["oh"]:
        offset = timedelta(hours=int(match["oh"][1:]), minutes=int(match["om"] or 0))
        if offset > timedelta(hours=18):
            raise ValueError("an offset is at most 18:00")
        if re.fullmatch(r"[ ,]*\d\d?:\d\d ?-\d\d?:\d\d", text) and offset > timedelta(hours=hour, minutes=minute):
            raise ValueError("it looks like a range; give one time, or for an offset write the seconds too")
        return clock, timezone(-offset if match["oh"][0] == "-" else offset)
    return clock, timezone.utc if match["utc"] else None


def _position(word: str, names: str) -> int:
    for position, name in enumerate(names.split()):
        if len(word) >= 3 and name.startswith(word):
            return position
    raise _not_understood()


def _needed(now: Instant | None) -> Instant:
    if now is None:
        raise ValueError("it would move with the clock; write a date, like 2027-01-05 09:00")
    return now


def _not_understood() -> ValueError:
    return ValueError("write it like 2027-01-05 09:00, 9:00, tomorrow 9:00, fri 17:00 or +30m")
