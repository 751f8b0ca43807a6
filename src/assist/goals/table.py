"""The wake table: a pure function, shared by `wake run`, `wake begin` and `tick`. The first row that fits wins."""

from __future__ import annotations

from assist.book.task import Task
from assist.due.verdict import CANNOT_TELL, Verdict
from assist.goals.goal import TRY_LATER, Goal
from assist.hints import Literal
from assist.text import clip, counted, last_line, quote
from assist.timing.instants import Instant, to_text

BRAKE = 3


# With "run-the-check", the table has come to the acceptance check, and must be read again with its result.
Outcome = Literal["inactive", "busy", "unsure", "blocked", "dispatched", "complete", "idle", "run-the-check"]


class Facts:
    """Each text is empty where there is nothing to say. `check_failure` is None until the check has run."""

    def __init__(
        self, now: Instant, step: Verdict | None = None, held: str = "", doubt: str = "", need: str = ""
    ) -> None:
        self.now = now
        self.step = step
        self.held = held
        self.doubt = doubt
        self.need = need
        self.check_failure: str | None = None


class Decision:
    def __init__(self, outcome: Outcome, message: str, step: Task | None = None) -> None:
        self.outcome = outcome
        self.message = message
        self.step = step

    def as_json(self) -> dict[str, str | None]:
        return {"outcome": self.outcome, "step": self.step.id if self.step else None, "message": self.message}


def decide(goal: Goal, facts: Facts, by_timer: bool = False) -> Decision:
    verdict = facts.step
    step = verdict.task if verdict else None
    if goal.state != "active":
        return Decision("inactive", f"the goal is {goal.state}; only a person restarts it")
    if facts.held:
        return Decision("busy", facts.held)
    if facts.doubt:
        return Decision("unsure", facts.doubt)
    if verdict and verdict.status in CANNOT_TELL:
        return Decision("unsure", f"its next step cannot be judged: {verdict.reason}", step)
    if need := facts.need or _need(goal, facts):
        return Decision("blocked", need, step)
    if verdict is None:
        if goal.check and facts.check_failure is None:
            return Decision("run-the-check", "no step is left")
        proof = "the acceptance check passed" if goal.check else "it had no acceptance check"
        return Decision("complete", f"every step is done, and {proof}")
    if verdict.status != "due":
        awaited = to_text(verdict.next_run) if verdict.next_run else verdict.task.event
        return Decision("idle", f"the next step waits for {awaited}", step)
    if by_timer and (slot := resting_until(goal, verdict.task)) > facts.now:
        return Decision("idle", f"the last run got nowhere; the next try is at {to_text(slot)}", step)
    return Decision("dispatched", f"the step {quote(verdict.task.title)} is due", step)


def resting_until(goal: Goal, step: Task) -> Instant:
    """After a fruitless run, or one that ran into a quota, the timer waits for the next slot."""
    for run in goal.runs_since_start()[-1:]:
        if run.result and (run.exit == TRY_LATER or (run.result == "fruitless" and run.step == step.id)):
            return goal.next_slot(run.ended)
    return 0


def _need(goal: Goal, facts: Facts) -> str:
    step = facts.step.task if facts.step else None
    last = [run for run in goal.runs_since_start() if run.result != "deferred"][-BRAKE:]
    if step and step.state == "paused":
        return f"The step {quote(step.title)} is paused; run `assist tasks resume {step.id}` or close it."
    if len(last) == BRAKE and all(run.result == "fruitless" for run in last):
        said = f"last saying {quote(last_line(last[-1].output))}" if last[-1].output else "printing nothing"
        return (
            f"{BRAKE} runs in a row got nowhere with {quote(last[-1].title)}, {said}; "
            f"read `assist goal log {goal.name}` and mend the runner or the step."
        )
    if step and goal.run_count >= goal.max_runs:
        return f"The cap of {counted(goal.max_runs, 'run')} is reached with steps left; review the work so far."
    if step and goal.until and facts.now >= goal.until:
        return f"The time limit (--until {to_text(goal.until)}) is reached with steps left; review the work so far."
    if not step and facts.check_failure:
        return f"No step is left but the acceptance check {clip(facts.check_failure, 300)}; add a step that mends it."
    return ""
