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
from assist.goals import branch, kept_work, lane_folders, secrets
from assist.goals.goal import LONGEST_QUESTION, NEED_FILE, AgentRun, Goal
from assist.goals.lane_folders import LaneState
from assist.goals.set_up_files import SetUpFiles, ignored_in
from assist.goals.workplace import Checkout, Work, status
from assist.home import Home
from assist.system import files, paths, repositories
from assist.system.git import Git
from assist.system.mutex import Mutex
from assist.text import clip, fold

TRAILER = "Assist-Run"
_LISTED = 20


class RunState(stored.Stored):
    """Beside the transcript."""

    FORMAT = 1

    base: str = ""  # the commit of the branch that the run works on
    theirs: str = ""  # the person's commit on which a check fails, if the run is to mend that
    caught_up: str = ""  # `base` merged with it
    earlier: str = ""  # the commit that keeps what earlier runs on its step had done
    start: str = ""  # all of these together
    ignored: list[str] = []
    added: list[str] = []  # by the agent's own `git add`, which may have been forced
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
        state = RunState(base=branch.head_of(self.goal, self.git))
        self._renew_set_up(state.base)
        if run.mends_a_check:
            self._catch_up(state, run)
        state.start = head = state.caught_up or state.base
        state.earlier = self.git.commit_of(branch.ref(self.goal, run.step))
        if state.earlier:
            done_on = kept_work.base_of(self.git, state.earlier, head)
            state.start = self._on_top_of(head, state.earlier, done_on, run)[0]
        self._switch(state.start, head)
        state.ignored = ignored_in(self.git)
        stored.save(self._path(run), state)
        self.note_command()

    def collect(self, run: AgentRun) -> Work:
        state = stored.load_or_new(self._path(run), RunState)
        if not state.base:  # it was cut short before its agent started
            return Work(True)
        if not state.work:
            self._keep(run, state)
        work = Work(True, self.git.differences(state.start, state.work))
        work.question = state.question
        return work

    def turn(self) -> contextlib.AbstractContextManager[object]:
        return Mutex(self.home.path(f"var/landing/{self.goal.name}.lock"), float("inf"))

    def show_accepted_work(self) -> None:
        head = branch.head_of(self.goal, self.git)
        self._renew_set_up(head)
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
        merged, conflicts = self._on_top_of(head, state.work or state.base or head, state.base or head, run)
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
        theirs = stored.load_or_new(self._path(run), RunState).theirs
        commit = self._commit(f"{merged}^{{tree}}", [head, theirs], message)
        return commit if branch.move(self.goal, self.git, "", commit, head) else ""

    def work_in(self, commit: str, run: AgentRun) -> Work:
        state = stored.load_or_new(self._path(run), RunState)
        before, after = (state.caught_up, state.work) if state.theirs else (f"{commit}^", commit)
        work = Work(True, self.git.differences(before, after), [commit])
        work.question = state.question
        return work

    def settle(self, run: AgentRun, is_accepted: bool) -> tuple[str, list[str]]:
        git = branch.checkout_git(self.goal)
        if is_accepted:
            state = stored.load_or_new(self._path(run), RunState)
            kept_work.leave_to_person(self.home, self.goal, git, run.step, (state.earlier, state.work))
            branch.move(self.goal, git, run.step, "")
        return kept_work.branches(self.goal, git, run.step)

    def clear_away(self) -> None:
        lane_folders.clear_away(self.home, self.goal)

    def _path(self, run: AgentRun) -> str:
        return self.beside_transcript(run, "worktree")

    def _catch_up(self, state: RunState, run: AgentRun) -> None:
        """The person's own commits make the check fail, so they join the branch only together with the fix."""
        head, name = state.base, self.goal.branch_name
        theirs = branch.checkout_git(self.goal).commit_of("HEAD") or head
        merged, conflicts = self._on_top_of(head, theirs, self.git("merge-base", head, theirs), run)
        if conflicts:
            raise Invalid(
                f"your commits conflict with {name} in {conflicts[0]}; merge that branch or, if you have squashed it, "
                "delete it"
            )
        if merged != head:
            state.theirs = theirs
            state.caught_up = self._commit(f"{merged}^{{tree}}", [head, theirs], "Merge the commits that fail a check")

    def _exists(self) -> bool:
        return all(map(paths.is_taken, (f"{self.top}.json", f"{self.git_folder}/HEAD", self.top)))

    def _make(self) -> None:
        if self._exists():
            return
        checkout = branch.checkout_git(self.goal)
        head = branch.head_of(self.goal, checkout)
        with branch.worktrees_lock(self.home):
            lane_folders.remove(self.top, self.goal)
            files.make_folder(os.path.dirname(self.top))
            checkout("worktree", "add", "--force", "--force", "--detach", "--no-checkout", self.top, head)
        self.git_folder = repositories.around(self.top)[1]
        self._lane = LaneState(git_folder=self.git_folder)
        Git(self.git_folder, self.top)("read-tree", "--reset", "-u", head)
        self._run_set_up()

    def _renew_set_up(self, head: str) -> None:
        """If it has changed or its files are gone: as in a new worktree, but for the ignored files that agents made."""
        if self._lane.set_up_command == self.goal.setup and not self._lane.set_up.is_gone(self.top):
            return
        self._switch(head, head, spares_set_up=False)
        self.git("clean", "-ffdxq", *_sparing(self._lane.agents_ignored))
        files.remove(f"{self.top}.json", durable=True)  # half made, until set-up has ended
        self._run_set_up()

    def _run_set_up(self) -> None:
        self._lane.set_up_command, self._lane.set_up = self.goal.setup, SetUpFiles()
        if self.goal.setup:
            self._set_up(self.folder)
            self.note_command()
            self._lane.set_up = SetUpFiles.found(Git(self.git_folder, self.top), self.top)
        stored.save(f"{self.top}.json", self._lane)

    def _keep(self, run: AgentRun, state: RunState) -> None:
        """Commits what the agent left, whether or not it made commits of its own."""
        state.flaw = "" if self._exists() else "Its worktree was removed, with the work that was in it."
        self.note_command()
        git = self.git
        branch.take_back_strays(self.goal, git, state.base)
        state.question = self._question()
        # Only the index knows of an ignored file that was added by force, and the index is about to be reset.
        if added := git.names("diff-index", "--cached", "--name-only", "-z", "--diff-filter=A", state.start):
            state.added = added
            stored.save(self._path(run), state, durable=False)
        git("read-tree", "--reset", state.start)
        git("update-ref", "--no-deref", "HEAD", state.start)
        found = {*status(git, left_out=self._env_file())[1], *filter(self._may_be_committed, state.added)}
        changed = {path for path in found if not self._lane.set_up.is_untouched(self.top, path)}
        if nested := sorted(path for path in changed if path.endswith("/")):
            state.flaw = f"{nested[0]} is a git repository of its own, whose files cannot land; remove its .git"
        state.work = state.start
        if listing := "".join(f"{path}\0" for path in sorted(changed.difference(nested))):
            git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing)
            parents = [state.caught_up or state.base, state.earlier]
            state.work = self._commit(git("write-tree"), parents, branch.NOT_ACCEPTED + run.title)
            kept_work.leave_to_person(self.home, self.goal, git, run.step, (state.earlier,))
            branch.move(self.goal, git, run.step, state.work)
        if made := set(ignored_in(git)).difference(state.ignored):
            self._lane.agents_ignored = sorted(made.union(self._lane.agents_ignored))
            stored.save(f"{self.top}.json", self._lane)
        stored.save(self._path(run), state)

    def _question(self) -> str:
        try:
            question = fold(secrets.read_masked(self.goal, f"{self.folder}/{NEED_FILE}"))
        except FileNotFoundError:
            return ""
        except Invalid as error:
            return f"The agent's question cannot be read: {error}."
        return clip(question, LONGEST_QUESTION) or f"The agent left an empty {NEED_FILE}."

    def _may_be_committed(self, path: str) -> bool:
        is_barred = os.path.basename(path) == NEED_FILE or path in self._env_file()
        return not is_barred and paths.is_file(f"{self.top}/{path}")

    def _on_top_of(self, head: str, work: str, base: str, run: AgentRun) -> tuple[str, list[str]]:
        """A commit on `head` with what `work` changed since `base`. Files that conflict stay as `head` has them."""
        git = self.git
        if base in (head, work):
            return (work if base == head else head), []
        spared = self._switch(head, head, spares_set_up=False)
        merge = git.attempt("merge-recursive", base, "--", head, work)
        conflicts = sorted({entry.partition("\t")[2] for entry in git.names("ls-files", "-z", "--unmerged")})
        if merge.code and not conflicts:
            raise Unreadable(f"git cannot merge in {self.top}: {fold(merge.stderr.decode(errors='replace'))}")
        if conflicts:
            git("reset", "--quiet", head, "--", *(f":(literal){path}" for path in conflicts))
        merged = self._commit(git("write-tree"), [head], branch.NOT_ACCEPTED + run.title)
        self._put_back(spared)
        return merged, conflicts

    def _switch(self, commit: str, head: str, spares_set_up: bool = True) -> dict[str, bytes]:
        """Gives the folder the files of `commit`. With an earlier `head`, the difference shows as uncommitted work.

        Returns the tracked files as `--setup` changed them. Without `spares_set_up`, the caller puts those back.
        """
        git, set_up, spared = self.git, self._lane.set_up, {}
        as_left = (path for path in set_up.changed if set_up.is_untouched(self.top, path))
        if present := [path for path in as_left if paths.is_file(f"{self.top}/{path}")]:
            touched = git.differences(git.commit_of("HEAD"), commit)
            spared = {
                path: files.read_bytes(f"{self.top}/{path}", 256 * files.MIB) for path in present if path not in touched
            }
        git("read-tree", "--reset", "-u", commit)
        git("update-ref", "--no-deref", "HEAD", head)
        no_longer_ignored = set(set_up.ignored).difference(ignored_in(git)) if set_up.ignored else ()
        git("clean", "-ffdq", *_sparing([*set_up.added, *no_longer_ignored]))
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

    def _commit(self, tree: str, parents: list[str], message: str) -> str:
        options = [word for parent in dict.fromkeys(filter(None, parents)) for word in ("-p", parent)]
        return self.git("commit-tree", "--no-gpg-sign", *options, tree, stdin=f"{message}\n")


def _sparing(names: list[str]) -> list[str]:
    """Options for `git clean`."""
    return [f"--exclude=/{_escaped(name)}" for name in names]


def _escaped(path: str) -> str:
    return "".join(f"\\{each}" if each in "\\*?[ " else each for each in path)
