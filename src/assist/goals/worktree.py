"""With `--branch`, each lane works in a git worktree of its own: `worktrees/<goal>.<lane>` under the root.

Every run begins from commits and ends as one, on its step's own branch. A worktree therefore holds nothing of worth
between runs but ignored files, and any lane can take any step.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable

from assist import stored
from assist.errors import Invalid, Unreadable
from assist.goals import branch, secrets
from assist.goals.goal import LONGEST_QUESTION, NEED_FILE, AgentRun, Goal
from assist.goals.workplace import Checkout, Work, digest, status
from assist.home import Home
from assist.system import files, paths, repositories
from assist.system.git import Git
from assist.system.mutex import Mutex
from assist.text import clip, fold

TRAILER = "Assist-Run"
_LISTED = 20


class LaneState(stored.Stored):
    """`<worktree>.json`. Without it, a worktree is half made."""

    FORMAT = 1

    git_folder: str = ""
    set_up_added: list[str] = []  # a folder stands for all in it
    set_up_left: dict[str, str] = {}  # the digest of each file that it made or changed, unless git ignores it
    set_up_changed: list[str] = []  # those of them that are tracked
    agents_ignored: list[str] = []


class RunState(stored.Stored):
    """Beside the transcript."""

    FORMAT = 1

    base: str = ""  # the commit of the branch that the run works on
    start: str = ""  # that, with what earlier runs on its step had done
    ignored: list[str] = []
    work: str = ""  # the commit with what it left
    question: str = ""
    flaw: str = ""  # why its work cannot land


class Worktree(Checkout):
    def __init__(self, home: Home, goal: Goal, lane: int, set_up: Callable[[str], None]) -> None:
        """`set_up` runs the goal's `--setup` in a folder."""
        super().__init__(home, goal)
        self.top = goal.worktree(home, lane)
        self.folder = os.path.join(self.top, goal.subfolder).rstrip("/")
        self._lane = stored.load_or_new(f"{self.top}.json", LaneState)
        self.git_folder = self._lane.git_folder
        self._set_up = set_up
        self._git: Git | None = None
        self._staged = ("", "")  # the branch's commit, and the tree that was verified on top of it

    @property
    def git(self) -> Git:
        if not self._git:
            self._make()
            files.remove(f"{self.git_folder}/index.lock")  # the lane is ours, so a killed git left it
            self._git = Git(self.git_folder, self.top)
        return self._git

    def note_command(self) -> None:
        self._git = None

    def begin(self, run: AgentRun) -> None:
        head = self._caught_up(run) if run.mends_a_check else branch.head_of(self.goal, self.git)
        earlier = self.git.commit_of(branch.ref(self.goal, run.step))
        start = self._on_top_of(head, earlier, run)[0] if earlier else head
        self._switch(start, head)
        stored.save(self._path(run), RunState(base=head, start=start, ignored=self._ignored()))
        self.note_command()

    def collect(self, run: AgentRun) -> Work:
        state = stored.load_or_new(self._path(run), RunState)
        if not state.base:  # it was cut short before its agent started
            return Work(True)
        if not state.work:
            self._keep(run, state)
        work = Work(True, self._differences(state.start, state.work))
        work.question = state.question
        return work

    def turn(self) -> contextlib.AbstractContextManager[object]:
        return Mutex(self.home.path(f"var/landing/{self.goal.name}.lock"), float("inf"))

    def show_accepted_work(self) -> None:
        head = branch.head_of(self.goal, self.git)
        self._switch(head, head)

    def hindrance(self) -> str:
        if folder := branch.checked_out_at(self.home, self.goal):
            return f"{self.goal.branch_name} is checked out in {folder}, so nothing can land; switch away from it"
        return ""

    def landed(self, run: AgentRun) -> str:
        base = stored.load_or_new(self._path(run), RunState).base or self.goal.base
        since = f"{base}..{branch.head_of(self.goal, self.git)}"
        return self.git("rev-list", "--max-count=1", f"--grep=^{TRAILER}: {run.token}$", since)

    def stage(self, run: AgentRun) -> tuple[str, list[str]]:
        state, head = stored.load_or_new(self._path(run), RunState), branch.head_of(self.goal, self.git)
        if state.flaw:
            return state.flaw, []
        merged, conflicts = self._on_top_of(head, state.work or head, run) if head != state.base else (state.work, [])
        if conflicts:
            listed = list(map(secrets.mask_for(self.goal), conflicts[:_LISTED]))
            failure = (
                "Its changes conflict with steps that landed meanwhile. The next run finds its other changes, and the "
                f"branch's version of the files below. `git show {state.work}` has what it did.\n"
                f"Merge conflict in: {', '.join(listed)}"
            )
            return failure, listed
        self._switch(merged, merged)
        self._staged = head, merged
        return "", []

    def land(self, run: AgentRun) -> str:
        head, merged = self._staged
        message = "\n\n".join(filter(None, [run.title, run.remark, f"Assist-Step: {run.step}\n{TRAILER}: {run.token}"]))
        commit = self._commit(f"{merged}^{{tree}}", [head], message)
        return commit if branch.move(self.goal, self.git, "", commit, head) else ""

    def settle(self, run: AgentRun, is_accepted: bool) -> str:
        git, name = branch.checkout_git(self.goal), branch.ref(self.goal, run.step)
        if not git.commit_of(name):
            return ""
        if is_accepted:
            branch.move(self.goal, git, run.step, "")
            return ""
        return name.removeprefix("refs/heads/")

    def clear_away(self) -> None:
        clear_away(self.home, self.goal)

    def _path(self, run: AgentRun) -> str:
        return self.beside_transcript(run, "worktree")

    def _caught_up(self, run: AgentRun) -> str:
        """The branch, with the person's own commits: it is they that make the check fail."""
        git, theirs = self.git, branch.checkout_git(self.goal).commit_of("HEAD")
        with self.turn():
            head = branch.head_of(self.goal, git)
            merged, conflicts = self._on_top_of(head, theirs or head, run)
            if hindrance := self.hindrance() or (conflicts and f"{conflicts[0]} conflicts"):
                raise Invalid(f"your commits cannot be merged into {self.goal.branch_name}: {hindrance}")
            if merged not in (head, theirs):
                merged = self._commit(f"{merged}^{{tree}}", [head, theirs], "Merge the commits on which a check fails")
            branch.move(self.goal, git, "", merged, head)
        return merged

    def _exists(self) -> bool:
        return all(map(paths.is_taken, (f"{self.top}.json", f"{self.git_folder}/HEAD", self.top)))

    def _make(self) -> None:
        if self._exists():
            return
        checkout = branch.checkout_git(self.goal)
        head = branch.head_of(self.goal, checkout)
        with branch.worktrees_lock(self.home):
            _remove(self.top, self.goal)
            files.make_folder(os.path.dirname(self.top))
            checkout("worktree", "add", "--force", "--force", "--detach", "--no-checkout", self.top, head)
        self.git_folder = repositories.around(self.top)[1]
        self._lane = LaneState(git_folder=self.git_folder)
        Git(self.git_folder, self.top)("read-tree", "--reset", "-u", head)
        if self.goal.setup:
            self._set_up(self.folder)
            git = Git(self.git_folder, self.top)
            self._lane.set_up_added = git.names("ls-files", "-z", "--others", "--exclude-standard", "--directory")
            self._lane.set_up_changed = status(git, left_out=self._lane.set_up_added)[1]
            self._lane.set_up_left = {path: self._digest(path) for path in status(git)[1]}
        stored.save(f"{self.top}.json", self._lane)

    def _keep(self, run: AgentRun, state: RunState) -> None:
        """Commits what the agent left, whether or not it made commits of its own."""
        state.flaw = "" if self._exists() else "Its worktree was removed, with the work that was in it."
        self.note_command()
        git, need = self.git, f"{self.folder}/{NEED_FILE}"
        branch.take_back_strays(self.goal, git, state.base)
        with contextlib.suppress(FileNotFoundError, Invalid):
            question = clip(fold(secrets.read_masked(self.goal, need)), LONGEST_QUESTION)
            state.question = question or f"The agent left an empty {NEED_FILE}."
        git("read-tree", "--reset", state.start)
        git("update-ref", "--no-deref", "HEAD", state.start)
        changed = {path for path in status(git, left_out=self._env_file())[1] if not self._is_as_set_up_left(path)}
        if nested := sorted(path for path in changed if path.endswith("/")):
            state.flaw = f"{nested[0]} is a git repository of its own, whose files cannot land; remove its .git"
        state.work = state.start
        if listing := "".join(f"{path}\0" for path in sorted(changed.difference(nested))):
            git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing)
            earlier = git.commit_of(branch.ref(self.goal, run.step))
            state.work = self._commit(git("write-tree"), [state.base, earlier], f"Not accepted: {run.title}")
            branch.move(self.goal, git, run.step, state.work)
        if made := set(self._ignored()).difference(state.ignored):
            self._lane.agents_ignored = sorted(made.union(self._lane.agents_ignored))
            stored.save(f"{self.top}.json", self._lane)
        stored.save(self._path(run), state)

    def _on_top_of(self, head: str, work: str, run: AgentRun) -> tuple[str, list[str]]:
        """A commit with the changes of `work` on `head`, and the files left as `head` has them since they conflict."""
        git = self.git
        base = head if work == head else git("merge-base", head, work)
        if base in (head, work):
            return (work if base == head else head), []
        spared = self._switch(head, head, spares_set_up=False)
        merge = git.attempt("merge-recursive", base, "--", head, work)
        conflicts = sorted({entry.partition("\t")[2] for entry in git.names("ls-files", "-z", "--unmerged")})
        if merge.code and not conflicts:
            raise Unreadable(f"git cannot merge in {self.top}: {fold(merge.stderr.decode(errors='replace'))}")
        if conflicts:
            git("reset", "--quiet", head, "--", *(f":(literal){path}" for path in conflicts))
        merged = self._commit(git("write-tree"), [head], f"Not accepted: {run.title}")
        self._put_back(spared)
        return merged, conflicts

    def _switch(self, commit: str, head: str, spares_set_up: bool = True) -> dict[str, bytes]:
        """Gives the folder the files of `commit`. With an earlier `head`, the difference shows as uncommitted work.

        Returns the tracked files as `--setup` changed them. Without `spares_set_up`, the caller puts those back.
        """
        git, spared = self.git, {}
        as_left = filter(self._is_as_set_up_left, self._lane.set_up_changed)
        if present := [path for path in as_left if paths.is_file(f"{self.top}/{path}")]:
            touched = self._differences(git.commit_of("HEAD"), commit)
            spared = {
                path: files.read_bytes(f"{self.top}/{path}", 256 * files.MIB) for path in present if path not in touched
            }
        git("read-tree", "--reset", "-u", commit)
        git("update-ref", "--no-deref", "HEAD", head)
        git("clean", "-ffdq", *(f"--exclude=/{_escaped(path)}" for path in self._lane.set_up_added))
        if spares_set_up:
            self._put_back(spared)
        return spared

    def _put_back(self, contents: dict[str, bytes]) -> None:
        for path, content in contents.items():
            files.replace(f"{self.top}/{path}", content, durable=False)

    def _env_file(self) -> list[str]:
        """The env file's path within the repository, if it lies there. An agent's copy of it is never committed."""
        secret = paths.real(self.goal.env_file) if self.goal.env_file else ""
        return [secret[len(self.goal.top) :].lstrip("/")] if secret and paths.is_within(secret, self.goal.top) else []

    def _is_as_set_up_left(self, path: str) -> bool:
        return path in self._lane.set_up_left and self._lane.set_up_left[path] == self._digest(path)

    def _digest(self, path: str) -> str:
        return "a repository" if path.endswith("/") else digest(f"{self.top}/{path}")

    def _ignored(self) -> list[str]:
        return self.git.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")

    def _differences(self, one: str, other: str) -> list[str]:
        return self.git.names("diff-tree", "-r", "--name-only", "-z", one, other) if one != other else []

    def _commit(self, tree: str, parents: list[str], message: str) -> str:
        options = [word for parent in dict.fromkeys(filter(None, parents)) for word in ("-p", parent)]
        return self.git("commit-tree", "--no-gpg-sign", *options, tree, stdin=f"{message}\n")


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
                _remove(folder, goal)


def clear_away_if_over(home: Home, goal: Goal) -> None:
    if goal.branch and goal.is_closed and not goal.open_runs:
        clear_away(home, goal)


def _remove(folder: str, goal: Goal) -> None:
    """By hand, since `git worktree prune` would also forget the person's worktrees on a disk that is not mounted."""
    files.remove(f"{folder}.json", durable=True)
    entries = f"{repositories.common_folder(goal.git_folder)}/worktrees"
    for entry in (f"{entries}/{name}" for name in files.names_in(entries)):
        with contextlib.suppress(OSError, Invalid):
            if os.fsdecode(files.read_bytes(f"{entry}/gitdir")).strip() == f"{folder}/.git":
                files.remove_tree(entry)
    files.remove_tree(folder)


def _escaped(path: str) -> str:
    return "".join(f"\\{each}" if each in "\\*?[ " else each for each in path)
