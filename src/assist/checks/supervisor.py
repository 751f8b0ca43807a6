"""Runs one check, detached from the round that found it due.

The run is written down before the launch and its result before the book, so that after a crash the next
supervisor knows whether to run the check again or only to record it.
"""

from __future__ import annotations

import time

from assist.book import store, transitions
from assist.book.task import Task
from assist.checks import history
from assist.due.survey import Survey
from assist.due.verdict import slot_after
from assist.errors import Invalid, NotFound, describe
from assist.home import Home
from assist.system import children, leases
from assist.text import fold, last_lines
from assist.timing import durations
from assist.timing.instants import from_text, to_text, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.checks.history import Run

DEFAULT_TIMEOUT = "10m"


def supervise(survey: Survey, seen: Task) -> Run | None:
    """The run, or None if the check is no longer this round's to run."""
    home, lease_path = survey.home, history.lease_path(survey.home, seen.id)
    if orphan := leases.overdue_orphan(lease_path):
        children.end_group(orphan)
    with store.lock(home):
        task = _still_due(survey, seen)
        if task is None or leases.is_held(lease_path):
            return None
        runs = history.read(home, task.id)
        last = runs[-1] if runs and runs[-1]["previous_run"] == task.last_run else None
        if last and orphan and not last["result"]:
            last.update(result="timeout", output=_timed_out(task))
            history.write(home, task.id, runs)
        if runs and runs[-1]["as_of"] == to_text(survey.as_of_for(task)) and not orphan:
            return None  # another of this round's supervisors has had its turn
        if last and last["result"]:
            return _record(home, task.id, runs)
        runs.append(_new_run(survey, task))
        history.write(home, task.id, runs)
        lease = leases.Lease(lease_path)
    try:
        runs[-1].update(_run(home, task, lease))
        try:
            history.write(home, task.id, runs)
        finally:  # on a full disk the book may still take the result
            _record(home, task.id, runs)
    finally:
        lease.release()
    return runs[-1]


def _still_due(survey: Survey, seen: Task) -> Task | None:
    try:
        task = store.read(survey.home, seen.id).task
    except (Invalid, NotFound):
        return None
    is_unchanged = (task.last_run, task.fail_count) == (seen.last_run, seen.fail_count)
    is_runnable = task.command and not store.untrusted(survey.home, task.id)
    return task if is_unchanged and is_runnable and survey.judge(task).status == "due" else None


def _new_run(survey: Survey, task: Task) -> Run:
    started = to_whole_text(survey.home.clock())
    unknown = dict.fromkeys(("result", "exit", "seconds", "output", "note"))
    return {"time": started, "as_of": to_text(survey.as_of_for(task)), "previous_run": task.last_run, **unknown}


def _run(home: Home, task: Task, lease: leases.Lease) -> Run:
    began = time.monotonic()
    try:
        child = children.Child(
            children.shell(task.command),
            task.repo or home.root,
            home.child_environment(ASSIST_TASK_ID=task.id),
            timeout=durations.seconds(task.timeout or DEFAULT_TIMEOUT),
            merge_stderr=True,
            lease=lease,
        )
    except OSError as error:
        return {
            "result": "failed",
            "seconds": 0,
            "output": fold(f"it could not be started: {describe(error)}"),
        }
    child.wait()
    output = last_lines(bytes(child.stdout), history.OUTPUT_KEPT)
    return {
        "result": "timeout" if child.timed_out else "failed" if child.code else "passed",
        "exit": child.code,
        "seconds": round(time.monotonic() - began, 2),
        "output": f"{output}\n{_timed_out(task)}".lstrip() if child.timed_out else output,
    }


def _record(home: Home, task_id: str, runs: list[Run]) -> Run:
    run = runs[-1]

    def change(task: Task) -> Task:
        if task.state != "pending" or task.last_run != run["previous_run"]:
            meanwhile = "paused" if task.state == "paused" else "settled"
            run["note"] = f"not recorded: the task was {meanwhile} during the run"
            return task
        transition = transitions.done if run["result"] == "passed" else transitions.fail
        recorded = transition(task, run["as_of"], _next_run(task, run["as_of"]))
        was_snoozed_meanwhile = task.not_before > run["time"]
        return recorded.but(not_before=task.not_before) if was_snoozed_meanwhile else recorded

    try:
        store.update(home, task_id, change)
    except (Invalid, NotFound):
        return run  # its file went bad meanwhile; once that is mended, the next round records the result
    run["previous_run"] = None  # settled: a `last_run` that is reset by hand asks for a new run
    history.write(home, task_id, runs)
    return run


def _next_run(task: Task, as_of: str) -> str:
    try:
        slot = slot_after(task, from_text(as_of))
    except Invalid:
        return ""
    return "" if slot is None else to_text(slot)


def _timed_out(task: Task) -> str:
    return f"timed out after {task.timeout or DEFAULT_TIMEOUT}"
