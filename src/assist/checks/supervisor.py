"""The job `check`: runs one check, detached from the round that found it due.

The run is written down before the launch and its result before the book, so that after a crash the next
supervisor knows whether to run the check again or only to record it.
"""

from __future__ import annotations

from assist import shell
from assist.book import store, transitions
from assist.book.slots import slot_after
from assist.book.task import Task
from assist.checks import history
from assist.checks.history import CheckRun
from assist.due.survey import Survey
from assist.errors import Invalid, NotFound
from assist.home import Home
from assist.jobs import Job
from assist.timing.instants import Instant, from_text, to_text, whole_second

DEFAULT_TIMEOUT = "10m"


def work(job: Job, as_of: str, last_run: str, fail_count: str) -> bool:
    """The arguments are what the round saw. False if the check is no longer that round's to run."""
    home = job.home
    with store.lock(home):
        task = _still_due(home, job.subject)
        if task is None or (task.last_run, task.fail_count) != (last_run, fail_count):
            return False
        runs = history.read(home, task.id)
        last = runs[-1] if runs and runs[-1].previous_run == task.last_run else None
        if last and job.ended_an_orphan and not last.result:
            last.result, last.output = "timeout", shell.timed_out(task.timeout or DEFAULT_TIMEOUT)
        elif runs and runs[-1].as_of == from_text(as_of):
            return False  # another of this round's supervisors has had its turn
        if last and last.result:
            _record(home, task.id, runs)
            return True
        runs.append(CheckRun(time=whole_second(home.clock()), as_of=from_text(as_of), previous_run=task.last_run))
        history.write(home, task.id, runs)
    _run(job, task, runs[-1])
    _record(home, task.id, runs)
    return True


def _still_due(home: Home, task_id: str) -> Task | None:
    try:
        task = store.read(home, task_id).task
    except (Invalid, NotFound):
        return None
    is_runnable = task.command and not store.untrusted(home, task.id)
    return task if is_runnable and Survey(home).judge(task).status == "due" else None


def _run(job: Job, task: Task, run: CheckRun) -> None:
    folder, timeout = task.repo or job.home.root, task.timeout or DEFAULT_TIMEOUT
    variables = {"ASSIST_TASK_ID": task.id}
    command = shell.Command(
        job.home, task.command, folder, timeout, variables, merge_stderr=True, lease=job.lease
    ).run()
    run.result = "timeout" if command.child.timed_out else "failed" if command.failure else "passed"
    run.exit = None if command.start_error else command.child.code
    run.seconds, run.output = command.seconds, command.output(history.OUTPUT_KEPT)


def _record(home: Home, task_id: str, runs: list[CheckRun]) -> None:
    try:
        history.write(home, task_id, runs)
    finally:  # on a full disk the book may still take the result
        is_recorded = _record_in_book(home, task_id, runs[-1])
    if is_recorded:
        runs[-1].previous_run = None  # a `last_run` that is reset by hand now asks for a new run
        history.write(home, task_id, runs)


def _record_in_book(home: Home, task_id: str, run: CheckRun) -> bool:
    def change(task: Task) -> Task:
        if task.state != "pending" or task.last_run != run.previous_run:
            run.note = f"not recorded: the task was {'paused' if task.state == 'paused' else 'settled'} during the run"
            return task
        transition = transitions.done if run.result == "passed" else transitions.fail
        recorded = transition(task, to_text(run.as_of), _next_run(task, run.as_of))
        was_snoozed_meanwhile = task.not_before > to_text(run.time)
        return recorded.but(not_before=task.not_before) if was_snoozed_meanwhile else recorded

    try:
        store.update(home, task_id, change)
    except (Invalid, NotFound):
        return False  # its file went bad meanwhile; once that is mended, the next round records the result
    return True


def _next_run(task: Task, as_of: Instant) -> str:
    try:
        slot = slot_after(task, as_of)
    except Invalid:
        return ""
    return "" if slot is None else to_text(slot)
