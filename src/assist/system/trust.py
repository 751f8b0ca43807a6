"""A command is run only from a file that nobody else can have written."""

from __future__ import annotations

import stat

from assist.errors import describe
from assist.system.native import IS_WINDOWS, os


def others_control(path: str) -> str:
    """Why a command in this file must not be run, if it must not."""
    try:
        status = os.stat(path)
    except OSError as error:
        return describe(error)
    if status.st_uid != os.geteuid():
        return f"{path} belongs to another user"
    if IS_WINDOWS:  # its modes mean nothing, and no command is run there
        return ""
    is_shared = status.st_mode & stat.S_IWOTH or (status.st_mode & stat.S_IWGRP and not _is_own_group(status.st_gid))
    return f"{path} can be written by other users" if is_shared else ""


def is_ours(path: str) -> bool:
    return os.stat(path).st_uid == os.geteuid()


def is_usable(path: str) -> bool:
    return os.access(path, os.R_OK | os.W_OK)


def _is_own_group(group_id: int) -> bool:
    """Many systems give each user a group of their own, and let it write new files."""
    import grp
    import pwd

    try:
        group, user = grp.getgrgid(group_id), pwd.getpwuid(os.geteuid())
    except KeyError:
        return False
    return user.pw_uid != 0 and (group_id, group.gr_name, group.gr_mem) == (user.pw_gid, user.pw_name, [])
