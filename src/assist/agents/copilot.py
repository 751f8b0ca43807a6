"""Copilot CLI."""

from __future__ import annotations

import json
from collections.abc import Mapping

from assist.agents.cli import COMPACTION, END, PROMPT, SERVER, START, HookedCli
from assist.hints import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.agents.fields import Fields
    from assist.agents.launch import Launch
    from assist.agents.mcp_settings import Servers
    from assist.agents.story import Story

# It takes these for reads and runs them unasked, yet each can write in `.git`, as `git log --output=FILE` does.
# Its rules cannot deny one flag.
_FALSE_READS = (
    *(f"git {name}" for name in ("diff", "log", "show", "blame", "shortlog", "branch", "tag", "ls-remote")),
    "uniq",
)


class Copilot(HookedCli):
    name = "copilot"
    key_variables = (
        "COPILOT_GITHUB_TOKEN",
        "GH_TOKEN",
        "GITHUB_TOKEN",
        "COPILOT_PROVIDER_API_KEY",
        "COPILOT_PROVIDER_BEARER_TOKEN",
    )
    place_variables = ("COPILOT_PROVIDER_BASE_URL", "COPILOT_PROVIDER_TYPE", "COPILOT_GH_HOST", "GH_HOST")
    reports_tokens = False
    folder_variable, folder_in_home = "COPILOT_HOME", ".copilot"
    hooks_file = "hooks/assist.json"
    events: Mapping[str, str] = {
        START: "sessionStart",
        PROMPT: "userPromptSubmitted",
        END: "sessionEnd",
        COMPACTION: "preCompact",
    }
    session_key = "sessionId"
    drops_early_answers = True  # in some versions
    command_key = "bash"
    has_groups = False
    is_our_file = True

    def blank_settings(self) -> dict[str, Any]:
        return {"version": 1}

    def hook(self, command: str, seconds: int) -> dict[str, Any]:
        return {"type": "command", "bash": command, "timeoutSec": seconds}

    def moment_of(self, payload: Mapping[str, Any]) -> str:
        # Its input names no event, but each event has a field that the others lack.
        marks = {"source": START, "reason": END, "trigger": COMPACTION}
        return next((moment for field, moment in marks.items() if field in payload), PROMPT)

    def answer(self, moment: str, for_model: str, for_person: str) -> str:
        return json.dumps({"additionalContext": for_model}, ensure_ascii=False)

    def notice(self, text: str) -> str:
        return self.answer(PROMPT, text, text)

    def launch(self, request: Launch, environment: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        import re

        from assist.agents.launch import with_parts

        commands = with_parts(["git status", *request.exact, *request.prefixes])
        rules = dict.fromkeys(filter(None, map(_rule_for, commands)))
        # A bare `write` would also let any command be redirected into a file, whatever is denied below.
        allowed = ["write(**)", SERVER, *(f"shell({rule}:*)" for rule in rules)]
        denied = [f"shell({each}:*)" for each in _FALSE_READS if each not in rules and each.split()[0] not in rules]
        guarded = [".git", "**/.git/**"]
        if request.git_folder:
            guarded.append(re.sub(r"[^\w/. -]", "*", request.git_folder) + "/**")  # a rule cannot hold a parenthesis
        argv = [self.program, "--output-format=json", "--no-ask-user", "--disallow-temp-dir"]
        denied += [f"write({path})" for path in guarded]
        if request.is_read_only:
            allowed, denied = [], ["write", "shell"]
        argv += [f"--allow-tool={rule}" for rule in allowed] + [f"--deny-tool={rule}" for rule in denied]
        return argv + request.choices(), {"COPILOT_ALLOW_ALL": "false"}

    def servers(self, environment: Mapping[str, str]) -> Servers:
        from assist.agents.mcp_settings import Servers

        return Servers(self, self.path("mcp-config.json", environment))

    def prints(self, event: Fields) -> bool:
        kind = event["type"].text
        return ("." in kind and "data" in event) or (kind == "result" and "sessionId" in event)

    def read(self, event: Fields, story: Story) -> None:
        kind, data = event["type"].text, event["data"]
        call, status = data["toolCallId"].text, data["statusCode"].number
        usual_status = 429 if status == 402 else status  # its 402 is the plan's usage limit
        if kind == "assistant.message":
            is_subagent = data["parentToolCallId"] or event["agentId"]
            (story.show if is_subagent else story.say)(data["content"].text)
        elif kind == "tool.execution_start":
            tool, arguments = data["toolName"].text, data["arguments"]
            command = arguments["command"].text if tool in ("bash", "powershell") else ""
            story.call(call, tool, command, arguments["path"].text if tool in ("create", "edit") else "", arguments)
        elif kind == "tool.execution_complete":
            if data["error"]["code"].text == "denied":
                story.deny(call)
            story.answer(call, data["result"]["content"].text or data["error"]["message"].text)
        elif kind == "model.call_failure":
            story.fail(f"a request failed with status {status or 'unknown'}", usual_status)
        elif kind == "session.error":
            story.fail(data["message"].text, usual_status)
        elif kind == "result":
            story.begin(event["sessionId"].text)
            story.end(is_success=event["exitCode"].number == 0)


def _rule_for(command: str) -> str:
    """Its rules know a command only by its program, and those of git and gh also by the subcommand."""
    import re

    assignments = r"""(?:\w+=(?:'[^']*'|"[^"]*"|[^\s'"])*\s+)*"""
    found = re.match(rf"{assignments}((?:git|gh) \w[\w-]*|(?!(?:git|gh) )[\w./+@-]+)(?!\S)", command)
    return found[1] if found else ""


CLI = Copilot()
