"""Gemini CLI."""

from assist.agents.cli import Cli

CLI = Cli("gemini", "GEMINI_CLI_HOME", "", ".gemini/settings.json", "SessionStart BeforeAgent SessionEnd", 1000)
