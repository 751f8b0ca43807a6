"""What the machine says of itself and its user."""

from __future__ import annotations

import os
import sys

LOCAL_ZONE_FILE = "/etc/localtime"
HOW_TO_GET_ZONES = "install tzdata"


def host_name() -> str:
    return os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename


def user_name() -> str:
    if sys.platform == "win32":
        return os.environ.get("USERNAME", "")
    import pwd

    try:
        return os.environ.get("USER") or pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # a container's user may have no name
        return ""


def random_hex(digits: int) -> str:
    return os.urandom(digits // 2).hex()


def zone_in(path: str) -> str:
    """The name of the zone that a rules file stands for, or ""."""
    if sys.platform == "win32":
        return ""  # its zones have rules, but none of these names
    if path == LOCAL_ZONE_FILE and not os.path.exists(path):
        return "UTC"
    target = os.readlink(path) if os.path.islink(path) else path
    return target.partition("zoneinfo/")[2].removeprefix("posix/")


def local_setting() -> str | None:
    """With `LOCAL_ZONE_FILE`, all that local time depends on."""
    return os.environ.get("TZ")


def is_rule(setting: str) -> bool:
    """Whether a TZ that names no zone is a rule that the C library follows, such as CST-8."""
    return any(character.isdigit() for character in setting)


def find_zone_database() -> None:
    """Here `zoneinfo` finds it by itself."""


if sys.platform == "win32":
    from assist.system.windows import clock

    local_setting, is_rule, find_zone_database = clock.local_setting, clock.is_rule, clock.find_database
    _python = sys.executable.replace("\\", "/")
    HOW_TO_GET_ZONES = f"get the zone database, which Windows lacks: `{_python} -m pip install tzdata`"
