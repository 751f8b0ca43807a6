"""The days of a year as the bits of an int, with 1 January lowest.

Cron and RRULE both choose days this way. Ruling out a year is then one `&`, so searching to the
end of time for a date that never comes takes milliseconds. A "day" alone is a `date.toordinal()`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import date
from functools import lru_cache
from itertools import accumulate

from assist.timing.instants import LAST_YEAR

DaySet = int
# A year's length and the weekday on which it begins (Monday is 0). There are fourteen.
Shape = tuple[int, int]
# (nth, weekday): (2, 0) is the second Monday, (-1, 0) the last, and (0, 0) every Monday.
Weekdays = frozenset[tuple[int, int]]

ALL_DAYS: DaySet = -1
ALL_MONTHS = frozenset(range(1, 13))
ALL_SHAPES = tuple((length, weekday) for length in (365, 366) for weekday in range(7))

# East of Greenwich, the last hours of LAST_YEAR fall on this date.
_LAST_DAY = date(LAST_YEAR + 1, 1, 1).toordinal()
_MONTH_STARTS = {
    337 + february: tuple(accumulate((0, 31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)))
    for february in (28, 29)
}


def new_years_day(year: int) -> int:
    past = year - 1
    return past * 365 + past // 4 - past // 100 + past // 400 + 1


def shape_of(year: int) -> Shape:
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    return 365 + is_leap, (new_years_day(year) - 1) % 7


def month_span(month: int, year_length: int) -> range:
    starts = _MONTH_STARTS[year_length]
    return range(starts[month - 1], starts[month])


def all_of(span: range) -> DaySet:
    return (1 << span.stop) - (1 << span.start)


def members(days: DaySet) -> Iterator[int]:
    while days:
        lowest = days & -days
        yield lowest.bit_length() - 1
        days ^= lowest


@lru_cache(maxsize=4096)
def in_months(months: frozenset[int], shape: Shape) -> DaySet:
    return sum(all_of(month_span(month, shape[0])) for month in months)


@lru_cache(maxsize=4096)
def on_month_days(numbers: frozenset[int], shape: Shape) -> DaySet:
    """These days of every month that has them. -1 is a month's last day."""
    days = 0
    for month in ALL_MONTHS:
        span = month_span(month, shape[0])
        for number in numbers:
            days |= _nth(span, number)
    return days


@lru_cache(maxsize=4096)
def on_weekdays(weekdays: Weekdays, shape: Shape, count_by_year: bool = False) -> DaySet:
    """These weekdays, where "second" and "last" count within each month unless `count_by_year`."""
    length, first_weekday = shape
    days = 0
    for span in [range(length)] if count_by_year else [month_span(month, length) for month in ALL_MONTHS]:
        for nth, weekday in weekdays:
            same_weekday = span[(weekday - first_weekday - span.start) % 7 :: 7]
            days |= _nth(same_weekday, nth) if nth else sum(1 << day for day in same_weekday)
    return days


def repeating(cycle: DaySet, length: int, position: int) -> DaySet:
    """A year of a `length`-day cycle that is `position` days in on 1 January. May run past the year."""
    position %= length
    while length < position + 366:
        cycle |= cycle << length
        length *= 2
    return cycle >> position


def days_from(earliest: int, days_in: Callable[[int], DaySet]) -> Iterator[int]:
    """Every day from `earliest` on that is in `days_in(year)`, until time ends."""
    for year in range(date.fromordinal(earliest).year, LAST_YEAR + 2):
        if days := days_in(year):
            first = new_years_day(year)
            skipped = max(earliest - first, 0)
            for offset in members(days >> skipped):
                day = first + skipped + offset
                if day > _LAST_DAY:
                    return
                yield day


def _nth(span: range, nth: int) -> DaySet:
    return 1 << span[nth - 1 if nth > 0 else nth] if abs(nth) <= len(span) else 0
