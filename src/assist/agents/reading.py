"""Reads a run's output as it comes, in bounded memory. What is not understood is plain text."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Callable

from assist import agents
from assist.agents.cli import Cli
from assist.agents.fields import Fields
from assist.agents.story import Story
from assist.agents.trouble import BUDGET, LAUNCH, LIMIT, TRY_LATER, Trouble, in_sentence
from assist.text import without_colours
from assist.timing.instants import Instant

_LARGEST_OBJECT = 4 << 20
_LAST_REMARKS = 8  # a CLI follows its reason with advice and statistics
_LONGEST_REMARK = 1000
_KILLED = range(129, 160)  # as a shell reports a signal
_COMPLAINT = re.compile(r"\b(error|unknown|invalid)\b", re.IGNORECASE)
# No network, or a crash: of two opencodes that set up its database at once, one fails.
_MAY_PASS = re.compile(
    r"^Error: Unexpected error|ENOTFOUND|EAI_AGAIN|ECONN|ETIMEDOUT|fetch failed|network", re.IGNORECASE
)


class Reading(Story):
    """`feed` and `finish` return text for the transcript, and `on_said` gets the text in which reports may stand.

    Both are whole lines, with no newline after the last. With no `cli`, any CLI is known by the shape of its output.
    """

    def __init__(self, cli: Cli | None, clock: Callable[[], Instant], on_said: Callable[[str], None]) -> None:
        super().__init__(clock, on_said)
        self.trouble: Trouble | None = None
        self._cli = cli
        self._candidates = [cli] if cli else [agents.named(name) for name in agents.NAMES]
        self._held: list[str] = []  # the beginning of what may be indented JSON
        self._held_size = 0
        self._remarks: deque[tuple[str, Instant]] = deque(maxlen=_LAST_REMARKS)  # plain lines since the last work
        self._first_complaint = ""

    @property
    def is_limited(self) -> bool:
        if self._error:
            return self._error.kind == LIMIT or not (self._error.kind or self.has_ended)
        last = in_sentence(*self._remarks[-1]) if self._remarks and not self.has_ended else None
        return bool(last and last.kind == LIMIT)

    def feed(self, line: str, is_stderr: bool) -> str:
        if is_stderr:
            self._remark(line)
            self._shown.append(line)
        elif not (self._held and self._hold(line)):
            if line.rstrip() in ("{", "["):
                self._held, self._held_size = [line], 0
            else:
                self._take([line])
        return self._transcript()

    def finish(self, exit_code: int | None) -> str:
        self._release()
        self._end_line()
        self.trouble = self._trouble(exit_code)
        return self._transcript()

    def _transcript(self) -> str:
        text, self._shown = "\n".join(self._shown), []
        return text

    def _hold(self, line: str) -> bool:
        """Whether the line belongs to the JSON that has begun."""
        is_inside, is_last = line.startswith((" ", "\t")), line.rstrip() in ("}", "]")
        if is_inside or is_last:
            self._held.append(line)
            self._held_size += len(line) + 1
        if not is_inside or self._held_size > _LARGEST_OBJECT:
            self._release()
        return is_inside or is_last

    def _release(self) -> None:
        lines, self._held = self._held, []
        self._take(lines)

    def _take(self, lines: list[str]) -> None:
        # Claude Code can print all its events as one list.
        understood = [self._read(event) for event in _events("\n".join(lines))]
        if not any(understood):
            self._end_line()
            for line in lines:
                self._remark(line)
                self._pass_on(line)

    def _read(self, event: Fields) -> bool:
        if cli := next((cli for cli in self._candidates if cli.prints(event)), None):
            cli.read(event, self)
        elif result := event["result"].text:
            self.say(result)
        else:
            return False
        return True

    def _work(self) -> None:
        super()._work()
        self._remarks.clear()

    def _remark(self, line: str) -> None:
        """Stack traces are left out, so that they do not push the reason out of sight. So is quoted JSON."""
        line = without_colours(line[:_LONGEST_REMARK])
        if (line and line[0] not in " \t{}[]") or line.startswith("[API"):
            self._remarks.append((line, self._clock()))
            # The first line stands in for a complaint until there is one.
            is_better = _COMPLAINT.search(line) and not _COMPLAINT.search(self._first_complaint)
            if is_better or not self._first_complaint:
                self._first_complaint = line

    def _trouble(self, exit_code: int | None) -> Trouble | None:
        error = self._error
        if error and error.kind and (self.has_ended or exit_code != 0):
            return error if self._cli or error.kind != BUDGET else None
        if exit_code == 0 or (self.has_ended and not error):
            return None
        for remark in reversed(self._remarks):
            if said := in_sentence(*remark):
                return said
        is_refusal = exit_code and exit_code > 0 and exit_code != TRY_LATER and exit_code not in _KILLED
        if self._cli and is_refusal and not (self.did_work or error or _MAY_PASS.search(self._first_complaint)):
            return Trouble(LAUNCH, self._first_complaint or f"{self._cli.program} exited {exit_code} and said nothing")
        return None


def _events(text: str) -> list[Fields]:
    if not text.lstrip().startswith(("{", "[")):
        return []
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return []
    return Fields(value).members if isinstance(value, list) else [Fields(value)]
