"""A root's one timer, whichever back end has it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property

from assist import heartbeat
from assist.book.index import Index
from assist.errors import Invalid, Unreadable
from assist.goals.listing import read_all
from assist.home import Home
from assist.system import files
from assist.timer.backends.backend import Backend, written
from assist.timer.backends.cron import Cron
from assist.timer.backends.launchd import Launchd
from assist.timer.backends.systemd import Systemd
from assist.timer.script import TickScript
from assist.timing import durations
from assist.timing.instants import DAY

BACKENDS = {backend.name: backend for backend in (Systemd, Launchd, Cron)}  # the best first


class Installation:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.script = TickScript(home)
        self._backends = {name: backend(self.script) for name, backend in BACKENDS.items()}
        self.doubts: list[str] = []

    @cached_property
    def holders(self) -> list[Backend]:
        """The back ends that have this root's timer. One that cannot tell raises, unless the timer is elsewhere."""
        found: list[Backend] = []
        for name, backend in self._backends.items():
            try:
                if backend.is_installed():
                    found.append(backend)
            except Unreadable as error:
                if self.script.backend == name:
                    raise
                self.doubts.append(f"cannot tell whether {name} has a timer for this root: {error}")
        return found

    def choose(self, name: str) -> Backend:
        """The named back end, else the one in use, else the best that the machine has."""
        if named := self._backends.get(name or self.script.backend):
            return named
        for backend in self._backends.values():
            if backend.is_available():
                return backend
        raise Invalid("found no systemd user manager, launchd or crontab; install cron, or run `assist tick --loop`")

    def period(self, given: str | None) -> str:
        usual = self.script.period or heartbeat.DEFAULT_PERIOD
        period = durations.canonical(usual if given is None else given)
        if durations.length(period) > DAY:
            raise Invalid(f"--every: {period} is too long for a timer; give at most 1d")
        return period

    def render(self, backend: Backend, period: str) -> tuple[dict[str, bytes], dict[str, bytes]]:
        """The script, and the back end's entry that runs it, each by its place."""
        script = {self.script.path: self.script.render(backend.name, period)}
        return script, backend.render(durations.seconds(period))

    def install(self, backend: Backend, period: str) -> None:
        script, entry = self.render(backend, period)
        if not backend.is_available():
            raise Invalid(f"{backend.name} needs {backend.needs}; try another --backend, or `assist tick --loop`")
        others = [holder for holder in self.holders if holder is not backend]
        with written(script):
            backend.install(entry)
            try:
                for other in others:  # only now, so that a failed switch leaves the old timer ticking
                    other.remove()
            except (Unreadable, OSError):
                backend.remove()
                raise
        self.script.forget_error()
        heartbeat.note_installed(self.home, period)

    def warnings(self, backend: Backend) -> list[str]:
        return backend.warnings(self._needed_paths())

    def _needed_paths(self) -> Iterator[str]:
        """Lazily, since few back ends care."""
        yield self.home.root
        yield from filter(os.path.isabs, TickScript(self.home).command)  # read anew: it may just have been written
        with contextlib.suppress(Unreadable):  # the tick's own error tells of that
            tasks = Index(self.home, may_write=False).open_tasks()
            yield from (task.repo for task in tasks if task.repo and task.command)
            yield from (goal.dir for goal in read_all(self.home)[0] if not goal.is_closed)

    def remove(self) -> list[Backend]:
        if not self.holders and self.doubts:
            raise Unreadable(*self.doubts)
        for holder in self.holders:
            holder.remove()
        files.remove(self.script.path)
        self.script.forget_error()
        heartbeat.note_removed(self.home)
        return self.holders
