"""`every:`. Seconds, minutes and hours are elapsed time; days and weeks keep the time of day."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta, tzinfo

from assist.timing import zones
from assist.timing.durations import UNITS
from assist.timing.instants import DAY, END_OF_TIME, Instant, from_wall, wall_as_typed


class Interval:
    def __init__(self, count: int, unit: str) -> None:
        self.length = count * UNITS[unit]
        self.follows_calendar = unit in "dw"

    def slots_after(self, after: Instant, start: Instant, zone: tzinfo | None, clock: str = "") -> Iterator[Instant]:
        steps = max((after - start) // self.length + 1, 0)  # to the next slot, by elapsed time
        if not self.follows_calendar:
            return iter(range(start + steps * self.length, END_OF_TIME, self.length))
        # A change of offset can move the slot before that one to the far side of `after`.
        return self._calendar_slots(max(steps - 1, 0), after, start, zone, clock)

    def one_after(self, start: Instant, zone: str) -> Instant:
        return next(self.slots_after(start, start, zones.load(zone) if self.follows_calendar else None), END_OF_TIME)

    def _calendar_slots(
        self, first_step: int, after: Instant, start: Instant, zone: tzinfo | None, clock: str
    ) -> Iterator[Instant]:
        wall = wall_as_typed(start, zone, clock)
        for elapsed in range(first_step * self.length, END_OF_TIME - start, self.length):
            slot = from_wall(wall + timedelta(elapsed // DAY), zone) if elapsed else start
            if after < slot < END_OF_TIME:
                yield (after := slot)
