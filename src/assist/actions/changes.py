"""Recording what became of a task."""

from __future__ import annotations

from assist.book import store, transitions, values
from assist.book.task import Task
from assist.errors import Invalid
from assist.home import Home
from assist.timing.instants import to_text, whole_second

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def done(home: Home, task_id: str, last_run: str = "", next_run: str = "") -> Task:
    return _record_run(home, task_id, transitions.done, last_run, next_run)


def fail(home: Home, task_id: str, last_run: str = "", next_run: str = "") -> Task:
    return _record_run(home, task_id, transitions.fail, last_run, next_run)


def pause(home: Home, task_id: str) -> Task:
    home.require_person("tasks pause")
    return store.update(home, task_id, transitions.pause)


def resume(home: Home, task_id: str) -> Task:
    home.require_person("tasks resume")
    return store.update(home, task_id, transitions.resume)


def close(home: Home, task_id: str) -> Task:
    home.require_person("tasks close")
    return store.update(home, task_id, transitions.close)


def reopen(home: Home, task_id: str) -> Task:
    from assist.actions.register import refuse_second_copy

    def change(task: Task) -> Task:
        if not task.is_open:
            refuse_second_copy(home, task)
        return transitions.reopen(task)

    home.require_person("tasks reopen")
    return store.update(home, task_id, change)


def snooze(home: Home, task_id: str, until: str) -> Task:
    home.require_person("tasks snooze")
    not_before = _times(home, not_before=until)["not_before"]
    return store.update(home, task_id, lambda task: transitions.snooze(task, not_before))


def _record_run(
    home: Home, task_id: str, transition: Callable[[Task, str, str], Task], last_run: str, next_run: str
) -> Task:
    # "-" is how an empty cell of `due run` comes back.
    given = _times(home, last_run="" if last_run == "now" else last_run, next_run="" if next_run == "-" else next_run)
    return store.update(
        home,
        task_id,
        lambda task: transition(task, given["last_run"] or _now_for(home, task), given["next_run"]),
    )


def _now_for(home: Home, task: Task) -> str:
    if not task.event or task.recur == "once":
        return to_text(whole_second(home.clock()))
    from assist.events.detection import stamp

    return to_text(stamp(home))


def _times(home: Home, **typed: str) -> dict[str, str]:
    times, problems = values.clean(typed, home.clock(), "")
    if problems:
        raise Invalid(*problems)
    return times
