"""What assist must know of an agent CLI. Every hook imports this, so the CLIs' modules import the rest late."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping

from assist.errors import Invalid
from assist.hints import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.agents.fields import Fields
    from assist.agents.launch import Launch
    from assist.agents.mcp_settings import Servers
    from assist.agents.story import Story

START, PROMPT, END, COMPACTION = "start", "prompt", "end", "compaction"
SERVER = "assist"  # the name of our MCP server in a CLI's settings


class Cli:
    name: str
    key_variables: tuple[str, ...]  # each can hold its key or its login token
    place_variables: tuple[str, ...]  # each chooses its settings or its endpoint
    reports_cost = False
    reports_tokens = True
    has_sandbox = False
    caveat = ""  # what keeps it from using a hook or a server that is installed

    folder_variable: str  # names the folder of its settings, which is otherwise `folder_in_home`
    folder_in_home: str

    @property
    def program(self) -> str:
        return self.name

    @property
    def account_variables(self) -> tuple[str, ...]:
        return (*self.key_variables, self.folder_variable, *self.place_variables)

    def path(self, file: str, environment: Mapping[str, str]) -> str:
        """Of a file among its settings."""
        in_home = os.path.join(environment.get("HOME", ""), self.folder_in_home)
        folder = environment.get(self.folder_variable) or in_home
        if not os.path.isabs(folder):
            fix = f"set {self.folder_variable} or HOME to an absolute path"
            raise Invalid(f"cannot find the settings of {self.name}; {fix}")
        return os.path.join(folder, file)

    def state(self, environment: Mapping[str, str], make: bool) -> list[str]:
        """Where it keeps its sessions and renews its login. A confined CLI cannot make those folders itself."""
        from assist.system import files

        folders = self._state_folders(environment)
        for folder in folders if make else ():
            files.make_folder(folder)
        return folders

    def _state_folders(self, environment: Mapping[str, str]) -> list[str]:
        return [self.path("", environment).rstrip("/")]

    def launch(self, request: Launch, environment: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        """The arguments of a run that takes its prompt from stdin, and the variables to add to `environment`."""
        raise NotImplementedError

    def servers(self, environment: Mapping[str, str]) -> Servers:
        raise NotImplementedError

    def prints(self, event: Fields) -> bool:
        """Whether a JSON object has the shape of this CLI's output."""
        raise NotImplementedError

    def read(self, event: Fields, story: Story) -> None:
        """Adds one such object to the story of its run."""
        raise NotImplementedError


class Dialect:
    """Plain text, for any CLI that hands a hook's output to its model."""

    name = "plain"
    session_key = "session_id"
    heard_at: tuple[str, ...] = (START, PROMPT)  # when an answer is sure to reach the model
    drops_early_answers = False  # to a prompt that it sends before the session's start
    advice = ""  # for the model, on how to settle a task

    def moment_of(self, payload: Mapping[str, Any]) -> str:
        """One of the four moments, or "" for an event that takes no answer of ours."""
        event = str(payload.get("hook_event_name")).lower()
        return {"sessionstart": START, "agentspawn": START, "sessionend": END}.get(event, PROMPT)

    def answer(self, moment: str, for_model: str, for_person: str) -> str:
        return for_model


class HookedCli(Cli, Dialect):
    """A CLI whose hooks we can set. The format is that of Claude Code, which Codex and Gemini follow."""

    hooks_file: str
    events: Mapping[str, str] = {START: "SessionStart", PROMPT: "UserPromptSubmit", END: "SessionEnd"}
    command_key = "command"
    has_groups = True  # whether an event lists groups of hooks, rather than hooks
    is_our_file = False

    def settings_path(self) -> str:
        return self.path(self.hooks_file, os.environ)

    def blank_settings(self) -> dict[str, Any]:
        return {}

    def hook(self, command: str, seconds: int) -> dict[str, Any]:
        return {"type": "command", "command": command, "timeout": seconds}

    def entry(self, moment: str, hook: dict[str, Any]) -> dict[str, Any]:
        """What stands in an event's list."""
        return {"hooks": [hook]} if self.has_groups else hook

    def trusts(self, event: str, hook: Mapping[str, Any]) -> bool:
        """False if it will skip the hook until the person has reviewed it."""
        return True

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
