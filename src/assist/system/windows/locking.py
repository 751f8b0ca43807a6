"""`fcntl.flock`, on Windows."""

from __future__ import annotations

import ctypes
import errno
import msvcrt
import struct
import sys

from assist.system.windows import kernel

assert sys.platform == "win32"

LOCK_SH, LOCK_NB, LOCK_EX = 0, 1, 2  # as LockFileEx numbers them

_LOCK_VIOLATION = 33
# Nobody can read a locked byte, so the one that is locked lies far past the end of any file.
_OVERLAPPED = struct.pack("PPIIP", 0, 0, 0, 1 << 16, 0)


def flock(descriptor: int, kind: int) -> None:
    try:
        kernel.lock_file(msvcrt.get_osfhandle(descriptor), kind, 0, 1, 0, ctypes.create_string_buffer(_OVERLAPPED))
    except OSError as error:
        if error.winerror == _LOCK_VIOLATION:
            raise BlockingIOError(errno.EAGAIN, error.strerror) from None
        raise
