"""What goals need of a person."""

from __future__ import annotations

from collections.abc import Iterator

from assist import locks
from assist.attention.items import Fix, Item
from assist.due.survey import Survey
from assist.goals.causes import Cause
from assist.goals.goal import Goal
from assist.goals.listing import read_all
from assist.goals.views.review import how_to_go_on, is_for_answering
from assist.goals.views.status import GoalStatus
from assist.goals.views.wording import words
from assist.heartbeat import Heartbeat
from assist.text import clip, counted, fold, quote, shell_words
from assist.timing.instants import DAY, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.attention.items import Clock

NEWS_OF_A_FINISHED_GOAL = 3 * DAY


def examine(survey: Survey, timer: Heartbeat) -> tuple[list[GoalStatus], list[Item]]:
    """The goals that are worth showing, and their items."""
    with_steps = survey.goals_with_steps()
    goals, damaged = read_all(survey.home, survey.now - NEWS_OF_A_FINISHED_GOAL, with_steps)
    items = [
        Item("unsure", name, f"the goal cannot be read: {cause}", Fix(advice="mend that file"))
        for name, cause in damaged.items()
    ]
    for name in sorted(with_steps.difference(damaged, (goal.name for goal in goals))):
        fix = Fix(f"{shell_words('assist', 'goal', 'start', name)} --dir DIR --agent CLI", "close them, or")
        items.append(Item("unsure", name, "there is no such goal, so nothing will take its open steps", fix))
    held = locks.Held.if_readable(survey.home)  # if not, each goal says why
    shown = [GoalStatus(survey, goal, held) for goal in goals if goal.state != "dropped" or goal.name in with_steps]
    return shown, items + [item for status in shown for item in _items(status, timer)]


def _items(status: GoalStatus, timer: Heartbeat) -> Iterator[Item]:
    goal, review = status.goal, f"assist goal status {status.goal.name}"
    occurrence = f"{goal.start_number} {to_whole_text(goal.changed)}"
    if goal.is_closed and (left := status.steps.open):
        steps = f"{counted(len(left), 'open step')}, such as {quote(left[0].title)}"
        why = f"the goal is {goal.state}, so nothing will take its {steps}"
        yield Item(
            "unsure",
            goal.name,
            why,
            Fix(f"assist goal start {goal.name}", f"`assist tasks close {left[0].id}`, or"),
            occurrence,
        )
    if goal.state == "done" and status.survey.now - goal.changed < NEWS_OF_A_FINISHED_GOAL:
        yield Item("finished", goal.name, f"the goal is {status.message}", Fix(), occurrence, goal.objective)
    asked = status.needs if goal.need or goal.parallel > 1 or status.facts.stands_by else {}
    for step_id, need in asked.items():
        # A step's question is the same matter before and after it has brought the whole goal to a stop.
        yield _Blocked(
            goal, need, f"{goal.start_number} {step_id} {goal.state_of(step_id).last_run}", step_id, len(asked) > 1
        )
    if goal.need and goal.need not in asked.values():
        yield _Blocked(goal, goal.need, occurrence)
    if goal.state != "active":
        return
    if warning := status.check_warning:
        yield Item("unproved", goal.name, words(warning), Fix(review, "if you did not expect that, see"), occurrence)
    has_no_timer = goal.is_hosted or timer.state != "alive"
    if why_not := next((run.waits_for for run in goal.open_runs if run.waits_for and run not in status.running), None):
        yield Item(
            "unsure",
            goal.name,
            f"finished work is waiting: {words(why_not)}",
            Fix(review, "see to that, then"),
            occurrence,
        )
    elif status.decision.outcome == "unsure":
        yield Item(
            "unsure",
            goal.name,
            f"the goal cannot go on: {status.next_thing}",
            Fix(review, "mend that, then"),
            occurrence,
        )
    elif has_no_timer and status.decision.outcome == "blocked" and status.decision.why not in asked.values():
        yield _Blocked(goal, status.decision.why, occurrence)  # as the next wake will find
    elif has_no_timer and (since := status.unwoken_since()):
        why = f"the goal has work to do, but nothing has woken it since {to_whole_text(since)}"
        by_host = Fix(f"assist goal host {goal.name}", "give it an --agent, or")
        yield Item("unsure", goal.name, why, by_host if goal.is_hosted else Fix("assist schedule install"), occurrence)


class _Blocked(Item):
    def __init__(
        self, goal: Goal, need: Cause, occurrence: str, step_id: str = "", names_the_step: bool = False
    ) -> None:
        self._need = clip(fold(words(need)), 600)
        first = "" if is_for_answering(goal, need, step_id) else "see to that, then"
        fix = Fix(how_to_go_on(goal, need, step_id, names_the_step), first)
        super().__init__("blocked", goal.name, f"the goal needs you: {quote(self._need, 600)}", fix, occurrence)

    def why_for_person(self, when: Clock) -> str:
        return f"the goal needs you: {self._need}"
