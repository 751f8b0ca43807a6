"""Recurrence rules as RFC 5545 and its erratum 4271 define them.

`rrule_parts` reads the text and `rrule_expansion` expands it on the wall clock. This module converts
those times to instants, sorts them, drops duplicates, and then applies COUNT and UNTIL.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache

from assist.timing.instants import DAY, END_OF_TIME, LAST_YEAR, SECOND, Instant, from_wall, to_wall, wall_as_typed
from assist.timing.rrule_expansion import Timetable, Walls
from assist.timing.rrule_parts import Parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    # An instant and sorted distances from it: a day of slots, without converting each of them.
    Batch = tuple[Instant, Sequence[int]]


class RRule:
    """A valid rule. It never changes, so tasks with any start and zone can share one."""

    def __init__(self, rule: str) -> None:
        self._parts = Parts(rule)
        self._timetable = Timetable(self._parts)

    def slots_after(self, after: Instant, start: Instant, zone: tzinfo | None, clock: str = "") -> Iterator[Instant]:
        """The slots that are strictly later than `after` and not before `start`, in order."""
        after = max(after, start - 1)
        end = self._end(zone)
        if after >= end:
            return
        first_wall = wall_as_typed(start, zone, clock) + timedelta(0, 0, start % SECOND)
        walls = _walls(self._parts, self._timetable, first_wall)
        # A gap can push one of yesterday's times into today.
        for base, distances in _batches(walls, to_wall(after, zone).toordinal() - 1, zone):
            for index in range(bisect_right(distances, after - base), len(distances)):
                slot = base + distances[index]
                if slot > end or not self._is_within_count(slot, walls, start, zone):
                    return
                yield slot

    def _end(self, zone: tzinfo | None) -> Instant:
        """The last instant that UNTIL allows."""
        until = self._parts.until
        if until is None or until.year > LAST_YEAR:
            return END_OF_TIME - 1
        # Local time cannot be converted on the first days of year 1.
        if until.year == 1:
            return -END_OF_TIME
        return min(from_wall(until, until.tzinfo or zone), END_OF_TIME - 1)

    def _is_within_count(self, slot: Instant, walls: Walls, start: Instant, zone: tzinfo | None) -> bool:
        count = self._parts.count
        if count is None or walls.most_through(to_wall(slot, zone).toordinal()) <= count:
            return True
        return slot <= _nth_slot(count, walls, start, zone)


# One task is usually asked about several times, and `_nth_slot` remembers by this object.
_walls = lru_cache(maxsize=256)(Walls)


@lru_cache(maxsize=256)
def _nth_slot(nth: int, walls: Walls, start: Instant, zone: tzinfo | None) -> Instant:
    """Counts day by day, because only the zone knows which wall times fall together."""
    for base, distances in _batches(walls, walls.first_day, zone):
        # A start in the second pass of a repeated hour has wall times after it that are already past.
        nth += bisect_left(distances, start - base)
        if nth <= len(distances):
            return base + distances[nth - 1]
        nth -= len(distances)
    return END_OF_TIME


def _batches(walls: Walls, earliest_day: int, zone: tzinfo | None) -> Iterator[Batch]:
    """The slots in order and without duplicates, a day at a time but for days that a gap interleaves."""
    held_base = 0
    held: Sequence[int] = ()
    for wall, times in walls.days_from(earliest_day):
        base = _steady_base(wall, times, zone)
        if base is None:
            base, times = 0, sorted(set(_convert(wall, times, zone)))
        if held and base + times[0] <= held_base + held[-1]:
            base, times = 0, sorted({base + time for time in times} | {held_base + time for time in held})
        elif held:
            yield held_base, held
        held_base, held = base, times
    if held:
        yield held_base, held


def _convert(wall: int, times: Sequence[int], zone: tzinfo | None) -> list[Instant]:
    base = _steady_base(wall, times, zone)
    if base is not None:
        return [base + time for time in times]
    middle = len(times) // 2
    return _convert(wall, times[:middle], zone) + _convert(wall, times[middle:], zone)


def _steady_base(wall: int, times: Sequence[int], zone: tzinfo | None) -> Instant | None:
    """The instant from which `times` are elapsed time, or None if the offset changes among them."""
    base = _instant(wall + times[0], zone) - times[0]
    return base if len(times) == 1 or _instant(wall + times[-1], zone) == base + times[-1] else None


def _instant(wall: int, zone: tzinfo | None) -> Instant:
    return from_wall(datetime.min + timedelta(0, 0, wall - DAY), zone)
