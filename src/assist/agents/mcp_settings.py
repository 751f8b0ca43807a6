"""Our MCP server in an agent CLI's settings, which the CLI's own commands change wherever it has them."""

from __future__ import annotations

import os

from assist.agents.cli import SERVER, Cli
from assist.agents.fields import Fields
from assist.agents.json_file import Document
from assist.errors import Invalid, NotFound
from assist.home import Home
from assist.system import children, files, paths, program
from assist.text import fold, last_lines

_SECONDS = 120


def server_command(home: Home) -> list[str]:
    # Through `env`, since Gemini CLI's own --env cuts a value at its first `=`.
    return ["/usr/bin/env", f"ASSIST_HOME={home.root}", *program.argv(), "mcp"]


class Servers:
    """The MCP servers that a CLI has for all folders. `install` and `remove` say whether anything changed."""

    def __init__(self, cli: Cli, *candidates: str, key: str = "mcpServers", scope: str = "") -> None:
        """They are under `key` in the first of the JSON files that exists. `scope` is the option that chooses them."""
        self._candidates = candidates
        self._cli = cli
        self._key = key
        self._scope = scope.split()

    @property
    def path(self) -> str:
        return next(filter(paths.is_present, self._candidates), self._candidates[0])

    def install(self, command: list[str]) -> bool:
        if self._runs(command):
            return False
        before = self._text()
        self._add(command)
        return self._text() != before

    def remove(self) -> bool:
        before = self._text()
        if self._may_have_ours():
            self._remove()
        return self._text() != before

    def _add(self, command: list[str]) -> None:
        if self._ours():  # some will not add it twice
            self._remove()
        self._call("add", "--", *command)

    def _remove(self) -> None:
        self._call("remove")

    def _ours(self) -> Fields | None:
        """None if that cannot be told, as in a file with comments."""
        try:
            return Fields(Document(self.path).content)[self._key][SERVER]
        except Invalid:
            return None

    def _may_have_ours(self) -> bool:
        ours = self._ours()
        return f'"{SERVER}"' in self._text() if ours is None else bool(ours)

    def _runs(self, command: list[str]) -> bool:
        ours = self._ours() or Fields(None)
        words = ours["command"].members or [ours["command"], *ours["args"].members]
        return [word.text for word in words] == command

    def _text(self) -> str:
        return files.read_text(self.path, 64 * files.MIB) if files.exists(self.path) else ""

    def _call(self, verb: str, *words: str) -> None:
        name = self._cli.program
        if not paths.program(name):
            raise NotFound(f"{name} is not on PATH, and it changes these settings itself; install it first")
        argv = [name, "mcp", verb, *self._scope, SERVER, *words]
        # Not in the working folder, whose own settings might be the ones changed.
        child = children.Child(argv, "/", os.environ, timeout=_SECONDS, merge_stderr=True).run()
        if child.code:
            said = "it took too long" if child.timed_out else fold(last_lines(bytes(child.stdout), 400))
            raise Invalid(f"`{name} mcp {verb}` failed: {said}")


class GeminiServers(Servers):
    def _add(self, command: list[str]) -> None:
        self._call("add", command[0], "--", *command[1:])


class OpencodeServers(Servers):
    """It has a command to add a server, and none to remove one."""

    def _add(self, command: list[str]) -> None:
        self._call("add", "--", *command)

    def _remove(self) -> None:
        try:
            document = Document(self.path)
        except Invalid as error:
            raise Invalid(f"{self.path} cannot be used: {error}", f'take "{SERVER}" out of it by hand') from None
        del document.content[self._key][SERVER]
        document.save()
