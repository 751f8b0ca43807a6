"""Work that is not accepted lies on a branch `assist/NAME@STEP`, which a person may read and add to."""

from __future__ import annotations

from collections.abc import Container

from assist.goals import branch
from assist.goals.goal import Goal
from assist.home import Home
from assist.system.git import Git


def base_of(git: Git, tip: str, head: str) -> str:
    """The commit that the work was done on, which may have left the goal's branch since."""
    ours = _last_of_ours(git, tip)
    return git.commit_of(f"{ours}^") if ours else git("merge-base", head, tip)


def leave_to_person(home: Home, goal: Goal, git: Git, step_id: str, taken_in: Container[str]) -> None:
    """Before the branch is moved or deleted, renames it if a person is on it or has commits that the run lacks."""
    if not (tip := git.commit_of(ref := branch.ref(goal, step_id))):
        return
    has_grown = tip not in taken_in and tip != _last_of_ours(git, tip)
    if has_grown or branch.checked_out_at(home, goal, step_id):
        name = ref.removeprefix("refs/heads/")
        with branch.worktrees_lock(home):
            git("branch", "-M", name, f"{name}.{tip[:7]}")


def branches(goal: Goal, git: Git, step_id: str) -> tuple[str, list[str]]:
    """The step's branch, if it has one, and those that were left to a person."""
    ref = branch.ref(goal, step_id)
    own = ref.removeprefix("refs/heads/")
    names = git("for-each-ref", "--format=%(refname:lstrip=2)", ref, f"{ref}.*").split()
    return own if own in names else "", [name for name in names if name != own]


def _last_of_ours(git: Git, tip: str) -> str:
    return git("rev-list", "--first-parent", "--max-count=1", f"--grep=^{branch.NOT_ACCEPTED}", tip)
