"""The caps and brakes of a goal. All are pure functions; a text is empty where nothing is in the way."""

from __future__ import annotations

from itertools import chain

from assist.book.task import Task
from assist.goals.goal import AgentRun, Goal, Spending
from assist.text import counted, last_line, quote
from assist.timing.instants import CLOCK_TOLERANCE, DAY, Instant, to_text

IN_A_ROW = 3
RUNS_A_STEP = 6
REPAIR_RUNS = 3
DEFERRALS = 48


def spending(goal: Goal, now: Instant, is_daily: bool) -> Spending:
    """What counts towards the caps, with the runs that are still open. A goal that stands by has daily caps."""
    if is_daily:
        spent, runs = Spending(), [run for run in goal.runs if _is_of_today(run, now)]
    else:
        spent = Spending(**{key: getattr(goal.spent, key) for key in Spending.__annotations__})
        runs = [run for run in goal.open_runs if run.start_number == goal.start_number]
    for run in runs:
        spent.add(run)
    return spent


def cost_of(goal: Goal, spent: Spending) -> float:
    """A run whose cost is not known counts as the dearest so far."""
    return (spent.cost or 0) + spent.without_cost * goal.total.dearest_cost


def cap_reached(goal: Goal, spent: Spending) -> str:
    if spent.runs >= goal.max_runs:
        return f"The cap of {counted(goal.max_runs, 'run')}"
    if goal.max_cost and cost_of(goal, spent) >= goal.max_cost - 1e-9:
        return f"The cap of ${goal.max_cost:.2f} (--max-cost)"
    if goal.max_tokens and (spent.tokens or 0) + spent.without_tokens * goal.total.most_tokens >= goal.max_tokens:
        return f"The cap of {goal.max_tokens:,} tokens (--max-tokens)"
    return ""


def budget(goal: Goal, now: Instant, is_daily: bool, lanes: int) -> float | None:
    """The next run's share of the dollars that no run has spent or been given."""
    if not goal.max_cost:
        return None
    spent = spending(goal, now, is_daily)
    running = [run for run in goal.open_runs if run.cost is None]
    spent.without_cost = max(spent.without_cost - len(running), 0)
    left = goal.max_cost - cost_of(goal, spent) - sum(run.budget or 0 for run in running)
    return round(max(left, 0) / lanes, 6)


def cap_lifts_at(goal: Goal, now: Instant) -> Instant:
    return min((run.started for run in goal.runs if _is_of_today(run, now) and not run.is_free), default=now) + DAY


def time_is_up(goal: Goal, now: Instant) -> str:
    return f"The time limit (--until {to_text(goal.until)})" if goal.until and now >= goal.until else ""


def too_many_deferrals(goal: Goal) -> str:
    if goal.deferrals < DEFERRALS:
        return ""
    return f"{DEFERRALS} runs in a row met a limit, {_last_words(goal.runs[-1:])}; see to the agent's account."


def hold_on(goal: Goal, step: Task) -> str:
    """What keeps this step from being run until a person has seen to it."""
    record, title = goal.known_of(step.id), quote(step.title)
    if record.question:
        return record.question
    if step.state == "paused":
        return f"The step {title} is paused; run `assist tasks resume {step.id}` or close it."
    if len(record.results) < min(IN_A_ROW, REPAIR_RUNS):
        return ""
    log, failure = f"read `assist goal log {goal.name}`", quote(last_line(record.failure), 300)
    if goal.is_repair(step):
        return f"The acceptance check still fails after {REPAIR_RUNS} repair runs, last saying {failure}; {log}."
    if record.results[-IN_A_ROW:] == ["rejected"] * IN_A_ROW:
        return f"{title} was reported done and rejected {IN_A_ROW} times in a row, last with {failure}; {log}."
    if record.results[-IN_A_ROW:] == ["fruitless"] * IN_A_ROW:
        said = _last_words([run for run in goal.runs if run.step == step.id and run.result == "fruitless"])
        return f"{IN_A_ROW} runs in a row got nowhere with {title}, {said}; {log} and mend the runner or the step."
    if len(record.results) >= RUNS_A_STEP:
        return f"{title} is not done after {RUNS_A_STEP} runs; {log}, and split the step or say how to go on."
    return ""


def is_contended(goal: Goal) -> bool:
    """Whether the last two steps to land both changed a file that had a conflict. The next one probably will too."""
    landed = [goal.known_of(run.step).files for run in goal.runs if run.result == "done"][-2:]
    return bool(landed) and all(set(files).intersection(goal.conflicted) for files in landed)


def would_conflict(goal: Goal, step: Task) -> bool:
    """Whether this step and one that is at work should take turns, since side by side one run would be wasted.

    Steps that have conflicted in the same file do so, and one that has conflicted twice runs alone.
    """
    ours = goal.known_of(step.id).conflicts
    for theirs in (goal.known_of(run.step).conflicts for run in goal.open_runs):
        if len(ours) > 1 or len(theirs) > 1 or set(chain(*ours)) & set(chain(*theirs)):
            return True
    return False


def cause_of_rest(goal: Goal, step: Task, now: Instant) -> AgentRun | None:
    """The run whose `rest_until` this step must wait for, if there is one.

    A run that met a limit makes the whole goal wait, and a fruitless run only its own step.
    """
    causes = [
        run
        for run in goal.runs
        if run.rest_until > now
        and run.start_number == goal.start_number
        and run.ended <= now + CLOCK_TOLERANCE  # or else it was noted by a clock that was ahead
        and (run.result != "fruitless" or run.step == step.id)
    ]
    return max(reversed(causes), key=lambda run: run.rest_until, default=None)


def _is_of_today(run: AgentRun, now: Instant) -> bool:
    return now - DAY < run.started <= now + CLOCK_TOLERANCE


def _last_words(runs: list[AgentRun]) -> str:
    return f"last saying {quote(last_line(runs[-1].output))}" if runs and runs[-1].output else "printing nothing"
