"""The person's repository. Only a goal with a branch writes in it, and then only objects and its own branches."""

from __future__ import annotations

import os
from collections.abc import Iterable

from assist import stored
from assist.goals.goal import NEED_FILE, Goal
from assist.system import files, paths, repositories
from assist.system.git import Git, require_trusted

HEADS = "refs/heads/"
STASH = "refs/stash"
_MOST_COMMITS = 200


class Refs(stored.Stored):
    """`branch` is empty if HEAD is detached, and `head` too if there is no commit. Stashes are `refs/stash@{N}`."""

    head: str = ""
    branch: str = ""
    tips: dict[str, str] = {}

    def holders(self) -> dict[str, str]:
        """Those that a person keeps commits with. Goals move and delete their branches of unaccepted work."""
        found = {
            name: tip
            for name, tip in self.tips.items()
            if not name.startswith("refs/remotes/") and not (name.startswith(f"{HEADS}assist/") and "@" in name)
        }
        return {**found, "HEAD": self.head} if self.head and not self.branch else found


class Repository:
    def __init__(self, top: str, git_folder: str) -> None:
        require_trusted(git_folder, top)
        self.top = top
        self.git_folder = git_folder
        self.common_folder = repositories.common_folder(git_folder)
        self.git = Git(git_folder, top)

    @classmethod
    def of(cls, goal: Goal) -> Repository | None:
        """If the start found none, an agent may have made one since."""
        top, git_folder = (goal.top, goal.git_folder) if goal.top else repositories.around(goal.dir)
        is_there = top in (goal.top, goal.dir) and top and paths.is_file(f"{git_folder}/HEAD")
        return cls(top, git_folder) if is_there else None

    def refs(self) -> Refs:
        refs = Refs()
        kinds = (HEADS, "refs/tags", "refs/remotes", STASH)
        for line in filter(
            None, self.git("for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", *kinds).split("\n")
        ):
            tip, _, name = line[1:].partition(" ")
            refs.tips[name] = tip
            if line[0] == "*":
                refs.head, refs.branch = tip, name
        if newest := refs.tips.pop(STASH, ""):
            stashes = self.git("rev-list", "--walk-reflogs", STASH).split() or [newest]
            refs.tips.update({f"{STASH}@{{{number}}}": tip for number, tip in enumerate(stashes)})
        if not refs.head:
            refs.head = self.git("rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--")
        return refs

    def commits_between(self, old: str, new: str) -> list[str]:
        if new in ("", old):
            return []
        words = ("rev-list", f"--max-count={_MOST_COMMITS}", "--reverse", "--ignore-missing", new)
        return self.git(*words, *[f"^{old}"] * bool(old), "--").split()

    def is_within(self, commit: str, histories: Iterable[str]) -> bool:
        return is_within(self.git, commit, histories)

    def uncommitted(self, subfolder: str = "") -> list[str]:
        """A submodule's own status is not asked: it has settings of its own."""
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
        found = (entry[3:] for entry in self.git.names("status", *options, "--", subfolder or "."))
        return [path for path in found if os.path.basename(path) != NEED_FILE]

    def staged(self, head: str) -> dict[str, str]:
        """The versions that differ from that commit or tree."""
        words = self.git.names("diff-index", "--cached", "--no-renames", "--diff-filter=AM", "-z", head)
        return {path: " ".join(facts.split(" ")[1:4:2]) for facts, path in zip(words[::2], words[1::2])}

    def ignored(self) -> list[str]:
        """A folder that is ignored as a whole ends in a slash."""
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
        return [entry[3:] for entry in self.git.names("status", *options, "--ignore-submodules") if entry[0] == "!"]

    def tracked_though_ignored(self) -> list[str]:
        return self.git.names("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")

    def ignores(self, subfolder: str) -> bool:
        child = self.git.attempt("check-ignore", f"./{subfolder}", variables={"GIT_LITERAL_PATHSPECS": "0"})
        if child.code > 1:
            raise self.git.failure("check-ignore", child)
        return not child.code

    def checked_out_at(self, ref: str) -> str:
        """The folder in which a person is on that branch, if there is one."""
        for block in self.git("worktree", "list", "--porcelain").split("\n\n"):
            first, *lines = block.split("\n")
            folder = first.removeprefix("worktree ")
            if f"branch {ref}" in lines or ("detached" in lines and _returns_to(folder, ref)):
                return folder
        return ""

    def move(self, ref: str, commit: str, expected: str | None = None) -> bool:
        """False if the ref is not at `expected`. With no `commit` it is deleted."""
        old = [] if expected is None else [expected]
        words = ("update-ref", ref, commit, *old) if commit else ("update-ref", "-d", ref, *old)
        if not self.git.attempt(*words).code:
            return True
        if (tip := self.refs().tips.get(ref, "")) == commit or expected not in (None, tip):
            return tip == commit
        # Git has waited two seconds for it, and only this goal writes this ref: a git that was killed left it.
        if paths.is_file(lock := f"{self.common_folder}/{ref}.lock"):
            files.remove(lock)
        self.git(*words)
        return True


def is_within(git: Git, commit: str, histories: Iterable[str]) -> bool:
    others = "".join(f"^{each}\n" for each in histories)
    return not git("rev-list", "--max-count=1", "--stdin", stdin=f"{commit}\n{others}")


def _returns_to(folder: str, ref: str) -> bool:
    """A rebase or a bisection detaches HEAD, and goes back to the branch when it ends."""
    top, git_folder = repositories.around(folder)
    if top != folder:
        return False
    state = Git(git_folder, top)("branch", "--list", "--no-color", "--no-column", "--format=%(refname)", "HEAD")
    return state.startswith("(no branch, ") and state.partition("\n")[0].endswith(f" {ref.removeprefix(HEADS)})")
