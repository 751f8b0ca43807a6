"""Knows the words of `add --update` again, though `9:00` means another instant each day.

The key `as_typed` has an entry for each time, such as `due fri = 2027-01-08T23:59:59Z`.
"""

from __future__ import annotations

from collections.abc import Mapping

from assist.book.task import Task, clean
from assist.errors import Invalid
from assist.timing.instants import DAY, SECOND, Instant, from_text
from assist.timing.spellings import read_instant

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
    is_series = task.recur != "once" and not task.event
    # It was typed when the task was added, or at the latest just before the start of its series.
    then = [from_text(task.created), *([task.start - SECOND] if is_series else [])]
    if not (entry := _entries(task).get(key)):
        return any(_meaning(key, words, moment, task) == value for moment in then)
    old, given = entry
    # A time that was edited since is set anew, but that is no reason to do a closed task again.
    if given != value and task.is_open:
        return False
    if old == words:
        return True
    agreed = (_meaning(key, old, moment, task) == _meaning(key, words, moment, task) == given for moment in then)
    if is_series and key == "trigger" and any(agreed):
        return True
    # Another spelling agrees at any moment. `today 9:00` is none of `9:00`, and asks for a new day.
    moments = [*then, then[0] + 200 * DAY, *_around(given)]
    return all(_meaning(key, old, moment, task) == (_meaning(key, words, moment, task) or "?") for moment in moments)


def _meaning(key: str, words: str, moment: Instant, task: Task) -> str | None:
    return clean({key: words}, moment, task.tz)[0].get(key)


def _around(given: str) -> list[Instant]:
    try:
        time = read_instant(given.removeprefix("at:"))
    except Invalid:  # a hand edit
        return []
    return [time - SECOND, time + SECOND]
