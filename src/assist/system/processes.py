"""What can be told of other processes. Most of it needs /proc."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable

_GROUP, _SESSION, _STARTED = 2, 3, 19
_TERM, _KILL = 15, 9
_GRACE = 2.0


def namespace() -> str:
    """What a process id is unique in: this boot and this container. "-" where there is no /proc."""
    try:
        with open("/proc/sys/kernel/random/boot_id", "rb") as boot:
            return f"{boot.read().decode().strip()}:{os.stat('/proc/self/ns/pid').st_ino}"
    except OSError:
        return "-"


def birth(pid: int) -> str:
    """Tells a process from a later one with its id. "-" if it has ended."""
    return status[_STARTED] if (status := _status(pid)) else "-"


def groups_in(session: int) -> list[int]:
    """The groups that still run in a command's session: `timeout` and shells make their own."""
    if not os.path.isdir("/proc/self"):
        return [session] if signal_group(session, 0) else []
    everyone = (_status(int(name)) for name in os.listdir("/proc") if name.isdecimal())
    return sorted({int(status[_GROUP]) for status in everyone if status and int(status[_SESSION]) == session})


def end_session(leader: int, reap: Callable[[], object] = lambda: None) -> None:
    """TERM for all that the leader started, then KILL for what ignores it. Returns when they are gone."""
    for number in (_TERM, _KILL):
        deadline = time.monotonic() + _GRACE
        for group in groups_in(leader):
            signal_group(group, number)
        while groups_in(leader) and time.monotonic() < deadline:
            time.sleep(0.02)
            reap()


def end_all_with(variable: str) -> None:
    """Those that have that `NAME=value` from a command of ours, though they may have left its session."""
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/environ", "rb") as file:
            if variable.encode() in file.read().split(b"\0"):
                os.kill(int(name), _KILL)


def keep_only(*descriptors: int) -> None:
    """For a forked process, so that whoever waits for its starter's output or locks does not wait for it."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nothing, standard)
    # Replaced, not closed: an inherited file object would later close a number that has been given out anew.
    inherited = map(int, os.listdir("/dev/fd")) if os.path.isdir("/dev/fd") else range(1024)
    for descriptor in set(inherited).difference((0, 1, 2, nothing), descriptors):
        with contextlib.suppress(OSError):
            os.get_inheritable(descriptor)  # raises unless it is open
            os.dup2(nothing, descriptor, inheritable=False)


def signal_group(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):  # macOS says the latter of a group of zombies
        return False
    return True


def _status(pid: int) -> list[str]:
    """Empty for a zombie too: in a container, nothing may ever reap it."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].decode().split()
    except OSError:
        return []
    return fields if fields and fields[0] not in "ZX" else []
