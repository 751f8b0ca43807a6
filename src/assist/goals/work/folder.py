"""Snapshots of a folder, taken through a private index, and the writing of files back into it."""

from __future__ import annotations

import contextlib
import os
import re
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from assist import stored
from assist.goals.goal import NEED_FILE
from assist.goals.work import objects
from assist.goals.work.changes import SUBMODULE, Changes, Versions, blob_of, folders_above, is_among
from assist.goals.work.store import RAW, Store
from assist.system import entries, files, fingerprints, paths
from assist.system.git import Git, detach_head, lay_out, listing
from assist.system.mutex import Mutex

LARGEST_FILE = 100 * files.MIB
_LARGEST_IGNORED = files.MIB
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")


class Snapshot(stored.Stored):
    """In a list of names, one that ends in a slash is a folder."""

    FORMAT = 1

    top: str = ""
    taken: int = 0  # in nanoseconds
    tree: str = ""
    ignored: list[str] = []
    ignored_tree: str = ""  # the small ones of those, which are only ever put back
    left_out: list[str] = []  # too large, or unreadable
    usual_permissions: int = 0o644
    permissions: dict[str, int] = {}  # of the files that have others
    private_folders: list[str] = []
    empty_submodules: list[str] = []
    repositories: list[str] = []  # inside it

    # Fingerprints, to skip work that would find nothing new.
    index: int = 0
    owners_index: int = 0
    ignored_files: int = fingerprints.UNSURE

    def exact(self, path: str, version: str) -> str:
        """With the permissions that git does not keep."""
        if not version.startswith("100"):
            return version
        return f"100{self.permissions.get(path, self.usual(version[3] == '7')):03o} {blob_of(version)}"

    def usual(self, is_program: bool) -> int:
        return self.usual_permissions | ((self.usual_permissions & 0o444) >> 2 if is_program else 0)

    def note_permissions(self, path: str, found: entries.Status | None) -> None:
        self.permissions.pop(path, None)
        if found and stat.S_ISREG(found.st_mode) and found.st_mode & 0o777 != self.usual(bool(found.st_mode & 0o100)):
            self.permissions[path] = found.st_mode & 0o777


