"""What can be taken now, and in which order."""

from __future__ import annotations

from assist.book.search import Search
from assist.book.task import Task
from assist.due.survey import Survey
from assist.due.verdict import Verdict


def ready(survey: Survey, search: Search | None = None) -> list[Task]:
    """By priority, then deadline, then age."""
    tasks = (verdict.task for verdict in survey.may_be_due if is_ready(verdict))
    return sorted(search.among(tasks) if search else tasks, key=rank)


def is_ready(verdict: Verdict) -> bool:
    task = verdict.task
    return verdict.status == "due" and task.kind == "todo" and not (task.claimed or task.command or task.goal)


def rank(task: Task) -> tuple[str, str]:
    """For a stable sort of tasks that come oldest first."""
    return task.priority or "2", task.due or "~"
