"""What a run may do, in no CLI's words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

GIT_READS = ("git status", "git diff", "git log", "git show")

_QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
_SUBSTITUTION = r"\$\(([^()]*)\)"
_SIMPLE_COMMAND = re.compile(rf"(?:{_QUOTED}|{_SUBSTITUTION}|[<>]&|&>|[^;&|()\n])+", re.DOTALL)
_KEYWORDS = re.compile(r"^(?:(?:[!{}]|if|then|elif|else|fi|while|until|do|done)(?:\s+|$))+")
_REDIRECTION = re.compile(rf"({_QUOTED})|\s*(?:(?<!\S)\d|&)?[<>]+&?\s*(?:{_QUOTED}|\S)+")


class Launch:
    """`exact` are whole shell commands, and `prefixes` the beginnings of others. `budget` is in dollars."""

    def __init__(
        self,
        folder: str,
        exact: Iterable[str] = (),
        prefixes: Iterable[str] = (),
        model: str = "",
        extra: Iterable[str] = (),
        budget: float | None = None,
        git_folder: str = "",
        is_read_only: bool = False,
    ) -> None:
        self.folder = folder
        self.exact = list(exact)
        self.prefixes = list(prefixes)
        self.model = model
        self.extra = list(extra)
        self.budget = budget
        self.git_folder = git_folder
        self.is_read_only = is_read_only

    def choices(self) -> list[str]:
        """The person's own arguments, which all five CLIs take in this form."""
        return [f"--model={self.model}", *self.extra] if self.model else self.extra


def with_parts(commands: Iterable[str]) -> list[str]:
    """Each command and its `parts`, since a CLI judges `a && b` by `a` and by `b`."""
    return list(dict.fromkeys(each for command in commands for each in (command.strip(), *parts(command)) if each))


def parts(command: str) -> Iterator[str]:
    """The simple commands in a line of shell, with their redirections and without."""
    for match in _SIMPLE_COMMAND.finditer(command):
        if part := _KEYWORDS.sub("", match[0].strip()):
            yield part
            yield _REDIRECTION.sub(r"\1", part).strip()
        for inner in re.findall(rf"'[^']*'|{_SUBSTITUTION}", part):
            yield from parts(inner)
