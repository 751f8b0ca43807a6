"""Finds the git repository that a folder belongs to, without starting git."""

from __future__ import annotations

import os
import re

from assist.errors import Invalid
from assist.system import files, paths


def around(folder: str) -> tuple[str, str]:
    """The top of the checkout that holds `folder`, and its git folder. Both are empty if there is none."""
    while not (git_folder := _git_folder_of(folder)):
        if folder == (folder := os.path.dirname(folder)):
            return "", ""
    return folder, git_folder


def common_folder(git_folder: str) -> str:
    """The git folder that all worktrees of a repository share."""
    return _named_in(f"{git_folder}/commondir", "") or git_folder


def submodule_folder(git_folder: str) -> str:
    """Where a submodule is checked out. Empty if this is not the git folder of one."""
    if "/modules/" not in git_folder:
        return ""
    try:
        setting = re.search(r'^\s*worktree = "?(.*?)"?$', files.read_text(f"{git_folder}/config"), re.MULTILINE)
    except (OSError, Invalid):
        return ""
    folder = paths.real(os.path.join(git_folder, setting[1])) if setting else ""
    outer = folder and around(os.path.dirname(folder))[1]
    return folder if outer and paths.is_within(git_folder, f"{outer}/modules") else ""


def _git_folder_of(folder: str) -> str:
    entry = f"{folder.rstrip('/')}/.git"
    found = _named_in(entry, "gitdir: ") or entry
    return found if paths.is_file(f"{found}/HEAD") else ""


def _named_in(path: str, prefix: str) -> str:
    try:
        text = os.fsdecode(files.read_bytes(path)).rstrip("\r\n")
        return paths.real(os.path.join(os.path.dirname(path), text[len(prefix) :])) if text.startswith(prefix) else ""
    except (OSError, Invalid, ValueError):
        return ""
