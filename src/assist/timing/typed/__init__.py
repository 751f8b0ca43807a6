"""Times as people type them.

`words` spells the text one way and `grammar` sorts the words into fields. `days`, `clocks` and
`lengths` then list all that the fields may mean. A time is accepted if that comes to one instant.
"""

from __future__ import annotations

from datetime import date, datetime, time, timedelta, tzinfo

from assist.errors import Invalid
from assist.text import quote
from assist.timing import durations, zones
from assist.timing.instants import END_OF_TIME, SECOND, Instant, from_wall, to_wall, whole_second
from assist.timing.typed import clocks, days, grammar, lengths, words
from assist.timing.typed.refusals import NoTime, not_understood, too_far_away

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.timing.typed.grammar import Fields

    Reading = tuple[datetime, tzinfo | None]  # one thing that the text may mean: what a clock shows, and in which zone


def parse(text: str, now: Instant | None, zone: str, end_of_day: bool) -> Instant:
    """With no `now`, as in a file, a time that moves with the clock is refused."""
    return _understand(text, now, zone, end_of_day)[0]


def clock_in_gap(text: str, now: Instant | None, zone: str) -> str:
    """The typed time of day as HH:MM:SS if the clocks of `zone` skip it on that day, else ""."""
    instant, reading = _understand(text, now, zone, end_of_day=False)
    if reading is None:
        return ""
    wall, where = reading
    is_skipped = to_wall(instant, where) != wall.replace(microsecond=0)
    return f"{wall:%H:%M:%S}" if is_skipped and to_wall(instant, zones.load(zone)) == to_wall(instant, where) else ""


def _understand(text: str, now: Instant | None, zone: str, end_of_day: bool) -> tuple[Instant, Reading | None]:
    try:
        instant, reading = _read(text, now, zone, end_of_day)
        if _is_in_range(instant):
            return instant, reading
        refusal = too_far_away()
    except (ValueError, OverflowError):  # from `datetime`, which has only the years 1 to 9999
        refusal = too_far_away()
    except NoTime as error:
        refusal = error
    raise Invalid(f"{quote(text)} is no time: {refusal}")


def _is_in_range(instant: Instant) -> bool:
    return 0 <= instant < END_OF_TIME


def _read(text: str, now: Instant | None, zone: str, end_of_day: bool) -> tuple[Instant, Reading | None]:
    spelled = words.split(text)
    if spelled == ["now"]:
        return whole_second(_needed(now)), None
    if spelled[:1] == ["@"]:
        return _since_1970("".join(spelled[1:]) if len(spelled) == 2 else ""), None
    said, amounts = grammar.read(spelled)
    units = {amount["unit"] for amount in amounts}
    if "minute" in units and not units & {"hour", "second"} and (count := durations.minutes_or_months(text)):
        raise NoTime(f"it is ambiguous; write {count}m for minutes or {count}mo for months")
    if amounts and not said:
        return lengths.after(_needed(now), amounts, zone), None
    if amounts:  # `in 2 days at 9:00`
        if said.keys() & days.FIELDS or not (said.keys() & clocks.FIELDS and lengths.are_whole_days(amounts)):
            raise not_understood()
        day = to_wall(lengths.after(_needed(now), amounts, zone), zones.load(zone))
        said["compact"] = f"{day:%Y%m%d}"
    readings = {from_wall(*reading): reading for reading in _readings(said, now, zone, end_of_day)}
    if len(readings) > 1 and any(map(_is_in_range, readings)):
        *others, last = (_unambiguous(readings[instant], said, zone) for instant in sorted(readings))
        raise NoTime(f"it is ambiguous; write {', '.join(others)} or {last}")
    return readings.popitem()


def _since_1970(text: str) -> Instant:
    seconds, _, fraction = text.partition(".")
    if not seconds.isdecimal() or len(seconds) > 12:
        raise NoTime("write the seconds since 1970 after the @, like @1800000000")
    return int(seconds + fraction[:6].ljust(6, "0"))


def _readings(said: Fields, now: Instant | None, zone: str, end_of_day: bool) -> list[Reading]:
    if said.keys() & clocks.FIELDS:
        times = clocks.readings(said)
    elif said.keys() & {"weekday", *days.FIELDS}:
        times = [clocks.END_OF_DAY if end_of_day else timedelta()]
    else:
        raise not_understood()
    walls = _on_named_day if said.keys() & days.FIELDS else _coming
    return [(wall, where) for where in clocks.zone_readings(said, zone) for wall in walls(said, times, now, where)]


def _coming(said: Fields, times: list[timedelta], now: Instant | None, where: tzinfo | None) -> list[datetime]:
    """`9:00` and `fri 17:00` are the next of their kind."""
    now = _needed(now)
    today = datetime.combine(to_wall(now, where), time())
    # Yesterday's night may not be over yet.
    nearby = [today + timedelta(ahead) for ahead in range(-1, 9)]
    named = [day for day in nearby if said.get("weekday") in (None, words.WEEKDAYS[day.weekday()])]
    return [
        next(wall for day in named if (wall := day + clock) >= today and from_wall(wall, where) > now - SECOND)
        for clock in times
    ]


def _on_named_day(said: Fields, times: list[timedelta], now: Instant | None, where: tzinfo | None) -> list[datetime]:
    def today() -> date:
        return to_wall(_needed(now), where).date()

    def is_past(wall: datetime) -> bool:
        return from_wall(wall, where) <= _needed(now) - SECOND

    def walls_on(dates: list[date]) -> list[datetime]:
        return [datetime.combine(day, time()) + clock for day in dates for clock in times]

    dates = days.readings(said, today)
    if weekday := said.get("weekday"):
        # A weekday settles which date is meant, or else it is a second reading.
        agreeing = [day for day in dates if days.on_weekday(day, weekday) == day]
        dates = agreeing or [*dates, days.on_weekday(dates[0], weekday)]
    walls = walls_on(dates)
    if said.get("ahead") == "today" and times[-1] >= timedelta(1):  # tonight is not the night that is over
        return [wall for wall in walls if not is_past(wall)]
    comes_round = said.keys() & {"day", "left"} and not said.keys() & {"year", "years", "months", "weekday"}
    if comes_round and said.keys() & clocks.FIELDS and all(map(is_past, walls)):  # earlier today, or the next time
        return walls + walls_on(days.readings(said, lambda: today() + timedelta(1)))
    return walls


def _unambiguous(reading: Reading, said: Fields, zone: str) -> str:
    """A text that the person can type to get just this reading."""
    wall, where = reading
    text = wall.isoformat(" ", "auto" if wall.second or wall.microsecond else "minutes")
    if said.keys() & {"zone", "offset"} and ("zone" in said or where is not zones.load(zone)):
        return f"{text} {wall.replace(tzinfo=where):%z}"
    return text if said.keys() & clocks.FIELDS else f"{wall:%Y-%m-%d}"


def _needed(now: Instant | None) -> Instant:
    """For a text that has no meaning without the present time."""
    if now is None:
        raise NoTime("it would move with the clock; write a date, like 2027-01-05 09:00")
    return now
