"""Where a run works. A `Place` is a folder on a machine with no git; `Checkout` and `Worktree` take snapshots."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from assist import stored
from assist.errors import Invalid
from assist.goals.causes import cause
from assist.goals.goal import Goal
from assist.goals.runs.history import MOST_LISTED
from assist.goals.runs.run import Findings, Run
from assist.goals.sessions import secrets
from assist.goals.work import objects, patches
from assist.goals.work.changes import Changes, Versions, news, olds, same, without
from assist.goals.work.folder import Folder, Snapshot
from assist.goals.work.journal import ASIDE, Entry
from assist.goals.work.losses import kept_as
from assist.goals.work.repository import Refs
from assist.goals.work.store import Store
from assist.home import Home
from assist.system import machine, paths, repositories
from assist.text import fold

_COMPACTED_EVERY = 50  # runs


class EditedMeanwhile(Invalid):
    """A swapped file was saved during a trial."""


class Place:
    def __init__(self, home: Home, goal: Goal) -> None:
        self.home = home
        self.goal = goal
        self.folder = goal.dir
        self.top = goal.top or goal.dir
        self.git_folder = goal.git_folder
        self.writable = [self.top, *([repositories.common_folder(goal.git_folder)] if goal.git_folder else [])]

    def begin(self, run: Run) -> Findings:
        """Makes the folder ready for the run's agent."""
        return Findings()

    def collect(self, run: Run, ended: int, reasons: list[str]) -> Findings:
        """`ended` is in nanoseconds, if it is known. `reasons` are the agent's, for files that it has erased."""
        return Findings()

    def put_back(self, run: Run) -> None:
        """What the run has erased."""

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        """Around one of the person's own commands."""
        yield

    def reading(self, may_write: bool) -> contextlib.AbstractContextManager[None]:
        """Around a reviewer. Whatever it changes is put back."""
        return contextlib.nullcontext()

    def recover(self) -> None:
        """Ends what a killed supervisor had begun in the folder."""

    def changes_of_step(self, goal: Goal, run: Run) -> Changes | None:
        """By all its runs since it was last done. None if that is not known."""
        return None

    def forget_compiled(self, names: Iterable[str]) -> None:
        """Nothing that was compiled from those files may be taken for them."""

    def shown(self, names: list[str]) -> list[str]:
        return list(map(fold, map(secrets.mask_for(self.goal), names[:MOST_LISTED]))) if names else []

    def show_accepted_work(self) -> None:
        """Makes the folder ready for the goal's check."""

    def settle(self, goal: Goal, run: Run, heir: str) -> None:
        """The run has its result. `heir` is the step that goes on from its work, if that is not its own."""


class Before(stored.Stored):
    FORMAT = 1

    token: str = ""
    snapshot: Snapshot = Snapshot()
    refs: Refs = Refs()
    nested_heads: dict[str, str] = {}  # of the repositories inside the folder
    settings: list[str] = []  # the ignored files that a lane would get a copy of
    is_for_reader: bool = False
    staged: dict[str, str] = {}  # versions that only git's index has


class Watched(Place):
    """What a checkout and a lane share: they compare two snapshots, and put back what was erased."""

    store: Store
    files: Folder

    def look(self) -> Snapshot:
        raise NotImplementedError

    def swapped(self, versions: Versions) -> contextlib.AbstractContextManager[None]:
        """The folder has those versions for the length of a trial."""
        raise NotImplementedError

    def changes_of_goal(self) -> Changes:
        return patches.net(entry for entry in self.store.journal.work() if entry.where != ASIDE)

    def rewritten(self, changes: Changes) -> list[str]:
        """Those of the step's files that the check itself writes, so that it is no use swapping them."""
        return []

    def forget_compiled(self, names: Iterable[str]) -> None:
        self.files.forget_compiled(names)

    def put_back(self, run: Run) -> None:
        entry = self.store.journal.entries().get(run.token)
        for kept in entry.kept if entry else ():
            if kept.kind == "put-back":
                self.overwrite(kept.files, run.step)

    def in_the_way(self, versions: Versions) -> list[str]:
        return self.files.in_the_way(self._with_room(versions))

    def overwrite(self, versions: Versions, step_id: str) -> Entry:
        """The entry keeps what stood in their place, and the files that something is in the way of."""
        versions = self._with_room(versions)
        blocked = {path: versions[path] for path in self.files.in_the_way(versions)}
        now = self.files.versions(versions)
        changes = without({path: [now[path], new] for path, new in versions.items() if new != now[path]}, blocked)
        committed = self._committed(olds(changes))
        replaced = {path: old for path, old in olds(changes).items() if old and not same(old, committed[path])}
        entry = Entry(id=machine.random_hex(12), by="restore", step=step_id, changes=changes)
        entry.kept = kept_as("replaced", replaced) + kept_as("erased", blocked)
        self.store.journal.add(entry.but(changes={}))  # these files are their old authors' again
        before = stored.load_or_new(self._before_path, Before).snapshot
        self.files.write(news(changes), self.folder, before)
        return entry

    def settle(self, goal: Goal, run: Run, heir: str) -> None:
        objects.drop_large(self.store)
        if run.number % _COMPACTED_EVERY == 0:
            objects.compact(self.store)

    def _with_room(self, versions: Versions) -> Versions:
        self.look()
        return {
            **dict.fromkeys(self.files.held_in_place_of([path for path in versions if versions[path]]), ""),
            **versions,
        }

    def _committed(self, versions: Versions) -> Versions:
        """Those files as they are known to be safe elsewhere. In a lane all are."""
        return versions

    def _note_before(self, before: Before) -> None:
        stored.save(self._before_path, before)
        self.files.is_unchanged = False

    def _before(self, run: Run) -> Before | None:
        before = stored.load_or_new(self._before_path, Before)
        return before if before.token == run.token else None

    @property
    def _before_path(self) -> str:
        return f"{self.files.git_folder}/before.json"

    def _findings(self, changed: Iterable[str], erased: Iterable[str]) -> Findings:
        found = Findings(files=self.shown(sorted(changed)), erased=self.shown(sorted(erased)))
        return found.but(
            has_changed=bool(found.files), rejection=cause("erased", *found.erased) if found.erased else None
        )


def within(path: str, top: str) -> list[str]:
    """Its name below `top`, if it lies there."""
    real = paths.real(path) if path else top
    return [real[len(top) :].lstrip("/")] if real != top and paths.is_within(real, top) else []
