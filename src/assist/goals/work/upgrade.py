"""What an older release left on disk of a run that is open, or of a worktree that is in use."""

from __future__ import annotations

import hashlib
import os

from assist import stored
from assist.goals import goal as goals
from assist.goals.causes import cause
from assist.goals.goal import Goal
from assist.goals.runs.run import Findings, Run, Work
from assist.goals.sessions.recorder import Recorder
from assist.goals.sessions.secrets import mask_for
from assist.goals.sessions.transcript import Transcript
from assist.goals.work import objects
from assist.goals.work.changes import news
from assist.goals.work.checkout import Checkout, TooMuch
from assist.goals.work.lane_folders import LaneState
from assist.goals.work.place import Before, Place
from assist.goals.work.repository import Refs
from assist.goals.work.set_up import SetUpFolder
from assist.goals.work.worktree import Worktree
from assist.hints import Any
from assist.home import Home
from assist.system import entries, files, paths


class _RunState(stored.Stored):
    """0.2.0's, beside the transcript of a run on a branch."""

    FORMAT = 1

    base: str = ""
    theirs: str = ""
    caught_up: str = ""
    earlier: str = ""
    start: str = ""
    ignored: list[str] = []
    work: str = ""
    question: str = ""
    flaw: str = ""


def read_output_of_format_1(home: Home, goal: Goal, run: Run) -> None:
    """An agent's output lay in two files until its run was concluded."""
    logs = {True: home.path(f"var/wakes/{goal.name}.err"), False: home.path(f"var/wakes/{goal.name}.out")}
    if all(map(files.exists, logs.values())):
        recorder = Recorder(home, goal.name, goal.agent, run.token, mask_for(goal))
        for is_stderr, path in logs.items():
            recorder.take(files.read_part(path, -files.MIB, files.MIB), is_stderr)
        recorder.finish(None)
    for path in logs.values():
        files.remove(path)


def examine(home: Home, goal: Goal) -> None:
    """A goal whose folder `start` would now refuse goes on as it did, until it is started again."""
    try:
        Checkout(home, goal).examine()
        goal.fits_snapshots = True
    except TooMuch:
        goal.fits_snapshots = False
    with goals.changing(home, goal.name) as stored_goal:
        if stored_goal.fits_snapshots is None:
            stored_goal.fits_snapshots = goal.fits_snapshots


def collect(place: Place, run: Run, reasons: list[str]) -> Findings:
    """A checkout has no snapshot from before the run. A worktree's is made up from the commit that it began at."""
    old = stored.load_or_new(Transcript(place.home, place.goal.name, run.token).path("worktree"), _RunState)
    if not isinstance(place, Worktree) or not old.base:
        return Findings()
    store = place.store
    objects.take_in(store, place.branch.repository, Refs(head=old.work or old.start, tips=place.branch.look().tips))
    work = Work(base=old.base, theirs=old.theirs, caught_up=old.caught_up, earlier=old.earlier)
    work.start = store.tree_of(old.start)
    if old.work:  # 0.2.0 had committed it, and may have changed the folder since
        work.tree = store.tree_of(old.work)
        work.kept = old.work * (old.work != old.start)
        question = cause("question", text=old.question) if old.question else None
        rejection = cause("told", text=old.flaw) if old.flaw else None
        files_changed = place.shown(sorted(store.differences(work.start, work.tree)))
        return Findings(
            has_changed=bool(files_changed), files=files_changed, question=question, rejection=rejection, work=work
        )
    if place.state.linked_worktree:
        adopt_worktree(place, old.start, old.ignored)
    snapshot = place.files.last.but(tree=place.state.set_up, ignored=old.ignored)
    stored.save(f"{place.files.git_folder}/before.json", Before(token=run.token, snapshot=snapshot))
    return place.collect(run.but(found=Findings(work=work)), 0, reasons)


def adopt_worktree(lane: SetUpFolder, commit: str = "", ignored: list[str] | None = None) -> None:
    """Makes a lane of a linked worktree whose files came from that commit. What the set-up made stays."""
    old, store = lane.state.linked_worktree, lane.store
    set_up = old.get("set_up", {})
    lane.state = LaneState(agents_own=lane.state.agents_own)
    if paths.is_folder(lane.top):
        commit = commit or lane.branch.tip()
        lane.files.last.ignored = set_up.get("ignored", []) if ignored is None else ignored
        changes = store.differences(commit, lane.files.snapshot(commit).tree)
        digests = set_up.get("digests", {})
        made = {path: new for path, new in news(changes).items() if digests.get(path) == _digest(f"{lane.top}/{path}")}
        lane.state.bare = store.tree_of(commit)
        lane.state.set_up = store.changed(lane.state.bare, made)
        lane.state.set_up_ignored = set_up.get("ignored", [])
        lane.state.set_up_ended = set_up.get("ended", 0)
        lane.state.set_up_command = old.get("set_up_command", "")
    unlink_worktree(lane.top, old)
    lane.save()


def unlink_worktree(folder: str, old: Any) -> None:
    """By hand, since `git worktree prune` would also forget the person's worktrees on a disk that is not mounted."""
    entry = old.get("git_folder", "")
    if paths.is_file(link := f"{entry}/gitdir") and os.fsdecode(files.read_bytes(link)).strip() == f"{folder}/.git":
        if entries.is_folder(f"{entry}/modules"):  # its submodules have their commits there
            return
        files.remove_tree(entry)
    if paths.is_file(f"{folder}/.git"):
        files.remove(f"{folder}/.git")


def _digest(path: str) -> str:
    """As 0.2.0 made it."""
    if not (found := entries.status(path)) or not paths.is_present(path):
        return "gone"
    if not paths.is_file(path) or found.st_size > 8 * files.MIB:
        return f"{files.status_of(path).st_size} {files.status_of(path).st_mtime_ns}"
    return hashlib.sha256(files.read_bytes(path, 64 * files.MIB)).hexdigest()[:16]
