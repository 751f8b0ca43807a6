"""What the machine says of itself and its user."""

from __future__ import annotations

import os

LOCAL_ZONE_FILE = "/etc/localtime"


def host_name() -> str:
    return os.uname().nodename


def user_name() -> str:
    import pwd

    try:
        return os.environ.get("USER") or pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # a container's user may have no name
        return ""


def random_hex(digits: int) -> str:
    return os.urandom(digits // 2).hex()


def zone_in(path: str) -> str:
    """The name of the zone that a rules file stands for, or ""."""
    if path == LOCAL_ZONE_FILE and not os.path.exists(path):
        return "UTC"
    target = os.readlink(path) if os.path.islink(path) else path
    return target.partition("zoneinfo/")[2].removeprefix("posix/")
