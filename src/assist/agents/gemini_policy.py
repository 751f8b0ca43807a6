"""A run's permissions as a policy file for Gemini CLI, whose flags can allow only prefixes without commas."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Mapping

from assist.agents.cli import SERVER
from assist.agents.launch import GIT_READS, Launch, with_parts
from assist.errors import Invalid
from assist.home import Home
from assist.system import files

_SHELL = "run_shell_command"


def write(request: Launch, environment: Mapping[str, str]) -> str:
    """The file's path. It is named for its content, so runs can share it and never change each other's."""
    policy = "".join(_rules(request)).encode(errors="replace")
    path = Home.from_environment(environment).path(f"var/agents/gemini-{hashlib.sha256(policy).hexdigest()[:16]}.toml")
    if "," in path:
        raise Invalid(f"Gemini CLI cannot read {path}, since it has a comma; move the root, or use --runner")
    files.replace(path, policy, durable=False)
    return path


def _rules(request: Launch) -> Iterator[str]:
    # Leaving plan mode puts a headless run into a mode that allows everything.
    yield _rule("deny", 5, toolName=["enter_plan_mode", "exit_plan_mode"])
    if request.is_read_only:
        yield _rule("deny", 5, toolName=[_SHELL, "write_file", "replace", "web_fetch"])
        return
    # The patterns are matched against JSON, in which a quote ends the command.
    for command in with_parts(request.exact):
        as_given = {"allowRedirection": True, "allowCommandSubstitution": True}
        yield _rule("allow", 4, toolName=_SHELL, commandRegex=f'{_literal(command)}"', **as_given)
    for prefix in with_parts(request.prefixes):
        yield _rule("allow", 3, toolName=_SHELL, commandRegex=f'{_literal(prefix)}[ "]')
    yield _rule("deny", 2, toolName=_SHELL, commandRegex="git .*--output")  # it could write a hook
    yield _rule("allow", 1, toolName=_SHELL, commandPrefix=GIT_READS)
    yield _rule("allow", 1, toolName="*", mcpName=SERVER)
    yield _rule("deny", 1, toolName="web_fetch")  # which auto_edit would allow
    # The next run would obey what this one wrote there.
    yield _rule("deny", 1, toolName=["write_file", "replace"], argsPattern=r'"file_path":"[^"]*\.gemini/')


def _rule(decision: str, priority: int, **conditions: object) -> str:
    """Priorities are low, so that the person's own rules come first."""
    fields = {"decision": decision, "priority": priority, **conditions}
    return "[[rule]]\n" + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())


def _literal(command: str) -> str:
    """In hexadecimal, since Gemini drops a pattern that looks as if it nested repetitions, even with backslashes."""
    in_json = json.dumps(command, ensure_ascii=False)[1:-1]
    return re.sub(r"[\\^$.*+?()[\]{}|]", lambda match: f"\\x{ord(match[0]):02x}", in_json)
