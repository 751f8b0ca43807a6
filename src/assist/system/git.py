"""Runs `git` where an agent has been at work.

An agent may have written a repository's settings and hooks. So every call names the git folder, takes no optional
lock, and runs no hook and no other program that the repository configures.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from assist.errors import Invalid, Unreadable
from assist.hints import Any
from assist.system import files, paths, trust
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
    "core.quotePath": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
    "rerere.enabled": "false",
}
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_ALLOW_PROTOCOL": "none",  # a partial clone would fetch, through a program that it names
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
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
# No setting makes these start a program, so the settings need not be read first.
_INERT = ("config", "for-each-ref", "rev-list", "rev-parse", "worktree", "unpack-objects", "count-objects")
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
    """`settings` and `variables` go on top of the safe ones. With no `git_folder`, git finds the repository itself."""

    def __init__(
        self, git_folder: str, top: str, settings: Mapping[str, str] = {}, variables: Mapping[str, str] = {}
    ) -> None:
        inherited = {key: value for key, value in os.environ.items() if key[:4] != "GIT_" or key.startswith(_USERS_OWN)}
        place = {"GIT_DIR": git_folder, "GIT_WORK_TREE": top} if git_folder else {}
        self._top = top
        self._settings = {**_SETTINGS, **settings}
        self._environment = {**inherited, **_VARIABLES, **place, **variables}

    def __call__(self, *words: str, **options: Any) -> str:
        return os.fsdecode(self.output(*words, **options)).removesuffix("\n")

    def names(self, *words: str, **options: Any) -> list[str]:
        """The output of a command that was given `-z`."""
        return self(*words, **options).split("\0")[:-1]

    def output(self, *words: str, **options: Any) -> bytes:
        child = self.attempt(*words, **options)
        if child.code or child.truncated:
            raise self.failure(words[0], child)
        return bytes(child.stdout)

    def attempt(
        self, *words: str, stdin: str | int | None = None, variables: Mapping[str, str] = {}, **options: Any
    ) -> Child:
        """Raises only if git cannot start or is killed. `options` are those of a `Child`."""
        settings = self._settings if words[0] in _INERT else {**self._settings, **self._disarming()}
        environment = {**self._environment, **variables, "GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            environment[f"GIT_CONFIG_KEY_{number}"] = key
            environment[f"GIT_CONFIG_VALUE_{number}"] = value
        data = os.fsencode(stdin) if isinstance(stdin, str) else stdin
        try:
            child = Child(
                ["git", *words], self._top, environment, timeout=_TIMEOUT, stdin=data, keep=256 * files.MIB, **options
            ).run()
        except (FileNotFoundError, NotADirectoryError):
            raise Invalid(f"git is not on PATH, or {self._top} is gone") from None
        if child.code > 129:
            raise self.failure(words[0], child)
        return child

    def failure(self, command: str, child: Child) -> Unreadable:
        said = fold(last_lines(bytes(child.stderr), 500)) or f"exit {child.code}"
        return Unreadable(f"`git {command}` failed in {self._top}: {said}")

    def configured(self) -> list[tuple[bool, str, str]]:
        """Each setting: whether it is the repository's own, its key and its value."""
        words = self.names("config", "--list", "--show-scope", "-z")
        entries = ((scope, *entry.partition("\n")) for scope, entry in zip(words[::2], words[1::2]))
        return [
            (scope not in ("system", "global"), key, value if has_value else "true")
            for scope, key, has_value, value in entries
            if scope != "command"
        ]

    def filters(self) -> list[str]:
        """Those that the repository itself configures, and that therefore never run."""
        keys = (key for is_own, key, _ in self.configured() if is_own and _HARMLESS.get(_ends(key)) == "")
        return sorted({key.rpartition(".")[0] for key in keys})

    def _disarming(self) -> dict[str, str]:
        """It is read for each call, since an agent may be at work."""
        settings = {}
        for is_own, key, _ in self.configured():
            if _ends(key) in (("hook", "command"), ("hook", "event")):
                settings[f"{key.rpartition('.')[0]}.enabled"] = "false"
            elif is_own and _ends(key) in _HARMLESS:
                settings[key] = _HARMLESS[_ends(key)]
        return settings


class PrivateGit(Git):
    """For a git folder of assist's own, whose settings stay as they are."""

    _disarmed: dict[str, str] | None = None

    def _disarming(self) -> dict[str, str]:
        if self._disarmed is None:
            self._disarmed = super()._disarming()
        return self._disarmed


def lay_out(git_folder: str, hash_name: str, more_settings: str = "") -> None:
    """Makes an empty repository, whatever template or format of refs the person's `git init` would choose."""
    for name in ("refs", "info", "objects/pack", "objects/info"):
        files.make_folder(f"{git_folder}/{name}")
    version = "0\n" if hash_name == "sha1" else f"1\n[extensions]\nobjectFormat = {hash_name}\n"
    files.replace(f"{git_folder}/config", os.fsencode(f"{more_settings}[core]\nrepositoryFormatVersion = {version}"))
    detach_head(git_folder, "", durable=True)  # last, since it marks the folder as whole


def detach_head(git_folder: str, commit: str, durable: bool = False) -> None:
    """In a repository that `lay_out` has made."""
    path, data = f"{git_folder}/HEAD", f"{commit or 'ref: refs/heads/main'}\n".encode()
    if not paths.is_file(path) or files.read_bytes(path) != data:
        files.replace(path, data, durable=durable)


def listing(names: Iterable[str]) -> str:
    """For a command that was given `-z --stdin`."""
    return "".join(f"{name}\0" for name in names)


def why_unusable() -> str:
    """Empty if git can be used. An older one would ignore the settings that disarm a repository."""
    if not (program := paths.program("git")):
        return "git is not on PATH"
    git = Git("", "/")
    is_recent = "gc.auto=0" in git("config", "--list").split("\n")
    return "" if is_recent else f"{program} is older than 2.31"


def require_trusted(git_folder: str, top: str) -> None:
    """Git looks at a repository's owner only when it has found the repository itself."""
    if not all(map(trust.is_ours, (top, git_folder))):
        child = Git("", top).attempt("rev-parse", "--git-dir")
        if child.code:
            raise Invalid(f"git refuses {top}: {fold(last_lines(bytes(child.stderr), 500))}")


def _ends(key: str) -> tuple[str, str]:
    return key.partition(".")[0], key.rpartition(".")[2]
