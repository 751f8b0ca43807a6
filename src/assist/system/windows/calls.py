"""`os`, with the meaning that its file calls have on POSIX.

Windows cannot replace a file that is open, and most programs also keep others from deleting what they have open.
So files are opened here in a way that hinders others least, and a call that another program hinders is tried again.
"""

from __future__ import annotations

import ctypes
import errno
import msvcrt
import os
import sys
import time
from collections.abc import Callable
from stat import S_ISDIR

from assist.hints import Any
from assist.system.windows import kernel

assert sys.platform == "win32"

O_NONBLOCK = O_NOFOLLOW = 0

_WRITERS_PATIENCE = 30  # less than a mutex's, so that those who queue behind this writer get their turn
_READERS_PATIENCE = 2

_ACCESS = {os.O_RDONLY: 0x80000000, os.O_WRONLY: 0x40000080, os.O_RDWR: 0xC0000000}
_ATTRIBUTES_ONLY = 0x80
_CREATE_NEW, _OPEN_EXISTING, _OPEN_ALWAYS = 1, 3, 4
_DISPOSITION = {0: _OPEN_EXISTING, os.O_CREAT: _OPEN_ALWAYS, os.O_CREAT | os.O_EXCL: _CREATE_NEW}
_SHARE_ALL = 7
_FOLDERS_TOO = 0x02000000
_REPLACE_AND_FLUSH = 9
_TICKS_TO_1970 = 116_444_736_000_000_000  # of 100 ns, from 1601


def __getattr__(name: str) -> Any:
    return getattr(os, name)


def open(path: str, flags: int, mode: int = 0) -> int:
    """Always binary. A new file has its folder's permissions."""
    access, disposition = _ACCESS[flags & (os.O_WRONLY | os.O_RDWR)], _DISPOSITION[flags & (os.O_CREAT | os.O_EXCL)]
    return _open(path, access, disposition, flags & os.O_APPEND)


def stat(path: str, dir_fd: None = None) -> os.stat_result:
    """`st_ctime_ns` is when the file last changed, and not when it was made. On a disk that cannot tell, it is now."""
    descriptor, times = _open(path, _ATTRIBUTES_ONLY, _OPEN_EXISTING), (ctypes.c_int64 * 5)()
    try:
        status = os.fstat(descriptor)
        kernel.file_information(msvcrt.get_osfhandle(descriptor), 0, times, ctypes.sizeof(times))
    finally:
        os.close(descriptor)
    changed = (times[3] - _TICKS_TO_1970) * 100 if times[3] else time.time_ns()
    exact = {"st_mtime": status.st_mtime, "st_mtime_ns": status.st_mtime_ns, "st_ctime_ns": changed}
    return os.stat_result(tuple(status), exact)


def replace(source: str, target: str) -> None:
    _patiently(lambda: kernel.move_file(source, target, _REPLACE_AND_FLUSH), target, _WRITERS_PATIENCE)


def unlink(path: str) -> None:
    _patiently(lambda: os.unlink(path), path, _WRITERS_PATIENCE)


def pread(descriptor: int, size: int, offset: int) -> bytes:
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.read(descriptor, size)


def fsync(descriptor: int) -> None:
    if not S_ISDIR(os.fstat(descriptor).st_mode):  # `replace` has flushed the folder's entry
        os.fsync(descriptor)


def fchmod(descriptor: int, mode: int) -> None:
    """Windows has no such modes."""


def geteuid() -> int:
    """What `stat` gives as every file's owner."""
    return 0


def _open(path: str, access: int, disposition: int, flags: int = 0) -> int:
    if "\0" in path:
        raise ValueError("embedded null character")
    handle = _patiently(
        lambda: kernel.create_file(path, access, _SHARE_ALL, None, disposition, _FOLDERS_TOO, None),
        path,
        _READERS_PATIENCE,
    )
    return msvcrt.open_osfhandle(handle, flags | os.O_NOINHERIT)


def _patiently(call: Callable[[], Any], path: str, patience: float) -> Any:
    """Windows gives the same error for a file that is in use as for one that is protected."""
    deadline, pause = time.monotonic() + patience, 0.001
    while True:
        try:
            return call()
        except PermissionError:
            if time.monotonic() >= deadline:
                raise OSError(errno.EACCES, "another program keeps it open, or it is protected", path) from None
        except OSError as error:
            raise OSError(error.errno, error.strerror, path) from None
        time.sleep(pause)
        pause = min(pause * 1.5, 0.02)
