"""`goal run`: does the timer's work for one goal, in the foreground."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterator

from assist.due.survey import Survey
from assist.errors import Invalid
from assist.goals import goal as goals
from assist.goals.status import GoalStatus
from assist.goals.wake import BY_TIMER
from assist.home import Home
from assist.jobs import Job
from assist.system import fingerprints, program

_GLANCE = 0.01  # seconds between looks at the goal's file
_LOOK = 0.25  # between looks at everything else, however often that file changes
_WAKE = 2  # between wakes that change nothing, as when the machine has no seat
_EVENTS = 15


def drive(home: Home, name: str) -> Iterator[GoalStatus]:
    """Yields the goal's status as it goes, until the goal has stopped and no agent is left."""
    home.require_person("goal run")
    if (goal := goals.read(home, name)).is_hosted:
        raise Invalid(f"goal {name} has no --agent or --runner, so there is nothing to start")
    gc.enable()
    program.outlast_upgrades()
    woken, detected, woken_at = 0, float("-inf"), 0.0
    while True:
        seen, now = fingerprints.of(goals.path_of(home, name)), time.monotonic()
        if is_time_to_detect := now - detected >= _EVENTS:
            detected = now
        status = GoalStatus(
            Survey.after_detection(home) if is_time_to_detect else Survey(home), goal := goals.read(home, name)
        )
        if status.wants_a_wake and (now - woken_at >= _WAKE or (seen != woken and not status.live_lanes)):
            Job(home, "wake", name, [BY_TIMER]).start().leave()
            woken, woken_at = seen, now
        yield status
        if goal.state != "active" and not status.live_lanes:
            return
        _pause(
            home,
            goal,
            seen,
            _GLANCE if goal.state != "active" else _LOOK if status.live_lanes or status.wants_a_wake else 1,
        )


def _pause(home: Home, goal: goals.Goal, seen: int, seconds: float) -> None:
    """Ends early once the goal has stopped. A step's end can wait: the lane needs the book, and we would slow it."""
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        time.sleep(_GLANCE)
        if (
            seen != (seen := fingerprints.of(goals.path_of(home, goal.name)))
            and goals.read(home, goal.name).state != goal.state
        ):
            return
