"""Claude Code."""

from assist.agents.cli import Cli

CLI = Cli("claude", "CLAUDE_CONFIG_DIR", ".claude", "settings.json", "SessionStart UserPromptSubmit SessionEnd")
