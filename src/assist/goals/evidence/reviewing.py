"""A second reader: a fresh agent that reads a step which has passed its trials."""

from __future__ import annotations

from assist.book.task import Task
from assist.goals.causes import cause
from assist.goals.goal import Goal
from assist.goals.runs import result
from assist.goals.runs.run import Run
from assist.goals.sessions.executor import Executor
from assist.goals.sessions.recorder import Summary
from assist.goals.sessions.report import Report
from assist.goals.views.prompt import REVIEW_LINES, review_prompt
from assist.goals.wake import limits, machine_limits
from assist.goals.work import patches
from assist.goals.work.place import Place, Watched
from assist.timing.instants import MINUTE, Instant


def have_read(executor: Executor, place: Place, goal: Goal, run: Run, step: Task) -> None:
    changes = place.changes_of_step(goal, run)
    diff = patches.as_text(place.store, changes) if changes and isinstance(place, Watched) else ""
    prompt = executor.mask_prompt(review_prompt(place, goal, run, step, diff))
    budget = limits.budget(goal, limits.spending(goal, None), 1) if not goal.stands_by else None
    # Where it cannot write, whatever changes meanwhile is the person's own doing.
    with place.reading(may_write=not (executor.is_confining or goal.reviewer == "codex")):
        executor.reviewer(run, f"{prompt}\n{REVIEW_LINES.format(token=run.review_token)}\n", budget)


def note_answer(goal: Goal, run: Run, summary: Summary, last_said: str, now: Instant) -> None:
    """If it has met a limit, the run gets the time at which another is asked."""
    if summary.cost is not None:
        run.review_cost = round((run.review_cost or 0) + summary.cost, 8)
    if summary.tokens is not None:
        run.review_tokens = (run.review_tokens or 0) + summary.tokens
    report, run.review_at = Report(summary.report), 0
    if report.objection:
        run.reviewed, run.evidence, run.verified = False, "", None
        run.found = run.found.but(rejection=cause("reviewer-rejected", text=report.objection))
    elif report.done:
        run.reviewed = True
    elif result.met_a_limit(summary) and run.reviews < limits.DEFERRALS:
        named = summary.resets_at and min(max(summary.resets_at, now + MINUTE), now + machine_limits.LONGEST_REST)
        run.review_at = named or goal.next_slot(now)
    else:
        run.remarks.append(cause("not-reviewed", said=summary.cause or last_said))
