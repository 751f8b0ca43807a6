"""A goal's steps: ordinary tasks with the key `goal`, in the order of their key `step`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from assist.actions.drafts import Draft
from assist.actions.register import armed
from assist.book import store
from assist.book.index import Index
from assist.book.task import Task
from assist.errors import NotFound
from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.home import Home
from assist.timing.instants import to_text


class Steps:
    def __init__(self, home: Home, goal: Goal, index: Index | None = None) -> None:
        self._home = home
        self._goal = goal
        self._index = index or Index(home)
        self.all = sorted(self._index.having("goal", goal.name), key=_order)

    @property
    def open(self) -> list[Task]:
        return [step for step in self.all if step.is_open]

    def position(self, step_id: str) -> int | None:
        return next((position for position, step in enumerate(self.all) if step.id == step_id), None)

    def lost(self) -> list[str]:
        """Steps that were open, and whose files are gone or no longer name the goal."""
        present = {step.id for step in self.all}.union(self._index.damaged)
        return [step_id for step_id in self._goal.open_steps if step_id not in present]

    def doubt(self) -> str:
        """Why these may not be all the steps, if they may not."""
        for name, cause in self._index.damaged.items():
            if name in self._goal.open_steps or self._may_be_ours(name):
                return f"a file that is or may be one of its steps cannot be read: {cause}"
        if lost := self.lost():
            return (
                f"its step {lost[0]} is gone or has lost its goal= line; restore it, "
                "or pause and start the goal to go on without it"
            )
        return ""

    def add(self, typed: Mapping[str, str], before: str = "") -> tuple[Task, list[str]]:
        """Needs the book's lock. The caller writes the goal."""
        self._number_those_added_by_hand()
        position = self.position(before) if before else len(self.all)
        if position is None:
            raise NotFound(f"task {before} is no step of goal {self._goal.name}")
        numbers = [_number(step) for step in self.all]
        number = between(numbers, numbers[position] if before else None)
        fields = {"repo": self._goal.dir, **typed, "goal": self._goal.name, "step": ".".join(map(str, number))}
        draft = Draft(self._home, fields)
        step = store.insert(self._home, armed(self._home, draft), may_repeat="created" not in typed)
        self.all = sorted([*self.all, step], key=_order)
        self._goal.open_steps.append(step.id)
        return step, draft.notes

    def add_once(self, title: str, origin: str, before: str = "") -> None:
        """`origin` is unique to the step, so work that was cut short can be done again."""
        if all(step.origin != origin for step in self.all):
            self.add({"title": title, "origin": origin}, before)

    def write_planned(self) -> None:
        goal = self._goal
        if goal.planned:
            for number, title in enumerate(goal.planned, 1):
                self.add_once(
                    title, f"goal {goal.name}, start {goal.start_number} at {to_text(goal.started)}, step {number}"
                )
            goal.planned = []
            self.remember()
            goals.write(self._home, goal)

    def note_change(self, changed: Task) -> None:
        self.all = [changed if step.id == changed.id else step for step in self.all]

    def remember(self) -> None:
        """Notes the open steps in the goal, and forgets none that is missing."""
        missing = [step_id for step_id in self._goal.open_steps if self.position(step_id) is None]
        self._goal.open_steps = missing + [step.id for step in self.open]

    def _may_be_ours(self, name: str) -> bool:
        named = store.peek(self._home, name, "goal")
        return named is None or self._goal.name in named

    def _number_those_added_by_hand(self) -> None:
        for position, step in enumerate(self.all):
            if not step.step:
                number = str(between([_number(each) for each in self.all[:position]], None)[0])
                self.all[position] = store.update(self._home, step.id, partial(Task.but, step=number))


def between(numbers: list[tuple[int, ...]], before: tuple[int, ...] | None) -> tuple[int, ...]:
    """A number just ahead of `before`, or after all. No other step has to be rewritten for it."""
    if before is None:
        return (max(numbers, default=(0,))[0] + 1,)
    previous = max((number for number in numbers if number < before), default=())
    if before[: len(previous)] == previous:
        return (*previous, before[len(previous)] - 1)
    sibling = (*previous[:-1], previous[-1] + 1)
    return sibling if sibling < before else (*previous, 1)


def _number(step: Task) -> tuple[int, ...]:
    return tuple(map(int, step.step.split("."))) if step.step else ()


def _order(step: Task) -> tuple[bool, tuple[int, ...], str, str]:
    return not step.step, _number(step), step.created, step.id
