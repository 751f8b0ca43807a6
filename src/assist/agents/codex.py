"""Codex."""

from __future__ import annotations

import os
from collections.abc import Mapping

from assist.agents.cli import HookedCli
from assist.hints import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.agents.codex_config import Config
    from assist.agents.fields import Fields
    from assist.agents.launch import Launch
    from assist.agents.story import Story


class Codex(HookedCli):
    name = "codex"
    key_variables = ("CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_ACCESS_TOKEN")
    place_variables = ("OPENAI_BASE_URL",)
    folder_variable, folder_in_home = "CODEX_HOME", ".codex"
    has_sandbox = True
    hooks_file = "hooks.json"
    advice = (
        "`assist tasks` cannot write from the sandbox. The MCP tools complete_task and fail_task can; "
        "the user adds them with `assist mcp install codex`."
    )

    def launch(self, request: Launch, environment: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        # Any command may run in its sandbox. A rule that allowed one would let it out of there.
        sandbox = "read-only" if request.is_read_only else "workspace-write"
        argv = [self.program, "exec", "--json", f"--sandbox={sandbox}", "--skip-git-repo-check"]
        return argv + self.servers(environment).for_a_run() + request.choices(), {}

    def servers(self, environment: Mapping[str, str]) -> Config:
        from assist.agents.codex_config import Config

        return Config(self, self.path("config.toml", environment))

    def trusts(self, event: str, hook: Mapping[str, Any]) -> bool:
        return self.servers(os.environ).trusts(event, hook)

    def prints(self, event: Fields) -> bool:
        kind = event["type"].text
        is_error = kind == "error" and "message" in event and "severity" not in event
        return is_error or kind.startswith(("thread.", "turn.", "item."))

    def read(self, event: Fields, story: Story) -> None:
        story.begin(event["thread_id"].text)
        kind = event["type"].text
        if kind == "item.started":
            _read_call(event["item"], story)
        elif kind == "item.completed":
            _read_outcome(event["item"], story)
        elif kind == "error":
            story.fail(event["message"].text)
        elif kind == "turn.failed":
            story.fail(event["error"]["message"].text)
            story.end()
        elif kind == "turn.completed":
            story.spend(tokens=event["usage"].total("input_tokens", "output_tokens"))
            story.end(is_success=True)


def _read_call(item: Fields, story: Story) -> None:
    call, kind = item["id"].text, item["type"].text
    if kind == "command_execution":
        story.call(call, "shell", _unwrapped(item["command"].text))
    elif kind == "file_change":
        story.call(call, "apply_patch", edited=", ".join(change["path"].text for change in item["changes"].members))
    elif kind == "mcp_tool_call":
        story.call(call, f"{item['server'].text}.{item['tool'].text}", arguments=item["arguments"])


def _read_outcome(item: Fields, story: Story) -> None:
    call, kind, status = item["id"].text, item["type"].text, item["status"].text
    if kind == "agent_message":
        story.say(item["text"].text)
    elif kind == "error":
        story.show(f"warning: {item['message'].text}")
    elif status == "declined" or (kind, status) == ("file_change", "failed"):  # a faulty patch makes no item
        story.deny(call, "apply_patch" if kind == "file_change" else kind, _unwrapped(item["command"].text))
    else:
        results = "\n".join(block["text"].text for block in item["result"]["content"].members)
        story.answer(call, item["aggregated_output"].text or item["error"]["message"].text or results)


def _unwrapped(command: str) -> str:
    """The `X` of `bash -lc X`."""
    import shlex

    try:
        words = shlex.split(command[:10_000])
    except ValueError:
        return command
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else command


CLI = Codex()
