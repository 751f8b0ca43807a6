"""`--plan`: finds out which entries of a plan are steps already, and plans steps for the others."""

from __future__ import annotations

import hashlib
from collections import Counter

from assist.book.task import Task
from assist.goals.goal import Goal, PlanItem, PlannedStep
from assist.goals.plans.reading import Entry, PlanFile
from assist.goals.steps import Steps, plan_key
from assist.text import counted, quote


def take_in(plan: PlanFile, goal: Goal, steps: Steps) -> list[str]:
    """Returns what the person should know."""
    taken = {key: step for step in steps.all if (key := plan_key(step))}
    warnings, new = [], 0
    goal.plan_prose[plan.path] = plan.prose
    for key, entry in _by_key(plan, goal, taken).items():
        digest = _digest(f"{entry.place}\n{entry.notes}")
        item = PlanItem(path=plan.path, place=entry.place, digest=digest, title_digest=_title_digest(entry))
        step, old = taken.get(key), goal.plan_items.get(key, item)
        if step and (warning := _disagreement(entry, step, (old.path, old.digest) != (item.path, item.digest))):
            warnings.append(warning)
        if entry.is_open and (step is None or step.is_open):
            # One that is a step already only gets the notes that it lacks, and is waited for by later groups.
            goal.planned.append(PlannedStep(title=entry.title, notes=entry.notes, key=key, group=entry.group))
            goal.plan_items[key] = item
            new += step is None
    return [_summary(new, is_first=not taken), *warnings, *plan.warnings]


def _by_key(plan: PlanFile, goal: Goal, taken: dict[str, Task]) -> dict[str, Entry]:
    """An entry is known by its place, its title, and how many before it have both. One that was moved keeps its key."""
    seen: Counter[str] = Counter()
    keys = []
    for entry in plan.entries:
        name = f"{entry.place}\n{_spaced(entry.title)}"
        seen[name] += 1
        keys.append(_digest(f"{seen[name]} {name}"))
    unclaimed: dict[str, list[str]] = {}  # the keys of this file's steps that are no longer in their place, by title
    present = set(keys)
    for key in taken:
        if key not in present and key in goal.plan_items and goal.plan_items[key].path == plan.path:
            unclaimed.setdefault(goal.plan_items[key].title_digest, []).append(key)
    found = {}
    for key, entry in zip(keys, plan.entries):
        former_keys = None if key in taken else unclaimed.get(_title_digest(entry))
        found[former_keys.pop(0) if former_keys else key] = entry
    return found


def _disagreement(entry: Entry, step: Task, has_changed: bool) -> str:
    if step.is_open and not entry.is_open:
        return f"{quote(step.title)} is ticked in the plan but still open; `assist tasks close {step.id}` ends it"
    if entry.is_open and not step.is_open and has_changed:
        return f"{quote(step.title)} is closed, so its new text or place counts for nothing; give it a new title"
    return ""


def _summary(new: int, is_first: bool) -> str:
    if not new:
        return "the plan has no open item that is not a step already"
    if is_first:
        return f"the plan gives {counted(new, 'step')}, one for each open item"
    return f"the plan adds {counted(new, 'step')} at the end; the steps from before keep their order"


def _spaced(title: str) -> str:
    return " ".join(title.split())


def _title_digest(entry: Entry) -> str:
    return _digest(_spaced(entry.title))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
