"""Codex."""

from assist.agents.cli import Cli

CLI = Cli("codex", "CODEX_HOME", ".codex", "hooks.json", "SessionStart UserPromptSubmit SessionEnd")
