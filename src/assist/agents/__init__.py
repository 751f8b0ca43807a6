"""The agent CLIs that assist knows, each in a module of its name."""

from __future__ import annotations

import sys

from assist.agents.cli import Cli
from assist.errors import Invalid
from assist.text import quote

WITH_HOOKS = ("claude", "codex", "gemini", "copilot")


def with_hooks(name: str) -> Cli:
    if name.lower() not in WITH_HOOKS:
        known = ", ".join(WITH_HOOKS)
        raise Invalid(f"{quote(name)} is none of {known}; have any other CLI call `assist hook run plain`")
    __import__(module := f"assist.agents.{name.lower()}")
    cli: Cli = sys.modules[module].CLI
    return cli
