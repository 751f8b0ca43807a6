"""Times that strictly increase, so that an event is always either before or after a round or a `done`."""

from __future__ import annotations

from assist.errors import Invalid
from assist.home import Home
from assist.system import files
from assist.timing.instants import CLOCK_TOLERANCE, Instant


class Stamps:
    """Used under the events lock. They stay ahead of a clock that is set back a little, but not far."""

    def __init__(self, home: Home, known: list[Instant]) -> None:
        self._home = home
        self._path = home.path("var/last-stamp")
        self.horizon = home.clock() + CLOCK_TOLERANCE
        times = [0, self._stored(), *known]
        self._last = max(time for time in times if time <= self.horizon)
        self.abandoned = max(times) if max(times) > self.horizon else 0

    def next(self) -> Instant:
        self._last = max(self._home.clock(), self._last + 1)
        return self._last

    def none_before(self, time: Instant) -> None:
        self._last = max(time - 1, self._last)

    def save(self) -> None:
        files.overwrite(self._path, b"%020d\n" % self._last)  # no fsync: after a power cut the clock has moved on

    def _stored(self) -> Instant:
        try:
            return int(files.read_bytes(self._path))
        except (OSError, ValueError, Invalid):
            return 0
