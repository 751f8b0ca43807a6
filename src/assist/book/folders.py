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
    if not top:
        return folder
    main = repositories.common_folder(git_folder).removesuffix("/.git")
    return f"{main}{folder.removeprefix(top.rstrip('/'))}" or "/"


def lasting(folder: str) -> str:
    """A worktree is soon removed, so what is noted in one is filed under the main checkout's nearest folder."""
    if not folder or (main := in_main_checkout(folder)) == folder:
        return folder
    top = repositories.around(paths.real(folder))[0]
    main_top = top and in_main_checkout(top)
    if not main_top or repositories.around(main_top)[0] != main_top:  # there is no main checkout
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