class Folder:
    """A checkout's files are taken byte for byte. A lane's are converted as for a commit, and have no limit in size.

    `rules` is the `info` folder of the repository whose patterns apply, and `hidden` are never stored.
    """

    def __init__(self, store: Store, top: str, lane: int | None, rules: str, hidden: Iterable[str]) -> None:
        self.top = top
        self.git_folder = f"{store.path}/folders/{'checkout' if lane is None else lane}"
        self.index = f"{self.git_folder}/index"
        self.last = stored.load_or_new(f"{self.git_folder}/last.json", Snapshot)
        self.is_unchanged = False  # since `last`; whoever runs a command here resets it
        self._store = store
        self._is_raw = lane is None
        self._rules = rules
        self._hidden = set(hidden)
        self._holds: list[int] = []

    @cached_property
    def _private_git(self) -> Git:
        return self._store.git_in(self.top, self.git_folder)

    @cached_property
    def _raw_git(self) -> Git:
        return self._store.git_in(self.top)

    def snapshot(self, head: str, owners_index: str = "", forced: Callable[[], list[str]] = list) -> Snapshot:
        """`forced` gives the ignored files that the folder's own repository tracks, in `owners_index`."""
        if self.is_unchanged:
            return self.last
        with self._changing(head) as new:
            unsaved, untracked, new.ignored = self._look(new)
            if new.ignored and (stamp := _stamp(owners_index)) != new.owners_index:
                new.owners_index = stamp
                wanted = {path for path in forced() if is_among(path, new.ignored) and not self._is_hidden(path)}
                unsaved += [path for path in wanted if entries.status(f"{self.top}/{path}")]
                new.ignored = [name for name in new.ignored if name not in wanted]
            were_ignored = set(self.last.ignored)
            for path in untracked:
                (new.ignored if self._stays_ignored(path, were_ignored) else unsaved).append(path)
            self._save(new, unsaved)
            self._save_ignored(new)
        return self.last

    def differences(self, one: Snapshot, other: Snapshot, of_ignored: bool = False) -> Changes:
        trees = (one.ignored_tree, other.ignored_tree) if of_ignored else (one.tree, other.tree)
        changes = self._store.differences(*trees)
        return {path: [one.exact(path, old), other.exact(path, new)] for path, (old, new) in changes.items()}

    def versions(self, names: Iterable[str]) -> Versions:
        """In the last snapshot, ignored or not."""
        found = self._store.versions(self.last.tree, names)
        found.update(self._store.versions(self.last.ignored_tree, [path for path in found if not found[path]]))
        return {path: self.last.exact(path, version) for path, version in found.items()}

    def show(self, tree: str, head: str) -> None:
        """Gives a lane the files of that tree, in place of all but the ignored ones. Take a snapshot first."""
        if tree == self.last.tree:
            return
        with self._changing(head) as new:
            self._git("read-tree", "--reset", "-u", tree)
            self.forget_compiled(self._note_submodules(new, tree))
            new.tree = tree

    def in_the_way(self, versions: Versions) -> list[str]:
        """Those that cannot be written without destroying something that the last snapshot does not hold."""
        held = self.versions(versions)
        going = {f"{self.top}/{path}" for path, version in versions.items() if not version}

        def is_blocked(path: str) -> bool:
            above = (f"{self.top}/{folder}" for folder in folders_above(path))
            if any(each not in going and paths.is_taken(each) and not entries.is_folder(each) for each in above):
                return True
            if entries.is_folder(whole := f"{self.top}/{path}"):
                return not (versions[path] and going.issuperset(entries.below(whole)))
            return paths.is_taken(whole) and not held[path]

        return sorted(filter(is_blocked, versions))

    def held_in_place_of(self, names: Iterable[str]) -> Versions:
        """The files of the last snapshot that stand where those need a folder, or in a folder that has their name."""
        wholes = [f"{self.top}/{path}" for path in names]
        inside = [
            path[len(self.top) + 1 :] for whole in wholes if entries.is_folder(whole) for path in entries.below(whole)
        ]
        above = {
            folder for path in names for folder in folders_above(path) if not entries.is_folder(f"{self.top}/{folder}")
        }
        return {path: version for path, version in self.versions([*inside, *above]).items() if version}

    def write(self, versions: Versions, floor: str, before: Snapshot | None = None) -> None:
        """Byte for byte, and as private or ignored as they were `before`. Emptied folders below `floor` go too."""
        before = before or Snapshot()
        private = [
            f"{self.top}/{each}" for each in before.private_folders if not entries.is_folder(f"{self.top}/{each}")
        ]
        self.is_unchanged = False
        if newly_ignored := set(before.ignored).intersection(versions).difference(self.last.ignored):
            self.last.ignored = [*self.last.ignored, *newly_ignored]
            stored.save(f"{self.git_folder}/last.json", self.last)
        self.forget_compiled(versions)
        for path in (path for path, version in versions.items() if not version):
            entries.remove(f"{self.top}/{path}", floor)
        if not any(versions.values()):
            return
        with self._store.scratch() as (_, index):
            self._raw_git("update-index", "-z", "--index-info", stdin=self._store.index_info(versions), variables=index)
            self._raw_git("checkout-index", "--all", "--force", variables=index)
        for path, version in versions.items():
            if version.startswith("100"):
                entries.set_permissions(f"{self.top}/{path}", int(version[3:6], 8))
        for folder in filter(entries.is_folder, private):
            entries.set_permissions(folder, 0o700)

    def forget_compiled(self, names: Iterable[str]) -> None:
        """Python trusts a `.pyc` whose source has the same size and second."""
        stems: dict[str, set[str]] = {}
        for folder, name in (os.path.split(path) for path in names if path.endswith(".py")):
            stems.setdefault(os.path.join(self.top, folder, "__pycache__"), set()).add(name[:-3])
        for cache in filter(entries.is_folder, stems):
            for name in files.names_in(cache):
                if name.partition(".")[0] in stems[cache]:
                    with contextlib.suppress(OSError):
                        entries.remove(f"{cache}/{name}", os.path.dirname(cache))
                    self.is_unchanged = False

    def begin_empty(self) -> None:
        files.remove(self.index)
        files.make_folder(self.top)
        self.last = Snapshot()
        self.is_unchanged = False
        self.snapshot("")

    @contextlib.contextmanager
    def _changing(self, head: str) -> Iterator[Snapshot]:
        """A git that outlives this process keeps the mutex, so any lock of git's that is found under it is dead."""
        with Mutex(f"{self.git_folder}/lock", float("inf")) as mutex:
            self._holds = [mutex]
            self.is_unchanged = False
            self._prepare(head)
            new = self.last.but(top=self.top, taken=time.time_ns(), permissions=dict(self.last.permissions))
            if self.last.top != self.top or not paths.is_taken(self.index):
                self._begin(new, head)
            elif _stamp(self.index) != new.index:  # an earlier snapshot was cut short
                new.tree = ""
            yield new
            new.index = _stamp(self.index)
            stored.save(f"{self.git_folder}/last.json", new, durable=False)
        self.last = new
        self.is_unchanged = True

    def _prepare(self, head: str) -> None:
        if not paths.is_file(f"{self.git_folder}/HEAD"):
            lay_out(self.git_folder, self._store.hash_name)
        detach_head(self.git_folder, head)
        files.remove(f"{self.index}.lock")
        files.remove(f"{self.index}.ignored.lock")
        hidden = "".join("\n/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name) for name in sorted(self._hidden))
        objects.copy_file(f"{self._rules}/exclude", f"{self.git_folder}/info/exclude", os.fsencode(hidden))
        raw = b"\n" + RAW if self._is_raw else b""
        objects.copy_file(f"{self._rules}/attributes", f"{self.git_folder}/info/attributes", raw)

    def _begin(self, new: Snapshot, head: str) -> None:
        """From the last commit, so that a file which is as it was committed is not stored again."""
        files.remove(self.index)
        self._git("read-tree", head or "--empty")
        new.tree, new.owners_index, new.empty_submodules = "", 0, []
        if head:
            self._note_submodules(new, head)
        names = self._git("ls-files", "-z").split("\0")[:-1] if self._is_raw else []
        if hidden := list(filter(self._is_hidden, names)):
            self._update(dict.fromkeys(hidden, ""))
        found = {path: each for path in names if (each := entries.status(f"{self.top}/{path}"))}
        for usual, _ in Counter(each.st_mode & 0o666 for each in found.values()).most_common(1):
            new.usual_permissions = usual
        for path, each in found.items():
            new.note_permissions(path, each)

    def _note_submodules(self, new: Snapshot, tree: str) -> Changes:
        changes = self._store.differences(new.tree, tree)
        unchanged = [path for path in new.empty_submodules if path not in changes]
        new.empty_submodules = unchanged + [path for path, (_, now) in changes.items() if now.startswith(SUBMODULE)]
        return changes

    def _look(self, new: Snapshot) -> tuple[list[str], list[str], list[str]]:
        """The files that differ from the index, those that it lacks, and the ignored ones."""
        opened: set[str] = set()
        closed = [path for path in new.empty_submodules if entries.is_filled(f"{self.top}/{path}")]
        while True:
            if closed:
                # Git looks into another repository's folder only if the index has a file there.
                stand_ins = {f"{path}/.assist": f"100644 {self._store.empty_tree}" for path in closed}
                self._update({**dict.fromkeys(closed, ""), **stand_ins})
                opened.update(closed)
                new.tree, new.empty_submodules = "", [path for path in new.empty_submodules if path not in opened]
            lines = self._git(*_STATUS, variables={"GIT_OPTIONAL_LOCKS": "1"}).split("\0")[:-1]
            found = [(line[:2], line[3:]) for line in lines if line[0] not in "?!" or not self._is_hidden(line[3:])]
            differing = [path for state, path in found if state[1] not in " ?!"]
            untracked = [path for state, path in found if state == "??"]
            folders = [path[:-1] for path in untracked if path[-1] == "/"]
            folders += [path for path in differing if paths.is_taken(f"{self.top}/{path}/.git")]
            if not (
                closed := [path for path in folders if path not in opened and entries.is_folder(f"{self.top}/{path}")]
            ):
                break
        new.repositories = [path for path in {*new.repositories, *opened} if paths.is_taken(f"{self.top}/{path}/.git")]
        if self._is_raw:
            above = {folder for _, path in found for folder in folders_above(path)}
            new.private_folders = [path for path in above if entries.is_private(f"{self.top}/{path}")]
            for path in {*new.permissions, *(path for _, path in found)}:
                new.note_permissions(path, entries.status(f"{self.top}/{path}"))
        return differing, untracked, [path for state, path in found if state == "!!"]

    def _save(self, new: Snapshot, unsaved: list[str]) -> None:
        most = LARGEST_FILE if self._is_raw else float("inf")
        present, new.left_out, large = [], [], []
        for path in unsaved:
            found = None if self._is_behind_link(path) else entries.status(whole := f"{self.top}/{path}")
            if found and entries.can_be_stored(whole, found, most):
                present.append(path)
                large += [path] * (self._is_raw and found.st_size > objects.LARGE)
            elif found and stat.S_ISREG(found.st_mode):
                new.left_out.append(path)
        if absent := set(unsaved).difference(present, set(new.left_out).intersection(self.last.left_out)):
            self._update(dict.fromkeys(absent, ""))
        if present:
            self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing(present))
        if present or absent or not new.tree:
            new.tree = self._store.written(self._git("write-tree", "--missing-ok"))
        if large:
            objects.note_large(
                self._store, {path: blob_of(each) for path, each in self._store.versions(new.tree, large).items()}
            )

    def _save_ignored(self, new: Snapshot) -> None:
        small = {}
        for path in new.ignored:
            found = entries.status(whole := f"{self.top}/{path}")
            if found and entries.can_be_stored(whole, found, _LARGEST_IGNORED):
                small[path] = fingerprints.of_status(found, new.taken)
                new.note_permissions(path, found)
        is_settled = fingerprints.UNSURE not in small.values()
        fingerprint = hash(tuple(small.values())) if is_settled else fingerprints.UNSURE
        if not small:
            new.ignored_tree = ""
            files.remove(f"{self.index}.ignored")
        elif not is_settled or (fingerprint, new.ignored) != (new.ignored_files, self.last.ignored):
            options = {"variables": {"GIT_INDEX_FILE": f"{self.index}.ignored"}, "holds": self._holds}
            if gone := [path for path in self.last.ignored if path not in small and path[-1] != "/"]:
                self._raw_git("update-index", "--force-remove", "-z", "--stdin", stdin=listing(gone), **options)
            words = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            self._raw_git(*words, stdin=listing(small), **options)
            new.ignored_tree = self._raw_git("write-tree", **options)
        new.ignored_files = fingerprint

    def _stays_ignored(self, path: str, were_ignored: set[str]) -> bool:
        """Whatever a run does to `.gitignore`. But what is written in such a folder afterwards is an ordinary file."""
        if path in were_ignored or not is_among(path, were_ignored):
            return path in were_ignored
        return not (found := entries.status(f"{self.top}/{path}")) or found.st_mtime_ns <= self.last.taken

    def _is_hidden(self, path: str) -> bool:
        return os.path.basename(path) == NEED_FILE or (bool(self._hidden) and is_among(path, self._hidden))

    def _is_behind_link(self, path: str) -> bool:
        return any(paths.is_link(f"{self.top}/{folder}") for folder in folders_above(path))

    def _update(self, versions: Versions) -> None:
        self._git("update-index", "-z", "--index-info", stdin=self._store.index_info(versions))

    def _git(self, *words: str, stdin: str | None = None, variables: Mapping[str, str] = {}) -> str:
        return self._private_git(*words, stdin=stdin, variables=variables, holds=self._holds)


def _stamp(index: str) -> int:
    """Not its ctime, which a hard link changes."""
    return hash((found.st_ino, found.st_size, found.st_mtime_ns)) if (found := entries.status(index)) else 0
