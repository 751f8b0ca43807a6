"""What a person at a terminal is told after changing a task: what happened, and the commands that take it back."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Iterator

from assist.book import store
from assist.book.task import FIELDS, OPTIONS, Task
from assist.cli import output
from assist.errors import AssistError
from assist.home import Home
from assist.text import fold, quote, shell_words
from assist.timing import display
from assist.timing.instants import from_text

_DID = {
    "add": "added",
    "done": "finished",
    "fail": "recorded a failure of",
    "close": "closed",
    "reopen": "reopened",
    "pause": "paused",
    "resume": "resumed",
    "snooze": "snoozed",
    "edit": "changed",
    "claim": "claimed",
    "release": "released",
    "note": "added a note to",
}
_EDITABLE = [*(key for key in FIELDS if key in OPTIONS), "goal", "verify"]


class _Seen:
    """A task at one moment, with the `--verify` that its goal keeps for it."""

    def __init__(self, task: Task, verify: str = "") -> None:
        self.task = task
        self.settings = {key: verify if key == "verify" else getattr(task, key) for key in _EDITABLE}


def with_receipt(verb: str, home: Home, args: Namespace, work: Callable[[], str]) -> str:
    if verb not in _DID:
        return work()
    earlier = _earlier(home, args)
    outcome = work()
    if after := _look(home, args, args.id):  # a command that makes or chooses its task has set it
        output.flush()
        lines = _receipt(verb, home, args, earlier.get(after.task.id), after)
        # Not `output.note`, which drops the `git@` of a URL: the way back must hold the old value whole.
        sys.stderr.write("".join(f"assist: {fold(line)}\n" for line in lines if line))
    return outcome


def _earlier(home: Home, args: Namespace) -> dict[str, _Seen]:
    """The tasks that the command may change, by id. Which one `add --update` will find is not known yet."""
    if getattr(args, "update", False):
        from assist.book.index import Index

        return {task.id: _Seen(task) for task in Index(home, may_write=False).select(True)}
    return {seen.task.id: seen} if (seen := _look(home, args, getattr(args, "id", None) or "")) else {}


def _look(home: Home, args: Namespace, task_id: str) -> _Seen | None:
    try:
        task = store.read(home, task_id).task
        if not task.goal or getattr(args, "verify", None) is None:
            return _Seen(task)
        from assist.goals import goal as goals

        return _Seen(task, goals.read(home, task.goal).state_of(task.id).verification)
    except (AssistError, OSError):
        return None  # the command itself says what is wrong


def _receipt(verb: str, home: Home, args: Namespace, before: _Seen | None, after: _Seen) -> list[str]:
    task = after.task
    name = f"{task.id} {quote(task.title, 60)}"
    notes = home.path(f"notes/{task.id}")
    if verb == "note":
        return [f"{_DID[verb]} {name}", f"to take it back, delete it from the end of {notes}"]
    if verb == "fail":
        return [
            f"{_DID[verb]} {name}, which makes {task.fail_count} in a row",
            f"to take it back, set fail_count={int(task.fail_count) - 1} in {store.path_of(home, task.id)}",
        ]
    if before is None:  # it is new, or `claim` has chosen it
        if verb == "add":
            return [f"added {name}", *_times(verb, home, task, FIELDS), _undo(task, [("close",)])]
        return [f"{_DID[verb]} {name}{_detail(verb, home, task)}", _undo(task, [("release",)])]
    changed = {key: value for key, value in before.settings.items() if value != after.settings[key]}
    if "goal" in changed:
        changed.pop("verify", None)  # the old goal still has its own
    if not changed and before.task == task:
        return [] if verb == "reopen" else [f"{name} was so already; nothing changed"]
    if verb in ("add", "edit"):
        words = [word for key, value in changed.items() for word in ("--tag" if key == "tags" else f"--{key}", value)]
        said = f"changed {', '.join(changed) or 'the record'} of {name}"
        return [said, *_times(verb, home, task, changed), _undo(task, [("edit", *words)] if words else [])]
    did = "recorded a run of" if verb == "done" and task.is_open else _DID[verb]
    kept = f"its note would stay in {notes}" if getattr(args, "note", "").strip() else ""
    return [f"{did} {name}{_detail(verb, home, task)}", _undo(task, _way_back(verb, before.task, task)), kept]


def _times(verb: str, home: Home, task: Task, new_keys: Collection[str]) -> Iterator[str]:
    """How the new times were understood, and whether anything will deliver a new task."""
    if task.is_backlog and not task.due:
        return
    from assist.attention import confirmation

    if not task.is_backlog and any(key in new_keys for key in ("trigger", "recur", "tz")):
        yield confirmation.when_due(task, home.clock())
    if "due" in new_keys:
        yield confirmation.deadline(task, home.clock())
    if verb == "add":
        yield from confirmation.delivery_gaps(home, task)


def _detail(verb: str, home: Home, task: Task) -> str:
    if verb == "snooze":
        return f" until {display.friendly(from_text(task.not_before), home.clock()) if task.not_before else 'now'}"
    return f" as {quote(task.holder)}" if verb == "claim" else ""


def _way_back(verb: str, before: Task, after: Task) -> Iterator[tuple[str, ...]]:
    """All that the change undid on its way comes back too: a pause, a claim, a snooze."""
    state = after.state
    ran = ("done", "--last-run", before.last_run) if before.last_run else ("done",)
    if not before.is_open:
        yield ran if before.is_finished and before.recur == "once" else ("close",)
        return
    if verb in ("done", "close"):
        state = "pending"
        yield ("reopen",)
    if verb in ("done", "reopen") and before.recur != "once" and before.last_run and before.fail_count == "0":
        if state == "paused":
            state = "pending"
            yield ("resume",)
        yield ran
    if before.holder != after.holder:
        yield ("claim", "--as", before.holder) if before.holder else ("release",)
    if before.not_before != after.not_before:
        yield ("snooze", before.not_before)
    if before.state != state:
        yield ("pause" if before.state == "paused" else "resume",)


def _undo(task: Task, steps: Iterable[tuple[str, ...]]) -> str:
    calls = " && ".join(shell_words("assist", "tasks", step[0], task.id, *step[1:]) for step in steps)
    return calls and f"to take it back: {calls}"
