"""A run as it is stored. While it is open it lies in the goal's file, and then in the goal's history.

Its phases come in the order of `PHASES`, and one with nothing to do is left out.
"""

from __future__ import annotations

from assist import stored
from assist.goals.causes import Cause
from assist.timing.instants import SECOND, Instant

PHASES = ("assigned", "working", "collected", "queued", "reviewing", "landing", "judged", "closed")


class Work(stored.Stored):
    """The commits and trees of a run on a branch."""

    base: str = ""  # the branch's commit when the run began
    theirs: str = ""  # the person's commit on which a check fails, if the run is to mend that
    caught_up: str = ""  # `base` merged with it
    earlier: str = ""  # the commit that keeps what earlier runs on its step had done
    start: str = ""  # the tree with all of these
    tree: str = ""  # the tree with the run's changes too
    kept: str = ""  # the commit that keeps that tree, should it not be accepted
    onto: str = ""  # the branch's commit on top of which it is verified
    commit: str = ""  # what lands


class Findings(stored.Stored):
    """What the snapshots around a run show. Without them, `has_changed` is None."""

    has_changed: bool | None = None
    files: list[str] = []
    commits: list[str] = []
    erased: list[str] = []  # with no excuse
    left_out: list[str] = []
    must_put_back: bool = False
    question: Cause | None = None  # left in the folder
    rejection: Cause | None = None  # why a "done" cannot be accepted
    obstacle: Cause | None = None  # why no further run should start
    work: Work | None = None


class Run(stored.Stored):
    FORMAT = 1

    token: str
    step: str
    number: int = 0
    phase: str = "assigned"
    start_number: int = 0
    lane: int = 1
    title: str = ""
    started: Instant = 0
    steps_before: int = 0
    failures_before: str = ""
    as_of: Instant = 0  # what a recurring step's `last_run` becomes
    mends_a_check: bool = False
    is_repair: bool = False
    budget: float | None = None
    boot: str = ""  # of the machine on which a supervisor launched it
    is_from_older_format: bool = False

    # Other processes set these two.
    said_done: bool = False  # through `tasks done` or MCP
    is_stopped: bool = False

    ended: Instant = 0
    exit: int = -1  # unknown
    said: str = ""  # the end of its output
    remarks: list[Cause] = []  # on how it ended
    remark: str = ""  # the agent's own, after `done`
    cost: float | None = None
    tokens: int | None = None
    session: str = ""
    denied: list[str] = []
    found: Findings = Findings()

    claims_done: bool = False
    waits_for: Cause | None = None  # why it cannot be verified or landed now
    verified: bool | None = None
    is_flaky: bool = False
    evidence: str = ""  # once it is accepted
    check_runs: int = 0
    reason: str = ""  # its `because:` lines
    left: list[str] = []
    assumed: list[str] = []
    changed_check: list[str] = []  # the lines, if its evidence rests on them

    reviewed: bool | None = None
    reviews: int = 0  # how many readers were started
    is_being_read: bool = False
    is_read: bool = False  # with or without an answer
    review_at: Instant = 0  # after a reader has met a limit
    review_cost: float | None = None
    review_tokens: int | None = None

    result: str = ""
    cause: Cause | None = None  # of a result that is `rejected` or `blocked`, or of a question that came with `done`
    is_free: bool = False  # deferred before it did any work

    def verify(self) -> None:
        if self.phase not in PHASES:
            raise ValueError("a run's phase is wrong")

    @property
    def is_open(self) -> bool:
        return self.phase != "closed"

    @property
    def handover(self) -> list[str]:
        return handover(self.reason, self.left, self.assumed)

    @property
    def review_token(self) -> str:
        return f"{self.token}r{self.reviews}"

    @property
    def whole_cost(self) -> float | None:
        return self.cost if self.review_cost is None else round((self.cost or 0) + self.review_cost, 8)

    @property
    def whole_tokens(self) -> int | None:
        return self.tokens if self.review_tokens is None else (self.tokens or 0) + self.review_tokens

    @property
    def seconds(self) -> int:
        """How long it took, once it has ended."""
        return (self.ended - self.started) // SECOND


class Spending(stored.Stored):
    """What some runs have cost. `cost` and `tokens` are None while no run has told them."""

    runs: int = 0
    cost: float | None = None
    tokens: int | None = None
    dearest_cost: float = 0
    most_tokens: int = 0
    without_cost: int = 0  # the number of runs that did not tell theirs
    without_tokens: int = 0

    def plus(self, *runs: Run) -> Spending:
        total = self.but()
        for run in runs:
            if run.whole_cost is not None:
                total.cost = round((total.cost or 0) + run.whole_cost, 8)
                total.dearest_cost = max(total.dearest_cost, run.whole_cost)
            if run.whole_tokens is not None:
                total.tokens = (total.tokens or 0) + run.whole_tokens
                total.most_tokens = max(total.most_tokens, run.whole_tokens)
            if not run.is_free:
                total.runs += 1
                total.without_cost += run.cost is None
                total.without_tokens += run.tokens is None
        return total


def handover(reason: str, left: list[str], assumed: list[str]) -> list[str]:
    """As every reader is shown it."""
    labelled = {"Because": [reason] if reason else [], "Left": left, "Assumed": assumed}
    return [f"{label}: {text}" for label, texts in labelled.items() for text in texts]
