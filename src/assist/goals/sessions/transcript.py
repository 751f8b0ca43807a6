"""What each run said and did, as readable text: `var/transcripts/<goal>/<token>.<part>`.

A transcript grows in parts. The first stays, and of the others only the last two, so it is bounded while the agent is
still printing and no reader ever sees a file rewritten.
"""

from __future__ import annotations

import contextlib
import time

from assist.errors import Invalid
from assist.goals.goal import Goal
from assist.hints import Any
from assist.home import Home
from assist.system import entries, files

PART = 256 * 1024
GOAL_LIMIT = 32 * files.MIB
_KEPT = 100
GAP = "\n[… the middle is left out …]\n"


class Transcript:
    def __init__(self, home: Home, goal: str, token: str) -> None:
        self._folder = _folder(home, goal)
        self._token = token
        self._part, self._offset = 0, 0  # how far this object has written, or read

    def path(self, ending: str | int) -> str:
        """Of a part, or of another file that lives as long as the transcript."""
        return f"{self._folder}/{self._token}.{ending}"

    def append(self, text: str) -> None:
        data = text.encode(errors="replace")
        while data:
            if self._offset >= PART:
                self._part, self._offset = self._part + 1, 0
                if self._part > 2:
                    files.remove(self.path(self._part - 2))
            piece, data = _cut(data, PART - self._offset)
            files.append(self.path(self._part), piece)
            self._offset += len(piece)

    def read_on(self) -> str:
        """What has come since the last call."""
        text = ""
        for part in self._parts():
            if part < self._part:
                continue
            offset = self._offset if part == self._part else 0
            with contextlib.suppress(FileNotFoundError, Invalid):
                data = files.read_part(self.path(part), offset, 2 * PART)
                if part > self._part + 1 or (part > self._part and self._offset < PART):
                    text += GAP  # what lay between was removed before it was read
                text += data.decode(errors="replace")
                self._part, self._offset = part, offset + len(data)
        return text

    def ending(self, size: int) -> str:
        data = b""
        for part in self._parts()[-2:]:
            with contextlib.suppress(FileNotFoundError, Invalid):
                data += files.read_part(self.path(part), -size, size)
        return data[-size:].decode(errors="replace")

    def silent_for(self) -> float | None:
        """In seconds."""
        try:
            return max(time.time() - files.status_of(self.path(self._parts()[-1])).st_mtime, 0)
        except (OSError, IndexError):
            return None

    def _parts(self) -> list[int]:
        endings = (name.removeprefix(f"{self._token}.") for name in files.names_in(self._folder))
        return sorted(int(ending) for ending in endings if ending.isdecimal())


def prune(home: Home, goal: Goal) -> None:
    """Keeps the transcripts of the latest runs, up to the goal's limits."""
    folder, at_work = _folder(home, goal.name), {run.token for run in goal.open_runs}
    found: dict[str, dict[str, Any]] = {}
    for name in files.names_in(folder):
        if (token := name.partition(".")[0].partition("r")[0]) not in at_work and (
            status := entries.status(f"{folder}/{name}")
        ):
            found.setdefault(token, {})[name] = status
    newest_first = sorted(found.values(), key=lambda parts: -max(part.st_mtime_ns for part in parts.values()))
    room = GOAL_LIMIT
    for number, parts in enumerate(newest_first):
        room -= sum(part.st_size for part in parts.values())
        for name in parts if room < 0 or number >= _KEPT else ():
            files.remove(f"{folder}/{name}")


def _folder(home: Home, goal: str) -> str:
    return home.path(f"var/transcripts/{goal}")


def _cut(data: bytes, size: int) -> tuple[bytes, bytes]:
    while size < len(data) and data[size] & 0xC0 == 0x80:  # not within a character
        size += 1
    return data[:size], data[size:]
