"""A number that changes whenever a file does: its inode, size, mtime and ctime, hashed."""

from __future__ import annotations

from operator import attrgetter

from assist.hints import Any
from assist.system.halves import in_halves
from assist.system.native import IS_WINDOWS, os

UNSURE = -1  # no hash is -1
_MISSING = 0

# The coarsest timestamps in use. An edit within one step of the last could leave a file's fingerprint as it was.
_SETTLING_NS = 2_000_000_000

_WORTH_A_PROCESS = 3000

_identity = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")


def if_settled(path: str, before_reading_ns: int) -> int:
    return of_status(os.stat(path), before_reading_ns)


def of_status(status: Any, before_reading_ns: int) -> int:
    return hash(_identity(status)) if status.st_ctime_ns < before_reading_ns - _SETTLING_NS else UNSURE


def of(path: str, folder: int | None = None) -> int:
    try:
        return hash(_identity(os.stat(path, dir_fd=folder)))
    except OSError:
        return _MISSING


def of_all(names: list[str], folder: str) -> list[int]:
    if IS_WINDOWS:  # it has no `dir_fd`
        return [of(f"{folder}/{name}") for name in names]
    first, *rest = in_halves(lambda half: _of_each(half, folder), names, _WORTH_A_PROCESS)
    return sum(rest, first)


def _of_each(names: list[str], folder_path: str) -> list[int]:
    folder = os.open(folder_path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        stat = os.stat
        return [hash(_identity(stat(name, dir_fd=folder))) for name in names]
    except OSError:
        return [of(name, folder) for name in names]
    finally:
        os.close(folder)
