"""opencode, which has no hooks."""

from __future__ import annotations

import json
from collections.abc import Mapping

from assist.agents.cli import SERVER, Cli

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.agents.fields import Fields
    from assist.agents.launch import Launch
    from assist.agents.mcp_settings import Servers
    from assist.agents.story import Story

_DENIALS = ("The user has specified a rule which prevents", "The user rejected permission")
# Git's own files, and the settings that the next run would obey.
_GUARDED = (".git", "*/.git", "*.git/*", "*opencode.json", "*opencode.jsonc", "*.opencode/*")


class Opencode(Cli):
    name = "opencode"
    key_variables = (
        "OPENCODE_API_KEY",
        "ANTHROPIC_API_KEY",
        "OPENAI_API_KEY",
        "OPENROUTER_API_KEY",
        "GEMINI_API_KEY",
        "GOOGLE_GENERATIVE_AI_API_KEY",
    )
    place_variables = ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "XDG_DATA_HOME")
    reports_cost = True
    folder_variable, folder_in_home = "XDG_CONFIG_HOME", ".config"

    def launch(self, request: Launch, environment: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        from assist.agents.launch import GIT_READS, with_parts

        # It allows all that no rule denies, and the last rule that matches decides.
        shell = {
            "*": "deny",
            **{f"{read} *": "allow" for read in GIT_READS},
            "git *--output*": "deny",
            "git *>*": "deny",
        }
        shell.update({f"{_literal(prefix)} *": "allow" for prefix in with_parts(request.prefixes)})
        shell.update({_literal(command): "allow" for command in with_parts(request.exact)})
        permissions = {
            "*_*": "deny",  # the tools of MCP servers
            f"{SERVER}_*": "allow",
            **dict.fromkeys(("external_directory", "webfetch", "websearch"), "deny"),
            "edit": {"*": "allow", **dict.fromkeys(_GUARDED, "deny")},
            "bash": shell,
        }
        if request.is_read_only:
            permissions.update(edit="deny", bash="deny")
        argv = [self.program, "run", "--format=json", f"--dir={request.folder}"]
        return argv + request.choices(), {"OPENCODE_PERMISSION": json.dumps(permissions)}

    def _state_folders(self, environment: Mapping[str, str]) -> list[str]:
        places = {"XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state", "XDG_CONFIG_HOME": ".config"}
        user = environment.get("HOME")
        return [f"{environment.get(name) or f'{user}/{place}'}/opencode" for name, place in places.items()]

    def servers(self, environment: Mapping[str, str]) -> Servers:
        from assist.agents.mcp_settings import OpencodeServers

        candidates = [self.path(f"opencode/opencode.{ending}", environment) for ending in ("json", "jsonc")]
        return OpencodeServers(self, *candidates, key="mcp")

    def prints(self, event: Fields) -> bool:
        return "type" in event and "sessionID" in event

    def read(self, event: Fields, story: Story) -> None:
        story.begin(event["sessionID"].text)
        kind, part, error = event["type"].text, event["part"], event["error"]
        if kind == "text":
            story.say(part["text"].text)
        elif kind == "tool_use":
            _read_call(part, story)
        elif kind == "step_finish":
            # A model whose price it does not know costs 0.
            story.spend(part["cost"].number or None, part["tokens"].total("input", "output", "reasoning"))
            story.spend(tokens=part["tokens"]["cache"].total("read", "write"))
            if part["reason"].text == "stop":
                story.end(is_success=True)
        elif kind == "error":
            message = error["data"]["message"].text or error["name"].text
            is_login = error["name"].text == "ProviderAuthError"
            story.fail(message, 401 if is_login else error["data"]["statusCode"].number)
            story.end()


def _literal(command: str) -> str:
    """A star cannot be escaped. `?` matches it, and far less besides."""
    return command.replace("*", "?")


def _read_call(part: Fields, story: Story) -> None:
    call, tool, state = part["callID"].text, part["tool"].text, part["state"]
    arguments, error = state["input"], state["error"].text
    command = arguments["command"].text if tool == "bash" else ""
    story.call(call, tool, command, arguments["filePath"].text if tool in ("write", "edit") else "", arguments)
    if error.startswith(_DENIALS):
        story.deny(call)
    else:
        story.answer(call, state["output"].text or error)


CLI = Opencode()
