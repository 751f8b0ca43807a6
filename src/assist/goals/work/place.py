"""Where a run works. A `Place` is a folder on a machine with no git; `Checkout` and `Worktree` take snapshots."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from assist import stored
from assist.goals.causes import cause
from assist.goals.goal import Goal
from assist.goals.runs.history import MOST_LISTED
from assist.goals.runs.run import Findings, Run
from assist.goals.sessions import secrets
from assist.goals.work import erasure, objects
from assist.goals.work.changes import Changes, Versions, blob_of, is_cache, olds, same, without
from assist.goals.work.folder import Folder, Snapshot
from assist.goals.work.journal import Entry, Kept
from assist.goals.work.repository import Refs
from assist.goals.work.store import Store
from assist.home import Home
from assist.system import machine, paths

_COMPACTED_EVERY = 50  # runs


class Place:
    def __init__(self, home: Home, goal: Goal) -> None:
        self.home = home
        self.goal = goal
        self.folder = goal.dir
        self.top = goal.top or goal.dir
        self.git_folder = goal.git_folder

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

    def show_accepted_work(self) -> None:
        """Makes the folder ready for the goal's check."""

    def settle(self, goal: Goal, run: Run, heir: str) -> None:
        """The run has its result. `heir` is the step that goes on from its work, if that is not its own."""


class Before(stored.Stored):
    FORMAT = 1

    token: str = ""
    snapshot: Snapshot = Snapshot()
    refs: Refs = Refs()


class Watched(Place):
    """What a checkout and a lane share: they compare two snapshots, and put back what was erased."""

    store: Store
    files: Folder

    def look(self) -> Snapshot:
        raise NotImplementedError

    def put_back(self, run: Run) -> None:
        entry = self.store.journal.entries().get(run.token)
        for kept in entry.kept if entry else ():
            if kept.kind == "put-back":
                self.overwrite(kept.files, run.step, is_partial_too=True)

    def overwrite(self, versions: Versions, step_id: str, is_partial_too: bool) -> tuple[Entry, list[str]]:
        """Returns the entry that keeps what stood in their place, and the files that something is in the way of."""
        self.look()
        now = self.files.versions(versions)
        wanted = {path: version for path, version in versions.items() if version != now[path]}
        blocked = self.files.in_the_way(wanted)
        entry = Entry(id=machine.random_hex(12), by="restore", step=step_id)
        if blocked and not is_partial_too:
            return entry, blocked
        committed = self._committed({path: now[path] for path in wanted})
        replaced = {path: now[path] for path in wanted if now[path] and not same(now[path], committed[path])}
        entry.kept = kept_as("replaced", replaced) + kept_as("erased", {path: wanted.pop(path) for path in blocked})
        self.store.journal.add(entry)
        before = stored.load_or_new(self._before_path, Before).snapshot
        self.files.write(wanted, self.folder, are_ignored=set(before.ignored).intersection(wanted))
        return entry, blocked

    def settle(self, goal: Goal, run: Run, heir: str) -> None:
        objects.drop_large(self.store)
        if run.number % _COMPACTED_EVERY == 0:
            objects.compact(self.store)

    def _committed(self, versions: Versions) -> Versions:
        """Those files as they are known to be safe elsewhere. In a lane all are."""
        return versions

    def _note_before(self, run: Run, refs: Refs) -> None:
        stored.save(self._before_path, Before(token=run.token, snapshot=self.look(), refs=refs))
        self.files.is_unchanged = False

    def _before(self, run: Run) -> Before | None:
        before = stored.load_or_new(self._before_path, Before)
        return before if before.token == run.token else None

    @property
    def _before_path(self) -> str:
        return f"{self.files.git_folder}/before.json"

    def _judge(self, run: Run, changes: Changes, where: str) -> tuple[dict[str, str], list[str]]:
        journal = self.store.journal
        past, committed = journal.past(changes, where), self._committed(olds(changes))
        changed = [erasure.File(path, change, committed[path], past.get(path, ())) for path, change in changes.items()]
        return erasure.judge(changed, run.step, journal.cancelled() if past else set(), self.store.contents)

    def _excuse(self, changes: Changes, erased: list[str], reasons: list[str]) -> tuple[list[Kept], list[str]]:
        """What is kept with its reason, and the files that have none."""
        excuses = erasure.excuses(erased, reasons, self.goal.subfolder)
        kept = [
            Kept(
                kind="excused",
                reason=reason,
                files={path: changes[path][0] for path in excuses if excuses[path] == reason},
            )
            for reason in dict.fromkeys(excuses.values())
        ]
        return kept, sorted(set(erased).difference(excuses))

    def _lost_ignored(self, before: Snapshot) -> tuple[Versions, Changes]:
        """The settings that were erased, and what became of the other ignored files."""
        changes = {
            path: change
            for path, change in self.files.differences(before, self.files.last, of_ignored=True).items()
            if change[0] and not is_cache(path) and (change[1] or not paths.is_taken(f"{self.top}/{path}"))
        }
        settings = {path: change for path, change in changes.items() if os.path.basename(path).startswith(".env")}
        texts = self.store.contents(version for change in settings.values() for version in change)
        erased = {
            path: old
            for path, (old, new) in settings.items()
            if not new or erasure.has_lost_all(texts[blob_of(old)], texts[blob_of(new)])
        }
        return erased, without(changes, erased)

    def _findings(self, changed: Changes, erased: list[str], **more: object) -> Findings:
        names = self.shown(sorted(erased))
        rejection = cause("erased", *names) if erased else None
        return Findings(
            has_changed=bool(changed), files=self.shown(sorted(changed)), erased=names, rejection=rejection
        ).but(**more)

    def shown(self, names: list[str]) -> list[str]:
        return list(map(secrets.mask_for(self.goal), names[:MOST_LISTED])) if names else []


def kept_as(kind: str, versions: Versions) -> list[Kept]:
    return [Kept(kind=kind, files=versions)] if versions else []


def within(path: str, top: str) -> list[str]:
    """Its name below `top`, if it lies there."""
    real = paths.real(path) if path else top
    return [real[len(top) :].lstrip("/")] if real != top and paths.is_within(real, top) else []
