"""Expands an RRULE on the wall clock, a day at a time. Zones, COUNT and UNTIL come afterwards.

A wall time here is an int, `day * DAY` plus the microseconds since midnight.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from math import gcd

from assist.timing import day_sets
from assist.timing.day_sets import DaySet, Shape, Weekdays
from assist.timing.instants import DAY, HOUR, MINUTE, SECOND
from assist.timing.rrule_parts import Parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    # BYMONTH, BYMONTHDAY and BYDAY, once the start has filled in what was left open.
    Dates = tuple[frozenset[int], frozenset[int], Weekdays]

_SHORT_PERIODS = {"MINUTELY": MINUTE, "HOURLY": HOUR, "DAILY": DAY}


class Timetable:
    """The times of day that a rule allows, worked out once for all starts.

    An hour or minute that comes from the start is 0 here; `Walls` adds it.
    """

    def __init__(self, parts: Parts) -> None:
        self.period = period = _SHORT_PERIODS.get(parts.frequency, DAY)
        hours = sorted(parts.hours) or range(24 if period < DAY else 1)
        minutes = sorted(parts.minutes) or range(60 if period < HOUR else 1)
        self.times = [hour * HOUR + minute * MINUTE for hour in hours for minute in minutes]
        self.most_in_a_day = len(self.times)
        if parts.frequency in _SHORT_PERIODS:
            self._sort_by_phase(parts)
            self._find_cycles(parts.interval)

    def _sort_by_phase(self, parts: Parts) -> None:
        """A day's phase is how many periods pass before INTERVAL first lands. It decides the day's times."""
        by_period: dict[int, list[int]] = {}
        for time in self.times:
            by_period.setdefault(time // self.period, []).append(time)
        self.by_phase: dict[int, list[int]] = {}
        for period, times in by_period.items():
            if parts.positions:
                times = [times[index] for index in _chosen(parts.positions, len(times))]
            if times:
                self.by_phase.setdefault(period % parts.interval, []).extend(times)
        self.most_in_a_day = max(map(len, self.by_phase.values()), default=0)

    def _find_cycles(self, interval: int) -> None:
        """Phases come round in a cycle of days. Mark the days of each cycle that have any time.

        Day d has the phase (start - d * periods_a_day) % interval. Solved for d, that depends on the
        start only through start % cycles, which selects a cycle, and start // cycles, which turns it.
        """
        periods_a_day = DAY // self.period
        self._cycles = [0] * gcd(interval, periods_a_day)
        self._cycle_length = interval // len(self._cycles)
        self._days_a_turn = pow(periods_a_day // len(self._cycles), -1, self._cycle_length)
        for phase in self.by_phase:
            turns, cycle = divmod(phase, len(self._cycles))
            self._cycles[cycle] |= 1 << (-turns * self._days_a_turn % self._cycle_length)

    def days_with_times(self, start_period: int, new_years_day: int) -> DaySet:
        turns, cycle = divmod(start_period, len(self._cycles))
        position = new_years_day - turns * self._days_a_turn
        return day_sets.repeating(self._cycles[cycle], self._cycle_length, position)


class Walls:
    """The wall times of a rule from one start."""

    def __init__(self, parts: Parts, timetable: Timetable, start: datetime) -> None:
        self._parts, self._timetable, self._start = parts, timetable, start
        self.first_day = start.toordinal()
        hour, minute = start.hour * HOUR, start.minute * MINUTE
        seconds = start.second * SECOND + start.microsecond
        self._start_time = hour + minute + seconds
        self._start_period = (self.first_day * DAY + self._start_time) // timetable.period

        # Whatever the rule leaves open is as it is in the start.
        self._inherited_time = 0 if parts.seconds else seconds
        if not parts.minutes and timetable.period > MINUTE:
            self._inherited_time += minute
        if not parts.hours and timetable.period > HOUR:
            self._inherited_time += hour
        months, month_days, weekdays = parts.months, parts.month_days, parts.weekdays
        if not month_days and not weekdays:
            if parts.frequency == "WEEKLY":
                weekdays = frozenset([(0, start.weekday())])
            elif parts.frequency in ("MONTHLY", "YEARLY"):
                month_days = frozenset([start.day])
            if parts.frequency == "YEARLY" and not months:
                months = frozenset([start.month])
        self._dates = (months, month_days, weekdays)
        self._picks_among_days = bool(parts.positions) and parts.frequency not in _SHORT_PERIODS

    def days_from(self, earliest: int) -> Iterator[tuple[int, Sequence[int]]]:
        """For each day that has any, a wall time and the sorted distances from it to the day's times."""
        for day in day_sets.days_from(max(earliest, self.first_day), self._days_in):
            times = self._times_on(day)
            if day == self.first_day:
                times = times[bisect_left(times, self._start_time - self._inherited_time) :]
            if times:
                yield day * DAY + self._inherited_time, times

    def most_through(self, last_day: int) -> int:
        """A quick upper bound on how many wall times there are from the start through `last_day`."""
        days = 0
        for year in range(self._start.year, date.fromordinal(last_day).year + 1):
            first = day_sets.new_years_day(year)
            elapsed = range(max(self.first_day - first, 0), min(last_day + 1 - first, 366))
            days += bin(self._days_in(year) & day_sets.all_of(elapsed)).count("1")
        return days * self._timetable.most_in_a_day

    def _days_in(self, year: int) -> DaySet:
        shape = day_sets.shape_of(year)
        if self._picks_among_days:
            days, _ = _picks(self._parts, self._timetable, self._dates, shape)
        else:
            days = _allowed_days(self._parts, self._dates, shape)
        return days and days & self._days_on_interval(year, shape)

    def _days_on_interval(self, year: int, shape: Shape) -> DaySet:
        frequency, interval, start = self._parts.frequency, self._parts.interval, self._start
        if frequency == "YEARLY":
            return 0 if (year - start.year) % interval else day_sets.ALL_DAYS
        if frequency == "MONTHLY":
            first_month = ((start.year - year) * 12 + start.month - 1) % interval + 1
            return day_sets.in_months(frozenset(range(first_month, 13, interval)), shape)
        if frequency == "WEEKLY":
            first_week = self.first_day - (start.weekday() - self._parts.week_start) % 7
            return day_sets.repeating(0b1111111, 7 * interval, day_sets.new_years_day(year) - first_week)
        return self._timetable.days_with_times(self._start_period, day_sets.new_years_day(year))

    def _times_on(self, day: int) -> Sequence[int]:
        timetable = self._timetable
        if self._parts.frequency in _SHORT_PERIODS:
            phase = (self._start_period - day * DAY // timetable.period) % self._parts.interval
            return timetable.by_phase[phase]
        if self._picks_among_days:
            year = date.fromordinal(day).year
            _, times_by_day = _picks(self._parts, timetable, self._dates, day_sets.shape_of(year))
            return times_by_day[day - day_sets.new_years_day(year)]
        return timetable.times


def _allowed_days(parts: Parts, dates: Dates, shape: Shape) -> DaySet:
    months, month_days, weekdays = dates
    days = day_sets.in_months(months or day_sets.ALL_MONTHS, shape)
    if month_days:
        days &= day_sets.on_month_days(month_days, shape)
    if weekdays:
        days &= day_sets.on_weekdays(weekdays, shape, parts.frequency == "YEARLY" and not months)
    return days


@lru_cache(maxsize=1024)
def _picks(parts: Parts, timetable: Timetable, dates: Dates, shape: Shape) -> tuple[DaySet, dict[int, list[int]]]:
    """What BYSETPOS keeps of each week, month or year: the days, and the times by day of the year."""
    times = timetable.times
    times_by_day: dict[int, list[int]] = {}
    for days in _days_by_period(parts, dates, shape):
        for index in _chosen(parts.positions, len(days) * len(times)):
            day = days[index // len(times)]
            if 0 <= day < shape[0]:
                times_by_day.setdefault(day, []).append(times[index % len(times)])
    return sum(1 << day for day in times_by_day), times_by_day


def _days_by_period(parts: Parts, dates: Dates, shape: Shape) -> list[list[int]]:
    length, first_weekday = shape
    allowed = _allowed_days(parts, dates, shape)
    if parts.frequency == "YEARLY":
        return [list(day_sets.members(allowed))]
    if parts.frequency == "MONTHLY":
        spans = (day_sets.month_span(month, length) for month in day_sets.ALL_MONTHS)
        return [list(day_sets.members(allowed & day_sets.all_of(span))) for span in spans]
    # The first and last weeks reach into the years on either side, whose leap days do not matter.
    before = _allowed_days(parts, dates, (365, (first_weekday - 365) % 7))
    after = _allowed_days(parts, dates, (365, (first_weekday + length) % 7))
    three_years = before | allowed << 365 | after << (365 + length)
    weeks = range(-((first_weekday - parts.week_start) % 7), length, 7)
    return [[day for day in range(week, week + 7) if (three_years >> (365 + day)) & 1] for week in weeks]


def _chosen(positions: frozenset[int], size: int) -> list[int]:
    """The sorted indexes that BYSETPOS names in a set of this size."""
    return sorted({nth - 1 if nth > 0 else size + nth for nth in positions if abs(nth) <= size})
