"""The review's chart of runs: where each run's bar lies, in the terminal and on the page alike."""

from __future__ import annotations

from collections import Counter

from assist.goals.runs.run import Run
from assist.goals.views.status import GoalStatus
from assist.timing import display
from assist.timing.instants import MINUTE, Instant

_NOT_TO_SCALE = "under a minute in all, so not to scale"


class Bar:
    """It fills the cells from `start` up to `end`."""

    def __init__(self, run: Run, result: str) -> None:
        self.run, self.result = run, result
        self.start, self.end = 0, 0


class Chart:
    """For a goal that has runs. Each lane is `width` cells wide, and no bar has fewer than `narrowest`."""

    def __init__(self, status: GoalStatus, width: int, narrowest: int) -> None:
        runs = status.runs
        self._now = status.survey.now
        self._width = width
        self.lanes: dict[int, list[Bar]] = {
            lane: [Bar(run, status.result_of(run)) for run in runs if run.lane == lane]
            for lane in sorted({run.lane for run in runs})
        }
        self.counts = Counter(bar.result for bars in self.lanes.values() for bar in bars)

        first, last = min(run.started for run in runs), max(map(self._end_of, runs))
        self.left_label = display.local(first, self._now)
        if last - first < MINUTE:  # times are stored in whole seconds, which say little about runs as short as these
            self.right_label = _NOT_TO_SCALE
            self._place_in_order()
        else:
            self.right_label = display.local(last, self._now)
            self._place_by_time(first, last)
        self.lanes = {lane: _side_by_side(bars, width, narrowest) for lane, bars in self.lanes.items()}

    def _place_in_order(self) -> None:
        most = max(map(len, self.lanes.values()))
        for bars in self.lanes.values():
            for position, bar in enumerate(bars):
                bar.start, bar.end = position * self._width // most, (position + 1) * self._width // most

    def _place_by_time(self, first: Instant, last: Instant) -> None:
        for bars in self.lanes.values():
            for bar in bars:
                bar.start = int((bar.run.started - first) / (last - first) * self._width)
                bar.end = round((self._end_of(bar.run) - first) / (last - first) * self._width)

    def _end_of(self, run: Run) -> Instant:
        return max(run.ended if run.result else self._now, run.started)


def _side_by_side(bars: list[Bar], width: int, narrowest: int) -> list[Bar]:
    """Widens short bars and moves them off each other. If the lane cannot hold them all, the oldest are left out."""
    edge = 0
    for bar in bars:
        bar.start = max(bar.start, edge)
        bar.end = edge = max(bar.end, bar.start + narrowest)
    edge = width
    for bar in reversed(bars):  # that may have pushed the last ones over the right edge
        bar.end = min(bar.end, edge)
        bar.start = edge = min(bar.start, bar.end - narrowest)
    return [bar for bar in bars if bar.start >= 0]
