"""`every:`. Seconds, minutes and hours are elapsed time; days and weeks keep the time of day."""

from __future__ import annotations

from datetime import timedelta, tzinfo

from assist.timing import zones
from assist.timing.durations import UNITS
from assist.timing.instants import DAY, END_OF_TIME, Instant, from_wall, wall_as_typed


class Interval:
    def __init__(self, count: int, unit: str) -> None:
        self.length = count * UNITS[unit]
        self.follows_calendar = unit in "dw"

    def next_after(self, after: Instant, start: Instant, zone: tzinfo | None, clock: str = "") -> Instant | None:
        if after < start:
            return start
        steps = (after - start) // self.length
        # A change of offset can put the slot that elapsed time suggests on either side of `after`.
        while (slot := self._slot(start, steps, zone, clock)) <= after and slot < END_OF_TIME:
            steps += 1
        return slot if slot < END_OF_TIME else None

    def one_after(self, start: Instant, zone: str) -> Instant:
        return self._slot(start, 1, zones.load(zone) if self.follows_calendar else None)

    def _slot(self, start: Instant, steps: int, zone: tzinfo | None, clock: str = "") -> Instant:
        elapsed = min(start + steps * self.length, END_OF_TIME)
        if not self.follows_calendar or steps == 0 or elapsed == END_OF_TIME:
            return elapsed
        return from_wall(wall_as_typed(start, zone, clock) + timedelta(steps * self.length // DAY), zone)
