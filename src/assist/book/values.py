"""Brings each value to its stored spelling, whether it was typed in a command or in a file."""

from __future__ import annotations

import os

from assist.book.task import Task
from assist.errors import Invalid
from assist.text import fold, quote
from assist.timing import durations, recurrence
from assist.timing.instants import Instant, read_instant, to_text, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

VALUE_LIMIT = 16 * 1024
KINDS = ("todo", "check")
STATES = ("pending", "paused", "done")
DEFAULTS = {"kind": "todo", "fail_count": "0", "origin": "user"}

_WHOLE_TIMES = ("created", "due", "next_run", "not_before")
_EXACT_TIMES = ("last_run", "armed")


def clean(given: Mapping[str, str], now: Instant | None, zone: str) -> tuple[dict[str, str], list[str]]:
    """The values that could be understood, and a problem for each of the others."""
    cleaned, problems = {}, []
    for key, value in given.items():
        try:
            text = checked_text(value, verbatim=key in ("command", "repo"))
            cleaned[key] = _spell(key, text, now, zone) if text else DEFAULTS.get(key, "")
        except Invalid as error:
            problems += [f"{key}: {problem}" for problem in error.args]
    return cleaned, problems


def conflicts(task: Task) -> list[str]:
    problems = []
    if task.event and task.recur.startswith(("cron:", "rrule:")):
        problems.append("recur: an event cannot follow a calendar; use once or every:, or an at: trigger")
    if task.goal and (task.recur not in ("once", "") or task.command):
        problems.append("goal: a step cannot recur or have a command; register a separate task for that")
    return problems


def checked_text(value: str, verbatim: bool = False) -> str:
    """The folded value. Folding would change what a command does or which folder is meant, so those are refused."""
    try:
        if len(value.encode()) > VALUE_LIMIT:
            raise Invalid("it is longer than 16 KiB; put the text in a file and name that")
    except UnicodeEncodeError:
        raise Invalid("it holds bytes that are not text in this locale; pass UTF-8") from None
    folded = fold(value)
    if verbatim and folded != value.strip():
        raise Invalid(f"{quote(value)} holds a line break, tab or control character; write it on one plain line")
    return folded


def is_name(text: str) -> bool:
    """Of an event or a goal."""
    return len(text) <= 64 and text[:1].isalnum() and all(each.isalnum() or each in "-_." for each in text)


def _spell(key: str, text: str, now: Instant | None, zone: str) -> str:
    if key in _WHOLE_TIMES:
        return to_whole_text(read_instant(text, now, zone, end_of_day=key == "due"))
    if key in _EXACT_TIMES:
        return to_text(read_instant(text, now, zone))
    if key in ("kind", "state"):
        choices = KINDS if key == "kind" else STATES
        if text.lower() not in choices:
            raise Invalid(f"{quote(text)} is none of {', '.join(choices)}")
        return text.lower()
    if key == "trigger":
        return _trigger(text, now, zone)
    if key == "recur":
        return recurrence.canonical(text)
    if key == "timeout":
        return durations.canonical(text)
    if key == "repo":
        if not os.path.isabs(folder := os.path.expanduser(text)):
            raise Invalid(f"{quote(text)} is a relative path; write the absolute one")
        return os.path.normpath(folder)
    if key == "fail_count":
        return str(_whole_number(text))
    if key == "step":
        for part in text.split("."):
            _whole_number(part.removeprefix("-"))
    return text


def _trigger(text: str, now: Instant | None, zone: str) -> str:
    kind, _, rest = (part.strip() for part in text.partition(":"))
    if kind.lower() == "at":
        return "at:" + _spell("created", rest, now, zone)
    event, _, subject = (part.strip() for part in rest.partition(":"))
    if kind.lower() != "on" or not is_name(event):
        raise Invalid(f"{quote(text)} is no trigger; write at:TIME, on:EVENT or on:EVENT:SUBJECT")
    return f"on:{event.lower()}:{subject}" if subject else f"on:{event.lower()}"


def _whole_number(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise Invalid(f"{quote(text)} is no whole number")
    return int(text)
