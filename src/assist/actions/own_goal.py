"""What is different when a goal's agent uses the book."""

from __future__ import annotations

from assist.book.task import Task
from assist.book.values import is_name
from assist.errors import Refused
from assist.home import Home


def report(home: Home, step: Task, is_done: bool) -> None:
    """Notes an agent's word on the run. The step is closed only once that is verified. Needs the book's lock."""
    from assist.goals import goal as goals

    goal = goals.find(home, step.goal)
    run = next((run for run in goal.open_runs if run.step == step.id and not run.ended), None) if goal else None
    # Some CLIs tell their MCP servers nothing of the run; all that is known then is that the step is at work.
    if not (goal and run) or home.goal not in ("", step.goal) or home.task_id not in ("", step.id):
        raise Refused(f"task {step.id} is a step of goal {step.goal}, which only its own run or a person may settle")
    if run.said_done != is_done:
        run.said_done = is_done
        goals.write(home, goal)


def masked(home: Home, text: str) -> str:
    """An agent has its goal's secrets, and may quote one."""
    if not is_name(home.goal):
        return text
    from assist.goals import goal as goals
    from assist.goals.sessions.secrets import mask_for

    goal = goals.find(home, home.goal)
    return mask_for(goal)(text) if goal else text
