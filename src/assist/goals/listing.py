"""Reading all goals. Those that ended long ago are known from `var/cache/goals`, and cost one `stat` each."""

from __future__ import annotations

import contextlib
import marshal
import time
from collections.abc import Container

from assist.errors import Invalid, describe
from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.home import Home
from assist.system import files, fingerprints
from assist.text import fold
from assist.timing.instants import Instant

_CACHE = "var/cache/goals"


def read_all(home: Home, closed_since: Instant = 0, wanted: Container[str] = ()) -> tuple[list[Goal], dict[str, str]]:
    """The goals, and the cause for each that cannot be read. Closed ones are left out unless recent or `wanted`."""
    try:
        names = files.stems_in(home.path("goals"), ".json")
    except OSError as error:
        return [], {"goals": describe(error)}
    known, closed, began = _load(home), {}, time.time_ns()
    found, damaged = [], {}
    for name in names:
        try:
            fingerprint = fingerprints.if_settled(goals.path_of(home, name), began)
            cached, ended = known.get(name, (fingerprints.UNSURE, 0))
            if cached == fingerprint != fingerprints.UNSURE and ended < closed_since and name not in wanted:
                closed[name] = known[name]
            elif goal := goals.find(home, name):
                if goal.is_closed and fingerprint != fingerprints.UNSURE:
                    closed[name] = fingerprint, goal.changed
                if not goal.is_closed or goal.changed >= closed_since or name in wanted:
                    found.append(goal)
        except (Invalid, OSError) as error:
            if files.exists(goals.path_of(home, name)):
                damaged[fold(name)] = fold(describe(error))
    if closed != known:
        with contextlib.suppress(OSError):  # a root that cannot be written must still be read
            files.replace(home.path(_CACHE), marshal.dumps(closed, 2), durable=False)
    return found, damaged


def _load(home: Home) -> dict[str, tuple[int, Instant]]:
    try:
        cached = marshal.loads(files.read_bytes(home.path(_CACHE), 64 * files.MIB))
        return {name: (fingerprint, ended) for name, (fingerprint, ended) in cached.items()}
    except (OSError, Invalid, EOFError, ValueError, TypeError, AttributeError, MemoryError):
        return {}
