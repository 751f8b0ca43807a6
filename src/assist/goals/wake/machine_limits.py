"""What goals share: an account's usage limit, and the number of agents that the machine runs at once.

`var/limits/<account>` has the time at which a limit ends. `var/seats/<lock owner>` marks a lane whose agent is at work,
and counts for as long as that lane's lock is held. A goal that finds no seat queues in `var/queue/<goal>`, and a lane
asks anew for each step, so the goals take turns. Seats and the queue are changed under the book's lock.
"""

from __future__ import annotations

import time

from assist import locks, stored
from assist.book import values
from assist.config import Config
from assist.errors import Invalid
from assist.goals.goal import Goal
from assist.home import Home
from assist.system import files
from assist.timing.instants import DAY, Instant

MAX_AGENTS = "8"
LONGEST_REST = 8 * DAY  # past a weekly limit; a later time came from a wrong clock


def note_limit(home: Home, goal: Goal, until: Instant) -> None:
    stored.note_time(_limit_path(home, goal), until)


def lift_limit(home: Home, goal: Goal) -> None:
    if files.names_in(home.path("var/limits")):
        files.remove(_limit_path(home, goal))


def account_rests_until(home: Home, goal: Goal, now: Instant) -> Instant:
    if not files.names_in(home.path("var/limits")):
        return 0
    until = stored.noted_time(_limit_path(home, goal)) or 0
    return until if until <= now + LONGEST_REST else 0


def most_agents(config: Config) -> int:
    try:
        return values.number(config.get("goals", "max-agents") or MAX_AGENTS, 1000)
    except Invalid as error:
        raise Invalid(f"config.ini, [goals] max-agents: {error}") from None


class Seats:
    """The machine's seats, one for each agent that it may run, as one wake of a goal sees them."""

    def __init__(self, home: Home, goal: str) -> None:
        self._home, self._goal, self._owner = home, goal, ""
        self._ticket = home.path(f"var/queue/{goal}")
        self.is_queued = False

    def take(self, config: Config, owner: str, may_queue: bool) -> bool:
        self._owner = owner
        if is_served := self._goal in self._served(config, [self._goal]):
            files.remove(self._ticket)
            files.overwrite(self._seat, b"")
        elif may_queue and not files.exists(self._ticket):
            stored.note_time(self._ticket, time.time_ns() // 1000)
        self.is_queued = may_queue and not is_served
        return is_served

    def leave(self, queue_too: bool) -> list[str]:
        """The other goals whose turn has come."""
        if self._owner and not locks.find(self._home, self._owner):
            files.remove(self._seat)
        if queue_too:
            files.remove(self._ticket)
        if not files.names_in(self._home.path("var/queue")):
            return []
        self._owner = ""
        return [goal for goal in self._served(Config(self._home), []) if goal != self._goal]

    @property
    def _seat(self) -> str:
        return self._home.path(f"var/seats/{self._owner.replace(':', '+')}")

    def _served(self, config: Config, newcomers: list[str]) -> list[str]:
        """The goals at the head of the queue, as many as there are free seats."""
        home, folder = self._home, self._home.path("var/queue")
        owners = [name.replace("+", ":") for name in files.names_in(home.path("var/seats"))]
        free = most_agents(config) - sum(bool(locks.find(home, owner)) for owner in owners if owner != self._owner)
        queue = sorted(files.names_in(folder), key=lambda name: stored.noted_time(f"{folder}/{name}") or 0)
        return list(dict.fromkeys(queue + newcomers))[: max(free, 0)]


def _limit_path(home: Home, goal: Goal) -> str:
    from assist.goals.sessions.secrets import account

    return home.path(f"var/limits/{account(goal)}")
