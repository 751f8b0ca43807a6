"""Starts this program over, in the same process."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from assist.hints import NoReturn
from assist.system import program


def restart(arguments: Sequence[str], variables: Mapping[str, str]) -> NoReturn:
    """The only portable way to change what `ps` shows of a process."""
    argv = [*program.quick_argv(), *arguments]
    os.execve(argv[0], argv, {**os.environ, **variables})
