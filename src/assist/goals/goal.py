"""A goal as it is stored: `goals/<name>.json`, changed under the book's lock."""

from __future__ import annotations

from assist import stored
from assist.book.task import Task
from assist.book.values import is_name
from assist.errors import AssistError, Invalid, NotFound
from assist.hints import Any
from assist.home import Home
from assist.system import paths, repositories
from assist.text import clip, last_line, quote
from assist.timing import durations
from assist.timing.instants import DAY, SECOND, Instant, whole_second

STATES = ("active", "blocked", "paused", "done", "dropped")
DEFAULT_TIMEOUT = "2h"
RUNS_KEPT = 100
NEED_FILE = "NEED-USER.md"
LONGEST_QUESTION = 1000  # of what that file says, this much is stored and shown
NONE = "none"  # for `--timeout` and `--verify`


class AgentRun(stored.Stored):
    """Written before the launch. It is open, with no `result`, until it is concluded."""

    token: str
    start_number: int
    step: str
    started: Instant
    number: int = 0
    lane: int = 1
    title: str = ""
    steps_before: int = 0
    failures_before: str = ""
    as_of: Instant = 0  # what a recurring step's `last_run` becomes
    mends_a_check: bool = False
    budget: float | None = None
    boot: str = ""  # until the machine restarts, a run with no transcript was never launched

    said_done: bool = False  # through `tasks done` or MCP
    is_stopped: bool = False
    held_up: str = ""  # why its work cannot be verified or landed now

    ended: Instant = 0
    exit: int = -1  # unknown
    result: str = ""
    output: str = ""
    remark: str = ""
    cost: float | None = None
    tokens: int | None = None
    session: str = ""
    denied: list[str] = []
    to_allow: list[str] = []  # the flags that would have let it work
    commits: list[str] = []
    verified: bool | None = None
    is_flaky: bool = False
    is_free: bool = False  # deferred before it did any work
    rest_until: Instant = 0
    transcript_size: int = 0

    @property
    def seconds(self) -> int:
        """How long it took, once it has ended."""
        return (self.ended - self.started) // SECOND

    @property
    def how_it_ended(self) -> str:
        said = clip(last_line(self.output), 200)
        if self.exit > 0:
            return f"exit {self.exit}: {said}" if said else f"exit {self.exit}"
        return said or ("it said nothing" if self.exit == 0 else "it said nothing, and nobody saw how it ended")


class Spending(stored.Stored):
    """What some runs have cost. `cost` and `tokens` are None while no run has told them."""

    runs: int = 0
    cost: float | None = None
    tokens: int | None = None
    dearest_cost: float = 0
    most_tokens: int = 0
    without_cost: int = 0  # the number of runs that did not tell theirs
    without_tokens: int = 0

    def add(self, run: AgentRun) -> None:
        if run.cost is not None:
            self.cost = round((self.cost or 0) + run.cost, 8)
            self.dearest_cost = max(self.dearest_cost, run.cost)
        if run.tokens is not None:
            self.tokens = (self.tokens or 0) + run.tokens
            self.most_tokens = max(self.most_tokens, run.tokens)
        if run.is_free:
            return
        self.runs += 1
        if run.cost is None:
            self.without_cost += 1
        if run.tokens is None:
            self.without_tokens += 1


