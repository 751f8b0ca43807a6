"""Claude Code."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping

from assist.agents.cli import SERVER, HookedCli

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.agents.fields import Fields
    from assist.agents.launch import Launch
    from assist.agents.mcp_settings import Servers
    from assist.agents.story import Story

_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


class Claude(HookedCli):
    name = "claude"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")
    place_variables = ("ANTHROPIC_BASE_URL", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX")
    reports_cost = True
    folder_variable, folder_in_home = "CLAUDE_CONFIG_DIR", ".claude"
    hooks_file = "settings.json"

    def launch(self, request: Launch, environment: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        from assist.agents.launch import with_parts

        # It reads git unasked. A rule for `git diff` would only add `--output`, which can write a hook.
        allowed = [f"Bash({_escaped(command)})" for command in with_parts(request.exact)]
        allowed += [f"Bash({_escaped(prefix)}:*)" for prefix in with_parts(request.prefixes)]
        # As settings, since --allowedTools splits a command at its commas and spaces once it has a parenthesis.
        settings = json.dumps({"permissions": {"allow": [*allowed, f"mcp__{SERVER}"]}})
        argv = [self.program, "-p", "--output-format=stream-json", "--verbose"]
        if request.is_read_only:
            argv += ["--permission-mode=dontAsk", "--tools=Read,Grep,Glob"]
        else:
            argv += ["--permission-mode=acceptEdits", f"--settings={settings}"]
        if request.budget is not None:
            argv.append(f"--max-budget-usd={max(request.budget, 0.0001):.4f}")  # it refuses 0
        return argv + request.choices(), {}

    def state(self, environment: Mapping[str, str], make: bool) -> list[str]:
        return [*super().state(environment, make), f"{environment.get('HOME')}/.claude.json"]

    def servers(self, environment: Mapping[str, str]) -> Servers:
        from assist.agents.mcp_settings import Servers

        file = ".claude.json" if environment.get(self.folder_variable) else "../.claude.json"
        return Servers(self, os.path.normpath(self.path(file, environment)), scope="--scope user")

    def prints(self, event: Fields) -> bool:
        kind = event["type"].text
        is_result = kind == "result" and ("is_error" in event or "total_cost_usd" in event)
        return is_result or ("session_id" in event and kind not in ("", "init"))

    def read(self, event: Fields, story: Story) -> None:
        story.begin(event["session_id"].text)
        kind, limit = event["type"].text, event["rate_limit_info"]
        if kind == "result":
            _read_result(event, story)
        elif kind in ("assistant", "user"):
            for block in event["message"]["content"].members:
                _read_block(event, block, story)
        elif event["subtype"].text == "permission_denied":
            story.deny(event["tool_use_id"].text, event["tool_name"].text)
        elif event["subtype"].text == "api_retry":
            story.fail(f"{event['error'].text}; trying again", event["error_status"].number)
        elif limit["status"].text == "rejected" and not limit["isUsingOverage"]:
            story.fail("a usage limit was reached", 429, resets_at=limit["resetsAt"].number)


def _escaped(command: str) -> str:
    return command.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")


def _read_block(event: Fields, block: Fields, story: Story) -> None:
    kind, text = block["type"].text, block["text"].text
    if kind == "tool_use":
        tool, arguments = block["name"].text, block["input"]
        edited = arguments["file_path"].text if tool in _EDITORS else ""
        story.call(block["id"].text, tool, _command(tool, arguments), edited, arguments)
    elif kind == "tool_result":
        content = block["content"]
        story.answer(block["tool_use_id"].text, content.text or "\n".join(c["text"].text for c in content.members))
    elif kind == "text" and event["type"].text == "assistant":
        if event["error"]:
            story.fail(text, event["api_error_status"].number)
        elif event["parent_tool_use_id"]:
            story.show(text)  # a subagent's words are a tool's output
        else:
            story.say(text)


def _command(tool: str, arguments: Fields) -> str:
    return arguments["command"].text if tool == "Bash" else ""


def _read_result(event: Fields, story: Story) -> None:
    for denial in event["permission_denials"].members:
        tool = denial["tool_name"].text
        story.deny(denial["tool_use_id"].text, tool, _command(tool, denial["tool_input"]))
    # Only the figures by model include subagents.
    tokens = event["modelUsage"].total(
        "inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"
    )
    tokens = tokens or event["usage"].total(
        "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
    )
    story.spend(event["total_cost_usd"].number, tokens, is_total=True)
    if event["is_error"]:
        message = event["result"].text or " ".join(error.text for error in event["errors"].members)
        kind = "budget" if event["subtype"].text == "error_max_budget_usd" else ""
        story.fail(message, event["api_error_status"].number, kind)
    else:
        story.say(event["result"].text, is_repeat=True)
    story.end(is_success=not event["is_error"])


CLI = Claude()
