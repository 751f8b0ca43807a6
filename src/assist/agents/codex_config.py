"""Codex's config.toml. Python 3.9 reads no TOML, so this knows only the forms that Codex itself writes."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping

from assist.agents.cli import SERVER
from assist.agents.mcp_settings import Servers
from assist.hints import Any
from assist.system import files, paths

_SERVER_TABLE = re.compile(rf"^\[mcp_servers\.{SERVER}\].*\n((?:(?!\[).*\n?)*)", re.MULTILINE)

# Codex gives a server only the variables that are named. The root is pinned, and so is not among them.
_PASSED_ON = ("UNATTENDED", "GOAL", "TASK_ID", "RUN_TOKEN", "LOCK_OWNER", "NOW")
_PASS_VARIABLES = f"env_vars = {json.dumps([f'ASSIST_{name}' for name in _PASSED_ON])}"


class Config(Servers):
    def for_a_run(self) -> list[str]:
        """Lets a headless run use the server, even one that was set up by hand. With none, Codex would not start."""
        settings = (_PASS_VARIABLES, 'default_tools_approval_mode = "approve"') if self._may_have_ours() else ()
        return [f"--config=mcp_servers.{SERVER}.{setting}" for setting in settings]

    def trusts(self, event: str, hook: Mapping[str, Any]) -> bool:
        """Codex keeps a hash of each hook as it was when the person trusted it."""
        handler = {"async": False, "timeout": 600, **hook}
        identity = {"event_name": re.sub(r"\B([A-Z])", r"_\1", event).lower(), "hooks": [handler]}
        canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}" in self._text()

    def _add(self, command: list[str]) -> None:
        self._call("add", "--", *command)  # it writes the table anew, and has no option for the variables
        text = self._text()
        if table := _SERVER_TABLE.search(text):
            text = f"{text[: table.start(1)]}{_PASS_VARIABLES}\n{text[table.start(1) :]}"
            files.replace(paths.real(self.path), text.encode())

    def _may_have_ours(self) -> bool:
        return bool(_SERVER_TABLE.search(self._text()))

    def _runs(self, command: list[str]) -> bool:
        table = _SERVER_TABLE.search(self._text())
        wanted = [_PASS_VARIABLES, *(json.dumps(word, ensure_ascii=False) for word in command)]
        return table is not None and all(each in table[1] for each in wanted)
