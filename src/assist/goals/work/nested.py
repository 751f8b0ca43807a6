"""Repositories inside a lane: submodules, and those that an agent makes. A snapshot has their files as plain ones."""

from __future__ import annotations

from assist.goals.work.changes import SUBMODULE, Changes, Versions, blob_of, folders_above, is_among
from assist.goals.work.repository import Repository
from assist.goals.work.store import Store
from assist.system import paths, repositories


class Nested:
    """Sorts out a run's changes. `start` is the tree that it began from."""

    def __init__(self, store: Store, top: str, start: str, changes: Changes) -> None:
        folders = {folder for path in changes for folder in folders_above(path)}
        self.repositories = sorted(folder for folder in folders if paths.is_taken(f"{top}/{folder}/.git"))
        self.to_land: Versions = {}  # submodules that were removed, or moved to a published commit
        self.filled: Changes = {}  # files that a submodule's own commit has
        self.edited: Changes = {}
        was_removed = any(not paths.is_taken(f"{top}/{folder}") for folder in folders)
        may_have_any = self.repositories or was_removed or paths.is_taken(f"{top}/.gitmodules")
        for folder, version in store.versions(start, folders if may_have_any else ()).items():
            if not version.startswith(SUBMODULE):
                continue
            self.repositories = [each for each in self.repositories if not is_among(f"{each}/.git", [f"{folder}/"])]
            inside = {path: change for path, change in changes.items() if is_among(f"{path}/.", [f"{folder}/"])}
            now = _clean_version(f"{top}/{folder}", version)
            (self.edited if now is None else self.filled).update(inside)
            if now is not None and now != version:
                self.to_land[folder] = now


def _clean_version(folder: str, recorded: str) -> str | None:
    """What the submodule can be recorded as. None if it has work that is nowhere else."""
    if not paths.is_taken(folder):
        return ""
    top, git_folder = repositories.around(folder)
    if top != folder or (repository := Repository(top, git_folder)).uncommitted():
        return None
    refs = repository.refs()
    published = [tip for name, tip in refs.tips.items() if name.startswith("refs/remotes/")]
    is_known = refs.head == blob_of(recorded) or (refs.head and repository.is_within(refs.head, published))
    return f"{SUBMODULE} {refs.head}" if is_known else None
