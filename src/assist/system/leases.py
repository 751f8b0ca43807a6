"""A lock that lasts as long as a command or its supervisor does, and no longer.

The supervisor makes the file, locks it and names itself in it. The command inherits the kernel lock and is
named on a second line. The names cover what the kernel lock alone gets wrong: a daemon that the command leaves
behind keeps the lock, and a command such as ssh closes it. Where a name cannot be checked, the lock decides.

A lease is taken under a mutex of the caller's, after `is_held` has said no.
"""

from __future__ import annotations

import time

from assist.system import files, processes
from assist.system.mutex import try_lock
from assist.system.native import IS_WINDOWS, fcntl, os

_LINE = 128  # each is padded, so that one can be written over another

# It stands still while the machine sleeps, and all processes share it. Windows has neither, and no deadlines.
_AWAKE_TIME = getattr(time, "CLOCK_UPTIME_RAW", getattr(time, "CLOCK_MONOTONIC", 0))


class Lease:
    def __init__(self, path: str, descriptor: int) -> None:
        self._path = path
        self.descriptor = descriptor

    def add_command(self, pid: int, timeout: float | None = None) -> None:
        """It takes the place of an earlier command."""
        try:
            os.lseek(self.descriptor, _LINE, os.SEEK_SET)
            self._name(pid, timeout)
        except OSError:
            pass  # the command is running already, and has the kernel lock

    def release(self) -> None:
        files.remove(self._path)
        os.close(self.descriptor)

    def _name(self, pid: int, timeout: float | None) -> None:
        deadline = "inf" if timeout is None else time.clock_gettime(_AWAKE_TIME) + timeout
        files.write_all(
            self.descriptor,
            f"{pid} {processes.namespace()} {processes.birth(pid)} {deadline}".ljust(_LINE - 1).encode() + b"\n",
        )


def take(path: str) -> Lease:
    files.remove(path)  # a daemon may still hold the old file's lock
    lease = Lease(path, files.create(path, os.O_WRONLY | os.O_EXCL))
    try:
        fcntl.flock(lease.descriptor, fcntl.LOCK_EX)
        lease._name(os.getpid(), None)
    except OSError:
        lease.release()
        raise
    return lease


def is_held(path: str) -> bool:
    locked, names = _inspect(path)
    return _has_live_owner(locked, names) or (locked and _has_remnants(*names))


def has_live_owner(path: str) -> bool:
    """Whether the supervisor or the command itself may be alive, rather than only something that they left."""
    return _has_live_owner(*_inspect(path))


def overdue_orphan(path: str) -> int | None:
    """The command's session, if it has outlived both its supervisor and its timeout."""
    _, (supervisor, command) = _inspect(path)
    is_overdue = command and _is_alive(supervisor) is False and time.clock_gettime(_AWAKE_TIME) >= float(command[3])
    return int(command[0]) if is_overdue and is_held(path) else None


def command_of(path: str) -> int | None:
    """The process id of the command, while it or anything in its session runs."""
    locked, (supervisor, command) = _inspect(path)
    if not command or command[0] == supervisor[0]:
        return None
    is_running = _has_live_owner(locked, [command]) or (locked and _has_remnants(supervisor, command))
    return int(command[0]) if is_running else None


def end_command(path: str) -> bool:
    if leader := command_of(path):
        processes.end_session(leader)
    return bool(leader)


def end_overdue_orphan(path: str) -> bool:
    if orphan := overdue_orphan(path):
        processes.end_session(orphan)
    return bool(orphan)


def _has_live_owner(locked: bool, names: list[list[str]]) -> bool:
    return any(alive or (locked and alive is None) for alive in map(_is_alive, names))


def _has_remnants(supervisor: list[str], command: list[str]) -> bool:
    """With its shell and its supervisor both gone, what still runs in the session may be the agent itself."""
    leader = int(command[0])
    is_ours = command[0] != supervisor[0] and processes.birth(leader) == "-"  # else the id is in use again
    return is_ours and bool(processes.groups_in(leader))


def _inspect(path: str) -> tuple[bool, list[list[str]]]:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except FileNotFoundError:
        return False, [[], []]
    try:
        lines = [line.split() for line in os.read(descriptor, 4096).decode(errors="replace").split("\n")[:-1]]
        names = list(filter(_is_whole, lines))
        return not try_lock(descriptor, fcntl.LOCK_SH), [*names, [], []][:2]
    finally:
        os.close(descriptor)


def _is_whole(name: list[str]) -> bool:
    """A write that was cut short leaves a mix of two lines."""
    return len(name) == 4 and name[0].isdecimal() and (name[3] == "inf" or name[3].replace(".", "", 1).isdecimal())


def _is_alive(name: list[str]) -> bool | None:
    """None where that cannot be told: the process is not named, or its id may have been reused."""
    if not name or name[1] != processes.namespace() or IS_WINDOWS:  # there, signal 0 is Ctrl-C
        return None
    if name[1] != "-":
        return name[2] != "-" and processes.birth(int(name[0])) == name[2]
    try:
        os.kill(int(name[0]), 0)
    except OSError:
        return False
    return None
