"""The wake table: a pure function, shared by `wake run`, `wake begin` and `tick`. The first row that fits wins."""

from __future__ import annotations

from assist.book.task import Task
from assist.due.verdict import CANNOT_TELL, Verdict
from assist.goals.causes import Cause, cause
from assist.goals.goal import Goal
from assist.goals.runs.run import Run
from assist.goals.wake import limits
from assist.hints import Literal
from assist.timing.instants import END_OF_TIME, Instant, to_text

# After any of these, the table is read again.
PREPARATIONS = ("skip", "first check", "last check", "repair")
Outcome = Literal[
    "inactive",
    "busy",
    "unsure",
    "blocked",
    "idle",
    "dispatched",
    "complete",
    "skip",
    "first check",
    "last check",
    "repair",
]


class Facts:
    def __init__(self, now: Instant, held: Cause | None = None) -> None:
        self.now = now
        self.held = held  # who has one of the domains
        self.doubt: Cause | None = None  # why these may not be the facts
        self.need: Cause | None = None  # what a person must do
        self.in_turn: list[Verdict] = []  # of the open steps that wait for no earlier one
        self.green_again: list[str] = []  # steps that are to mend a check which passes by now
        self.stands_by = False
        self.today: list[Run] = []  # the runs of the last 24 hours, if it stands by
        self.account_rests_until: Instant = 0
        self.has_repaired = False  # since the goal's last start
        self.is_lane_taken = False  # by a run of its own that must wait
        self.has_checked = False  # in this wake: a person may have changed files since an earlier one


class Decision:
    def __init__(self, outcome: Outcome, why: Cause, step: Task | None = None, until: Instant = 0) -> None:
        self.outcome = outcome
        self.why = why
        self.step = step
        self.until = until  # of a wait whose end is known
        self.others_ready = 0  # how many more steps free lanes could take now


def decide(goal: Goal, facts: Facts, by_timer: bool = False) -> Decision:
    """A person's wake does not wait for a rest to end."""
    if goal.state != "active":
        return Decision("inactive", cause("inactive", state=goal.state))
    if facts.held:
        return Decision("busy", facts.held)
    if facts.doubt:
        return Decision("unsure", facts.doubt)
    at_work = {run.step for run in goal.open_runs}
    verdicts = [each for each in facts.in_turn if each.task.id not in at_work]
    needs = needs_of_steps(goal, facts)
    free = [each for each in verdicts if each.task.id not in needs]
    due = [each.task for each in free if each.status == "due"]
    untold = [each for each in free if each.status in CANNOT_TELL]
    if untold and not due:
        return Decision("unsure", cause("unjudged-step", reason=untold[0].reason), untold[0].task)
    if need := facts.need or limits.too_many_deferrals(goal):
        return Decision("blocked", need, verdicts[0].task if verdicts else None)
    # Where steps are independent, a question stops only its own.
    can_go_on = (goal.parallel > 1 or facts.stands_by) and (at_work or any(each.reason != "after" for each in free))
    if needs and not can_go_on:
        first = next(each.task for each in verdicts if each.task.id in needs)
        return Decision("blocked", needs[first.id], first)
    if not (facts.in_turn or facts.stands_by or at_work):
        return _conclude(goal, facts)
    if facts.in_turn and (stop := _stop_at_cap(goal, facts, due)):
        return stop
    return _take(goal, facts, due, by_timer) if due else _wait(goal, free)


def needs_of_steps(goal: Goal, facts: Facts) -> dict[str, Cause]:
    """For each step that waits for a person, what they must do."""
    at_work = {run.step for run in goal.open_runs}
    steps = (each.task for each in facts.in_turn if each.task.id not in at_work)
    return {step.id: need for step in steps if (need := limits.need_of(goal, step))}


def _conclude(goal: Goal, facts: Facts) -> Decision:
    if not goal.check:
        return Decision("complete", cause("complete-unchecked"))
    if not (goal.check_is_current and facts.has_checked):
        return Decision("last check", cause("no-step-left"))
    if not goal.check_failure:
        return Decision("complete", cause("complete"))
    if facts.has_repaired:
        return Decision("blocked", cause("check-fails").but(behind=goal.check_failure))
    return Decision("repair", cause("no-step-left"))


def _stop_at_cap(goal: Goal, facts: Facts, due: list[Task]) -> Decision | None:
    step, late = next(iter(due), None), limits.time_is_up(goal, facts.now)
    if not (cap := late or limits.cap_reached(goal, limits.spending(goal, facts.today if facts.stands_by else None))):
        return None
    if goal.open_runs:
        return Decision("idle", cause("cap-leaves-no-room").but(behind=cap), step)
    if late or not facts.stands_by:
        return Decision("blocked", cause("cap-reached").but(behind=cap), step)
    until = limits.cap_lifts_at(facts.today, facts.now)
    return Decision("idle", cause("daily-cap-reached", until=to_text(until)).but(behind=cap), step, until)


def _take(goal: Goal, facts: Facts, due: list[Task], by_timer: bool) -> Decision:
    rests = [limits.rest_of(goal, step, facts.now, facts.account_rests_until) for step in due]
    ready = [step for step, rest in zip(due, rests) if rest.until <= facts.now or not by_timer]
    if not ready:
        rest = min(rests, key=lambda each: each.until)
        why = cause("resting", until=to_text(rest.until)).but(behind=rest.cause or cause("limit"))
        return Decision("idle", why, due[0], rest.until)
    if len(goal.open_runs) >= goal.parallel or facts.is_lane_taken:
        return Decision("idle", goal.open_runs[0].waits_for or cause("lanes-at-work"), ready[0])
    clear = [step for step in ready if not limits.would_conflict(goal, step)]
    if not clear or (goal.open_runs and limits.is_contended(goal)):
        return Decision("idle", goal.open_runs[0].waits_for or cause("taking-turns"), ready[0])
    step, why = clear[0], cause("due", title=clear[0].title)
    if step.id in facts.green_again:
        return Decision("skip", why, step)
    if goal.is_held_to_check(step) and not goal.check_state:
        return Decision("first check", why, step)
    decision = Decision("dispatched", why, step)
    decision.others_ready = min(len(clear), goal.parallel - len(goal.open_runs)) - 1
    return decision


def _wait(goal: Goal, free: list[Verdict]) -> Decision:
    """No step is due. `free` are those that wait for no person."""
    if goal.open_runs:
        return Decision("idle", goal.open_runs[0].waits_for or cause("run-open"))
    if not free:
        return Decision("idle", cause("no-step-yet"))
    triggered = [each for each in free if each.reason != "after"]  # they wait for a time or an event, not for a task
    if not triggered:
        first, steps = free[0].task, set(goal.open_steps)
        if all(set(each.task.dependencies) & steps for each in free):
            return Decision("blocked", cause("circle", title=first.title), first)
        return Decision("idle", cause("waits-for-task"), first)
    soonest = min(triggered, key=lambda each: each.next_run or END_OF_TIME)
    awaited = to_text(soonest.next_run) if soonest.next_run else soonest.task.event
    why = cause("waits", awaited=awaited) if awaited else cause("rule-run-out")
    return Decision("idle", why, soonest.task, soonest.next_run or 0)
