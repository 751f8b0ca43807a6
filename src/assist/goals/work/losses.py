"""What a run has done to the things that were there before it, as the journal keeps that."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable

from assist.goals.work import erasure
from assist.goals.work.changes import Changes, Versions, blob_of, is_among, is_cache, olds, without
from assist.goals.work.folder import Folder, Snapshot
from assist.goals.work.journal import Kept
from assist.goals.work.repository import Refs, is_within
from assist.goals.work.store import Store
from assist.system import entries, paths


def kept_as(kind: str, versions: Versions) -> list[Kept]:
    return [Kept(kind=kind, files=versions)] if versions else []


def judge(store: Store, step_id: str, where: str, changes: Changes, committed: Versions) -> erasure.Judgement:
    past = store.journal.past(changes, where)
    changed = [erasure.File(path, change, committed[path], past.get(path, ())) for path, change in changes.items()]
    return erasure.judge(changed, step_id, store.journal.cancelled() if past else set(), store.contents)


def excuse(erased: Versions, reasons: Iterable[str], top: str, subfolder: str) -> tuple[list[Kept], Versions]:
    """What is kept with its reason, and the files that have none."""
    reasons = [reason.replace(f"{top}/", "") for reason in reasons]
    by_reason: dict[str, Versions] = {}
    for path, reason in (excuses := erasure.excuses(erased, reasons, subfolder)).items():
        by_reason.setdefault(reason, {})[path] = erased[path]
    kept = [Kept(kind="excused", reason=reason, files=files) for reason, files in by_reason.items()]
    return kept, {path: version for path, version in erased.items() if path not in excuses}


def of_ignored(store: Store, folder: Folder, before: Snapshot, copied: Container[str] = ()) -> tuple[Versions, Changes]:
    """The settings that were erased, and what became of the other ignored files."""
    changes = {
        path: [old, new]
        for path, (old, new) in folder.differences(before, folder.last, of_ignored=True).items()
        if old and not is_cache(path) and (new or not paths.is_taken(f"{folder.top}/{path}"))
    }
    settings = {
        path: change
        for path, change in changes.items()
        if os.path.basename(path).startswith(".env") or is_among(path, copied)
    }
    texts = store.contents(version for change in settings.values() for version in change)
    erased = {
        path: old
        for path, (old, new) in settings.items()
        if not new or erasure.has_lost_all(texts[blob_of(old)], texts[blob_of(new)])
    }
    return erased, without(changes, erased)


def kept_of_ignored(store: Store, folder: Folder, before: Snapshot, changes: Changes, token: str) -> list[Kept]:
    """A build overwrites its output in every run, so of that only the first version is listed."""
    gone = {path: old for path, (old, new) in changes.items() if not new}
    overwritten = without(changes, gone)
    if overwritten:
        earlier = (kept for entry, kept in store.journal.kept().values() if entry.id != token)
        overwritten = without(overwritten, (path for kept in earlier for path in kept.files))
    unseen = {*before.ignored, *before.left_out, *(f"{each}/.git/" for each in before.repositories)}.difference(
        folder.last.ignored, gone
    )
    missing = [name for name in unseen if not is_cache(name) and not paths.is_taken(f"{folder.top}/{name.rstrip('/')}")]
    # One that was too large to keep, and is empty now, is as good as gone.
    arrived = folder.differences(before, folder.last, of_ignored=True).keys() & before.ignored - changes.keys()
    missing += [name for name in arrived if (found := entries.status(f"{folder.top}/{name}")) and not found.st_size]
    held = store.versions(before.ignored_tree, (name for name in missing if name[-1] != "/"))
    never_held = {name: "" for name in missing if not held.get(name)}
    return kept_as("ignored", gone) + kept_as("overwritten", olds(overwritten)) + kept_as("not-kept", never_held)


def of_commits(store: Store, before: Refs, after: Refs) -> list[Kept]:
    held = set(after.holders().values())
    lost = {tip: name for name, tip in reversed(before.holders().items()) if tip not in held}  # the oldest stash first
    return [
        Kept(kind="commit", ref=name, commit=tip)
        for tip, name in lost.items()
        if not is_within(store.git, tip, held) or (name.startswith("refs/tags/") and name not in after.tips)
    ]


def of_whole_folder(store: Store, before: Snapshot, refs: Refs) -> list[Kept]:
    held = {**olds(store.differences(before.ignored_tree, "")), **olds(store.differences(before.tree, ""))}
    exact = {path: before.exact(path, version) for path, version in held.items()}
    return kept_as("erased", exact) + of_commits(store, refs, Refs())
