"""Starting and stopping a goal, and giving it steps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from assist import locks
from assist.actions import changes
from assist.book import store
from assist.book.task import Task
from assist.book.values import checked_text, number
from assist.errors import Duplicate, Invalid
from assist.goals import env_file
from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.goals.status import NEED_FILE
from assist.goals.steps import Steps
from assist.home import Home
from assist.system import paths
from assist.text import counted
from assist.timing import durations
from assist.timing.instants import read_instant, to_text, whole_second

OPTIONS = ("dir", "runner", "objective", "check", "every", "max_runs", "until", "timeout", "env_file")


def start(
    home: Home, name: str, options: Mapping[str, str], titles: Sequence[str], typed_domains: Sequence[str]
) -> tuple[Goal, list[str]]:
    """Creates or restarts the goal. Also returns what the person should know before they leave."""
    home.require_person("goal start")
    with store.lock(home):
        existing = goals.find(home, name)
        if existing and existing.state == "active":
            raise Duplicate(name, f"goal {name} is already active; to change it, `assist goal pause {name}` first")
        goal = existing or Goal(name=name)
        steps = Steps(home, goal)
        steps.write_planned()
        objective = goal.objective
        notes = _configure(home, goal, options, titles, typed_domains)
        if not (goal.planned or steps.open) and goal.objective not in ("", objective):
            goal.planned = [goal.objective]
        if not (goal.planned or steps.open) and (not existing or goal.state == "dropped"):
            raise Invalid("the goal has nothing to do; give --objective or --step")
        goal.become("active", home.clock())
        goal.started, goal.run_count = goal.changed, 0
        goal.start_number += 1
        if steps.open and not existing:
            notes.append(f"{counted(len(steps.open), 'open step')} of an earlier goal {name} will come first")
        if lost := steps.lost():
            notes.append(f"the goal goes on without {', '.join(lost)}, which it had as open steps and cannot find")
        goal.open_steps = [step_id for step_id in goal.open_steps if step_id not in lost]
        steps.remember()
        goals.write(home, goal)
        steps.write_planned()
    if paths.is_taken(f"{goal.dir}/{NEED_FILE}"):
        notes.append(f"{goal.dir}/{NEED_FILE} is still there, so the first wake will block the goal; delete it")
    return goal, notes


def block(home: Home, name: str, need: str) -> None:
    if not (sentence := checked_text(need)):
        raise Invalid("--need is empty; say in one sentence what the person must do")
    _stop(home, name, "blocked", sentence)


def pause(home: Home, name: str) -> None:
    """A person knows of their own pause; of an agent's they must be told."""
    _stop(home, name, "paused", "An unattended agent paused the goal; read its log." if home.unattended else "")


def finish(home: Home, name: str) -> None:
    home.require_person("goal finish")
    _stop(home, name, "done")


def drop(home: Home, name: str) -> None:
    home.require_person("goal drop")
    goals.read(home, name).require_open()
    with store.lock(home):
        # Paused first: cut short with its steps closed, an active goal would go on to count as complete.
        goal = _stop(home, name, "paused")
        for step in Steps(home, goal).open:
            changes.close(home, step.id)
        goal.planned = []
        goal.become("dropped", home.clock())
        goals.write(home, goal)


def add_step(home: Home, name: str, typed: Mapping[str, str], before: str) -> tuple[Task, list[str]]:
    goals.read(home, name)
    with store.lock(home):
        goal = goals.read(home, name)
        goal.require_open()
        steps = Steps(home, goal)
        steps.write_planned()
        added = steps.add(typed, store.read(home, before).task.id if before else "")
        goals.write(home, goal)
    return added


def _stop(home: Home, name: str, state: str, need: str = "") -> Goal:
    goals.read(home, name)  # before the lock, which would create a mistyped root
    with store.lock(home):
        goal = goals.read(home, name)
        goal.require_open()
        goal.become(state, home.clock(), need)
        goals.write(home, goal)
    return goal


def _configure(
    home: Home, goal: Goal, options: Mapping[str, str], titles: Sequence[str], typed_domains: Sequence[str]
) -> list[str]:
    problems, notes = [], []
    has_own_domains = goal.domains not in ([], locks.domains_of(goal.dir))
    if goal.until and "until" not in options and goal.until <= home.clock():
        notes.append(f"--until {to_text(goal.until)} has passed and is dropped")
        goal.until = 0
    for key, value in [*options.items(), *(("step", title) for title in titles)]:
        try:
            if key == "step":
                goal.planned.append(str(_option(home, key, value)))
            else:
                setattr(goal, key, _option(home, key, value))
        except Invalid as error:
            problems.append(f"--{key.replace('_', '-')}: {error}")
    if not goal.dir and "dir" not in options:
        problems.append("--dir is missing; name the folder that the agent works in")
    if problems:
        raise Invalid(*problems)
    if typed_domains or not has_own_domains:
        goal.domains = locks.resolve_domains(typed_domains) or locks.domains_of(goal.dir)
    if goal.until and goal.until <= home.clock():
        notes.append(f"--until {to_text(goal.until)} has passed, so the first wake will block the goal")
    return notes


def _option(home: Home, key: str, typed: str) -> str | int:
    text = checked_text(typed, verbatim=key in ("dir", "runner", "check", "env_file"))
    if not text:
        if key in ("dir", "step", "every", "max_runs"):
            raise Invalid("it is empty")
        return 0 if key == "until" else ""
    if key in ("every", "timeout"):
        return durations.canonical(text)
    if key == "until":
        return whole_second(read_instant(text, home.clock()))
    if key == "max_runs":
        return number(text, 1_000_000)
    if key == "dir":
        if not paths.is_folder(folder := paths.real(paths.expanded(text))):
            raise Invalid(f"{folder} is not a folder")
        return folder
    if key == "env_file":
        env_file.read(path := paths.absolute(text))
        return path
    return text
