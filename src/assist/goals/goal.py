"""A goal and its runs: `goals/<name>.json`, changed under the book's lock."""

from __future__ import annotations

from assist.book.values import is_name
from assist.errors import Invalid, NotFound, WrongState, cause_of, describe
from assist.home import Home
from assist.system import files
from assist.text import fold, quote
from assist.timing import durations
from assist.timing.instants import Instant, from_text, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STATES = ("active", "blocked", "paused", "done", "dropped")
TRY_LATER = 75  # EX_TEMPFAIL
RUNS_KEPT = 100
_FORMAT = 1


class Run:
    """Written before the launch. `result` is empty until the run has been judged."""

    def __init__(self) -> None:
        self.token = ""
        self.start_number = 0
        self.step = ""
        self.title = ""
        self.steps_before = 0
        self.failures_before = ""
        self.started = ""
        self.ended = ""
        self.exit = -1  # unknown
        self.result = ""
        self.output = ""


class Goal:
    def __init__(self, name: str) -> None:
        self.format = _FORMAT
        self.name = name
        self.state = "active"
        self.need = ""
        self.changed = ""  # when `state` last did
        self.objective = ""
        self.dir = ""
        self.runner = ""
        self.check = ""
        self.every = "30m"
        self.max_runs = 48
        self.until = ""
        self.timeout = ""
        self.env_file = ""
        self.domains: list[str] = []
        self.started = ""
        self.start_number = 0
        self.run_count = 0  # since the last start
        self.planned: list[str] = []  # steps that `start` has yet to write as tasks
        self.open_steps: list[str] = []  # so that a step whose file is lost is missed
        self.runs: list[Run] = []

    @property
    def lock_owner(self) -> str:
        return f"goal:{self.name}"

    @property
    def is_closed(self) -> bool:
        return self.state in ("done", "dropped")

    @property
    def unjudged_run(self) -> Run | None:
        return self.runs[-1] if self.runs and not self.runs[-1].result else None

    def runs_since_start(self) -> list[Run]:
        return [run for run in self.runs if run.start_number == self.start_number]

    def next_slot(self, after: Instant) -> Instant:
        return min(self.lanes(after).values())

    def lanes(self, after: Instant) -> dict[str, Instant]:
        """Each lane's next wake. Both come from `started`, so they cannot drift apart."""
        every, start = durations.length(self.every), from_text(self.started)
        firsts = {"A": start, "B": start + every}
        return {lane: first + max((after - first) // (2 * every) + 1, 0) * 2 * every for lane, first in firsts.items()}

    def become(self, state: str, now: Instant, need: str = "") -> None:
        self.state, self.need, self.changed = state, need, to_whole_text(now)

    def require_open(self) -> None:
        if self.is_closed:
            raise WrongState("closed", f"goal {self.name} is {self.state}; `assist goal start {self.name}` restarts it")


def checked_name(name: str) -> str:
    if not is_name(name):
        raise Invalid(f"{quote(name)} is no goal name; use up to 64 letters, digits, dots, dashes and underscores")
    return name


def find(home: Home, name: str) -> Goal | None:
    path = path_of(home, checked_name(name))
    try:
        stored = files.read_json(path)
        return None if stored is None else _restore(name, stored)
    except (Invalid, LookupError, TypeError, ValueError) as error:
        raise Invalid(
            f"{path} is damaged ({cause_of(error)}); mend it, or move it away and start the goal again"
        ) from None


def read(home: Home, name: str) -> Goal:
    if goal := find(home, name):
        return goal
    raise NotFound(f"there is no goal {name}; `assist goal status` shows them all")


def read_all(home: Home) -> tuple[list[Goal], dict[str, str]]:
    """The goals, and the cause for each one that cannot be read."""
    goals: list[Goal] = []
    damaged = {}
    try:
        names = [name[:-5] for name in files.names_in(home.path("goals")) if name.endswith(".json")]
    except OSError as error:
        return [], {"goals": describe(error)}
    for name in names:
        try:
            goals += filter(None, [find(home, name)])
        except (Invalid, OSError) as error:
            damaged[fold(name)] = fold(describe(error))
    return goals, damaged


def write(home: Home, goal: Goal) -> None:
    files.write_json(path_of(home, goal.name), {**vars(goal), "runs": [vars(run) for run in goal.runs[-RUNS_KEPT:]]})


def _restore(name: str, stored: Any) -> Goal:
    goal = Goal(name)
    _fill(goal, stored)
    goal.runs = [Run() for _ in stored["runs"]]
    for run, stored_run in zip(goal.runs, stored["runs"]):
        _fill(run, stored_run)
        for time in (run.started, run.ended if run.result else run.started):
            from_text(time)
    for time in (goal.started, goal.changed, goal.until or goal.started):
        from_text(time)
    for length in (goal.every, goal.timeout or goal.every):
        durations.length(length)
    if not all(isinstance(each, str) for each in goal.domains + goal.planned + goal.open_steps):
        raise ValueError("a list holds something other than text")
    if (goal.format, goal.name) != (_FORMAT, name) or goal.state not in STATES or not (goal.domains and goal.dir):
        raise ValueError("its format, name, state, folder or domains are wrong")
    return goal


def _fill(target: object, stored: Any) -> None:
    for key, default in vars(target).items():
        if type(stored[key]) is not type(default):
            raise ValueError(f"{key} has the wrong type")
        setattr(target, key, stored[key])


def path_of(home: Home, name: str) -> str:
    return home.path(f"goals/{name}.json")
