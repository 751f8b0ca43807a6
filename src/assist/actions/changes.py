"""Recording what became of a task."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from assist.actions import own_goal, permissions
from assist.actions.register import refuse_second_copy
from assist.book import store, transitions
from assist.book.task import Task, clean
from assist.errors import Invalid
from assist.home import Home
from assist.text import quote
from assist.timing.instants import CLOCK_TOLERANCE, from_text, to_text, to_whole_text


def done(home: Home, task_id: str, last_run: str = "", next_run: str = "", note: str = "") -> Task:
    return _record_run(home, task_id, partial(transitions.done, now=home.clock()), last_run, next_run, note)


def fail(home: Home, task_id: str, last_run: str = "", next_run: str = "", note: str = "") -> Task:
    return _record_run(home, task_id, transitions.fail, last_run, next_run, note)


def add_note(home: Home, task_id: str, text: str) -> None:
    permissions.check_noting(home, store.read(home, task_id).task)
    _write_note(home, task_id, text)


def _write_note(home: Home, task_id: str, text: str) -> None:
    from assist.book import notes

    notes.add(home, task_id, own_goal.masked(home, text), home.author)


def pause(home: Home, task_id: str) -> Task:
    home.require_person("tasks pause")
    return update_unless_anothers(home, task_id, transitions.pause)


def resume(home: Home, task_id: str) -> Task:
    home.require_person("tasks resume")
    return update_unless_anothers(home, task_id, partial(transitions.resume, now=home.clock()))


def close(home: Home, task_id: str) -> Task:
    home.require_person("tasks close")
    return update_unless_anothers(home, task_id, lambda task: transitions.close(task, home.clock()))


def reopen(home: Home, task_id: str) -> Task:
    def change(task: Task) -> Task:
        if not task.is_open:
            refuse_second_copy(home, task)
        return transitions.reopen(task)

    home.require_person("tasks reopen")
    return update_unless_anothers(home, task_id, change)


def snooze(home: Home, task_id: str, until: str) -> Task:
    home.require_person("tasks snooze")
    return update_unless_anothers(
        home, task_id, lambda task: transitions.snooze(task, _times(home, task, not_before=until)["not_before"])
    )


def update_unless_anothers(home: Home, task_id: str, transition: Callable[[Task], Task]) -> Task:
    def change(task: Task) -> Task:
        permissions.check_holder(home, task)
        return transition(task)

    return store.update(home, task_id, change)


def _record_run(
    home: Home, task_id: str, transition: Callable[[Task, str, str], Task], last_run: str, next_run: str, note: str
) -> Task:
    def change(task: Task) -> Task:
        permissions.check_settling(home, task)
        # "-" is how an empty cell of `due run` comes back.
        given = _times(home, task, last_run=last_run, next_run="" if next_run == "-" else next_run)
        is_now = last_run.strip().lower() in ("", "now")
        ran = _now_for(home, task) if is_now else _checked_last_run(home, task, last_run, given["last_run"])
        changed = transition(task, ran, given["next_run"])
        if note.strip():  # first, so that a kill cannot settle the task and lose why
            _write_note(home, task.id, note)
        if task.goal and home.unattended:
            own_goal.report(home, task, is_done=transition is not transitions.fail)
            return task
        return changed

    return store.update(home, task_id, change)


def _checked_last_run(home: Home, task: Task, typed: str, understood: str) -> str:
    now, time = home.clock(), from_text(understood)
    if time > now and _moves_with_the_clock(typed, task.tz):
        raise Invalid(f"last_run: {quote(typed)} means {understood}, which is yet to come; write it like 'today 9:00'")
    # A slower worker's older time must not bring back an event that a later run has dealt with.
    is_overtaken = task.event and task.fail_count == "0" and task.last_run
    return task.last_run if is_overtaken and time < from_text(task.last_run) <= now + CLOCK_TOLERANCE else understood


def _moves_with_the_clock(typed: str, zone: str) -> bool:
    return bool(clean({"last_run": typed}, None, zone)[1])


def _now_for(home: Home, task: Task) -> str:
    if not task.event or task.recur == "once":
        return to_whole_text(home.clock())
    from assist.events.detection import ordered_now

    return to_text(ordered_now(home))


def _times(home: Home, task: Task, **typed: str) -> dict[str, str]:
    times, problems = clean(typed, home.clock(), task.tz)
    if problems:
        raise Invalid(*problems)
    return times
