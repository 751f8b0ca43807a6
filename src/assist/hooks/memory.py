"""`var/hooks/<cli>-<session>`: what a session has been shown. Losing it only repeats a reminder."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from assist import stored
from assist.agents.cli import START
from assist.attention.items import Item
from assist.errors import AssistError, Invalid
from assist.home import Home
from assist.hooks.call import Call
from assist.system import files, paths
from assist.system.mutex import Mutex

SESSIONS_KEPT = 200
_PATIENCE = 3  # after that, better twice than never


class Shown(stored.Stored):
    FORMAT = 1

    started: bool = False
    first_sent: int = 0  # the CLI's time for the first call that was answered
    shown: dict[str, int] = {}  # the level of each item


class Memory:
    """With no `path`, nothing is remembered."""

    def __init__(self, path: str, call: Call) -> None:
        self._path = path
        self._before = before = self._read()
        self._has_started = before.started or call.moment == START
        self._first_sent = before.first_sent or call.sent
        is_late_start = self._has_started and not before.started and call.sent >= self._first_sent
        has_forgotten = call.begins_afresh or (is_late_start and call.dialect.drops_early_answers)
        self._levels = {} if has_forgotten else dict(before.shown)

    def news(self, items: list[Item]) -> list[Item]:
        levels = self._levels
        return [item for item in items if (shown := levels.get(item.key)) is None or item.level > shown]

    def keep_only(self, standing: Iterable[Item]) -> None:
        """Whatever has gone or eased is news again when it comes back."""
        if levels := self._levels:
            self._levels = {key: min(levels[key], item.level) for item in standing if (key := item.key) in levels}

    def note(self, shown: list[Item]) -> None:
        self._levels.update((item.key, item.level) for item in shown)

    def save(self) -> None:
        if not self._path or (self._has_started, self._levels) == (self._before.started, self._before.shown):
            return
        if not paths.is_taken(self._path):
            _make_room(os.path.dirname(self._path))
        shown = Shown(started=self._has_started, first_sent=self._first_sent, shown=self._levels)
        stored.save(self._path, shown, durable=False)

    def erase(self) -> None:
        if self._path:
            files.remove(self._path)

    def _read(self) -> Shown:
        try:
            return stored.load_or_new(self._path, Shown)
        except (OSError, Invalid):
            return Shown()


@contextmanager
def memory_of(home: Home, call: Call) -> Iterator[Memory]:
    """Hooks that answer take turns, since a CLI can run a session's start and its first prompt side by side."""
    path = ""
    with ExitStack() as turn:
        if call.conversation and paths.is_folder(home.root):
            path = home.path(f"var/hooks/{call.dialect.name}-{_file_name(call.conversation)}")
        if path and call.is_heard:
            with suppress(AssistError, OSError):
                turn.enter_context(Mutex(home.path("var/hooks.lock"), _PATIENCE))
        yield Memory(path, call)


def _file_name(conversation: str) -> str:
    if len(conversation) <= 64 and conversation.isascii() and conversation.replace("-", "").isalnum():
        return conversation  # as every CLI's ids are, which spares them the import
    import hashlib

    return hashlib.sha256(conversation.encode()).hexdigest()


def _make_room(folder: str) -> None:
    """A CLI that is killed never says that its session has ended."""
    sessions = [f"{folder}/{name}" for name in files.names_in(folder)]
    if len(sessions) >= SESSIONS_KEPT:
        for path in sorted(sessions, key=_last_written)[: 1 - SESSIONS_KEPT]:
            files.remove(path)


def _last_written(path: str) -> int:
    try:
        return files.status_of(path).st_mtime_ns
    except FileNotFoundError:
        return 0  # another hook is making room too
