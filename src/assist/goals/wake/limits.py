"""The caps and brakes of a goal. All are pure functions, and give None where nothing is in the way."""

from __future__ import annotations

from itertools import chain

from assist.book.task import Task
from assist.goals.causes import Cause, cause
from assist.goals.goal import Goal, Rest
from assist.goals.runs.run import Run, Spending
from assist.timing.instants import CLOCK_TOLERANCE, DAY, Instant, to_text

IN_A_ROW = 3
RUNS_A_STEP = 6
DEFERRALS = 48


def spending(goal: Goal, today: list[Run] | None) -> Spending:
    """What counts towards the caps, with the runs that are still open. A goal that stands by has daily caps."""
    if today is not None:
        return Spending().plus(*today)
    return goal.spent.plus(*(run for run in goal.open_runs if run.start_number == goal.start_number))


def cost_of(goal: Goal, spent: Spending) -> float:
    """A run whose cost is not known counts as the dearest so far."""
    return (spent.cost or 0) + spent.without_cost * goal.total.dearest_cost


def cap_reached(goal: Goal, spent: Spending) -> Cause | None:
    if spent.runs >= goal.max_runs:
        return cause("max-runs", count=goal.max_runs)
    if goal.max_cost and cost_of(goal, spent) >= goal.max_cost - 1e-9:
        return cause("max-cost", dollars=f"{goal.max_cost:.2f}")
    if goal.max_tokens and (spent.tokens or 0) + spent.without_tokens * goal.total.most_tokens >= goal.max_tokens:
        return cause("max-tokens", count=f"{goal.max_tokens:,}")
    return None


def budget(goal: Goal, spent: Spending, lanes: int) -> float | None:
    """The next run's share of the dollars that no run has spent or been given."""
    if not goal.max_cost:
        return None
    running = [run for run in goal.open_runs if run.cost is None]
    settled = spent.but(without_cost=max(spent.without_cost - len(running), 0))
    left = goal.max_cost - cost_of(goal, settled) - sum(run.budget or 0 for run in running)
    return round(max(left, 0) / lanes, 6)


def cap_lifts_at(today: list[Run], now: Instant) -> Instant:
    return min((run.started for run in today if not run.is_free), default=now) + DAY


def time_is_up(goal: Goal, now: Instant) -> Cause | None:
    return cause("until", until=to_text(goal.until)) if goal.until and now >= goal.until else None


def too_many_deferrals(goal: Goal) -> Cause | None:
    if goal.deferrals < DEFERRALS:
        return None
    last = max(goal.steps.values(), key=lambda state: state.last_run, default=None)
    return cause("deferrals", count=DEFERRALS, said=last.last_words if last else "")


def need_of(goal: Goal, step: Task) -> Cause | None:
    """What keeps this step from being run until a person has seen to it."""
    state, facts = goal.state_of(step.id), {"step": step.id, "title": step.title, "goal": goal.name}
    if state.question:
        return state.question
    if step.state == "paused":
        return cause("step-paused", **facts)
    if len(state.results) < IN_A_ROW:
        return None
    if goal.is_repair(step):
        return cause("repair-failed", count=IN_A_ROW, **facts).but(behind=state.rejection)
    if state.results[-IN_A_ROW:] == ["rejected"] * IN_A_ROW:
        return cause("rejected-too-often", count=IN_A_ROW, **facts).but(behind=state.rejection)
    if state.results[-IN_A_ROW:] == ["fruitless"] * IN_A_ROW:
        return cause("fruitless-too-often", count=IN_A_ROW, said=state.last_words, **facts)
    return cause("too-many-runs", count=RUNS_A_STEP, **facts) if len(state.results) >= RUNS_A_STEP else None


def is_contended(goal: Goal) -> bool:
    """Whether the last two steps to land both changed a file that had a conflict. The next one probably will too."""
    return bool(goal.last_landed) and all(set(files).intersection(goal.conflicted) for files in goal.last_landed)


def would_conflict(goal: Goal, step: Task) -> bool:
    """Whether this step and one that is at work should take turns, since side by side one run would be wasted.

    Steps that have conflicted in the same file do so, and one that has conflicted twice runs alone.
    """
    ours = goal.state_of(step.id).conflicts
    for theirs in (goal.state_of(run.step).conflicts for run in goal.open_runs):
        if len(ours) > 1 or len(theirs) > 1 or set(chain(*ours)) & set(chain(*theirs)):
            return True
    return False


def rest_of(goal: Goal, step: Task, now: Instant, account_rests_until: Instant) -> Rest:
    """The longest that this step must wait for. Its time is past if there is none."""
    rests = [
        rest
        for rest in goal.rests
        if rest.step in ("", step.id) and rest.since <= now + CLOCK_TOLERANCE  # or a clock that was ahead noted it
    ]
    longest = max([Rest(until=account_rests_until), *reversed(rests)], key=lambda rest: rest.until)
    return longest.but(cause=None) if account_rests_until > now else longest
