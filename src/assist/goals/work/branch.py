"""A goal's branch, `assist/NAME`, and the branches `assist/NAME@STEP` that keep work which was not accepted."""

from __future__ import annotations

from collections.abc import Container, Iterable

from assist.errors import Busy, Invalid
from assist.goals.causes import Cause, cause
from assist.goals.goal import Goal
from assist.goals.work import objects
from assist.goals.work.repository import HEADS, Refs, Repository
from assist.goals.work.store import Store
from assist.home import Home
from assist.system.git import why_unusable

NOT_ACCEPTED = "Not accepted: "  # begins the subject of each commit that keeps such work
TRAILER = "Assist-Run"


class Branch:
    """Commits are made in the store, and handed to the person's repository just before a ref moves."""

    def __init__(self, home: Home, goal: Goal) -> None:
        if not (repository := Repository.of(goal)):
            raise Invalid(f"--branch needs a git repository, and {goal.dir} is in none")
        self.repository = repository
        self.store = Store(home, goal.name, repository)
        self.refs = Refs()  # as `look` last saw them
        self._goal = goal

    def ref(self, step_id: str = "") -> str:
        return HEADS + self._goal.branch_name + (f"@{step_id}" if step_id else "")

    def tip(self) -> str:
        if self.ref() not in self.look().tips:
            self.make()
            self.look()
        return self.refs.tips[self.ref()]

    def make(self) -> None:
        """If it is not there yet. Once work has landed on it, it is never made again."""
        if self.ref() in self.repository.refs().tips:
            return
        if self._goal.has_landed:
            raise Invalid(
                f"the branch {self._goal.branch_name} is gone; restore it, or start the goal again for a new one"
            )
        self.repository.move(self.ref(), self._goal.base, "")

    def look(self) -> Refs:
        self.refs = self.repository.refs()
        objects.take_in(self.store, self.repository, self.refs)
        return self.refs

    def obstacle(self) -> Cause | None:
        folder = self.repository.checked_out_at(self.ref())
        return cause("checked-out", branch=self._goal.branch_name, folder=folder) if folder else None

    def move(self, commit: str, expected: str) -> bool:
        """False if the branch is not at `expected`."""
        self._hand_out(commit, [expected])
        return self.repository.move(self.ref(), commit, expected)

    def landed(self, token: str, since: str, tip: str) -> str:
        """The commit of that run, if it is on the branch."""
        if tip == since:
            return ""
        return self.store.git("rev-list", "--max-count=1", f"--grep=^{TRAILER}: {token}$", f"{since}..{tip}")

    def base_of(self, kept: str, head: str) -> str:
        """The commit that kept work was done on, which may have left the goal's branch since."""
        ours = self._last_of_ours(kept)
        return f"{ours}^" if ours else self.store.git("merge-base", head, kept)

    def keep(self, step_id: str, commit: str, taken_in: Container[str]) -> None:
        """With no `commit`, the step's branch goes. It is left to a person who is on it or has added to it."""
        if tip := self.refs.tips.get(ref := self.ref(step_id), ""):
            has_grown = tip not in taken_in and tip != self._last_of_ours(tip)
            if has_grown or self.repository.checked_out_at(ref):
                self.repository.git("branch", "-M", ref.removeprefix(HEADS), f"{ref.removeprefix(HEADS)}.{tip[:7]}")
                self.refs.tips[f"{ref}.{tip[:7]}"] = self.refs.tips.pop(ref)
        if commit:
            self._hand_out(commit, [tip, self.refs.tips.get(self.ref(), "")])
            self.refs.tips[ref] = commit
        if commit or self.refs.tips.pop(ref, ""):
            self.repository.move(ref, commit)

    def kept_for(self, step_id: str) -> tuple[str, list[str]]:
        """The step's branch, if it has one, and those that were left to a person."""
        ref = self.ref(step_id)
        left = [name.removeprefix(HEADS) for name in self.refs.tips if name.startswith(f"{ref}.")]
        return ref.removeprefix(HEADS) * (ref in self.refs.tips), left

    def examine(self) -> list[str]:
        """Sets the goal's `base`, or raises why it can have no branch. Returns what the person should know."""
        goal, git, name = self._goal, self.repository.git, self._goal.branch_name
        if problem := why_unusable():
            raise Invalid(f"--branch needs git 2.31 or later, and {problem}")
        if git.attempt("check-ref-format", self.ref()).code:
            raise Invalid(f"{name} cannot be the name of a branch; give the goal another name")
        if not (refs := self.repository.refs()).head:
            raise Invalid(f"the repository {goal.top} has no commit to begin the branch at; make one first")
        if tip := refs.tips.get(self.ref()):
            if not self._is_ours(tip):
                raise Invalid(
                    f"the branch {name} exists and is not this goal's; rename it, or give the goal another name"
                )
            return self._follow_person(tip, refs.head)
        if any(each == f"{HEADS}assist" or each.startswith(f"{self.ref()}/") for each in refs.tips):
            raise Invalid(f"a branch named assist, or one below {name}/, leaves git no room for {name}; rename it")
        if goal.subfolder and not git("ls-tree", refs.head, "--", goal.subfolder):
            raise Invalid(f"{goal.dir} is not in the last commit, so a worktree would not have it; commit it first")
        if filters := git.filters():
            raise Invalid(
                f"the repository's own settings have {filters[0]}, which assist never runs, so its commits would be "
                "unfiltered; move that to your global git settings, or leave out --branch"
            )
        goal.base, goal.has_landed = refs.head, False
        is_dirty = self.repository.uncommitted(goal.subfolder)
        return ["uncommitted work in your checkout is not on the goal's branch"] if is_dirty else []

    def _is_ours(self, tip: str) -> bool:
        """A rebase may have taken its base away, but leaves the trailers."""
        if not self._goal.base:
            return False
        git = self.repository.git
        has_base = git("rev-list", "--max-count=1", "--ignore-missing", self._goal.base, "--")
        if has_base and self.repository.is_within(self._goal.base, [tip]):
            return True
        return bool(git("rev-list", "--max-count=1", f"--grep=^{TRAILER}: ", tip))

    def _follow_person(self, tip: str, head: str) -> list[str]:
        """If the person has taken the branch's work and gone on, it begins anew at their commit."""
        goal, repository, name = self._goal, self.repository, self._goal.branch_name
        if repository.is_within(head, [tip]):
            return []
        is_merged = (not goal.has_landed and tip == goal.base) or repository.is_within(tip, [head])
        if not (is_merged or self._is_copied(tip, head)):
            return [
                f"{name} goes on without your newer commits; merge it first or, if you have all its work, delete it"
            ]
        if repository.git("rev-list", "--max-count=1", f"--grep=^{NOT_ACCEPTED}", f"{tip}..{head}"):
            return [f"your HEAD has work that was not accepted, so {name} stays; delete it to go on from HEAD"]
        if folder := repository.checked_out_at(self.ref()):
            raise Busy(f"{name} is checked out in {folder}, so it cannot move on to your HEAD; switch away from it")
        goal.base, goal.has_landed = head, False
        repository.move(self.ref(), head, tip)
        return [] if is_merged else [f"your HEAD has the work of {name} ({tip[:8]}), so that begins anew at HEAD"]

    def _is_copied(self, tip: str, head: str) -> bool:
        """Whether each file that any commit of the branch changed is the same in `head`, as after a squash.

        Git's patch ids would not do: they ignore white space, and the place of a change in its file.
        """
        git, options = self.repository.git, ("-r", "--no-commit-id", "--name-only", "-z")
        changed = git.names(
            "diff-tree", "--stdin", "--root", "-m", *options, stdin=git("rev-list", f"{head}..{tip}") + "\n"
        )
        return set(changed).isdisjoint(git.names("diff-tree", *options, tip, head))

    def _hand_out(self, commit: str, parents: Iterable[str]) -> None:
        """What the person's repository has is left out. Of a commit that no ref holds, they may have pruned parts."""
        tips = self.refs.tips.values()
        objects.hand_out(
            self.store, self.repository, commit, [self.refs.head, *(each for each in parents if each in tips)]
        )

    def _last_of_ours(self, tip: str) -> str:
        return self.store.git("rev-list", "--first-parent", "--max-count=1", f"--grep=^{NOT_ACCEPTED}", tip)
