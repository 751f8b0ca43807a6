"""What the model does, in no CLI's words. A script and each of its steps take the lab and the request, and reply."""

import json
import re
from pathlib import Path

from support.lab.protocols import Reply
from support.lab.refusals import refusal


def token_in(request):
    """Of the goal's run that made the request, or ""."""
    return "".join(re.findall(r"This run's token is: (\w+)", request.text)[-1:])


def folder_in(lab, request):
    """Where the run works: a goal's prompt says so, and the CLI itself names a rehearsal's folder."""
    rehearsal = rf"{re.escape(lab.env['TMPDIR'])}/assist-\w+"
    found = re.search(r'unattended on the goal .*, in the folder "(.*)"', request.text)
    found = found or re.search(f"({rehearsal})", request.text)
    return Path(found[1]) if found else lab.app


def works(*steps, says="ASSIST {token} done"):
    """Takes the steps one by one, whatever comes of them, and then speaks."""

    def script(lab, request):
        if not request.is_turn:
            return Reply("A title")
        if len(request.results) < len(steps):
            return steps[len(request.results)](lab, request)
        return Reply(says.replace("{token}", token_in(request)))

    return script


def refuses(name):
    """A script, or a step after some work: quota, credit, login, overload or model."""
    return lambda lab, request: refusal(lab.cli, name)


def writes(path, line):
    """Makes a file of one line. A relative path is in the run's folder."""

    def step(lab, request):
        whole, text = str(folder_in(lab, request) / path), f"{line}\n"
        return {
            "claude": Reply(tool="Write", arguments={"file_path": whole, "content": text}),
            "codex": _in_code("apply_patch", f"*** Begin Patch\n*** Add File: {whole}\n+{text}*** End Patch"),
            "gemini": Reply(tool="write_file", arguments={"file_path": whole, "content": text}),
            "copilot": Reply(tool="create", arguments={"path": whole, "file_text": text}),
            "opencode": Reply(tool="write", arguments={"filePath": whole, "content": text}),
        }[lab.cli]

    return step


def runs(command):
    def step(lab, request):
        if lab.cli == "codex":
            return _in_code("exec_command", {"cmd": command})
        tool = {"claude": "Bash", "gemini": "run_shell_command"}.get(lab.cli, "bash")
        return Reply(tool=tool, arguments={"command": command, "description": "Run it"})

    return step


def calls(tool, **arguments):
    """A tool of assist's MCP server."""

    def step(lab, request):
        if lab.cli == "codex":
            return _in_code(f"mcp__assist__{tool}", arguments)
        prefixes = {"claude": "mcp__assist__", "gemini": "mcp_assist_", "copilot": "assist-", "opencode": "assist_"}
        return Reply(tool=prefixes[lab.cli] + tool, arguments=arguments)

    return step


def _in_code(tool, arguments):
    """Codex's default model has one tool, which runs JavaScript."""
    return Reply(tool="exec", arguments=f"text(await tools.{tool}({json.dumps(arguments)}))", namespace="functions")
