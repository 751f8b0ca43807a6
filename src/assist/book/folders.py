"""Which folder a task belongs to. A git worktree counts as its repository's main checkout."""

from __future__ import annotations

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
    """A worktree is soon removed, so what is noted in one is filed under the main checkout, if that has the folder."""
    main = folder and in_main_checkout(folder)
    top = repositories.around(main)[0] if main and main != folder and paths.is_folder(main) else ""
    return main if top and "/.git/" not in f"{main}/" else folder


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
