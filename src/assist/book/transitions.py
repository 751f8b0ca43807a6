"""The changes of state that a task allows."""

from __future__ import annotations

from assist.book.task import Task
from assist.book.values import checked_text
from assist.errors import AssistError, Busy
from assist.text import quote
from assist.timing.instants import Instant, from_text, to_whole_text


def done(task: Task, last_run: str, next_run: str, now: Instant | None = None) -> Task:
    """Without `now`, a one-off task counts as closed when it ran."""
    _require_pending(task, "done")
    task = release(task).but(last_run=last_run, next_run=next_run, fail_count="0", not_before="")
    return _closed(task, "finished", now or from_text(last_run)) if task.recur == "once" else task


def fail(task: Task, last_run: str, next_run: str) -> Task:
    _require_pending(task, "fail")
    return release(task).but(last_run=last_run, next_run=next_run, fail_count=str(int(task.fail_count) + 1))


def pause(task: Task) -> Task:
    require_open(task, "pause-after-close")
    return task.but(state="paused")


def resume(task: Task, now: Instant) -> Task:
    require_open(task, "resume-after-close")
    if task.state == "pending":
        raise AssistError.of("resume-while-pending", f"task {task.id} is not paused, so there is nothing to resume")
    return task.but(state="pending", last_run=to_whole_text(now) if task.catch_up == "no" else task.last_run)


def close(task: Task, now: Instant) -> Task:
    require_open(task)
    return _closed(release(task), "dropped", now)


def reopen(task: Task) -> Task:
    """A recurring task is not closed by `done`; forgetting that run makes it due again."""
    if not task.is_open:
        return release(task).but(state="pending", closed="", closed_as="")
    was_done = task.recur != "once" and task.fail_count == "0"
    return task.but(last_run="", next_run="") if was_done else task


def snooze(task: Task, until: str) -> Task:
    require_open(task)
    return task.but(not_before=until)


def claim(task: Task, owner: str, now: Instant) -> Task:
    require_open(task)
    if task.holder:
        raise Busy(f"task {task.id} is held by {quote(task.holder)} since {task.claimed}; take another")
    return task.but(owner=checked_text(owner) or "user", claimed=to_whole_text(now))


def release(task: Task) -> Task:
    return task.but(owner="", claimed="") if task.claimed else task


def require_open(task: Task, outcome: str = "closed") -> None:
    if not task.is_open:
        raise AssistError.of(outcome, f"task {task.id} is closed; `assist tasks reopen {task.id}` opens it again")


def _closed(task: Task, how: str, when: Instant) -> Task:
    return task.but(state="done", closed=to_whole_text(when), closed_as=how)


def _require_pending(task: Task, verb: str) -> None:
    require_open(task, f"{verb}-after-close")
    if task.state == "paused":
        raise AssistError.of(f"{verb}-while-paused", f"task {task.id} is paused; `assist tasks resume {task.id}` first")
