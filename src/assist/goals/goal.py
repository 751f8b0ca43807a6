"""A goal and its runs: `goals/<name>.json`, changed under the book's lock."""

from __future__ import annotations

from assist import stored
from assist.book.values import is_name
from assist.errors import AssistError, Invalid, NotFound, describe
from assist.home import Home
from assist.system import files
from assist.text import fold, quote
from assist.timing import durations
from assist.timing.instants import Instant, whole_second

STATES = ("active", "blocked", "paused", "done", "dropped")
TRY_LATER = 75  # EX_TEMPFAIL
RUNS_KEPT = 100


class AgentRun(stored.Stored):
    """Written before the launch. `result` is empty until the run is concluded."""

    token: str
    start_number: int
    step: str
    started: Instant
    title: str = ""
    steps_before: int = 0
    failures_before: str = ""
    ended: Instant = 0
    exit: int = -1  # unknown
    result: str = ""
    output: str = ""


class Goal(stored.Stored):
    FORMAT = 1

    name: str
    state: str = "active"
    need: str = ""
    changed: Instant = 0  # when `state` last did
    objective: str = ""
    dir: str = ""
    runner: str = ""
    check: str = ""
    every: str = "30m"
    max_runs: int = 48
    until: Instant = 0
    timeout: str = ""
    env_file: str = ""
    domains: list[str] = []
    started: Instant = 0
    start_number: int = 0
    run_count: int = 0  # since the last start
    planned: list[str] = []  # steps that `start` has yet to write as tasks
    open_steps: list[str] = []  # so that a step whose file is lost is missed
    runs: list[AgentRun] = []

    def verify(self) -> None:
        for length in (self.every, self.timeout or self.every):
            durations.length(length)
        if self.state not in STATES or not (self.domains and self.dir):
            raise ValueError("its state, folder or domains are wrong")

    @property
    def lock_owner(self) -> str:
        return f"goal:{self.name}"

    @property
    def is_closed(self) -> bool:
        return self.state in ("done", "dropped")

    @property
    def open_run(self) -> AgentRun | None:
        return self.runs[-1] if self.runs and not self.runs[-1].result else None

    def runs_since_start(self) -> list[AgentRun]:
        return [run for run in self.runs if run.start_number == self.start_number]

    def next_slot(self, after: Instant) -> Instant:
        return min(self.lanes(after).values())

    def lanes(self, after: Instant) -> dict[str, Instant]:
        """Each lane's next wake. Both come from `started`, so they cannot drift apart."""
        every, start = durations.length(self.every), self.started
        firsts = {"A": start, "B": start + every}
        return {lane: first + max((after - first) // (2 * every) + 1, 0) * 2 * every for lane, first in firsts.items()}

    def become(self, state: str, now: Instant, need: str = "") -> None:
        self.state, self.need, self.changed = state, need, whole_second(now)

    def require_open(self) -> None:
        if self.is_closed:
            raise AssistError.of(
                "closed", f"goal {self.name} is {self.state}; `assist goal start {self.name}` restarts it"
            )


def checked_name(name: str) -> str:
    if not is_name(name):
        raise Invalid(f"{quote(name)} is no goal name; use up to 64 letters, digits, dots, dashes and underscores")
    return name


def find(home: Home, name: str) -> Goal | None:
    path, advice = path_of(home, checked_name(name)), "mend it, or move it away and start the goal again"
    if (goal := stored.load(path, Goal, advice)) and goal.name != name:
        raise Invalid(f"{path} is damaged (it holds the goal {quote(goal.name)}); {advice}")
    return goal


def read(home: Home, name: str) -> Goal:
    if goal := find(home, name):
        return goal
    raise NotFound(f"there is no goal {name}; `assist goal status` shows them all")


def read_all(home: Home) -> tuple[list[Goal], dict[str, str]]:
    """The goals, and the cause for each one that cannot be read."""
    goals: list[Goal] = []
    damaged = {}
    try:
        names = files.stems_in(home.path("goals"), ".json")
    except OSError as error:
        return [], {"goals": describe(error)}
    for name in names:
        try:
            goals += filter(None, [find(home, name)])
        except (Invalid, OSError) as error:
            damaged[fold(name)] = fold(describe(error))
    return goals, damaged


def write(home: Home, goal: Goal) -> None:
    del goal.runs[:-RUNS_KEPT]
    stored.save(path_of(home, goal.name), goal)


def path_of(home: Home, name: str) -> str:
    return home.path(f"goals/{name}.json")
