"""Bounded reads, and writes that leave the old file or the new one.

A write goes to its folder's one temporary file, which it locks. What a crash leaves there is taken over by the
next write to that folder, or swept, so temporary files cannot pile up.
"""

from __future__ import annotations

import errno
import stat

from assist.errors import Invalid
from assist.system.native import fcntl, os

MIB = 1 << 20

status_of = os.stat
all_names_in = os.listdir


def open_regular(path: str) -> tuple[int, os.stat_result]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # opening a FIFO must not wait for a writer
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise Invalid("it is a folder, not a file" if stat.S_ISDIR(status.st_mode) else "it is not a regular file")
    return descriptor, status


def read_bytes(path: str, limit: int = MIB) -> bytes:
    descriptor, status = open_regular(path)
    try:
        if status.st_size > limit:
            raise Invalid(f"it is larger than {limit // MIB} MiB")
        return os.read(descriptor, status.st_size)
    finally:
        os.close(descriptor)


def read_text(path: str, limit: int = MIB) -> str:
    try:
        return read_bytes(path, limit).decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise Invalid("it is not UTF-8 text; save it as UTF-8") from None


def read_part(path: str, start: int, size: int) -> bytes:
    """A negative `start` counts from the end."""
    descriptor, status = open_regular(path)
    try:
        return os.pread(descriptor, size, start if start >= 0 else max(status.st_size + start, 0))
    finally:
        os.close(descriptor)


def exists(path: str) -> bool:
    """Raises where that cannot be told; `os.path.exists` would say no."""
    try:
        os.lstat(path)
    except FileNotFoundError:
        return False
    return True


def is_passed_over(name: str) -> bool:
    """A dot file, or an editor's backup."""
    return name[0] == "." or name[-1] == "~"


def stems_in(folder: str, ending: str) -> list[str]:
    return [name.removesuffix(ending) for name in names_in(folder) if name.endswith(ending)]


def names_in(folder: str) -> list[str]:
    """The names in a folder that may not exist yet, but for dot files and editors' backups."""
    try:
        return sorted(name for name in os.listdir(folder) if not is_passed_over(name))
    except FileNotFoundError:
        return []


def replace(path: str, data: bytes, mode: int | None = None, durable: bool = True) -> None:
    """Unless `mode` is given, a file keeps its permissions and a new one is private."""
    folder = os.path.dirname(path)
    temporary = _temporary_in(folder)
    descriptor = _claim_temporary(temporary)
    try:
        try:
            os.ftruncate(descriptor, 0)
            write_all(descriptor, data)
            os.fchmod(descriptor, _present_mode(path) if mode is None else mode)
            if durable:
                _sync(descriptor)
            os.replace(temporary, path)
        except BaseException:
            if _is_at(descriptor, temporary):
                os.unlink(temporary)
            raise
        if durable:
            sync_folder(folder)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        os.close(descriptor)


def overwrite(path: str, data: bytes) -> None:
    """In place and with no fsync: for a few bytes of fixed width whose loss does no harm."""
    descriptor = create(path, os.O_WRONLY)
    try:
        write_all(descriptor, data)
    finally:
        os.close(descriptor)


def append(path: str, data: bytes, durable: bool = False) -> None:
    with open(create(path, os.O_WRONLY | os.O_APPEND), "wb") as file:
        file.write(data)
        if durable:
            file.flush()
            _sync(file.fileno())


def try_to_touch(path: str) -> None:
    try:
        os.close(create(path, os.O_RDONLY))
    except OSError:
        return


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def create(path: str, flags: int) -> int:
    """Opens a private file, making it and its folders if need be."""
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        make_folder(os.path.dirname(path))
        return os.open(path, flags | os.O_CREAT, 0o600)


def make_folder(path: str, mode: int = 0o700) -> None:
    if os.path.isdir(path):
        return
    if (above := os.path.dirname(path)) != path:  # else it is a drive that is not there
        make_folder(above, mode)
    try:
        os.mkdir(path, mode)
    except FileExistsError:
        if not os.path.isdir(path):
            raise
    sync_folder(os.path.dirname(path))


def remove(path: str, durable: bool = False) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        return
    if durable:
        sync_folder(os.path.dirname(path))


def rename(path: str, new: str) -> None:
    os.replace(path, new)
    sync_folder(os.path.dirname(new))


def remove_tree(path: str) -> None:
    """As much of it as can be removed."""
    import shutil

    shutil.rmtree(path, ignore_errors=True)


def sweep(folder: str) -> None:
    """Removes the temporary file that a crash left, unless a writer is at it."""
    temporary = _temporary_in(folder)
    try:
        descriptor = os.open(temporary, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if _is_at(descriptor, temporary):
                os.unlink(temporary)
        finally:
            os.close(descriptor)
    except OSError:
        return


def _temporary_in(folder: str) -> str:
    return f"{folder}/.assist-{os.geteuid()}.tmp"


def _claim_temporary(path: str) -> int:
    while True:
        descriptor = create(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        if os.fstat(descriptor).st_uid != os.geteuid():
            os.close(descriptor)
            raise OSError(errno.EPERM, "it belongs to another user", path)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if _is_at(descriptor, path):  # else the writer that we waited for has renamed it
            return descriptor
        os.close(descriptor)


def _is_at(descriptor: int, path: str) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), os.lstat(path))
    except FileNotFoundError:
        return False


def _present_mode(path: str) -> int:
    try:
        return stat.S_IMODE(os.stat(path).st_mode)
    except FileNotFoundError:
        return 0o600


def sync_folder(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    """On macOS, `fsync` stops at the drive's cache."""
    if hasattr(fcntl, "F_FULLFSYNC"):
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            # Not every disk has it.
            if error.errno not in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL):
                raise
    os.fsync(descriptor)
