"""What a goal or a step changed, from the journal: without what the person did before it or between its runs."""

from __future__ import annotations

from collections.abc import Iterable

from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.goals.work.changes import Changes, blob_of, news, olds, same, without
from assist.goals.work.journal import ASIDE, Entry
from assist.goals.work.store import Store
from assist.home import Home


def work_of(goal: Goal, store: Store, step_id: str) -> list[Entry]:
    """Of work that was not accepted on a branch, only a step's last state counts, while that is kept."""
    work = store.journal.work(step_id)
    last = {entry.step: entry for entry in work}
    at_work = {run.step for run in goal.open_runs}
    return [
        entry
        for entry in work
        if entry.where != ASIDE
        or (entry is last[entry.step] and (goal.state_of(entry.step).kept_on or entry.step in at_work))
    ]


def unrecorded(home: Home, goal: Goal, store: Store, step_id: str) -> str:
    """Why some of that work is not known, if some is not."""
    entries = store.journal.entries()
    runs = [run for run in goals.runs_of(home, goal) if step_id in ("", run.step) and not run.is_free]
    if goal.branch:  # each run's entry has what the step's earlier runs did
        last = {run.step: run for run in reversed(runs)}
        runs = [run for run in runs if run.result == "done" or run is last[run.step]]
    missing = [
        run.number
        for run in runs
        if not run.is_open and run.token not in entries and (run.found.has_changed is None or run.found.files)
    ]
    which = f"run {missing[0]}" if len(missing) == 1 else f"{len(missing)} of those runs"
    return (
        f"there is no snapshot of {which}: it ran without git, under an older assist, or too long ago"
        if missing
        else ""
    )


def layers(store: Store, work: list[Entry], may_merge: bool) -> list[Changes]:
    """The changes, one after another. There is more than one layer only where another's edit came between two."""
    found: list[Changes] = [{}]
    depth: dict[str, int] = {}
    for entry in work:
        latest = {path: found[depth[path]][path] for path in entry.changes if path in depth}
        broken = {
            path: entry.changes[path] for path, (_, new) in latest.items() if not same(new, entry.changes[path][0])
        }
        merged, conflicts = store.carry(broken, news(latest)) if may_merge and broken else ({}, list(broken))
        for path, (old, new) in entry.changes.items():
            if path in latest and path not in conflicts:
                latest[path][1] = merged.get(path, new)
                continue
            depth[path] = depth.get(path, -1) + 1
            found += [{}] * (depth[path] == len(found))
            found[depth[path]][path] = [old, new]
    return [{path: change for path, change in layer.items() if not same(*change)} for layer in found]


def patch(store: Store, work: list[Entry], stat_width: int = 0) -> tuple[bytes, list[str]]:
    """Also returns the large files whose versions are no longer kept. With `stat_width`, only the files are listed."""
    sizes = store.sizes(version for entry in work for change in entry.changes.values() for version in change)
    form = [f"--stat={stat_width}", "--summary"] if stat_width else ["--patch", "--binary"]
    pieces, dropped = [], []
    for layer in filter(None, layers(store, work, may_merge=True)):
        sizes.update(store.sizes(version for version in news(layer).values() if blob_of(version) not in sizes))
        dropped += [
            path
            for path, change in layer.items()
            if any(each[:2] == "10" and blob_of(each) not in sizes for each in change)
        ]
        pieces.append(_diff(store, without(layer, dropped), *form))
    return b"".join(pieces), dropped


def as_text(store: Store, changes: Changes, *form: str) -> str:
    """For reading. A large file whose old version is no longer kept shows as new."""
    present = store.sizes(olds(changes).values())
    known = {path: [old * (blob_of(old) in present), new] for path, (old, new) in changes.items()}
    return _diff(store, known, "--patch", *form).decode(errors="replace")


def net(work: Iterable[Entry]) -> Changes:
    """From each file's first version to its last."""
    found: Changes = {}
    for entry in work:
        for path, (old, new) in entry.changes.items():
            found.setdefault(path, [old, new])[1] = new
    return {path: change for path, change in found.items() if not same(*change)}


def _diff(store: Store, changes: Changes, *form: str) -> bytes:
    trees = [store.changed("", side(changes)) for side in (olds, news)]
    return store.git.output("diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", *form, *trees)
