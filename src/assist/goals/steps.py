"""A goal's steps: ordinary tasks with the key `goal`, in the order of their key `step`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from assist.book import notes, store
from assist.book.index import Index
from assist.book.task import Task
from assist.errors import Invalid, NotFound
from assist.goals import goal as goals
from assist.goals.goal import NONE, Goal
from assist.home import Home
from assist.text import quote
from assist.timing.instants import to_text

PLAN = "plan"  # the author of a plan's notes
_FROM_PLAN = ", plan item "
_MOST_DEPENDENCIES = 1000


class Steps:
    """What changes a step needs the book's lock, and leaves the writing of the goal to the caller."""

    def __init__(self, home: Home, goal: Goal, index: Index | None = None) -> None:
        self._home = home
        self._goal = goal
        self._index = index or Index(home)
        self.all = sorted(self._index.steps_of(goal.name), key=_order)

    @property
    def open(self) -> list[Task]:
        return [step for step in self.all if step.is_open]

    @property
    def stand_by(self) -> bool:
        """Whether the goal waits for work instead of completing."""
        return any(step.recur != "once" for step in self.open) or (self._goal.stands_by and not self.all)

    def get(self, step_id: str) -> Task | None:
        return next((step for step in self.all if step.id == step_id), None)

    def named(self, typed: str) -> Task | None:
        """By its id or the first digits of that, if any are given."""
        digits = typed.strip().lower()
        found = [step for step in self.all if step.id == digits] or [
            step for step in self.all if step.id.startswith(digits)
        ]
        if not typed or (digits and len(found) == 1):
            return found[0] if typed else None
        if not found:
            raise NotFound(f"goal {self._goal.name} has no step {quote(typed)}; its review shows their ids")
        raise Invalid(
            f"{len(found)} steps begin with {quote(typed)}; give more digits",
            *(f"{step.id} {quote(step.title)}" for step in found[:10]),
        )

    def position(self, step_id: str) -> int | None:
        return next((position for position, step in enumerate(self.all) if step.id == step_id), None)

    def in_turn(self) -> list[Task]:
        """The open steps that wait for no earlier one. One with `after` waits for just those, as its verdict says."""
        found, has_predecessor = [], False
        for step in self.open:
            if not has_predecessor or step.dependencies or step.after == NONE:
                found.append(step)
            has_predecessor = has_predecessor or step.recur == "once"
        return found

    def is_in_turn(self, step_id: str) -> bool:
        """Whether nothing that it waits for is open."""
        step, still_open = self.get(step_id), {step.id for step in self.open}
        return step in self.in_turn() and step is not None and still_open.isdisjoint(step.dependencies)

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

    def add(self, typed: Mapping[str, str], before: str = "", after: str = "") -> tuple[Task, list[str]]:
        """`after` is a value for that key that needs no checking."""
        from assist.drafts.draft import Draft, armed  # whatever only looks at a goal need not load these

        fields = {"repo": self._goal.dir, **typed, "goal": self._goal.name, "step": self.number_before(before)}
        draft = Draft(self._home, fields)
        if after:
            draft.task = draft.task.but(after=after)
        step = store.insert(self._home, armed(self._home, draft), may_repeat="created" not in typed)
        self._take_in(step)
        return step, draft.notes

    def add_once(self, title: str, origin: str, before: str = "", after: str = "") -> Task:
        """`origin` is unique to the step, so work that was cut short can be done again."""
        earlier = next((step for step in self.all if step.origin == origin), None)
        return earlier or self.add({"title": title, "origin": origin}, before, after)[0]

    def _take_in(self, step: Task) -> None:
        self.all.append(step)
        if len(self.all) > 1 and _order(step) < _order(self.all[-2]):
            self.all.sort(key=_order)
        self._goal.open_steps.append(step.id)

    def change(self, step_id: str, change: Callable[[Task], Task]) -> Task:
        changed = store.update(self._home, step_id, change)
        self.all = [changed if step.id == changed.id else step for step in self.all]
        return changed

    def after_of(self, step_id: str) -> str:
        """The value of its key `after`, or "" if the step simply waits for all earlier ones."""
        step = self.get(step_id)
        return step.after if step and (step.dependencies or step.after == NONE) else ""

    def make_wait(self, step_id: str, first: Task) -> None:
        """A step with no `after` waits for every earlier one anyway."""
        if self.after_of(step_id) and first.recur == "once":
            self.change(step_id, lambda step: step.but(after=" ".join(dict.fromkeys([*step.dependencies, first.id]))))

    def write_planned(self) -> None:
        """Makes tasks of the planned steps. Those of one group wait for the group before, and not for each other."""
        goal = self._goal
        if not goal.planned:
            return
        start, group = f"goal {goal.name}, start {goal.start_number} at {to_text(goal.started)}", None
        earlier: list[Task] = []  # the last group before this one that has open steps
        members = [step for step in self.open if step.recur == "once" and not plan_key(step)]
        for number, planned in enumerate(goal.planned, 1):
            if planned.group is None or planned.group != group:
                earlier, members, group = members or earlier, [], planned.group
            needed = [step.id for step in earlier if step.is_open]
            after = "" if group is None or len(needed) > _MOST_DEPENDENCIES else " ".join(needed) or NONE
            origin = f"goal {goal.name}{_FROM_PLAN}{planned.key}" if planned.key else f"{start}, step {number}"
            step = self.add_once(planned.title, origin, after=after)
            if step.is_open:
                members.append(step)
            for piece in notes.in_pieces(planned.notes):
                notes.add(self._home, step.id, piece, PLAN, once=True)
        goal.planned = []
        self.remember()
        goals.write(self._home, goal)

    def remember(self) -> None:
        """Notes the open steps in the goal, and forgets none that is missing."""
        present = {step.id for step in self.all}
        missing = [step_id for step_id in self._goal.open_steps if step_id not in present]
        self._goal.open_steps = missing + [step.id for step in self.open]

    def number_before(self, step_id: str) -> str:
        """A place just ahead of that step, or with none the last."""
        for position, step in enumerate(self.all):
            if not step.step:  # added by hand
                number = str(between([_number(each) for each in self.all[:position]], None)[0])
                self.change(step.id, partial(Task.but, step=number))
        if not step_id:
            return str(between([_number(step) for step in self.all[-1:]], None)[0])
        if (successor := self.get(step_id)) is None:
            raise NotFound(f"task {step_id} is no step of goal {self._goal.name}")
        return ".".join(map(str, between(list(map(_number, self.all)), _number(successor))))

    def _may_be_ours(self, name: str) -> bool:
        named = store.peek(self._home, name, "goal")
        return named is None or self._goal.name in named


def plan_key(step: Task) -> str:
    """Names the item of a plan that the step was made from. Empty if there is none."""
    return step.origin.partition(_FROM_PLAN)[2]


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
