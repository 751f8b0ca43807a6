"""The worktrees that a goal has on disk: what is known of each, and removing them."""

from __future__ import annotations

import contextlib
import os

from assist import stored
from assist.errors import Invalid
from assist.goals import branch
from assist.goals.goal import Goal
from assist.goals.set_up_files import SetUpFiles
from assist.home import Home
from assist.system import files, paths, repositories


class LaneState(stored.Stored):
    """`<worktree>.json`. Without it, a worktree is half made."""

    FORMAT = 1

    git_folder: str = ""
    set_up_command: str = ""
    set_up: SetUpFiles = SetUpFiles()
    agents_ignored: list[str] = []


def kept(home: Home, goal: Goal) -> dict[str, list[str]]:
    """The goal's worktrees, each with the ignored files that agents made in it."""
    names = {name.removesuffix(".json") for name in files.names_in(home.path("worktrees"))}
    lanes = [name.rpartition(".")[2] for name in sorted(names) if name.rpartition(".")[0] == goal.name]
    folders = [goal.worktree(home, int(lane)) for lane in lanes if lane.isdecimal()]
    made = {folder: stored.load_or_new(f"{folder}.json", LaneState).agents_ignored for folder in folders}
    return {folder: [name for name in names if paths.is_taken(f"{folder}/{name}")] for folder, names in made.items()}


def clear_away(home: Home, goal: Goal) -> None:
    with branch.worktrees_lock(home):
        for folder, ignored in kept(home, goal).items():
            if not ignored:
                remove(folder, goal)


def clear_away_if_over(home: Home, goal: Goal) -> None:
    if goal.branch and goal.is_closed and not goal.open_runs:
        clear_away(home, goal)


def remove(folder: str, goal: Goal) -> None:
    """By hand, since `git worktree prune` would also forget the person's worktrees on a disk that is not mounted."""
    files.remove(f"{folder}.json", durable=True)
    entries = f"{repositories.common_folder(goal.git_folder)}/worktrees"
    for entry in (f"{entries}/{name}" for name in files.names_in(entries)):
        with contextlib.suppress(OSError, Invalid):
            if os.fsdecode(files.read_bytes(f"{entry}/gitdir")).strip() == f"{folder}/.git":
                files.remove_tree(entry)
    files.remove_tree(folder)
