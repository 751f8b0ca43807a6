"""Gemini CLI."""

from __future__ import annotations

from collections.abc import Mapping

from assist.agents.cli import COMPACTION, END, PROMPT, START, HookedCli
from assist.hints import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.agents.fields import Fields
    from assist.agents.launch import Launch
    from assist.agents.mcp_settings import Servers
    from assist.agents.story import Story

_GUARDED_TOOLS = ("run_shell_command", "write_file", "replace", "web_fetch")


class Gemini(HookedCli):
    name = "gemini"
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN")
    place_variables = (
        "GOOGLE_GEMINI_BASE_URL",
        "GOOGLE_VERTEX_BASE_URL",
        "GOOGLE_GENAI_USE_VERTEXAI",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_CLOUD_PROJECT",
        "GOOGLE_CLOUD_LOCATION",
    )
    folder_variable, folder_in_home = "GEMINI_CLI_HOME", ""
    hooks_file = ".gemini/settings.json"
    events: Mapping[str, str] = {
        START: "SessionStart",
        PROMPT: "BeforeAgent",
        END: "SessionEnd",
        COMPACTION: "PreCompress",
    }
    heard_at = (PROMPT,)  # it drops the answer at the start that follows /clear or a resume
    caveat = "Gemini CLI runs no hook and no MCP server in a folder that you have not trusted"

    def hook(self, command: str, seconds: int) -> dict[str, Any]:
        return {"name": "assist", **super().hook(command, seconds * 1000)}  # with no name, it shows the whole command

    def entry(self, moment: str, hook: dict[str, Any]) -> dict[str, Any]:
        # "auto" comes before every turn, whether or not anything is then compressed.
        return {**({"matcher": "manual"} if moment == COMPACTION else {}), **super().entry(moment, hook)}

    def launch(self, request: Launch, environment: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        from assist.agents import gemini_policy

        # Without --skip-trust it will not run headless in a new folder. --policy would displace the person's own.
        mode = "default" if request.is_read_only else "auto_edit"
        argv = [self.program, "--output-format=stream-json", f"--approval-mode={mode}", "--skip-trust"]
        policies = (gemini_policy.write(request, environment), self.path(".gemini/policies", environment))
        return [*argv, *(f"--policy={path}" for path in policies), *request.choices()], {}

    def _state_folders(self, environment: Mapping[str, str]) -> list[str]:
        return [self.path(".gemini", environment)]

    def servers(self, environment: Mapping[str, str]) -> Servers:
        from assist.agents.mcp_settings import GeminiServers

        return GeminiServers(self, self.path(self.hooks_file, environment), scope="--scope user")

    def prints(self, event: Fields) -> bool:
        if "type" not in event:
            return ("stats" in event and "response" in event) or ("session_id" in event and "error" in event)
        marks = {"init": "session_id", "message": "role", "tool_use": "tool_id", "tool_result": "tool_id"}
        return {**marks, "error": "severity", "result": "stats"}.get(event["type"].text, "") in event

    def read(self, event: Fields, story: Story) -> None:
        story.begin(event["session_id"].text)
        kind, call, error = event["type"].text, event["tool_id"].text, event["error"]
        if kind == "message" and event["role"].text == "assistant":
            story.say_piece(event["content"].text + ("" if event["delta"] else "\n"))
        elif kind == "tool_use":
            tool, arguments = event["tool_name"].text, event["parameters"]
            command = arguments["command"].text if tool == "run_shell_command" else ""
            edited = arguments["file_path"].text if tool in ("write_file", "replace") else ""
            story.call(call, tool, command, edited, arguments)
        elif kind == "tool_result":
            if _is_denial(error):
                story.deny(call)
            story.answer(call, event["output"].text or error["message"].text)
        elif kind == "error":
            story.show(f"{event['severity'].text}: {event['message'].text}")
        elif kind in ("result", ""):
            _read_result(event, story)


def _is_denial(error: Fields) -> bool:
    kind, message = error["type"].text, error["message"].text
    if kind == "tool_not_registered":  # a tool that no rule allows is not offered, but nor is one that was made up
        return any(message.startswith(f'Tool "{tool}"') for tool in _GUARDED_TOOLS)
    return kind == "policy_violation" or message.startswith("Path not in workspace")


def _read_result(event: Fields, story: Story) -> None:
    story.say(event["response"].text)
    story.spend(tokens=event["stats"]["total_tokens"].number)
    for model in event["stats"]["models"].members:  # as --output-format json has them
        story.spend(tokens=model["tokens"]["total"].number)
    if error := event["error"]:
        story.fail(error["message"].text, error["code"].number)
    story.end(is_success=not error)


CLI = Gemini()
