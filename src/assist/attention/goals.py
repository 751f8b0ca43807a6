"""What goals need of a person."""

from __future__ import annotations

from assist.attention.items import Fix, Item
from assist.due.survey import Survey
from assist.goals.goal import read_all
from assist.goals.status import GoalStatus
from assist.text import quote, shell_words
from assist.timer.heartbeat import Heartbeat
from assist.timing.instants import DAY, to_whole_text

NEWS_OF_A_FINISHED_GOAL = 3 * DAY


def examine(survey: Survey, timer: Heartbeat) -> tuple[list[GoalStatus], list[Item]]:
    goals, damaged = read_all(survey.home)
    items = [
        Item("unsure", name, f"the goal cannot be read: {cause}", Fix(advice="mend that file"))
        for name, cause in damaged.items()
    ]
    for name in sorted(survey.goals_with_steps().difference(damaged, (goal.name for goal in goals))):
        fix = Fix(f"{shell_words('assist', 'goal', 'start', name)} --dir DIR --runner CMD", "close them, or")
        items.append(Item("unsure", name, "there is no such goal, so nothing will take its open steps", fix))
    shown = [
        GoalStatus(survey, goal)
        for goal in goals
        if not goal.is_closed or (goal.state == "done" and survey.now - goal.changed < NEWS_OF_A_FINISHED_GOAL)
    ]
    return shown, items + [item for status in shown if (item := _goal_item(status, timer))]


def _goal_item(status: GoalStatus, timer: Heartbeat) -> Item | None:
    goal = status.goal
    if goal.need:
        kind, why = "blocked", f"the goal needs you: {quote(goal.need, 600)}"
        fix = Fix(f"assist goal start {goal.name}", "see to that, then")
    elif goal.state == "done":
        kind, why, fix = "finished", f"the goal is {status.message}", Fix()
    elif status.decision.outcome == "unsure":
        kind, why = "unsure", f"the goal cannot go on: {status.decision.message}"
        fix = Fix(f"assist goal status {goal.name}", "mend that, then")
    elif (since := status.unwoken_since()) and not (goal.runner and timer.state == "alive"):
        kind, why = "unsure", f"the goal has work to do, but nothing has woken it since {to_whole_text(since)}"
        by_host = Fix(f"assist goal host {goal.name}", "give it a --runner, or")
        fix = Fix("assist schedule install") if goal.runner else by_host
    else:
        return None
    occurrence = f"{goal.start_number} {to_whole_text(goal.changed)}"
    return Item(kind, goal.name, why, fix, occurrence, title=goal.objective if kind == "finished" else "")
