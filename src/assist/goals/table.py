"""The wake table: a pure function, shared by `wake run`, `wake begin` and `tick`. The first row that fits wins."""

from __future__ import annotations

from assist.book.task import Task
from assist.due.verdict import CANNOT_TELL, Verdict
from assist.goals import limits
from assist.goals.goal import Goal
from assist.hints import Literal
from assist.text import quote
from assist.timing.instants import END_OF_TIME, Instant, to_text

# After "conclude", which asks for the acceptance check and what follows from it, the table is read again.
Outcome = Literal["inactive", "busy", "unsure", "blocked", "dispatched", "complete", "idle", "conclude"]


class Facts:
    """Each text is empty where there is nothing to say."""

    def __init__(self, now: Instant, held: str = "") -> None:
        self.now = now
        self.held = held  # who has one of the domains
        self.doubt = ""
        self.need = ""  # found in the folder
        self.in_turn: list[Verdict] = []  # of the open steps that wait for no earlier one
        self.has_open_steps = False
        self.stands_by = False
        self.account_rests_until: Instant = 0


class Decision:
    def __init__(self, outcome: Outcome, message: str, step: Task | None = None, until: Instant = 0) -> None:
        self.outcome = outcome
        self.message = message
        self.step = step
        self.until = until  # of a wait whose end is known
        self.others_ready = 0  # how many more steps free lanes could take now

    def as_json(self) -> dict[str, str | None]:
        return {"outcome": self.outcome, "step": self.step.id if self.step else None, "message": self.message}


def decide(goal: Goal, facts: Facts, by_timer: bool = False) -> Decision:
    """A person's wake does not wait for a rest to end."""
    if goal.state != "active":
        return Decision("inactive", f"the goal is {goal.state}; only a person restarts it")
    if facts.held:
        return Decision("busy", facts.held)
    if facts.doubt:
        return Decision("unsure", facts.doubt)
    at_work = {run.step for run in goal.open_runs}
    verdicts = [each for each in facts.in_turn if each.task.id not in at_work]
    holds = questions(goal, facts)
    free = [each for each in verdicts if each.task.id not in holds]
    due = [each.task for each in free if each.status == "due"]
    untold = [each for each in free if each.status in CANNOT_TELL]
    if untold and not due:
        return Decision("unsure", f"its next step cannot be judged: {untold[0].reason}", untold[0].task)
    if need := facts.need or limits.too_many_deferrals(goal):
        return Decision("blocked", need, verdicts[0].task if verdicts else None)
    # Where steps are independent, a question holds up only its own.
    can_go_on = (goal.parallel > 1 or facts.stands_by) and (at_work or any(each.reason != "after" for each in free))
    if holds and not can_go_on:
        first = next(each.task for each in verdicts if each.task.id in holds)
        return Decision("blocked", holds[first.id], first)
    if not (facts.has_open_steps or facts.stands_by or at_work):
        return Decision("conclude", "no step is left; the next wake concludes it")
    if facts.has_open_steps and (stop := _stop_at_cap(goal, facts, due)):
        return stop
    return _take(goal, facts, due, by_timer) if due else _wait(goal, free)


def questions(goal: Goal, facts: Facts) -> dict[str, str]:
    """For each step that is held up, what a person must do."""
    at_work = {run.step for run in goal.open_runs}
    steps = (each.task for each in facts.in_turn if each.task.id not in at_work)
    return {step.id: hold for step in steps if (hold := limits.hold_on(goal, step))}


def _stop_at_cap(goal: Goal, facts: Facts, due: list[Task]) -> Decision | None:
    step, late = next(iter(due), None), limits.time_is_up(goal, facts.now)
    cap = late or limits.cap_reached(goal, limits.spending(goal, facts.now, facts.stands_by))
    if not cap:
        return None
    if goal.open_runs:
        return Decision("idle", f"{cap} leaves no room beside the runs that are open", step)
    if late or not facts.stands_by:
        return Decision("blocked", f"{cap} is reached with steps left; review the work so far.", step)
    until = limits.cap_lifts_at(goal, facts.now)
    return Decision("idle", f"{cap} is reached for the last 24 hours; it goes on at {to_text(until)}", step, until)


def _take(goal: Goal, facts: Facts, due: list[Task], by_timer: bool) -> Decision:
    rests = [_rest(goal, facts, step) for step in due]
    ready = [step for step, (until, _) in zip(due, rests) if until <= facts.now or not by_timer]
    if not ready:
        until, cause = min(rests)
        return Decision("idle", f"{cause}; the next try is at {to_text(until)}", due[0], until)
    if len(goal.open_runs) >= goal.parallel:
        return Decision("idle", goal.open_runs[0].held_up or "every lane is at work", ready[0])
    clear = [step for step in ready if not limits.would_conflict(goal, step)]
    if not clear or (goal.open_runs and limits.is_contended(goal)):
        return Decision("idle", goal.open_runs[0].held_up or "after a merge conflict, its steps take turns", ready[0])
    decision = Decision("dispatched", f"the step {quote(clear[0].title)} is due", clear[0])
    decision.others_ready = min(len(clear), goal.parallel - len(goal.open_runs)) - 1
    return decision


def _rest(goal: Goal, facts: Facts, step: Task) -> tuple[Instant, str]:
    """Until when the timer leaves a step alone, and why. The time is past if it need not wait."""
    run = limits.cause_of_rest(goal, step, facts.now)
    until = max(run.rest_until if run else 0, facts.account_rests_until)
    if run and run.result == "fruitless" and facts.account_rests_until <= facts.now:
        return until, f"the last run got nowhere ({run.how_it_ended})"
    return until, "the agent has met a limit"


def _wait(goal: Goal, free: list[Verdict]) -> Decision:
    """No step is due. `free` are those that no question holds up."""
    if goal.open_runs:
        return Decision("idle", goal.open_runs[0].held_up or "a run has yet to be concluded")
    if not free:
        return Decision("idle", "it waits for its first step")
    triggered = [each for each in free if each.reason != "after"]  # they wait for a time or an event, not for a task
    if not triggered:
        first = free[0]
        steps = set(goal.open_steps)
        if all(set(each.task.dependencies) & steps for each in free):
            need = f"The steps wait for each other, beginning with {quote(first.task.title)}; change its --after."
            return Decision("blocked", need, first.task)
        return Decision("idle", "the next step waits for a task outside the goal", first.task)
    first = min(triggered, key=lambda each: each.next_run or END_OF_TIME)
    awaited = to_text(first.next_run) if first.next_run else first.task.event or "nothing more: its rule has run out"
    return Decision("idle", f"the next step waits for {awaited}", first.task, first.next_run or 0)
