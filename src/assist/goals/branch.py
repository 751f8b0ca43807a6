"""A goal's branch, `assist/NAME`, and the branches `assist/NAME@STEP` that keep work which was not accepted."""

from __future__ import annotations

import re

from assist.errors import Busy, Invalid, Unreadable
from assist.goals.goal import Goal
from assist.goals.workplace import status
from assist.home import Home
from assist.system import files, paths, repositories
from assist.system.git import Git, require_safe_version
from assist.system.mutex import Mutex

NOT_ACCEPTED = "Not accepted: "  # begins the subject of each commit that keeps such work
_MADE_HERE = re.compile(r"^(\w+) (?:commit|cherry-pick|revert|am|.*\(pick\)|.*Merge made)", re.MULTILINE)


def checkout_git(goal: Goal) -> Git:
    return Git(goal.git_folder, goal.top)


def ref(goal: Goal, step_id: str = "") -> str:
    return f"refs/heads/{goal.branch_name}" + (f"@{step_id}" if step_id else "")


def worktrees_lock(home: Home) -> Mutex:
    """Git fails if it lists the worktrees while one is being made."""
    return Mutex(home.path("var/worktrees.lock"), 600)


def examine(home: Home, goal: Goal) -> list[str]:
    """Sets `goal.base`, or raises the reason why the goal can have no branch. Returns what the person should know."""
    if not goal.top:
        raise Invalid(f"--branch needs a git repository, and {goal.dir} is in none")
    git, name = checkout_git(goal), goal.branch_name
    require_safe_version(git)
    if git.attempt("check-ref-format", ref(goal)).code:
        raise Invalid(f"{name} cannot be the name of a branch; give the goal another name")
    if not (head := git.commit_of("HEAD")):
        raise Invalid(f"the repository {goal.top} has no commit to begin the branch at; make one first")
    if tip := git.commit_of(ref(goal)):
        if not (goal.base and _is_within(git, goal.base, tip)):
            raise Invalid(f"the branch {name} exists and is not this goal's; rename it, or give the goal another name")
        return _follow_person(home, goal, git, tip, head)
    if git.commit_of("refs/heads/assist") or git("for-each-ref", f"{ref(goal)}/"):
        raise Invalid(f"a branch named assist, or one below {name}/, leaves git no room for {name}; rename it")
    if goal.subfolder and git.attempt("cat-file", "-e", f"{head}:{goal.subfolder}").code:
        raise Invalid(f"{goal.dir} is not in the last commit, so a worktree would not have it; commit it first")
    if filters := git.filters():
        raise Invalid(
            f"the repository's own settings have {filters[0]}, which assist never runs, so its commits would be "
            "unfiltered; move that to your global git settings, or leave out --branch"
        )
    goal.base, goal.has_landed = head, False
    return ["uncommitted work in your checkout is not on the goal's branch"] if status(git, goal.subfolder)[1] else []


def head_of(goal: Goal, git: Git) -> str:
    """Makes the branch if it is not there yet. Once work has landed on it, it is never made again."""
    if head := git.commit_of(ref(goal)):
        return head
    if goal.has_landed:
        raise Unreadable(f"the branch {goal.branch_name} is gone; restore it, or start the goal again for a new one")
    move(goal, git, "", goal.base, "")
    return git.commit_of(ref(goal))


def move(goal: Goal, git: Git, step_id: str, commit: str, expected: str | None = None) -> bool:
    """False if the branch is not at `expected`. With no `commit` it is deleted."""
    name, old = ref(goal, step_id), [] if expected is None else [expected]
    words = ("update-ref", name, commit, *old) if commit else ("update-ref", "-d", name)
    if not git.attempt(*words).code:
        return True
    if expected is not None and git.commit_of(name) != expected:
        return False
    # Git has waited two seconds for it, and only this goal writes this branch: a git that was killed left it.
    files.remove(f"{repositories.common_folder(goal.git_folder)}/{name}.lock")
    git(*words)
    return True


def take_back_strays(goal: Goal, git: Git, base: str) -> None:
    """Undoes commits that an agent made on the branch itself, unverified. The log of its worktree tells which."""
    if (head := git.commit_of(ref(goal))) in ("", base):
        return
    logged = git.attempt("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD").stdout
    strays = set(_MADE_HERE.findall(logged.decode(errors="replace")))
    if head in strays:
        history = git("rev-list", "--first-parent", f"{base}..{head}").split()
        move(goal, git, "", next((commit for commit in history if commit not in strays), base), head)


def checked_out_at(home: Home, goal: Goal, step_id: str = "") -> str:
    """The folder in which a person has the branch checked out, if there is one."""
    common = repositories.common_folder(goal.git_folder)
    linked = [f"{common}/worktrees/{name}" for name in files.names_in(f"{common}/worktrees")]
    for git_folder in (common, *linked):
        # A rebase or a bisection detaches HEAD, and goes back to the branch when it ends.
        named = [_text(f"{git_folder}/{name}") for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name")]
        named.append(f"refs/heads/{_text(f'{git_folder}/BISECT_START')}")
        folder = (_text(f"{git_folder}/gitdir") or git_folder).removesuffix("/.git")
        is_ours = paths.is_within(folder, paths.real(home.path("worktrees")))
        if not is_ours and ref(goal, step_id) in (text.removeprefix("ref: ") for text in named):
            return folder
    return ""


def _follow_person(home: Home, goal: Goal, git: Git, tip: str, head: str) -> list[str]:
    """If the person has taken the branch's work and gone on, it begins anew at their commit."""
    if _is_within(git, head, tip):
        return []
    name, is_merged = goal.branch_name, _is_within(git, tip, head)
    if not (is_merged or _is_copied(git, tip, head)):
        return [f"{name} goes on without your newer commits; merge it first or, if you have all its work, delete it"]
    if git("rev-list", "--max-count=1", f"--grep=^{NOT_ACCEPTED}", f"{tip}..{head}"):
        return [f"your HEAD has work that was not accepted, so {name} stays; delete it to go on from HEAD"]
    if folder := checked_out_at(home, goal):
        raise Busy(f"{name} is checked out in {folder}, so it cannot move on to your HEAD; switch away from it")
    goal.base, goal.has_landed = head, False
    move(goal, git, "", head, tip)
    return [] if is_merged else [f"your HEAD has the work of {name} ({tip[:8]}), so that begins anew at HEAD"]


def _is_within(git: Git, commit: str, history: str) -> bool:
    return not git.attempt("merge-base", "--is-ancestor", commit, history).code


def _is_copied(git: Git, tip: str, head: str) -> bool:
    """Whether each file that any commit of the branch changed is the same in `head`, as after a squash.

    Git's patch ids would not do: they ignore white space, and the place of a change in its file.
    """
    commits = git("rev-list", f"{head}..{tip}") + "\n"
    changed = git("diff-tree", "--stdin", "--root", "-m", "-r", "--no-commit-id", "--name-only", "-z", stdin=commits)
    return set(changed.split("\0")).isdisjoint(git.differences(tip, head))


def _text(path: str) -> str:
    try:
        return files.read_text(path).strip()
    except (OSError, Invalid):
        return ""
