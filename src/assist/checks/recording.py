"""Brings a run's result into the book. The history is the second witness of what ran, if the book forgets."""

from __future__ import annotations

from assist.book import store, transitions
from assist.book.slots import slot_after
from assist.book.task import Task
from assist.checks import history, pacing
from assist.checks.history import CheckRun
from assist.config import Config
from assist.errors import Invalid, NotFound, Unreadable
from assist.events import detection
from assist.events.sources import CHECK_FAILED
from assist.home import Home
from assist.timing.instants import CLOCK_TOLERANCE, Instant, from_text, to_text, whole_second


def is_missing_from_book(task: Task, runs: list[CheckRun], now: Instant) -> bool:
    """Whether the task knows nothing of its last run: after a crash, a full disk, an older buffer or `reopen`."""
    if not runs or pacing.was_moved_past(task, runs[-1].as_of):
        return False
    run, last_run = runs[-1], from_text(task.last_run) if task.last_run else 0
    # `tasks done` writes whole seconds.
    return run.previous_run == task.last_run or last_run < whole_second(run.as_of) <= now + CLOCK_TOLERANCE


def last_turned_red(events: detection.Events, task_id: str) -> Instant:
    found = events.ledger.latest(CHECK_FAILED, task_id.lower(), are_files=False)
    return found[0] if found else 0


def record(home: Home, task: Task, runs: list[CheckRun]) -> None:
    """Writes down the last of `runs`, unless the task has been settled since it was as `task` is."""
    try:
        history.write(home, task.id, runs)
    finally:  # on a full disk the book may still take the result
        is_recorded = _record_in_book(home, task, runs[-1])
    if is_recorded:
        runs[-1].previous_run = None
        history.write(home, task.id, runs)


def _record_in_book(home: Home, before: Task, run: CheckRun) -> bool:
    def change(task: Task) -> Task:
        if task.state == "paused":
            run.note = "not recorded until it is resumed: the task was paused during the run"
            return task
        is_settled = task.last_run != before.last_run and not is_missing_from_book(task, [run], home.clock())
        if is_settled or not task.is_open:
            run.note = "not recorded: the task was settled during the run"
            return task
        run.note = None
        if run.result != "passed":
            _raise_event(home, task.id, run)
        transition = transitions.done if run.result == "passed" else transitions.fail
        recorded = transition(task, to_text(run.as_of), _next_run(task, run.as_of))
        recorded = _open_for_what_is_new(recorded, run)
        was_snoozed_meanwhile = task.not_before > to_text(run.time)
        return recorded.but(not_before=task.not_before) if was_snoozed_meanwhile else recorded

    try:
        store.update(home, before.id, change)
    except (Invalid, NotFound):
        return False  # its file went bad meanwhile; once that is mended, the next round records the result
    return True


def _open_for_what_is_new(task: Task, run: CheckRun) -> Task:
    """A run does not settle a one-off that has been given another command, event or later time since it began."""
    if task.recur != "once":
        return task
    if task.command and run.command not in (None, history.checksum(task.command)):
        run.note = "the task stays pending: it was given another command during the run"
        return transitions.reopen(task).but(fail_count="0")
    if run.trigger not in (None, task.trigger) and (task.event or pacing.was_moved_past(task, run.as_of)):
        run.note = "the task stays pending: it was given another trigger during the run"
        return transitions.reopen(task)
    return task


def _raise_event(home: Home, task_id: str, run: CheckRun) -> None:
    """It comes before the book, so a crash cannot lose it; the ledger tells whether it was raised before a crash."""
    if run.last_red is not None and last_turned_red(detection.Events(home, Config(home)), task_id) <= run.last_red:
        try:
            detection.emit(home, CHECK_FAILED, task_id.lower())
        except Unreadable:
            return  # every view tells of a damaged ledger, which must not hide the failure too


def _next_run(task: Task, as_of: Instant) -> str:
    try:
        slot = slot_after(task, as_of)
    except Invalid:
        return ""
    return "" if slot is None else to_text(slot)
