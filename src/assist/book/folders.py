"""Which folder a task belongs to. A git worktree counts as its repository's main checkout."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache

from assist.system import paths, repositories


def in_main_checkout(folder: str) -> str:
    """The one name of a folder in all worktrees. Where there is no main checkout, the git folder stands for it."""
    folder = paths.real(folder)
    top, git_folder = repositories.around(folder)
    if not top or paths.is_within(folder, common := repositories.common_folder(git_folder)):
        return folder
    if submodule := repositories.submodule_folder(common):
        main = os.path.join(in_main_checkout(os.path.dirname(submodule)), os.path.basename(submodule))
    else:
        main = common.removesuffix("/.git")
    return f"{main}{folder.removeprefix(top.rstrip('/'))}" or "/"


def lasting(folder: str) -> str:
    """A worktree is soon removed, so what is noted in one is filed under the main checkout's nearest folder."""
    if not folder or (main := in_main_checkout(folder)) == folder:
        return folder
    git_folder = repositories.around(paths.real(folder))[1]
    if not git_folder or paths.is_within(main, git_folder):  # a main checkout whose git folder lies elsewhere
        return folder
    while not paths.is_folder(main):
        main = os.path.dirname(main)
    return main


def same_as(folder: str) -> Callable[[str], bool]:
    """Tells whether a task's `repo` is this folder. Either may be empty, for none."""
    wanted = folder and in_main_checkout(folder)
    return cache(lambda repo: wanted == (repo and in_main_checkout(repo)))


def seen_from(folder: str) -> Callable[[str], bool]:
    """Tells whether a task with some `repo` concerns someone at work in this folder."""
    here, in_main = paths.real(folder), in_main_checkout(folder)
    return cache(
        lambda repo: (
            not repo or paths.is_within(here, paths.real(repo)) or paths.is_within(in_main, in_main_checkout(repo))
        )
    )
