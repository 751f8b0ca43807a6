"""Which days the fields may mean. Weeks run from Monday to Sunday."""

from __future__ import annotations

from datetime import date, timedelta

from assist.timing.typed.grammar import DAYS_AHEAD, STEPS
from assist.timing.typed.refusals import NoTime, not_understood
from assist.timing.typed.words import MONTHS, WEEKDAYS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from assist.timing.typed.grammar import Fields

    # Asked only when it is needed, because a time in a file has no today.
    Today = Callable[[], date]

_BY_WEEK = {"which", "weeks", "weekend", "week_end"}
_BY_MONTH = {"year", "years", "month", "months", "day", "left", "right", "month_end", "year_end"}
FIELDS = {"ahead", "compact", *_BY_WEEK, *_BY_MONTH}


def readings(said: Fields, today: Today) -> list[date]:
    named = said.keys() & FIELDS
    if named == {"ahead"}:
        return [today() + timedelta(DAYS_AHEAD[said["ahead"]])]
    if named == {"compact"}:
        digits = said["compact"]
        return _by_month({"year": digits[:4], "month": digits[4:6], "day": digits[6:]}, today)
    if named <= _BY_WEEK:
        return _by_week(said, today())
    if named <= {"left", "right", "year"} and "left" in said:
        return _in_either_order(said, today)
    if named <= _BY_MONTH and "left" not in said:
        return _by_month(said, today)
    raise not_understood()


def on_weekday(day: date, weekday: str) -> date:
    """That weekday in the week of `day`."""
    return day + timedelta(WEEKDAYS.index(weekday) - day.weekday())


def months_later(day: date, months: int) -> date:
    """A month that is too short gives its last day."""
    last = _last_day(day.year, day.month + months)
    return last.replace(day=min(day.day, last.day))


def _by_week(said: Fields, today: date) -> list[date]:
    if "which" in said:
        if len(said.keys() & _BY_WEEK) > 1:
            raise not_understood()
        return _this_or_next(said["which"], said["weekday"], today)
    day = today + timedelta(weeks=STEPS[said.get("weeks", "this")])
    if "weekday" in said:
        return [on_weekday(day, said["weekday"])]
    if "week_end" in said:
        return [on_weekday(day, "sunday")]
    if "weekend" in said:
        return [on_weekday(day, "saturday"), on_weekday(day, "sunday")]
    return _start_or_same_day(on_weekday(day, "monday"), day, today)


def _this_or_next(which: str, weekday: str, today: date) -> list[date]:
    """English means either the first such day to come, or the one in this or next week."""
    day, week = on_weekday(today, weekday), timedelta(7)
    if which == "this":
        return [day] if day >= today else [day, day + week]
    if day > today:
        return [day, day + week]
    # For many, Sunday has begun the new week already.
    return [day + week, day + 2 * week] if day < today and today.weekday() == 6 else [day + week]


def _in_either_order(said: Fields, today: Today) -> list[date]:
    """`1/5` may have the month on the left or on the right."""
    if len(said.get("year", "yyyy")) != 4:
        raise NoTime("the order of year, month and day is ambiguous; put the year first, like 2027-01-05")
    orders = [(said["left"], said["right"]), (said["right"], said["left"])]
    possible = [(month, day) for month, day in orders if int(month) <= 12] or orders
    return [_by_month({**said, "month": month, "day": day}, today)[0] for month, day in possible]


def _by_month(said: Fields, today: Today) -> list[date]:
    if "year_end" in said:
        if said.keys() & _BY_MONTH - {"year_end", "year", "years"}:
            raise not_understood()
        said = {**said, "month": "12", "day": "31"}
    if said.keys() & _BY_MONTH == {"months"}:
        day = months_later(today(), STEPS[said["months"]])
        return _start_or_same_day(day.replace(day=1), day, today())
    if ("day" in said) == ("month_end" in said):
        raise NoTime("name one day, like 2027-01-05")
    months = _months(said, today)
    if "month_end" in said:
        days = [_last_day(year, month) for year, month in months]
    else:
        number = int(said["day"])
        days = [last.replace(day=number) for last in (_last_day(*month) for month in months) if 0 < number <= last.day]
    if len(months) > 1:
        days = [day for day in days if day >= today()]
    if not days:
        raise NoTime("that month has no such day")
    return days[:1]


def _months(said: Fields, today: Today) -> list[tuple[int, int]]:
    """The year and month that were named, or else those in which to look for the next such day."""
    years = said.keys() & {"year", "years"}
    if "month" not in said and not years:
        steps = [STEPS[said["months"]]] if "months" in said else range(3)
        return [(today().year, today().month + step) for step in steps]
    if "month" not in said or "months" in said or len(years) > 1:
        raise not_understood()
    month = MONTHS.index(said["month"]) + 1 if said["month"] in MONTHS else int(said["month"])
    if not 1 <= month <= 12:
        raise NoTime("write the month from 1 to 12")
    if "year" in said:
        return [(int(said["year"]), month)]
    steps = [STEPS[said["years"]]] if years else range(9)  # leap days can be eight years apart
    return [(today().year + step, month) for step in steps]


def _start_or_same_day(start: date, same_day: date, today: date) -> list[date]:
    """`next week` and `next month`, when no day is named."""
    if same_day == today:
        raise NoTime("name a day, like this fri or end of month")
    return [start, same_day]


def _last_day(year: int, month: int) -> date:
    """The month may run over into other years."""
    return date(year + month // 12, month % 12 + 1, 1) - timedelta(1)
