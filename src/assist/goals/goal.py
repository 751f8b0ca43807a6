"""A goal as it is stored: `goals/<name>.json`, changed under the book's lock."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from assist import stored
from assist.book import store
from assist.book.task import Task
from assist.book.values import is_name
from assist.errors import AssistError, Invalid, NotFound
from assist.goals import seal
from assist.goals.causes import Cause, cause
from assist.goals.runs import history
from assist.goals.runs.history import StepSummary
from assist.goals.runs.run import Run, Spending
from assist.hints import Any
from assist.home import Home
from assist.system import paths
from assist.text import quote
from assist.timing import durations
from assist.timing.instants import Instant, whole_second

STATES = ("active", "blocked", "paused", "done", "dropped")
DEFAULT_TIMEOUT = "2h"
_FAILURES_IN_A_ROW = 3
NEED_FILE = "NEED-USER.md"
LONGEST_QUESTION = 1000  # of what that file says, this much is stored and shown
NONE = "none"  # for `--timeout` and `--verify`


class StepState(stored.Stored):
    """What the next runs need to know of a step beyond its task file."""

    verification: str = ""  # only a person sets it, so it is not in the task file
    question: Cause | None = None
    results: list[str] = []  # since it was last done, answered or restarted; deferrals aside
    rejection: Cause | None = None  # of its last `done`
    conflicts: list[list[str]] = []  # the files of each merge that failed since it was last done
    tokens: list[str] = []  # of its runs since it was last done
    reason: str = ""  # the last that a run gave for changing the check
    may_change: list[str] = []  # the check's files about which the person has answered
    last_run: int = 0
    last_words: str = ""
    last_done: Instant = 0
    kept_on: str = ""  # the branch with its work that was not accepted
    left_on: list[str] = []  # earlier such branches, renamed because a person was using them


class Rest(stored.Stored):
    """A time in which the timer starts no run: on a step that got nowhere or, after a limit, on any."""

    since: Instant = 0
    until: Instant = 0
    step: str = ""
    cause: Cause | None = None


class PlannedStep(stored.Stored):
    """A step that `start` has yet to write as a task."""

    title: str
    notes: str = ""
    key: str = ""  # names an item of a plan, however often that is given
    group: int | None = None  # the items of a group are independent


class PlanItem(stored.Stored):
    """Where a step stood in its plan."""

    path: str = ""
    place: str = ""  # its heading, and the list lines above it
    digest: str = ""  # of that place, and the text under it
    title_digest: str = ""  # two titles may read the same once they are masked


class Goal(stored.Stored):
    FORMAT = 3

    name: str
    state: str = "active"
    need: Cause | None = None
    changed: Instant = 0  # when `state` last did

    objective: str = ""
    dir: str = ""
    runner: str = ""
    agent: str = ""
    model: str = ""
    allow: list[str] = []
    agent_arg: list[str] = []
    key_hashes: dict[str, int] = {}  # each with its length, since a CLI keeps its key from its tools
    check: str = ""
    verification: str = ""
    every: str = "30m"
    max_runs: int = 48
    max_cost: float = 0
    max_tokens: int = 0
    until: Instant = 0
    timeout: str = ""
    env_file: str = ""
    domains: list[str] = []
    branch: bool = False
    parallel: int = 1
    setup: str = ""
    copy: list[str] = []
    check_files: list[str] = []
    writable: list[str] = []
    reviewer: str = ""
    review_runner: str = ""

    top: str = ""  # of the checkout that holds `dir`; with `git_folder`, as found at the start
    git_folder: str = ""
    fits_snapshots: bool | None = True  # None until the folder of a goal from an older format has been examined
    may_confine: bool = False  # a goal from an older release is not confined until it is started again
    lacks: list[str] = []  # the ignored paths that a lane does not get
    secret_files: list[str] = []
    base: str = ""  # the commit at which its branch began
    has_landed: bool = False
    stands_by: bool = False  # it was started with nothing to do, and waits for its first step

    started: Instant = 0
    start_number: int = 0
    spent: Spending  # since the last start
    total: Spending
    deferrals: int = 0  # in a row
    rests: list[Rest] = []
    failures: int = 0  # of git or the disk, since a run was last closed
    conflicted: list[str] = []  # the files in which merges have failed
    last_landed: list[list[str]] = []  # the files of the last two steps, if it has several lanes
    check_state: str = ""  # "passing" or "failing", once it has run
    check_has_passed: bool = False
    check_is_current: bool = False  # no run has begun or landed since
    check_failure: Cause | None = None
    check_said: str = ""  # its last line, when it last ran by itself
    check_is_elsewhere: bool = False  # it passes with the code taken away
    local_commands: list[str] = []  # each `--verify` that has been seen to test the lane's own files
    has_unjudged_change: bool = False  # to the check's files, which only later steps may show to have weakened it
    explained: list[str] = []  # the check's files that a step gave its reason for changing
    changed_check: list[str] = []  # the lines of those changes, if it fails without them

    plan_prose: dict[str, str] = {}  # what each plan says outside its items, by its path
    plan_items: dict[str, PlanItem] = {}  # by their `key`
    planned: list[PlannedStep] = []
    open_steps: list[str] = []  # so that a step whose file is lost is missed
    steps: dict[str, StepState] = {}
    runs: list[Run] = []  # `write` moves the closed ones to the history
    earlier: dict[str, StepSummary] = {}  # of runs that the history may no longer have

    @classmethod
    def new(cls, name: str) -> Goal:
        return cls(name=name, spent=Spending(), total=Spending())

    @classmethod
    def migrate(cls, data: Any) -> Any:
        from assist.goals.migration import to_format_3

        return to_format_3(data)

    def verify(self) -> None:
        durations.length(self.every)
        if self.time_limit:
            durations.length(self.time_limit)
        if self.state not in STATES or not (self.domains and self.dir) or self.parallel < 1:
            raise ValueError("its state, folder, domains or lanes are wrong")

    def is_repair(self, step: Task) -> bool:
        """Whether it is the one step that assist adds by itself."""
        return step.origin.startswith(f"goal {self.name}, start ") and step.origin.endswith(", repair")

    @property
    def repair_origin(self) -> str:
        return f"goal {self.name}, start {self.start_number}, repair"

    def is_held_to_check(self, step: Task) -> bool:
        """Whether nothing else verifies it in the check's place."""
        return bool(self.check) and (
            self.is_repair(step) or not (self.verification or self.state_of(step.id).verification)
        )

    @property
    def is_closed(self) -> bool:
        return self.state in ("done", "dropped")

    @property
    def is_hosted(self) -> bool:
        return not (self.runner or self.agent)

    @property
    def asks_for_confinement(self) -> bool:
        return self.may_confine and bool(self.agent or self.writable) and "/" not in self.writable

    @property
    def has_reviewer(self) -> bool:
        return bool(self.reviewer or self.review_runner)

    @property
    def supervised_option(self) -> str:
        """Names an option for which assist runs a command. Empty if there is none."""
        steps = (self.steps[step].verification for step in self.open_steps if step in self.steps)
        commands = (each for each in (self.verification, *steps) if each not in ("", NONE))
        given = {
            "agent": self.agent,
            "runner": self.runner,
            "check": self.check,
            "verify": any(commands),
            "branch": self.branch,
            "reviewer": self.has_reviewer,
        }
        return next((f"a goal with --{name}" for name, value in given.items() if value), "")

    @property
    def time_limit(self) -> str:
        """Of a run, as a length; empty for none."""
        return "" if self.timeout == NONE else self.timeout or DEFAULT_TIMEOUT

    @property
    def branch_name(self) -> str:
        return f"assist/{self.name}"

    @property
    def subfolder(self) -> str:
        return self.dir.removeprefix(self.top).strip("/") if self.top else ""

    @property
    def need_file(self) -> str:
        return f"{self.dir}/{NEED_FILE}"

    @property
    def open_runs(self) -> list[Run]:
        return [run for run in self.runs if run.is_open]

    @property
    def lock_owner(self) -> str:
        return self.owner_of(1)

    def owner_of(self, lane: int) -> str:
        return f"goal:{self.name}" if lane == 1 else f"goal:{self.name}:{lane}"

    def worktree(self, home: Home, lane: int) -> str:
        return f"{paths.real(home.path('worktrees'))}/{self.name}.{lane}"

    def run_with(self, token: str) -> Run:
        return next(run for run in self.runs if run.token == token)

    def state_of(self, step_id: str) -> StepState:
        """A step that has none is given a blank one, which is not written."""
        return self.steps.setdefault(step_id, self.steps.get(step_id) or StepState())

    def next_slot(self, after: Instant) -> Instant:
        return min(self.slots(after).values())

    def slots(self, after: Instant) -> dict[str, Instant]:
        """The next wake of a host's two automations. Both come from `started`, so they cannot drift apart."""
        every = durations.length(self.every)
        firsts = {"A": self.started, "B": self.started + every}
        return {name: first + ((after - first) // (2 * every) + 1) * 2 * every for name, first in firsts.items()}

    def become(self, state: str, now: Instant, need: Cause | None = None) -> None:
        self.state = state
        self.need = need
        self.changed = whole_second(now)

    def note_check(self, failure: Cause | None, is_current: bool) -> None:
        """The check has run on the goal's accepted work."""
        self.check_state = "failing" if failure else "passing"
        self.check_failure = failure
        self.check_has_passed = self.check_has_passed or not failure
        self.check_is_current = is_current

    def forget_check(self) -> None:
        self.check_state = ""
        self.check_failure = None
        self.check_has_passed = False
        self.check_is_elsewhere = False

    def note_failure(self, error: Exception, now: Instant) -> Cause:
        """Of git or the disk. It is tried again, unless it keeps happening."""
        self.failures += 1
        if self.failures < _FAILURES_IN_A_ROW:
            return cause("failed-once", problem=error)
        need = cause("cannot-go-on", problem=error)
        if self.state == "active":
            self.become("blocked", now, need)
        return need

    def require_open(self) -> None:
        if self.is_closed:
            problem = f"goal {self.name} is {self.state}; `assist goal start {self.name}` restarts it"
            advice = f", and `assist goal stop {self.name}` ends the run that is still open" if self.open_runs else ""
            raise AssistError.of("closed", problem + advice)


def find(home: Home, name: str) -> Goal | None:
    if not is_name(name):
        raise Invalid(f"{quote(name)} is no goal name; use up to 64 letters, digits, dots, dashes and underscores")
    if not paths.is_allowed(name):
        raise Invalid(f"{quote(name)} is no goal name on Windows, where no file can be called so")
    path, advice = path_of(home, name), "mend it, or move it away and start the goal again"
    if goal := seal.unless_intact(path, Goal):
        goal.become("blocked" if goal.state == "active" else goal.state, home.clock(), cause("goal-file-edited"))
        return goal
    if (goal := stored.load(path, Goal, advice)) and goal.name != name:
        if goal.name.lower() == name.lower():
            raise Invalid(
                f"this disk cannot tell {name} from the goal {goal.name}; spell it so, or choose another name"
            )
        raise Invalid(f"{path} is damaged (it holds the goal {quote(goal.name)}); {advice}")
    return goal


def read(home: Home, name: str) -> Goal:
    if goal := find(home, name):
        return goal
    raise NotFound(f"there is no goal {name}; `assist goal status` shows them all")


def write(home: Home, goal: Goal) -> None:
    for run in goal.runs:
        if not run.is_open:
            history.add(home, goal.name, run)
    goal.runs = goal.open_runs
    blank = vars(StepState())
    goal.steps = {step_id: state for step_id, state in goal.steps.items() if vars(state) != blank}
    seal.save(path_of(home, goal.name), goal, is_guarded=bool(goal.runs))


@contextlib.contextmanager
def changing(home: Home, name: str) -> Iterator[Goal]:
    with store.lock(home):
        goal = read(home, name)
        yield goal
        write(home, goal)


def runs_of(home: Home, goal: Goal) -> Iterator[Run]:
    """Newest first, each read only when it is asked for."""
    return history.newest_first(home, goal.name, goal.runs)


def path_of(home: Home, name: str) -> str:
    return home.path(f"goals/{name}.json")
