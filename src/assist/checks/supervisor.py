"""The job `check`: runs one task's command, detached from the round that found it due.

The run is written down before the launch and its result before the book, so that after a crash the next
supervisor knows what is left to record.
"""

from __future__ import annotations

from assist import shell
from assist.book import store
from assist.book.task import Task
from assist.checks import history, pacing, recording
from assist.checks.history import CheckRun
from assist.due.survey import Survey
from assist.errors import Invalid, NotFound
from assist.home import Home
from assist.jobs import Job
from assist.timing.instants import from_text, whole_second

DEFAULT_TIMEOUT = "10m"


def work(job: Job, as_of: str, last_run: str, fail_count: str, caller: str) -> str:
    """The arguments are what the round saw. Says what it did: `ran`, `recorded`, `restored`, or "" for nothing."""
    home, did = job.home, ""
    with store.lock(home):
        task = _runnable(home, job.subject)
        if task is None or (task.last_run, task.fail_count) != (last_run, fail_count):
            return did
        runs = history.read(home, task.id)
        if recording.is_missing_from_book(task, runs, home.clock()):
            did = _catch_up(job, task, runs)
            task = _runnable(home, task.id)
        survey = Survey(home)
        if task is None or not (caller == "person" or _is_its_turn(survey, task, runs, as_of)):
            return did
        run = CheckRun(time=whole_second(home.clock()), as_of=from_text(as_of), previous_run=task.last_run)
        run.trigger, run.command = task.trigger, history.checksum(task.command)
        run.retry = pacing.retry_number(survey, task, runs)
        run.last_red = recording.last_turned_red(survey.events, task.id) if task.fail_count == "0" else None
        runs.append(run)
        history.write(home, task.id, runs)
    job.note_started()
    _run(job, task, run)
    recording.record(home, task, runs)
    return "ran"


def _runnable(home: Home, task_id: str) -> Task | None:
    try:
        task = store.read(home, task_id).task
    except (Invalid, NotFound):
        return None
    return task if task.command and task.state == "pending" and not store.untrusted(home, task.id) else None


def _catch_up(job: Job, task: Task, runs: list[CheckRun]) -> str:
    """We hold the lease, so a run with no result is over."""
    run = runs[-1]
    did = "restored" if run.result and run.previous_run is None else "recorded"
    if not run.result and job.ended_an_orphan:
        run.result, run.output = "timeout", shell.timed_out(task.timeout or DEFAULT_TIMEOUT)
    elif not run.result:
        run.result, run.output = "interrupted", history.INTERRUPTED
    recording.record(job.home, task, runs)
    return did


def _is_its_turn(survey: Survey, task: Task, runs: list[CheckRun], as_of: str) -> bool:
    if runs and runs[-1].as_of == from_text(as_of):
        return False  # another of this round's supervisors has had its turn
    verdict = survey.judge(task)
    return verdict.status == "due" and not pacing.withheld_until(survey, verdict, runs)


def _run(job: Job, task: Task, run: CheckRun) -> None:
    folder, timeout = task.repo or job.home.root, task.timeout or DEFAULT_TIMEOUT
    variables = {"ASSIST_TASK_ID": task.id}
    command = shell.Command(
        job.home, task.command, folder, timeout, variables, merge_stderr=True, lease=job.lease
    ).run()
    run.result = "timeout" if command.child.timed_out else "failed" if command.failure else "passed"
    run.exit = None if command.start_error else command.child.code
    run.seconds, run.output = command.seconds, command.output(history.OUTPUT_KEPT)
