"""Keeps secrets out of the objective, steps and plan of a goal, which go into task files, commits and the page."""

from __future__ import annotations

from assist.book import notes
from assist.book.task import Task
from assist.errors import Invalid
from assist.goals.goal import Goal
from assist.goals.sessions.secrets import mask_for
from assist.goals.steps import Steps
from assist.home import Home

_MOST_NAMED = 5
_MASKED = "a key or a value of the --env-file is masked in the goal's text, for agents too; name its variable instead"
_TOO_LATE = "step {} was stored with a value that is masked now, and keeps it; if it is a secret, replace it"


def mask_secrets(home: Home, goal: Goal, steps: Steps) -> list[str]:
    """Returns what the person should know. A stored step stays: its id comes from its title, and notes never change."""
    mask, before = mask_for(goal, plain_words_too=False), goal.to_data()
    goal.objective = mask(goal.objective)
    goal.plan_prose = {path: mask(prose) for path, prose in goal.plan_prose.items()}
    for planned in goal.planned:
        planned.title, planned.notes = mask(planned.title), mask(planned.notes)
    for item in goal.plan_items.values():
        item.place = mask(item.place)
    exposed = [step.id for step in steps.all if any(mask(text) != text for text in _texts_of(home, step))]
    warnings = [_TOO_LATE.format(step_id) for step_id in exposed[:_MOST_NAMED]]
    if rest := exposed[_MOST_NAMED:]:
        warnings.append(f"so it is with {len(rest)} more")
    return warnings if goal.to_data() == before else [_MASKED, *warnings]


def _texts_of(home: Home, step: Task) -> list[str]:
    try:
        noted = [note.text for note in notes.read(home, step.id)]
    except (Invalid, OSError):
        noted = []  # the step's prompt will say so
    return [step.title, step.first_title, *noted]
