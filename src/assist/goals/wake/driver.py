"""`goal run`: does the timer's work for one goal, in the foreground."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterator

from assist.due.survey import Survey
from assist.errors import Invalid
from assist.goals import goal as goals
from assist.goals.views.status import GoalStatus
from assist.goals.wake.job import BY_TIMER
from assist.home import Home
from assist.jobs import Job
from assist.system import fingerprints, program

# The seconds between:
_GLANCE = 0.01  # looks at the goal's file
_BUSY_LOOK = 0.25  # looks at everything else while there is work, however often that file changes
_IDLE_LOOK = 1  # the same while the goal waits
_WAKE = 2  # wakes that change nothing, as when the machine has no seat
_EVENTS = 15  # looks for events


def drive(home: Home, name: str) -> Iterator[GoalStatus]:
    """Yields the goal's status as it goes, until the goal has stopped and no agent is left."""
    home.require_person("goal run")
    if goals.read(home, name).is_hosted:
        raise Invalid(f"goal {name} has no --agent or --runner, so there is nothing to start")
    gc.enable()
    program.outlast_upgrades()
    version_woken, woken_at, detected_at = 0, 0.0, float("-inf")
    while True:
        version, now = _version_of(home, name), time.monotonic()
        if now - detected_at >= _EVENTS:
            survey, detected_at = Survey.after_detection(home), now
        else:
            survey = Survey(home)
        status = GoalStatus(survey, goals.read(home, name))
        has_moved_on = version != version_woken and not status.live_lanes
        if status.wants_a_wake and (has_moved_on or now - woken_at >= _WAKE):
            Job(home, "wake", name, [BY_TIMER]).start().leave()
            version_woken, woken_at = version, now
        yield status
        if status.goal.state != "active" and not status.live_lanes:
            return
        _pause(status, version)


def _pause(status: GoalStatus, version: int) -> None:
    """Ends early once the goal has stopped. A step's end can wait: the lane needs the book, and we would slow it."""
    home, goal = status.survey.home, status.goal
    if goal.state != "active":
        seconds = _GLANCE
    else:
        seconds = _BUSY_LOOK if status.live_lanes or status.wants_a_wake else _IDLE_LOOK
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        time.sleep(_GLANCE)
        latest = _version_of(home, goal.name)
        if latest != version and goals.read(home, goal.name).state != goal.state:
            return
        version = latest


def _version_of(home: Home, name: str) -> int:
    """It changes whenever the goal's file does."""
    return fingerprints.of(goals.path_of(home, name))
