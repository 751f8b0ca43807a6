"""Short exclusion between processes: `flock` on a file that is never deleted."""

from __future__ import annotations

import time

from assist.errors import Busy
from assist.system import files
from assist.system.native import fcntl, os

_held: dict[str, int] = {}


class Mutex:
    """Re-entrant within a process. Waits up to `patience` seconds, since a stopped holder never lets go."""

    def __init__(self, path: str, patience: float = 60) -> None:
        self._path = path
        self._patience = patience
        self._descriptor: int | None = None

    def __enter__(self) -> int:
        """The descriptor, for a child that must keep the mutex should this process be killed."""
        if self._path in _held:
            return _held[self._path]
        descriptor = files.create(self._path, os.O_RDONLY)
        deadline, pause = time.monotonic() + self._patience, 0.001
        while not try_lock(descriptor):
            if time.monotonic() >= deadline:
                os.close(descriptor)
                raise Busy(f"another process holds {self._path}; try again, or look for a stopped `assist`")
            time.sleep(pause)
            pause = min(pause * 1.5, 0.02)
        self._descriptor = _held[self._path] = descriptor
        return descriptor

    def __exit__(self, *exception: object) -> None:
        if self._descriptor is not None:
            del _held[self._path]
            os.close(self._descriptor)
            self._descriptor = None


def try_lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
