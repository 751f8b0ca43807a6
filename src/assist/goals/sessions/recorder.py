"""Listens to a running agent, in a process of its own: writes the transcript, and sums up what the output says.

Reports and costs are read from the output as it is. Only then is it masked and stored, so masking changes no result.
"""

from __future__ import annotations

import contextlib
import time
from collections import Counter

from assist import agents, stored
from assist.agents.reading import Reading
from assist.goals.goal import Goal
from assist.goals.sessions.report import MOST_LINES, ReportLines
from assist.goals.sessions.secrets import Mask
from assist.goals.sessions.transcript import Transcript
from assist.hints import Any
from assist.home import Home
from assist.system import files
from assist.system.listener import Output
from assist.system.mutex import Mutex
from assist.text import printable
from assist.timing.instants import Instant

SILENCE = 30 * 60
LINGERING = 10
_LONGEST_LINE = 8 * files.MIB
_LINES_READ_CLOSELY = 20


class Summary(stored.Stored):
    """`<token>.json` beside the transcript. It is kept current, so a kill loses neither a report nor a cost."""

    FORMAT = 1

    report: list[list[str]] = []
    cost: float | None = None
    tokens: int | None = None
    session: str = ""
    denied: list[str] = []
    denied_commands: list[str] = []
    did_work: bool = False
    is_limited: bool = False
    exit: int | None = None
    trouble: str = ""  # as the agents' `Trouble` has it
    cause: str = ""
    resets_at: Instant = 0
    ended_for: str = ""  # why the recorder ended the agent
    is_whole: bool = False  # the recorder lived to the end
    ended: int = 0  # in nanoseconds


class Recorder:
    def __init__(self, home: Home, goal: str, cli: str, token: str, mask: Mask) -> None:
        self._transcript = Transcript(home, goal, token)
        self._reading = Reading(agents.named(cli) if cli else None, home.clock, self._hear)
        self._is_known_cli = bool(cli)
        self._lines, self._mask = ReportLines(token), mask
        self._summary = Summary()
        self._saved: Any = self._summary.to_data()
        self._heard: Counter[str] = Counter()
        self._alike: dict[str, list[str]] = {}  # what was said, by its masked form
        self._unfinished = {False: bytearray(), True: bytearray()}  # the last line so far, by `is_stderr`

    def listen(self, output: Output) -> None:
        # The monotonic clock stands still while the machine sleeps.
        last_sound = last_work = time.monotonic()
        for data, is_stderr in output.pieces(patience=0.5):
            now = time.monotonic()
            if data:
                self.take(data, is_stderr)
                last_sound = now
            if not self._reading.has_ended:
                last_work = now
            reason = _reason_to_end(silent_for=now - last_sound, finished_for=now - last_work)
            if reason and self._is_known_cli and not self._summary.ended_for:
                self._summary.ended_for = reason
                self._save()
                output.end_command()
        self._summary.ended = time.time_ns()
        self.finish(output.code)

    def take(self, data: bytes, is_stderr: bool) -> None:
        unfinished = self._unfinished[is_stderr]
        unfinished += data
        if b"\n" in data or len(unfinished) > _LONGEST_LINE:
            end = unfinished.rfind(b"\n") + 1 or len(unfinished)
            text = unfinished[:end].decode(errors="replace").removesuffix("\n")
            del unfinished[:end]
            self._read(text.split("\n"), is_stderr)
            self._save()

    def finish(self, code: int | None) -> None:
        for is_stderr in (False, True):
            if self._unfinished[is_stderr]:
                self.take(b"\n", is_stderr)
        summary = self._summary
        self._write([self._reading.finish(code)])
        summary.exit, summary.is_whole = code, True
        if trouble := self._reading.trouble:
            summary.trouble, summary.cause = trouble.kind, self._mask(trouble.cause)
            summary.resets_at = trouble.resets_at or 0
        self._save()

    def _read(self, lines: list[str], is_stderr: bool) -> None:
        # A flood of plain text would be slow to read line by line, and only its first and last lines can tell trouble.
        flood = "\n".join(lines[:-_LINES_READ_CLOSELY])
        if flood and not self._is_known_cli and "{" not in flood and '"' not in flood:
            first, _, middle = flood.partition("\n")
            self._write([self._reading.feed(first, is_stderr), middle])
            if not is_stderr:
                self._hear(middle)
            lines = lines[-_LINES_READ_CLOSELY:]
        self._write([self._reading.feed(line, is_stderr) for line in lines])

    def _hear(self, text: str) -> None:
        for verb, said in self._lines.found_in(text):
            self._heard[verb] += 1
            if self._heard[verb] <= MOST_LINES:
                self._summary.report.append([verb, self._masked_apart(said)])

    def _masked_apart(self, said: str) -> str:
        """Lines that differ only in a secret are numbered, or they would be taken for repeats."""
        alike = self._alike.setdefault(masked := self._mask(said), [])
        if said not in alike:
            alike.append(said)
        return masked if said == alike[0] else f"{masked} ({alike.index(said) + 1})"

    def _write(self, texts: list[str]) -> None:
        if text := "\n".join(filter(None, texts)):
            # Taking out control characters can spoil a secret that has one, or join the halves of another.
            masked = self._mask(printable(self._mask(text)))
            with contextlib.suppress(OSError):  # on a full disk the agent must still be able to print
                self._transcript.append(masked + "\n")

    def _save(self) -> None:
        summary, reading, mask = self._summary, self._reading, self._mask
        summary.cost, summary.tokens, summary.session = reading.cost, reading.tokens, mask(reading.session)
        summary.denied = list(map(mask, reading.denied))
        summary.denied_commands = list(map(mask, reading.denied_commands))
        summary.did_work, summary.is_limited = reading.did_work, reading.is_limited
        if (data := summary.to_data()) == self._saved:
            return
        for _ in range(2):  # a second try, since there may be no later save to make up for this one
            with contextlib.suppress(OSError):
                stored.save(self._transcript.path("json"), summary, durable=False)
                self._saved = data
                break


def summary_of(home: Home, goal: Goal, token: str) -> Summary:
    """Waits for the run's recorder to end."""
    transcript = Transcript(home, goal.name, token)
    with Mutex(transcript.path(0)):
        return stored.load_or_new(transcript.path("json"), Summary)


def _reason_to_end(silent_for: float, finished_for: float) -> str:
    if finished_for > LINGERING:
        return "it lingered after its final result"
    return f"it printed nothing for {SILENCE // 60} minutes" if silent_for > SILENCE else ""
