"""Finds the task that a person means by the first digits of its id."""

from __future__ import annotations

from assist.book import store
from assist.book.task import is_id
from assist.errors import Invalid, NotFound
from assist.home import Home
from assist.system import files
from assist.text import quote

_FEWEST_DIGITS = 4


def whole_id(home: Home, typed: str) -> str:
    """Closed and damaged tasks count, so that a prefix never comes to mean another task.

    A whole id means its own task, even if a longer one begins with it.
    """
    prefix = typed.strip().lower()
    if len(prefix) < _FEWEST_DIGITS or not is_id(prefix.ljust(8, "0")):
        raise Invalid(f"{quote(typed)} is no task id; give its first four or more hex digits, as `assist list` shows")
    if is_id(prefix) and files.exists(store.path_of(home, prefix)):
        return prefix
    names = [name for name in files.names_in(home.path("tasks")) if name.lower().startswith(prefix) and is_id(name)]
    if not names:
        advice = store.missing_book(home) or "`assist list --all` shows them all"
        raise NotFound(f"no task's id begins with {prefix}; {advice}")
    if len(names) > 1 and prefix not in map(str.lower, names):
        raise Invalid(
            f"{len(names)} ids begin with {prefix}; give more digits", *(_entry(home, each) for each in names)
        )
    return min(names, key=len).lower()


def _entry(home: Home, name: str) -> str:
    try:
        task = store.read_file(home, name).task
    except (Invalid, OSError):
        return f"{name} cannot be read"
    return f"{name} {quote(task.title)}" + ("" if task.is_open else " (closed)")
