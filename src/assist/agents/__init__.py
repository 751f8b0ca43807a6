"""The agent CLIs that assist knows, each in a module of its name."""

from __future__ import annotations

import sys

from assist.agents.cli import Cli, HookedCli
from assist.errors import Invalid
from assist.text import quote

WITH_HOOKS = ("claude", "codex", "gemini", "copilot")
NAMES = (*WITH_HOOKS, "opencode")


def named(name: str) -> Cli:
    if name.lower() not in NAMES:
        raise Invalid(f"{quote(name)} is none of {', '.join(NAMES)}")
    __import__(module := f"assist.agents.{name.lower()}")
    cli: Cli = sys.modules[module].CLI
    return cli


def with_hooks(name: str) -> HookedCli:
    if name.lower() in WITH_HOOKS and isinstance(cli := named(name), HookedCli):
        return cli
    known = ", ".join(WITH_HOOKS)
    raise Invalid(f"{quote(name)} is none of {known}; have any other CLI call `assist hook run plain`")
