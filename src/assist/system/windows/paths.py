"""Paths on Windows. However one is typed, it comes out like `C:/Users/Me`, which Windows and Git Bash both read."""

from __future__ import annotations

import os
import re
import sys

assert sys.platform == "win32"


def respelled(path: str) -> str:
    if re.match(r"\\(?![/\\])", path):  # on the current drive: only Git Bash's spellings begin with a slash
        path = _current_drive() + path
    path = re.sub(r"^//\?/(UNC/)?", lambda found: "//" if found[1] else "", path.replace("\\", "/"))
    if drive := re.match(r"/([A-Za-z])(?:/|$)|([A-Za-z]):/", path):
        return f"{(drive[1] or drive[2]).upper()}:/{path[drive.end() :]}"
    if path.startswith("/") and not path.startswith("//"):
        return _mounted_by_git_bash(path) or _current_drive() + path
    return path


def tidy(path: str) -> str:
    return os.path.normpath(path).replace("\\", "/")


def expanded(typed: str) -> str:
    if re.match(r"~([/\\]|$)", typed) and os.environ.get("HOME"):
        typed = os.environ["HOME"] + typed[1:]
    return respelled(typed)


def absolute(typed: str) -> str:
    return respelled(os.path.abspath(expanded(typed)))


def real(path: str) -> str:
    return respelled(os.path.realpath(respelled(path)))


def working_folder() -> str:
    return respelled(os.getcwd())


def comparable(path: str) -> str:
    return path.lower()


def looks_like_path(text: str) -> bool:
    return bool(re.match(r"[/\\.]|[A-Za-z]:([/\\]|$)", text))


def program(name: str, search_path: str | None = None) -> str:
    """Never one in the working folder, where Windows itself would look first."""
    folders = filter(os.path.isabs, os.get_exec_path(None if search_path is None else {"PATH": search_path}))
    candidates = (os.path.join(folder, name + ending) for folder in folders for ending in (".exe", ".cmd"))
    return respelled(next(filter(os.path.isfile, candidates), ""))


def _current_drive() -> str:
    return os.path.splitdrive(os.getcwd())[0].replace("\\", "/")


def _mounted_by_git_bash(path: str) -> str:
    """Only Git Bash knows where its /tmp or /home lies."""
    if "\0" in path or not (cygpath := program("cygpath")):
        return ""
    import subprocess

    # On stdin, since it would expand wildcards in an argument.
    answer = subprocess.run([cygpath, "-m", "-C", "UTF8", "-f", "-"], input=os.fsencode(path), capture_output=True)
    return os.fsdecode(answer.stdout).strip()
