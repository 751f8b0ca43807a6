"""The steps and notes that a run's report adds to the book."""

from __future__ import annotations

from assist.book import notes
from assist.goals.goal import AgentRun, Goal
from assist.goals.report import MOST_ADDED_STEPS, Report
from assist.goals.secrets import MASK
from assist.goals.steps import Steps
from assist.home import Home


def make(home: Home, goal: Goal, steps: Steps, run: AgentRun, report: Report) -> None:
    """Each is added only once."""
    origin = _origin(goal, run)
    # The steps as they were before this run added any, in case an earlier try was cut short.
    older = [step for step in steps.all if step.id == run.step or not step.origin.startswith(origin)]
    position = [step.id for step in older].index(run.step)
    successor = older[position + 1].id if position + 1 < len(older) else ""
    for number, title in _not_yet_open(goal, steps, run, "before", report.before):
        added = steps.add_once(title, f"{origin}, before {number}", before=run.step, after=steps.after_of(run.step))
        steps.make_wait(run.step, added)
    # Where steps name what they wait for, each new one waits for the one before it, and the step's waiters for all.
    waiting = [step.id for step in older if step.is_open and run.step in step.dependencies]
    is_chained = bool(steps.after_of(run.step)) and older[position].recur == "once"
    previous = run.step
    for number, title in _not_yet_open(goal, steps, run, "after", report.after):
        after = previous if is_chained else ""
        added = steps.add_once(title, f"{origin}, after {number}", before=successor, after=after)
        previous = added.id
        for step_id in waiting:
            steps.make_wait(step_id, added)
    lines = list(report.notes)
    if report.left_over:
        lines.append(f"Steps past the limit of {MOST_ADDED_STEPS}, which were not added:")
        lines += [f"- {title}" for title in report.left_over]
    for text in notes.in_pieces("\n".join(lines)):
        notes.add(home, run.step, text, f"run {run.number}", once=True)


def _not_yet_open(goal: Goal, steps: Steps, run: AgentRun, side: str, titles: list[str]) -> list[tuple[int, str]]:
    """Numbered as in the report. A step's next run is likely to report what its last one did.

    Masked titles may stand for different things, and a step too many is better than a lost one.
    """
    earlier = (each for each in goal.runs if each.step == run.step and each.token != run.token)
    origins = tuple(f"{_origin(goal, each)}, {side} " for each in earlier)
    known = {step.first_title or step.title for step in steps.open if step.origin.startswith(origins)}
    return [(number, title) for number, title in enumerate(titles, 1) if title not in known or MASK in title]


def _origin(goal: Goal, run: AgentRun) -> str:
    return f"goal {goal.name}, run {run.token}"
