"""Where a run works. By default that is the person's own checkout, in which assist only reads git."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable

from assist import stored
from assist.errors import Invalid, Unreadable
from assist.goals.goal import NEED_FILE, AgentRun, Goal
from assist.goals.transcript import Transcript
from assist.home import Home
from assist.system import abilities, files, paths
from assist.system.git import Git

_MOST_COMMITS = 200
_COLUMNS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}  # in `git status`, for a changed, an unmerged and an untracked file


class Work:
    """What a run changed. `is_known` is false where git cannot tell."""

    def __init__(self, is_known: bool = False, changed: Iterable[str] = (), commits: Iterable[str] = ()) -> None:
        self.is_known = is_known
        self.files = sorted(changed)
        self.commits = list(commits)
        self.is_something = bool(self.files or self.commits)
        self.question = ""  # left in NEED-USER.md


class TreeState(stored.Stored):
    """`HEAD`, and the content of each file that differs from it and that git does not ignore."""

    FORMAT = 1

    head: str = ""
    dirty: dict[str, str] = {}


class Checkout:
    """Its methods are the stages of a run. A `Worktree` has the same."""

    def __init__(self, home: Home, goal: Goal) -> None:
        self.home, self.goal = home, goal
        self.folder = goal.dir
        self.top, self.git_folder = goal.repository
        self._state: TreeState | None = None  # as last seen, while no command has run since

    @property
    def git(self) -> Git:
        return Git(self.git_folder, self.top)

    def note_command(self) -> None:
        """A command has run in the folder, so what was known of that may be out of date."""
        self._state = None

    def begin(self, run: AgentRun) -> None:
        if state := self._state or self.state():
            stored.save(self.beside_transcript(run, "before"), state, durable=False)
        self._state = None

    def collect(self, run: AgentRun) -> Work:
        before = stored.load_or_new(self.beside_transcript(run, "before"), TreeState)
        self._state = after = self.state() if before.head else None
        if not after:
            return Work()
        changed = {path for path in {*before.dirty, *after.dirty} if before.dirty.get(path) != after.dirty.get(path)}
        if after.head == before.head:
            return Work(True, changed)
        commits: list[str] = []
        with contextlib.suppress(Unreadable):  # the old head may be gone
            git, old = self.git, [before.head] if before.head.isalnum() else []  # or it is "(initial)"
            commits = git("rev-list", f"--max-count={_MOST_COMMITS}", after.head, "--not", *old).split()[::-1]
            listing = ("diff-tree", "-r", *old) if old else ("ls-tree", "-r")
            changed.update(git.names(*listing, "--name-only", "-z", after.head))
        work = Work(True, changed, commits)
        work.is_something = True
        return work

    def turn(self) -> contextlib.AbstractContextManager[object]:
        """Keeps other lanes from landing, or from running the check, meanwhile."""
        return contextlib.nullcontext()

    def show_accepted_work(self) -> None:
        """Makes the folder ready for the acceptance check."""

    def hindrance(self) -> str:
        """Why no work can land now, if none can."""
        return ""

    def landed(self, run: AgentRun) -> str:
        """The commit, if a supervisor that was killed had landed the run."""
        return ""

    def stage(self, run: AgentRun) -> tuple[str, list[str]]:
        """Makes the folder ready for verification. Returns why it cannot be, and the files that conflict."""
        return "", []

    def land(self, run: AgentRun) -> str:
        """The commit, or "" if the work must be staged anew."""
        return ""

    def work_in(self, commit: str, run: AgentRun) -> Work:
        """What the run has landed."""
        return Work(True, commits=[commit])

    def settle(self, run: AgentRun, is_accepted: bool) -> tuple[str, list[str]]:
        """The branch on which the step's work is kept, and earlier ones that a person was using."""
        return "", []

    def clear_away(self) -> None:
        """The goal is over."""

    def uncommitted(self) -> tuple[str, list[str]]:
        """`HEAD` and the paths that differ from it, but for assist's own files. Both are empty if git cannot tell."""
        if not (self.top and abilities.RUNS_COMMANDS):
            return "", []
        try:
            head, changed = status(self.git, self.goal.subfolder)
        except Unreadable:
            return "", []
        own = paths.real(self.home.root)
        return head, [name for name in changed if not paths.is_within(os.path.join(self.top, name), own)]

    def state(self) -> TreeState | None:
        from assist.goals.secrets import mask_for  # slow to import, and the review needs no state

        head, names = self.uncommitted()
        masked = map(mask_for(self.goal), names) if names else ()
        dirty = {shown: digest(f"{self.top}/{name}") for shown, name in zip(masked, names)}
        return TreeState(head=head, dirty=dirty) if head else None

    def beside_transcript(self, run: AgentRun, ending: str) -> str:
        return Transcript(self.home, self.goal.name, run.token).path(ending)


def status(git: Git, subfolder: str = "", left_out: Iterable[str] = ()) -> tuple[str, list[str]]:
    """`HEAD`, and the paths that differ from it. A submodule's own status is not asked: it has settings of its own."""
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
    wanted = [f":(literal){subfolder}" if subfolder else ".", *(f":(literal,exclude){path}" for path in left_out)]
    head, changed = "", []
    for entry in git.names("status", *options, "--ignore-submodules=dirty", "--", *wanted):
        if entry.startswith("# branch.oid "):
            head = entry.removeprefix("# branch.oid ")
        elif columns := _COLUMNS_BEFORE_PATH.get(entry[0]):
            changed.append(entry.split(" ", columns)[-1])
    return head, [path for path in changed if os.path.basename(path) != NEED_FILE]


def digest(path: str) -> str:
    """Of the content; of the size and time where that is large or no file's."""
    import hashlib

    try:
        return hashlib.sha256(files.read_bytes(path, 8 * files.MIB)).hexdigest()[:16]
    except Invalid:
        found = files.status_of(path)
        return f"{found.st_size} {found.st_mtime_ns}"
    except OSError:
        return "gone"
