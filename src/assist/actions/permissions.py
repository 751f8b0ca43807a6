"""All that an unattended caller may do. A command that is not named here is for persons."""

from __future__ import annotations

from collections.abc import Mapping

from assist.book.task import Task
from assist.book.values import checked_text
from assist.errors import Refused
from assist.hints import Any
from assist.home import Home
from assist.text import fold, quote

_READING = (
    *("status", "next", "doctor", "report", "tasks list", "tasks show", "patrol log", "schedule status", "lock list"),
    *("export", "goal diff"),
    *("tasks ready", "due next", "due why", "due preview", "due agenda", "goal status", "goal log", "goal host"),
)
_ROUNDS = ("tick", "patrol run", "due run", "due events", "due emit", "sync", "wake run", "wake begin", "wake end")
_SERVING = ("hook run", "mcp", "mcp serve")
_OWN_WORK = (
    *("tasks add", "tasks note", "tasks done", "tasks fail", "tasks claim", "tasks release"),
    *("lock claim", "lock run", "lock release", "goal block", "goal pause"),
)
_ONLY_TO_PRINT = ("hook install", "schedule install")


def check_command(home: Home, name: str, given: Mapping[str, Any]) -> None:
    if name not in (*_READING, *_ROUNDS, *_SERVING, *_OWN_WORK) and not (name in _ONLY_TO_PRINT and given["print"]):
        home.require_person(name)
    # The lock of `lock run` goes with its command, so it is the caller's under any name.
    if name in ("lock claim", "lock release") and home.owner and given["owner"] not in (None, "", home.owner):
        home.leave_to_person(f"take or release a lock as {quote(given['owner'])}, since you are {quote(home.owner)}")


def act_as(home: Home, owner: str | None) -> None:
    """Gives the caller the owner name that it asks for, if it asks for one."""
    if name := checked_text(owner or ""):
        if home.owner not in ("", name):
            home.leave_to_person(f"act as {quote(name)}, since you are {quote(home.owner)}")
        home.owner = name


def check_holder(home: Home, task: Task) -> None:
    """A person, who has no owner name, may change, settle or release anyone's task."""
    if task.holder not in ("", fold(home.author)) and (home.owner or home.unattended):
        advice = "leave it to them" if home.owner else "if that is you, give that name as the owner (--as)"
        raise Refused(f"task {task.id} is held by {quote(task.holder)}; {advice}")


def check_settling(home: Home, task: Task) -> None:
    """Whether a step is the caller's own is for its goal to say."""
    check_holder(home, task)
    if task.command:
        home.leave_to_person(f"settle task {task.id} without running its command")


def check_noting(home: Home, task: Task) -> None:
    """A step's notes are read by whoever works on it, so they could steer another goal."""
    if task.command or task.goal not in ("", home.goal):
        home.leave_to_person(f"add a note to task {task.id}, which has a command or is another goal's")
