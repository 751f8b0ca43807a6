"""Cron expressions as Debian cron runs them, plus `L`, `5L` and `1#2`."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta, tzinfo

from assist.errors import Invalid
from assist.hints import TypeVar
from assist.timing import day_sets
from assist.timing.instants import END_OF_TIME, SECOND, Instant, from_wall, to_wall

Value = TypeVar("Value")

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}

# The calendar repeats after this long, so a job that only ever met gaps by then always will.
_CALENDAR_CYCLE_YEARS = 400


class Cron:
    """A valid expression. It never changes, so tasks can share one."""

    def __init__(self, expression: str) -> None:
        minute, hour, day, month, weekday = _five_fields(expression)
        problems: list[str] = []
        minutes = _MINUTE.read(minute, _MINUTE.numbers, problems)
        hours = _HOUR.read(hour, _HOUR.numbers, problems)
        self._month_days = _DAY.read(day, _month_days, problems)
        self._months = _MONTH.read(month, _MONTH.numbers, problems)
        self._weekdays = _WEEKDAY.read(weekday, _weekdays, problems)

        # Debian looks only at a field's first character: `*/2` is a wildcard and `1-31` is not.
        self._needs_both_days = day.startswith("*") or weekday.startswith("*")
        self._is_wildcard = minute.startswith("*") or hour.startswith("*")
        self._minutes_of_day = sorted(h * 60 + m for h in hours for m in minutes)

        dates_are_valid = self._month_days and self._months and self._weekdays
        if dates_are_valid and not any(map(self._days_of_shape, day_sets.ALL_SHAPES)):
            on_weekday = "" if weekday == "*" else f" on weekday {weekday!r}"
            problems.append(
                f"cron day of month {day!r} never comes in month {month!r}{on_weekday}: "
                "choose a date that exists (L is a month's last day)"
            )
        if problems:
            raise Invalid(*problems)

    def slots_after(self, after: Instant, zone: tzinfo | None) -> Iterator[Instant]:
        """The runs that are strictly later than `after`, in order."""
        if after >= END_OF_TIME:
            return
        since = to_wall(after, zone)
        if self._is_wildcard:
            # During the first pass of a repeated hour, its earlier minutes are still to come again.
            since -= timedelta(seconds=from_wall(since, zone, fold=1) // SECOND - after // SECOND)
        for run in self._runs(since, zone):
            if after < run < END_OF_TIME:
                yield (after := run)

    def _runs(self, since: datetime, zone: tzinfo | None) -> Iterator[Instant]:
        """A wildcard job skips a gap and runs again in a repeated hour. Any other job runs once all the same."""
        second_passes: list[Instant] = []
        last_year = since.year
        for wall in self._walls_after(since):
            first_pass, second_pass = from_wall(wall, zone), from_wall(wall, zone, fold=1)
            if first_pass > second_pass:  # The clock jumps over this time.
                if not self._is_wildcard:
                    first_pass = _end_of_gap(wall, zone)
                elif wall.year > last_year + _CALENDAR_CYCLE_YEARS:
                    break
                else:
                    continue
            elif first_pass < second_pass and self._is_wildcard:
                second_passes.append(second_pass)
            while second_passes and second_passes[0] < first_pass:
                yield second_passes.pop(0)
            last_year = wall.year
            yield first_pass
        yield from second_passes

    def _walls_after(self, since: datetime) -> Iterator[datetime]:
        today, minutes = since.toordinal(), self._minutes_of_day
        gone_today = bisect_right(minutes, since.hour * 60 + since.minute)
        for day in day_sets.days_from(today, self._days_in):
            midnight = datetime.fromordinal(day)
            for index in range(gone_today if day == today else 0, len(minutes)):
                yield midnight + timedelta(0, minutes[index] * 60)

    def _days_in(self, year: int) -> day_sets.DaySet:
        return self._days_of_shape(day_sets.shape_of(year))

    def _days_of_shape(self, shape: day_sets.Shape) -> day_sets.DaySet:
        by_date = day_sets.on_month_days(self._month_days, shape)
        by_weekday = day_sets.on_weekdays(self._weekdays, shape)
        days = by_date & by_weekday if self._needs_both_days else by_date | by_weekday
        return days & day_sets.in_months(self._months, shape)


def _end_of_gap(skipped: datetime, zone: tzinfo | None) -> Instant:
    """The instant at which the clock jumps over `skipped`. Zones do not tell, so bisect."""
    before, past = from_wall(skipped, zone, fold=1) // SECOND, from_wall(skipped, zone) // SECOND
    while past - before > 1:
        middle = (before + past) // 2
        if to_wall(middle * SECOND, zone) > skipped:
            past = middle
        else:
            before = middle
    return past * SECOND


def _five_fields(expression: str) -> list[str]:
    text = expression.strip()
    if text.startswith("@") and text.lower() not in _MACROS:
        raise Invalid(f"cron shorthand {text!r} is not supported: use one of {', '.join(_MACROS)}")
    fields = _MACROS.get(text.lower(), text).split()
    if len(fields) != 5:
        raise Invalid(
            f"cron expression {text!r} needs 5 fields and has {len(fields)}: "
            "write minute, hour, day of month, month and weekday, as in '0 9 * * MON-FRI'"
        )
    return fields


class _Field:
    """The spelling of one field. Its readers raise ValueError with the fix as the message."""

    def __init__(self, label: str, low: int, high: int, names: str = "", extras: str = "") -> None:
        self.label, self.low, self.high, self.extras = label, low, high, extras
        self.names = {name: number for number, name in enumerate(names.split(), low)}

    def read(self, text: str, read_item: Callable[[str], Iterable[Value]], problems: list[str]) -> frozenset[Value]:
        """The values of a comma-separated list; none if any item adds to `problems`."""
        values: set[Value] = set()
        known_problems = len(problems)
        for item in dict.fromkeys(text.split(",")):
            try:
                values.update(read_item(item.upper()))
            except ValueError as fix:
                fault = f"{item!r} is not valid: {fix}" if item else f"{text!r} has a stray comma: remove it"
                problems.append(f"cron {self.label} {fault}")
        return frozenset(values if len(problems) == known_problems else ())

    def numbers(self, item: str) -> range:
        span, slash, step_text = item.partition("/")
        step = _digits(step_text) if slash else 1
        if not step:
            raise ValueError("the step after / must be a number from 1 to 9999")
        if span == "*":
            return range(self.low, self.high + 1, step)

        first_text, dash, last_text = span.partition("-")
        first = self.number(first_text)
        last = self.number(last_text) if dash else first
        if slash and not dash:
            raise ValueError(f"a step needs a range, so write {first}-{self.high}/{step}")
        if self is _WEEKDAY and first > last == 0:
            last = 7  # FRI-SUN
        if first > last:
            raise ValueError(
                f"a range must run upwards, so write {last}-{first}, "
                f"or {first}-{self.high},{self.low}-{last} to wrap around"
            )
        return range(first, last + 1, step)

    def number(self, text: str) -> int:
        number = self.names.get(text, _digits(text))
        if number is None or not self.low <= number <= self.high:
            raise ValueError(f"use * or numbers from {self.low} to {self.high}{self.extras}")
        return number


_MINUTE = _Field("minute", 0, 59)
_HOUR = _Field("hour", 0, 23)
_DAY = _Field("day of month", 1, 31, extras=", or L for the last")
_MONTH = _Field("month", 1, 12, "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC", ", or JAN to DEC")
_WEEKDAY = _Field("weekday", 0, 7, "SUN MON TUE WED THU FRI SAT", ", SUN to SAT, or the forms 5L and 1#2")


def _month_days(item: str) -> Iterable[int]:
    return [-1] if item == "L" else _DAY.numbers(item)


def _weekdays(item: str) -> list[tuple[int, int]]:
    name, hash_sign, nth_text = item.partition("#")
    numbers: Iterable[int]
    if hash_sign:
        nth, numbers = _digits(nth_text) or 0, [_WEEKDAY.number(name)]
        if not 1 <= nth <= 5:
            raise ValueError("the number after # must be from 1 to 5")
    elif item.endswith("L"):
        nth, numbers = -1, [_WEEKDAY.number(item[:-1])]
    else:
        nth, numbers = 0, _WEEKDAY.numbers(item)
    # Cron counts from Sunday and `day_sets` from Monday.
    return [(nth, (number - 1) % 7) for number in numbers]


def _digits(text: str) -> int | None:
    # `int` alone would take "+1", "1_0" and the digits of other scripts.
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 4 else None
