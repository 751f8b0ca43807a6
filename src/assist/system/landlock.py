"""Keeps a command, and all that it starts, from writing outside some folders. It needs Linux 5.19, and no privilege."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from assist.hints import Any

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every processor
_ASK_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
_WRITE, _MAKE_AND_REMOVE, _MOVE, _TRUNCATE = 0x2, 0x1FF0, 0x2000, 0x4000
_OLDEST_VERSION = 2  # before it, no file could be moved to another folder


def is_available() -> bool:
    return _version() >= _OLDEST_VERSION


@contextlib.contextmanager
def allowing(writable: Iterable[str]) -> Iterator[Callable[[], None]]:
    """Gives the function that a child calls before it starts. A path that is not there is passed over."""
    of_files = _WRITE | _TRUNCATE * (_version() > 2)
    of_folders = of_files | _MAKE_AND_REMOVE | _MOVE
    rules = _call(_CREATE_RULESET, of_folders.to_bytes(8, sys.byteorder), 8, 0)

    def confine() -> None:
        _libc().prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        _call(_RESTRICT_SELF, rules, 0)

    try:
        for path in writable:
            try:
                place = os.open(path, getattr(os, "O_PATH", 0))
            except OSError:
                continue
            try:
                rights = of_folders if stat.S_ISDIR(os.fstat(place).st_mode) else of_files
                rule = rights.to_bytes(8, sys.byteorder) + place.to_bytes(4, sys.byteorder)
                _call(_ADD_RULE, rules, _PATH_BENEATH, rule, 0)
            finally:
                os.close(place)
        yield confine
    finally:
        os.close(rules)


@cache
def _version() -> int:
    try:
        return _call(_CREATE_RULESET, None, 0, _ASK_VERSION) if sys.platform == "linux" else 0
    except (OSError, ImportError):  # some Pythons have no ctypes
        return 0


@cache
def _libc() -> Any:
    import ctypes

    return ctypes.CDLL(None, use_errno=True)


def _call(*words: bytes | int | None) -> int:
    import ctypes

    if (answer := _libc().syscall(*(ctypes.c_long(each) if isinstance(each, int) else each for each in words))) < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return int(answer)