class StepRecord(stored.Stored):
    """What the goal knows of a step beyond its task file. It outlasts the runs that it sums up."""

    verification: str = ""  # only a person sets it, so it is not in the task file
    question: str = ""
    results: list[str] = []  # since it was last done, answered or restarted; deferrals aside
    failure: str = ""  # why its last `done` was rejected
    conflicts: list[list[str]] = []  # the files of each merge that failed since it was last done
    last_done: Instant = 0

    result: str = ""
    remark: str = ""
    verified: bool | None = None
    is_flaky: bool = False
    commits: list[str] = []
    files: list[str] = []
    seconds: int = 0
    spent: Spending | None = None
    kept_on: str = ""  # the branch with its work that was not accepted
    left_on: list[str] = []  # earlier such branches, renamed because a person was using them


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
    FORMAT = 2

    name: str
    state: str = "active"
    need: str = ""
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

    top: str = ""  # of the checkout that holds `dir`; with `git_folder`, as found at the start
    git_folder: str = ""
    base: str = ""  # the commit at which its branch began
    has_landed: bool = False
    stands_by: bool = False  # it was started with nothing to do, and waits for its first step

    started: Instant = 0
    start_number: int = 0
    spent: Spending  # since the last start
    total: Spending
    deferrals: int = 0  # in a row
    conflicted: list[str] = []  # the files in which merges have failed
    check_state: str = ""  # "passing" or "failing", once it has run
    check_has_passed: bool = False
    check_is_current: bool = False  # no run has begun or landed since
    check_failure: str = ""

    plan_prose: dict[str, str] = {}  # what each plan says outside its items, by its path
    plan_items: dict[str, PlanItem] = {}  # by their `key`
    planned: list[PlannedStep] = []
    open_steps: list[str] = []  # so that a step whose file is lost is missed
    steps: dict[str, StepRecord] = {}
    runs: list[AgentRun] = []

    @classmethod
    def new(cls, name: str) -> Goal:
        return cls(name=name, spent=Spending(), total=Spending())

    @classmethod
    def migrate(cls, data: Any) -> Any:
        steps: dict[str, Any] = {}
        for number, run in enumerate(data["runs"], 1):
            run["number"] = number
            record = steps.setdefault(run["step"], {"results": []})
            record["result"] = run["result"]
            if run["start_number"] == data["start_number"] and run["result"] not in ("", "deferred"):
                record["results"].append(run["result"])
        count = data.pop("run_count") - sum(not run["result"] for run in data["runs"])
        spent, planned = {"runs": max(count, 0)}, [{"title": title} for title in data["planned"]]
        return {**data, "steps": steps, "spent": spent, "total": spent, "planned": planned}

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
    def is_closed(self) -> bool:
        return self.state in ("done", "dropped")

    @property
    def is_hosted(self) -> bool:
        return not (self.runner or self.agent)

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
    def repository(self) -> tuple[str, str]:
        """`top` and `git_folder`. If the start found none, an agent may have made a repository since."""
        return (self.top, self.git_folder) if self.top else repositories.around(self.dir)

    @property
    def subfolder(self) -> str:
        return self.dir.removeprefix(self.top).strip("/")

    @property
    def need_file(self) -> str:
        return f"{self.dir}/{NEED_FILE}"

    @property
    def open_runs(self) -> list[AgentRun]:
        return [run for run in self.runs if not run.result]

    @property
    def lock_owner(self) -> str:
        return self.owner_of(1)

    def owner_of(self, lane: int) -> str:
        return f"goal:{self.name}" if lane == 1 else f"goal:{self.name}:{lane}"

    def worktree(self, home: Home, lane: int) -> str:
        return f"{paths.real(home.path('worktrees'))}/{self.name}.{lane}"

    def run_with(self, token: str) -> AgentRun:
        return next(run for run in self.runs if run.token == token)

    def record(self, step_id: str) -> StepRecord:
        """For changing: a step that has none is given one."""
        return self.steps.setdefault(step_id, self.known_of(step_id))

    def known_of(self, step_id: str) -> StepRecord:
        """For reading: it is blank for a step that has no record."""
        return self.steps.get(step_id) or StepRecord()

    def next_slot(self, after: Instant) -> Instant:
        return min(self.slots(after).values())

    def slots(self, after: Instant) -> dict[str, Instant]:
        """The next wake of a host's two automations. Both come from `started`, so they cannot drift apart."""
        every = durations.length(self.every)
        firsts = {"A": self.started, "B": self.started + every}
        return {name: first + ((after - first) // (2 * every) + 1) * 2 * every for name, first in firsts.items()}

    def become(self, state: str, now: Instant, need: str = "") -> None:
        self.state, self.need, self.changed = state, need, whole_second(now)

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
    """Of the runs before the last `RUNS_KEPT`, only those stay that are open or that a daily cap may still count."""
    yesterday = home.clock() - DAY
    needed = [run for run in goal.runs[:-RUNS_KEPT] if not run.result or (run.started > yesterday and not run.is_free)]
    goal.runs[:-RUNS_KEPT] = needed
    stored.save(path_of(home, goal.name), goal)


def path_of(home: Home, name: str) -> str:
    return home.path(f"goals/{name}.json")
