"""What agent CLIs have in common: where their settings are, and how hooks are named, set and answered."""

from __future__ import annotations

import json
import os

from assist.errors import Invalid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

START, PROMPT, END = "start", "prompt", "end"


class Dialect:
    """Plain text, for any CLI that hands a hook's output to its model."""

    name = "plain"
    session_key = "session_id"

    def moment_of(self, payload: Mapping[str, Any]) -> str:
        """START, PROMPT or END, or "" for an event that takes no answer of ours."""
        event = str(payload.get("hook_event_name")).lower()
        return {"sessionstart": START, "agentspawn": START, "sessionend": END}.get(event, PROMPT)

    def answer(self, moment: str, for_model: str, for_person: str) -> str:
        return for_model


class Cli(Dialect):
    """A CLI whose settings we can edit. The format is that of Claude Code, which Codex and Gemini follow."""

    command_key = "command"
    has_groups = True  # whether an event lists groups of hooks, rather than hooks
    is_our_file = False

    def __init__(self, name: str, variable: str, in_home: str, file: str, events: str, per_second: int = 1) -> None:
        """The settings are `file` in the folder that `variable` names, or else in the home folder's `in_home`."""
        self.name = name
        self.events = dict(zip((START, PROMPT, END), events.split()))
        self._variable, self._in_home, self._file = variable, in_home, file
        self._per_second = per_second

    def settings_path(self) -> str:
        folder = os.environ.get(self._variable) or os.path.join(os.environ.get("HOME", ""), self._in_home)
        if not os.path.isabs(folder):
            raise Invalid(f"cannot find the settings of {self.name}; set {self._variable} or HOME to an absolute path")
        return os.path.join(folder, self._file)

    def blank_settings(self) -> dict[str, Any]:
        return {}

    def entry(self, command: str, seconds: int) -> dict[str, Any]:
        return {"hooks": [{"type": "command", "command": command, "timeout": seconds * self._per_second}]}

    def moment_of(self, payload: Mapping[str, Any]) -> str:
        named = payload.get("hook_event_name", self.events[PROMPT])
        return next((moment for moment, event in self.events.items() if event == named), "")

    def answer(self, moment: str, for_model: str, for_person: str) -> str:
        context = {"hookEventName": self.events[moment], "additionalContext": for_model}
        return json.dumps({"systemMessage": for_person, "hookSpecificOutput": context}, ensure_ascii=False)

    def notice(self, text: str) -> str:
        """An answer that suits every event."""
        return json.dumps({"systemMessage": text})


PLAIN = Dialect()
