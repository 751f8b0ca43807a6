"""The steps and notes that a run's report adds to the book."""

from __future__ import annotations

from assist.book import notes
from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.goals.runs.run import Run
from assist.goals.sessions.report import MOST_ADDED_STEPS, Report
from assist.goals.sessions.secrets import MASK
from assist.goals.steps import Steps
from assist.home import Home


def make(home: Home, goal: Goal, run: Run, report: Report) -> None:
    """Each is added only once."""
    if report.before or report.after:
        _add_steps(
            goal, Steps(home, goal), run, report, [each for each in goals.runs_of(home, goal) if each.step == run.step]
        )
    lines = list(report.notes)
    if report.left_over:
        lines.append(f"Steps past the limit of {MOST_ADDED_STEPS}, which were not added:")
        lines += [f"- {title}" for title in report.left_over]
    for text in notes.in_pieces("\n".join(lines)):
        notes.add(home, run.step, text, f"run {run.number}", once=True)


def _add_steps(goal: Goal, steps: Steps, run: Run, report: Report, runs_of_step: list[Run]) -> None:
    origin = _origin(goal, run)
    # The steps as they were before this run added any, in case an earlier try was cut short.
    older = [step for step in steps.all if step.id == run.step or not step.origin.startswith(origin)]
    position = [step.id for step in older].index(run.step)
    successor = older[position + 1].id if position + 1 < len(older) else ""
    earlier = [each for each in runs_of_step if each.token != run.token]
    after = steps.after_of(run.step)
    for number, title in _not_yet_open(goal, steps, earlier, "before", report.before):
        added = steps.add_once(title, f"{origin}, before {number}", before=run.step, after=after)
        steps.make_wait(run.step, added)
        if after and (run.found.has_changed or goal.state_of(run.step).kept_on):  # each goes on from that work
            after = added.id
    # Where steps name what they wait for, each new one waits for the one before it, and the step's waiters for all.
    waiting = [step.id for step in older if step.is_open and run.step in step.dependencies]
    is_chained = bool(steps.after_of(run.step)) and older[position].recur == "once"
    previous = run.step
    for number, title in _not_yet_open(goal, steps, earlier, "after", report.after):
        after = previous if is_chained else ""
        added = steps.add_once(title, f"{origin}, after {number}", before=successor, after=after)
        previous = added.id
        for step_id in waiting:
            steps.make_wait(step_id, added)


def _not_yet_open(goal: Goal, steps: Steps, earlier: list[Run], side: str, titles: list[str]) -> list[tuple[int, str]]:
    """Numbered as in the report. A step's next run is likely to report what its last one did.

    Masked titles may stand for different things, and a step too many is better than a lost one.
    """
    origins = tuple(f"{_origin(goal, each)}, {side} " for each in earlier)
    known = {step.first_title or step.title for step in steps.open if step.origin.startswith(origins)}
    return [(number, title) for number, title in enumerate(titles, 1) if title not in known or MASK in title]


def _origin(goal: Goal, run: Run) -> str:
    return f"goal {goal.name}, run {run.token}"
