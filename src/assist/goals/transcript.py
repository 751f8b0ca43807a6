"""What each run said and did, as readable text: `var/transcripts/<goal>/<token>.<part>`.

A transcript grows in parts. The first stays, and of the others only the last two, so it is bounded while the agent is
still printing and no reader ever sees a file rewritten.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator

from assist import locks
from assist.errors import Invalid, NotFound
from assist.goals import goal as goals
from assist.goals.goal import AgentRun, Goal
from assist.home import Home
from assist.system import files
from assist.text import last_line

PART = 256 * 1024
GOAL_LIMIT = 32 * files.MIB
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

    def size(self) -> int:
        return sum(files.status_of(self.path(part)).st_size for part in self._parts())

    def _parts(self) -> list[int]:
        endings = (name.removeprefix(f"{self._token}.") for name in files.names_in(self._folder))
        return sorted(int(ending) for ending in endings if ending.isdecimal())


def whole(home: Home, name: str, number: int) -> str:
    run = _numbered(goals.read(home, name), number)
    said = Transcript(home, name, run.token).read_on()
    if said and run.result == "rejected":
        return f"{said}assist rejected it: {last_line(run.output)}\n"
    return said or (run.output and f"{run.output}\n")


def follow(home: Home, name: str, number: int) -> Iterator[str]:
    """That run as it goes or, with 0, the latest and all that follow while the goal is active."""
    goal = goals.read(home, name)
    first = [_numbered(goal, number)] if number else goal.open_runs or goal.runs[-1:]
    passed = {run.token for run in goal.runs if run not in first}  # these have no more to show
    readers: dict[str, Transcript] = {}
    speaker = first[0].token if number else ""  # a heading marks each change of speaker
    while True:
        goal = goals.read(home, name)
        for run in goal.runs:
            if run.token not in passed and number in (0, run.number):
                if text := readers.setdefault(run.token, Transcript(home, name, run.token)).read_on():
                    yield text if speaker == run.token else f"── run {run.number}: {run.title}\n{text}"
                    speaker = run.token
                if run.result:
                    passed.add(run.token)
        is_at_work = any(
            locks.find(home, goal.owner_of(run.lane)) for run in goal.open_runs if number in (0, run.number)
        )
        if not is_at_work and (number or goal.state != "active"):
            return
        time.sleep(0.1)


def prune(home: Home, goal: Goal) -> None:
    """Keeps the transcripts of the latest runs, up to the goal's limit."""
    kept, room = set(), GOAL_LIMIT
    for run in reversed(goal.runs):
        room -= run.transcript_size
        if room >= 0 or not run.result:
            kept.add(run.token)
    for name in files.names_in(folder := _folder(home, goal.name)):
        if name.partition(".")[0] not in kept:
            files.remove(f"{folder}/{name}")


def _numbered(goal: Goal, number: int) -> AgentRun:
    for run in goal.runs:
        if run.number == number:
            return run
    raise NotFound(f"goal {goal.name} has no run {number}; `assist goal log {goal.name}` lists those that are kept")


def _folder(home: Home, goal: str) -> str:
    return home.path(f"var/transcripts/{goal}")


def _cut(data: bytes, size: int) -> tuple[bytes, bytes]:
    while size < len(data) and data[size] & 0xC0 == 0x80:  # not within a character
        size += 1
    return data[:size], data[size:]
