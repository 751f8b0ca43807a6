"""Where things are."""

from __future__ import annotations

import os

is_folder = os.path.isdir
is_file = os.path.isfile
is_link = os.path.islink
is_present = os.path.exists
is_taken = os.path.lexists  # by anything, a dangling link too
real = os.path.realpath
expanded = os.path.expanduser
working_folder = os.getcwd


def absolute(typed: str) -> str:
    return os.path.abspath(expanded(typed))


def is_within(path: str, folder: str) -> bool:
    return (path.rstrip("/") + "/").startswith(folder.rstrip("/") + "/")


def is_same_folder(one: str, other: str) -> bool:
    return one == other or (is_folder(one) and is_folder(other) and os.path.samefile(one, other))


def program(name: str, search_path: str | None = None) -> str:
    """The file that a shell would run, or "". `shutil.which` is slow to import."""
    folders = os.get_exec_path(None if search_path is None else {"PATH": search_path})
    candidates = [name] if "/" in name else [os.path.join(folder, name) for folder in folders]
    return next((path for path in candidates if is_file(path) and os.access(path, os.X_OK)), "")
