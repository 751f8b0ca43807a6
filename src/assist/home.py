"""What every command is given: the root, the clock, and whether a person is there."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping

from assist.errors import Invalid, NoRoot, Refused
from assist.system import paths
from assist.text import quote
from assist.timing.instants import Instant
from assist.timing.spellings import read_instant


class Home:
    """`owner` is the name under which the caller takes locks, if it has one.

    `goal` and `task_id` are what it was started to work on, if `assist` started it.
    """

    def __init__(
        self,
        root: str,
        clock: Callable[[], Instant],
        unattended: bool = False,
        owner: str = "",
        goal: str = "",
        task_id: str = "",
    ) -> None:
        self.root = root
        self.clock = clock
        self.unattended = unattended
        self.owner = owner
        self.goal = goal or (owner[5:] if owner.startswith("goal:") else "")
        self.task_id = task_id
        self._why_no_person = "ASSIST_UNATTENDED is set"

    @classmethod
    def from_environment(cls, environ: Mapping[str, str], needs_root: bool = True) -> Home:
        root, clock = _root(environ) if needs_root else "", _clock(environ.get("ASSIST_NOW", ""))
        caller = (environ.get(name, "") for name in ("ASSIST_LOCK_OWNER", "ASSIST_GOAL", "ASSIST_TASK_ID"))
        return cls(root, clock, is_unattended(environ), *caller)

    def through(self, channel: str) -> Home:
        """For a call that comes through something, such as "MCP", behind which there need be no person."""
        home = Home(self.root, self.clock, True, self.owner, self.goal, self.task_id)
        home._why_no_person = f"this came through {channel}"
        return home

    @property
    def author(self) -> str:
        """The name on the caller's notes."""
        return self.owner or ("agent" if self.unattended else "user")

    def path(self, relative: str) -> str:
        return f"{self.root}/{relative}"

    def require_person(self, action: str) -> None:
        self.leave_to_person(f"run `{action}`")

    def leave_to_person(self, deed: str) -> None:
        if self.unattended:
            raise Refused(f"only a person may {deed}, and {self._why_no_person}; leave it to them")


def is_unattended(environ: Mapping[str, str]) -> bool:
    return environ.get("ASSIST_UNATTENDED", "") not in ("", "0")


def _root(environ: Mapping[str, str]) -> str:
    if environ.get("ASSIST_HOME"):
        variable, root = "ASSIST_HOME", environ["ASSIST_HOME"]
    elif environ.get("HOME"):
        variable, root = "HOME", os.path.join(environ["HOME"], ".assist")
    else:
        raise NoRoot("neither ASSIST_HOME nor HOME is set; set ASSIST_HOME to an absolute path")
    if not os.path.isabs(root := paths.respelled(root)):
        raise NoRoot(f"{variable} is the relative path {quote(environ[variable])}; make it absolute")
    if paths.is_taken(root) and not paths.is_folder(root):
        raise NoRoot(f"the root {root} is not a folder; set ASSIST_HOME to one")
    return root.rstrip("/") or "/"


def _clock(supplied: str) -> Callable[[], Instant]:
    if not supplied:
        return lambda: time.time_ns() // 1000
    try:
        now = read_instant(supplied)
    except Invalid as error:
        raise Invalid(f"ASSIST_NOW: {error}") from None
    return lambda: now
