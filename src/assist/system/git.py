"""Runs `git` on a repository in which an agent has been at work.

An agent may have written the repository's settings and hooks. So every call names the git folder, takes no optional
lock, and runs no program that the repository configures.
"""

from __future__ import annotations

import os
from functools import cached_property

from assist.errors import Unreadable
from assist.system import files, paths
from assist.system.children import Child
from assist.text import fold, last_lines

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "",
    "core.untrackedCache": "false",
    "core.splitIndex": "false",
    "core.bare": "false",
    "core.logAllRefUpdates": "true",
    "core.fsync": "objects,reference",
    "core.filesRefLockTimeout": "2000",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
    "rerere.enabled": "false",
}
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_ALLOW_PROTOCOL": "none",  # a partial clone would fetch, through a program that it names
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# What takes the place of a program in the repository's own settings, by the first and last word of its key.
_HARMLESS = {
    ("filter", "clean"): "",
    ("filter", "smudge"): "",
    ("filter", "process"): "",
    ("filter", "required"): "false",
    ("merge", "driver"): "git merge-file %A %O %B",
}
_USERS_OWN = (
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_EXEC_PATH",
    "GIT_AUTHOR_",
    "GIT_COMMITTER_",
)
_TIMEOUT = 600


class Git:
    """It reads the settings once, so make a new one whenever an agent or its code has run."""

    def __init__(self, git_folder: str, top: str) -> None:
        self._top = top
        inherited = {key: value for key, value in os.environ.items() if key[:4] != "GIT_" or key.startswith(_USERS_OWN)}
        self._environment = {**inherited, **_VARIABLES, "GIT_DIR": git_folder, "GIT_WORK_TREE": top}

    def __call__(self, *words: str, stdin: str | None = None) -> str:
        child = self.attempt(*words, stdin=stdin)
        if child.code or child.truncated:
            said = fold(last_lines(bytes(child.stderr), 500)) or f"exit {child.code}"
            raise Unreadable(f"`git {words[0]}` failed in {self._top}: {said}")
        return os.fsdecode(bytes(child.stdout)).removesuffix("\n")

    def names(self, *words: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return self(*words).split("\0")[:-1]

    def commit_of(self, name: str) -> str:
        """Empty if there is none."""
        return self.attempt("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}").stdout.decode().strip()

    def differences(self, one: str, other: str) -> list[str]:
        """The paths in which two commits differ."""
        return self.names("diff-tree", "-r", "--name-only", "-z", one, other) if one != other else []

    def attempt(self, *words: str, stdin: str | None = None) -> Child:
        return self._run(words, self._safe_environment, stdin)

    def filters(self) -> list[str]:
        """Those that the repository itself configures, and that therefore never run."""
        return sorted(
            {key.rpartition(".")[0] for scope, key in self._keys if _is_filter(key) and _is_repositorys(scope)}
        )

    @cached_property
    def _keys(self) -> list[tuple[str, str]]:
        listing = self._run(("config", "--list", "--show-scope", "--name-only", "-z"), self._environment, None)
        words = os.fsdecode(bytes(listing.stdout)).split("\0")
        return list(zip(words[::2], words[1::2]))

    @cached_property
    def _safe_environment(self) -> dict[str, str]:
        settings, keys = dict(_SETTINGS), {key for _, key in self._keys}
        for scope, key in self._keys:
            if _is_repositorys(scope) and (harmless := _HARMLESS.get(_ends(key))) is not None:
                settings[key] = harmless
        for key, stand_in in (("user.name", "assist"), ("user.email", "assist@localhost")):
            if key not in keys:
                settings[key] = stand_in
        environment = {**self._environment, "GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            environment.update({f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value})
        return environment

    def _run(self, words: tuple[str, ...], environment: dict[str, str], stdin: str | None) -> Child:
        data = None if stdin is None else os.fsencode(stdin)
        try:
            return Child(
                ["git", *words], self._top, environment, timeout=_TIMEOUT, stdin=data, keep=256 * files.MIB
            ).run()
        except (FileNotFoundError, NotADirectoryError):
            raise Unreadable(f"git is not on PATH, or {self._top} is gone") from None


def require_safe_version(git: Git) -> None:
    """An older git would ignore the settings that keep it from running the repository's programs."""
    if git.attempt("config", "--get", "gc.auto").stdout.strip() != b"0":
        raise Unreadable(f"{paths.program('git')} is older than 2.31; install a newer git")


def _ends(key: str) -> tuple[str, str]:
    return key.partition(".")[0], key.rpartition(".")[2]


def _is_filter(key: str) -> bool:
    return _ends(key) in (("filter", "clean"), ("filter", "smudge"), ("filter", "process"))


def _is_repositorys(scope: str) -> bool:
    return scope not in ("system", "global")
