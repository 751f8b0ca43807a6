"""What `in 2 days` comes to. Days and longer keep the time of day; the rest is elapsed time."""

from __future__ import annotations

from assist.timing import zones
from assist.timing.durations import UNITS
from assist.timing.instants import DAY, MINUTE, SECOND, Instant, from_wall, to_wall, whole_second
from assist.timing.interval import Interval
from assist.timing.typed.days import months_later
from assist.timing.typed.refusals import NoTime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.timing.typed.grammar import Fields

_MONTHS_IN = {"month": 1, "月": 1, "year": 12, "年": 12}
_LENGTHS = {
    "刻": 15 * MINUTE,
    "日": DAY,
    **{unit: UNITS[unit[0]] for unit in ("second", "minute", "hour", "day", "week")},
}


def after(now: Instant, amounts: list[Fields], zone: str) -> Instant:
    instant = whole_second(now)
    if months := sum(_months(amount) for amount in amounts if amount["unit"] in _MONTHS_IN):
        wall = to_wall(instant, zones.load(zone))
        instant = from_wall(wall.combine(months_later(wall.date(), months), wall.time()), zones.load(zone))
    for amount in amounts:
        if unit := _LENGTHS.get(amount["unit"]):
            seconds = _count(amount, unit // SECOND, most=36_525 * DAY // SECOND)
            days, seconds = divmod(seconds, DAY // SECOND) if unit >= DAY else (0, seconds)
            instant = (Interval(days, "d").one_after(instant, zone) if days else instant) + seconds * SECOND
    return instant


def are_whole_days(amounts: list[Fields]) -> bool:
    lengths = ((amount, _LENGTHS[amount["unit"]]) for amount in amounts if amount["unit"] in _LENGTHS)
    return all(unit >= DAY and amount.keys() <= {"count", "counter", "unit"} for amount, unit in lengths)


def _months(amount: Fields) -> int:
    if amount["unit"] == "月" and "counter" not in amount:
        raise NoTime("月 without 个 names a month; write a length like 3个月后")
    return _count(amount, _MONTHS_IN[amount["unit"]], most=1200)


def _count(amount: Fields, size: int, most: int) -> int:
    """The amount in a smaller unit, of which its own holds `size`."""
    decimals = "5" if "half" in amount else "25" if "quarter" in amount else amount.get("decimals", "")
    scale = int("1" + "0" * len(decimals))
    count, rest = divmod(int(amount.get("count", "0").replace("a", "1") + decimals) * size, scale)
    if rest:
        raise NoTime("the fraction has no exact length; use a smaller unit")
    if not 0 < count <= most:
        raise NoTime("the length is out of range; give between 1s and 100 years")
    return count
