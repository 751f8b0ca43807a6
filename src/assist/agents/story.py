"""What has happened in a run so far. Each CLI's module tells it, in these few verbs."""

from __future__ import annotations

from collections.abc import Callable

from assist.agents import resets, trouble
from assist.agents.fields import Fields
from assist.agents.trouble import Trouble
from assist.text import clip, fold, without_colours
from assist.timing.instants import Instant

MOST_DENIALS = 20
_MOST_OPEN_CALLS = 200
_LONGEST_NAME = 2000
_LONGEST_LINE = 1 << 16
_OUTPUT_LINES, _OUTPUT_SIZE = 10, 1500


class Story:
    def __init__(self, clock: Callable[[], Instant], on_said: Callable[[str], None]) -> None:
        self.cost: float | None = None
        self.tokens: int | None = None
        self.session = ""
        self.denied: list[str] = []
        self.denied_commands: list[str] = []
        self.has_ended = False
        self.did_work = False
        self._clock = clock
        self._on_said = on_said
        self._shown: list[str] = []
        self._error: Trouble | None = None  # the last one, unless work has followed it
        self._calls: dict[str, tuple[str, str]] = {}  # the tool and the command of each call without a result
        self._spent_before = (0.0, 0)  # in earlier sessions: a runner may start several
        self._last_said = 0  # as a hash
        self._unfinished: list[str] = []  # the pieces of a line
        self._unfinished_size = 0

    def begin(self, session: str) -> None:
        if (session := clip(fold(session), 200)) and session != self.session:
            self.session = session
            self._spent_before = (self.cost or 0.0, self.tokens or 0)

    def say(self, text: str, is_repeat: bool = False) -> None:
        """The agent's own words. With `is_repeat`, they may be the ones that it has just said."""
        if text.strip() and not (is_repeat and hash(text) == self._last_said):
            self._work()
            self._last_said = hash(text)
            self._pass_on(text.rstrip("\n"))

    def say_piece(self, piece: str) -> None:
        self._work()
        *ends, rest = piece.split("\n")
        for end in ends:
            self._extend_line(end)
            self._end_line()
        self._extend_line(rest)

    def show(self, text: str) -> None:
        """For the transcript alone."""
        self._end_line()
        if text.strip():
            self._shown.append(text)

    def call(
        self, call_id: str, tool: str, command: str = "", edited: str = "", arguments: Fields | None = None
    ) -> None:
        self._work()
        if len(self._calls) >= _MOST_OPEN_CALLS:
            del self._calls[next(iter(self._calls))]
        tool, command = clip(fold(tool), _LONGEST_NAME), clip(command, _LONGEST_NAME)
        self._calls[call_id[:_LONGEST_NAME]] = (tool, command)
        subject = next((text for each in arguments.members if (text := each.text)), "") if arguments else ""
        other = f"edit {edited}" if edited else f"{tool} {subject}"
        self.show(f"$ {command}" if command else clip(fold(other), 300))

    def answer(self, call_id: str, output: str) -> None:
        self._calls.pop(call_id, None)
        lines = without_colours(output[-_OUTPUT_SIZE:]).strip().splitlines()
        self.show("\n".join(f"  {fold(line)}" for line in lines[-_OUTPUT_LINES:]))

    def deny(self, call_id: str, tool: str = "", command: str = "") -> None:
        tool, command = self._calls.pop(call_id, (fold(tool), command))
        name = clip(command or tool, _LONGEST_NAME)
        if name and name not in self.denied and len(self.denied) < MOST_DENIALS:
            self.denied.append(name)
            if command:
                self.denied_commands.append(name)
            self.show(f"denied: {name}")

    def spend(self, cost: float | None = None, tokens: float | None = None, is_total: bool = False) -> None:
        """With `is_total`, this is all that the session has spent."""
        cost_before, tokens_before = self._spent_before if is_total else (self.cost or 0.0, self.tokens or 0)
        if cost is not None:
            self.cost = round(cost_before + cost, 9)
        if tokens is not None:
            self.tokens = tokens_before + int(tokens)

    def fail(self, message: str, status: float | None = None, kind: str = "", resets_at: float | None = None) -> None:
        """An error of the CLI or its service, which it may yet get over. `resets_at` is in epoch seconds."""
        now, earlier = self._clock(), self._error
        self._error = error = trouble.in_error(message or "it gave no reason", now, status, kind)
        if error.kind == trouble.LIMIT:
            # One limit comes as several events, of which the first is the most exact.
            known = resets.reset_at(resets_at, now) or (earlier and earlier.resets_at)
            error.resets_at = known or error.resets_at
        if not earlier or earlier.cause != error.cause:
            self.show(f"error: {error.cause}")

    def end(self, is_success: bool = False) -> None:
        self._end_line()
        self.has_ended = True
        if is_success:
            self._error = None

    def _work(self) -> None:
        self.did_work, self.has_ended, self._error = True, False, None

    def _extend_line(self, piece: str) -> None:
        if piece := piece[: _LONGEST_LINE - self._unfinished_size]:
            self._unfinished.append(piece)
            self._unfinished_size += len(piece)

    def _end_line(self) -> None:
        if line := "".join(self._unfinished):
            self._unfinished, self._unfinished_size = [], 0
            self._pass_on(line)

    def _pass_on(self, text: str) -> None:
        self._shown.append(text)
        self._on_said(text)
