"""Knows the words of `add --update` again, though `9:00` means another instant each day.

The key `as_typed` has an entry for each time, such as `due fri = 2027-01-08T23:59:59Z`.
"""

from __future__ import annotations

from collections.abc import Mapping

from assist.book.task import Task, clean
from assist.timing.instants import SECOND, from_text

_TIMES = {"at": "trigger", "trigger": "trigger", "due": "due"}


def without_old_times(typed: Mapping[str, str], task: Task) -> dict[str, str]:
    """`typed`, but for the times that gave the task its present ones."""
    is_same_zone = typed.get("tz", task.tz).strip().lower() in (task.tz.lower(), "")
    old = [name for name, (key, words) in _times(typed).items() if is_same_zone and _gave(key, words, task)]
    return {name: value for name, value in typed.items() if name not in old}


def noting_times(typed: Mapping[str, str], task: Task) -> Task:
    entries = {**_entries(task), **{key: (words, getattr(task, key)) for key, words in _times(typed).values()}}
    return task.but(as_typed="; ".join(f"{key} {words} = {value}" for key, (words, value) in entries.items()))


def _times(typed: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """For each option that holds a time, its key and its words."""
    said = {name: " ".join(typed[name].lower().split()) for name in _TIMES if name in typed}
    return {
        name: (_TIMES[name], f"at:{words}" if name == "at" else words)
        for name, words in said.items()
        if words and not words.startswith("on")
    }


def _entries(task: Task) -> dict[str, tuple[str, str]]:
    parts = (entry.partition(" ") for entry in task.as_typed.split("; ") if " = " in entry)
    return {key: rest.rpartition(" = ")[::2] for key, _, rest in parts}


def _gave(key: str, words: str, task: Task) -> bool:
    value = getattr(task, key)
    if entry := _entries(task).get(key):
        # A time that was edited since is set anew, but that is no reason to do a closed task again.
        return entry[0] == words and (entry[1] == value or not task.is_open)
    # With no entry, ask what the words meant when it was added, or just before the start of its series.
    moments = [from_text(task.created), *([task.start - SECOND] if task.recur != "once" and not task.event else [])]
    return any(clean({key: words}, moment, task.tz)[0].get(key) == value for moment in moments)
