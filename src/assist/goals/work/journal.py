"""`snapshots/<goal>/journal`: who changed which files, and what is kept for the person. It has a line for each entry.

It is only ever added to. A later line with the same id replaces an earlier one, so writing can be repeated.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from assist import stored
from assist.home import Home
from assist.system import files

# Where a change is: in the person's folder, on the goal's branch, or on a branch of work that was not accepted.
IN_FOLDER, ON_BRANCH, ASIDE = "folder", "branch", "aside"


class Kept(stored.Stored):
    """Something that is no longer in its place. `views/wording.py` has a sentence for each kind."""

    kind: str
    files: dict[str, str] = {}
    reason: str = ""
    ref: str = ""
    commit: str = ""

    @property
    def can_be_restored(self) -> bool:
        return self.kind not in ("put-back", "erased-by-check", "not-kept")

    @property
    def may_be_only_copy(self) -> bool:
        return self.can_be_restored and self.kind not in ("overwritten", "beyond", "undone", "set-aside")


class Entry(stored.Stored):
    FORMAT = 1

    id: str
    by: str  # "run", "check", "undo" or "restore"
    where: str = IN_FOLDER
    step: str = ""
    changes: dict[str, list[str]] = {}
    moved: list[str] = []  # the files to which the person's own lines were moved
    ignored_settings: list[str] = []  # new files such as a conftest.py, which change the check though git ignores them
    kept: list[Kept] = []
    cancels: list[str] = []  # the ids of the entries that it takes back, or whose things it has brought back
    reopened: list[str] = []

    def kept_by_id(self) -> Iterator[tuple[str, Kept]]:
        from binascii import crc32

        for kept in self.kept:
            name = f"{self.id} {kept.kind} {kept.ref} {kept.commit} {kept.reason}"
            yield f"{crc32(name.encode(errors='replace')):08x}", kept


class Journal:
    def __init__(self, home: Home, goal: str) -> None:
        self._path = f"{folder_of(home, goal)}/journal"
        self._offset = 0
        self._entries: dict[str, Entry] = {}

    def add(self, entry: Entry) -> None:
        if entry.changes or entry.kept or entry.cancels or entry.id in self.entries():
            # The first line end closes what a kill may have cut short.
            files.append(self._path, f"\n{stored.encoded(entry.to_data())}\n".encode(), durable=True)

    def entries(self) -> dict[str, Entry]:
        """Oldest first. Only what has been added since the last call is read."""
        with contextlib.suppress(FileNotFoundError):
            data = files.read_part(self._path, self._offset, files.status_of(self._path).st_size - self._offset)
            whole = data[: data.rfind(b"\n") + 1]
            self._offset += len(whole)
            for line in filter(None, whole.split(b"\n")):
                with contextlib.suppress(stored.Damaged):
                    entry = stored.decoded(line.decode(errors="replace"), Entry, self._path)
                    self._entries.pop(entry.id, None)
                    self._entries[entry.id] = entry
        return self._entries

    def cancelled(self) -> set[str]:
        """An undo that was itself taken back cancels nothing."""
        found: set[str] = set()
        for entry in reversed(self.entries().values()):
            if entry.id not in found:
                found.update(entry.cancels)
        return found

    def work(self, step_id: str = "") -> list[Entry]:
        """What the runs of one step, or of all, have changed and nobody has undone."""
        cancelled = self.cancelled()
        runs = (entry for entry in self.entries().values() if entry.by == "run" and entry.id not in cancelled)
        return [entry for entry in runs if step_id in ("", entry.step)]

    def kept(self) -> dict[str, tuple[Entry, Kept]]:
        """By the id that `goal restore` takes. What has been brought back is left out."""
        cancelled = self.cancelled()
        found = {key: (entry, kept) for entry in self.entries().values() for key, kept in entry.kept_by_id()}
        return {key: (entry, kept) for key, (entry, kept) in found.items() if key not in cancelled}

    def past(self, paths: Iterable[str], where: str) -> dict[str, list[Entry]]:
        """For each of the files that has any, the entries that changed it."""
        wanted = set(paths)
        found: dict[str, list[Entry]] = {}
        for entry in self.entries().values():
            for path in entry.changes.keys() & wanted if entry.where == where else ():
                found.setdefault(path, []).append(entry)
        return found


def folder_of(home: Home, goal: str) -> str:
    return home.path(f"snapshots/{goal}")


def swap_path(home: Home, goal: str) -> str:
    return f"{folder_of(home, goal)}/swap.json"
