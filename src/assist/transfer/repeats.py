"""Other tools' "every N units" as a recurrence."""

from __future__ import annotations

from assist.timing import zones
from assist.timing.instants import Instant, to_text, to_wall

_MONTHS = {"mo": 1, "q": 3, "y": 12}
_FREQUENCIES = {"s": "SECONDLY", "m": "MINUTELY", "h": "HOURLY", "d": "DAILY", "w": "WEEKLY"}


def recurrence_of(count: int, unit: str, start: Instant, until: Instant | None = None) -> str:
    """`unit` is one of a length's, or `mo`, `q`, `y`, or `b` for weekdays. Empty if no rule says it."""
    if not 0 < count < 10_000 or (unit == "b" and count != 1):
        return ""
    if unit in _MONTHS:
        rule = f"MONTHLY;INTERVAL={count * _MONTHS[unit]}"
        if (day := to_wall(start, zones.load("")).day) > 28:  # a shorter month has it on its last day
            rule += f";BYMONTHDAY={','.join(map(str, range(28, day + 1)))};BYSETPOS=-1"
    elif unit == "b":
        rule = "DAILY;BYDAY=MO,TU,WE,TH,FR"
    elif until is None:
        return f"every:{count}{unit}"
    else:
        rule = f"{_FREQUENCIES[unit]};INTERVAL={count}"
    end = "" if until is None else ";UNTIL=" + to_text(until).replace("-", "").replace(":", "")
    return f"rrule:FREQ={rule}{end}"
