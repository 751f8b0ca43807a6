"""Copilot CLI."""

from __future__ import annotations

import json

from assist.agents.cli import END, PROMPT, START, Cli

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class Copilot(Cli):
    session_key = "sessionId"
    command_key = "bash"
    has_groups = False
    is_our_file = True

    def blank_settings(self) -> dict[str, Any]:
        return {"version": 1}

    def entry(self, command: str, seconds: int) -> dict[str, Any]:
        return {"type": "command", "bash": command, "timeoutSec": seconds}

    def moment_of(self, payload: Mapping[str, Any]) -> str:
        # Its input names no event, but each event has a field that the others lack.
        return START if "source" in payload else END if "reason" in payload else PROMPT

    def answer(self, moment: str, for_model: str, for_person: str) -> str:
        return json.dumps({"additionalContext": for_model}, ensure_ascii=False)

    def notice(self, text: str) -> str:
        return self.answer(PROMPT, text, text)


CLI = Copilot("copilot", "COPILOT_HOME", ".copilot", "hooks/assist.json", "sessionStart userPromptSubmitted sessionEnd")
