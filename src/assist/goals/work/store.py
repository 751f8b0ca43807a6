"""`snapshots/<goal>`: a private git repository with all of a goal's trees, and the arithmetic on them.

It has no refs and is never collected by git. It goes as a whole, some time after its goal has ended.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from assist.goals.work import journal
from assist.goals.work.changes import Changes, Versions, blob_of, news, olds, same
from assist.goals.work.repository import Repository
from assist.home import Home
from assist.system import files, machine, paths
from assist.system.git import PrivateGit, lay_out, listing

# With these attributes, which outrank all others, git takes and gives each file byte for byte.
RAW = b"* -text -eol -crlf -filter -ident -working-tree-encoding\n"
_SETTINGS = {
    **dict.fromkeys(("core.fileMode", "core.symlinks", "core.trustCTime"), "true"),
    **dict.fromkeys(("core.ignoreStat", "core.sparseCheckout", "core.safeCRLF", "core.protectNTFS"), "false"),
    "core.checkStat": "default",
    "core.logAllRefUpdates": "false",
    "core.fsync": "objects,index",
    "core.bigFileThreshold": "512m",  # so that a large file is an object of its own, which can be dropped
    "index.sparse": "false",
}
# The person's settings that say what a file is, and who commits it.
_INHERITED = (
    r"core\.(excludesfile|attributesfile|autocrlf|eol|ignorecase|precomposeunicode)"
    r"|(user|author|committer)\.(name|email)|remote\..*\.url|lfs\.(url|storage)"
)
_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
_AT_ONCE = 500  # paths on one command line
_LARGEST_READ = 8 * files.MIB


class Store:
    def __init__(self, home: Home, goal: str, repository: Repository | None = None) -> None:
        self.path = paths.real(journal.folder_of(home, goal))
        self.journal = journal.Journal(home, goal)
        self._repository = repository
        self._trees: dict[str, str] = {}

    @cached_property
    def git(self) -> PrivateGit:
        return self.git_in(self.path)

    def git_in(self, top: str, git_folder: str = "") -> PrivateGit:
        """With no `git_folder` of its own, it converts no file."""
        return PrivateGit(git_folder or self.path, top, self._settings, {"GIT_OBJECT_DIRECTORY": self.objects})

    @cached_property
    def objects(self) -> str:
        """The store is made when it is first needed."""
        if not paths.is_file(f"{self.path}/HEAD"):
            files.replace(f"{self.path}/info/attributes", RAW)
            lay_out(
                self.path, self._repository.git("rev-parse", "--show-object-format") if self._repository else "sha1"
            )
        return f"{self.path}/objects"

    @cached_property
    def hash_name(self) -> str:
        return "sha256" if "sha256" in files.read_text(f"{os.path.dirname(self.objects)}/config") else "sha1"

    @property
    def empty_tree(self) -> str:
        return _EMPTY_TREES[self.hash_name]

    def tree_of(self, name: str) -> str:
        """Of a commit, or the tree itself."""
        if name not in self._trees:
            self._trees[name] = self.git("rev-parse", "--verify", f"{name}^{{tree}}")
        return self._trees[name]

    def differences(self, one: str, other: str) -> Changes:
        if one == other:
            return {}
        words = self.git.names("diff-tree", "-r", "-z", one or self.empty_tree, other or self.empty_tree)
        changes = {}
        for facts, path in zip(words[::2], words[1::2]):
            old_mode, new_mode, old, new, _ = facts[1:].split(" ")
            changes[path] = [f"{mode} {blob}" * (mode != "000000") for mode, blob in ((old_mode, old), (new_mode, new))]
        return changes

    def versions(self, tree: str, names: Iterable[str]) -> Versions:
        found = dict.fromkeys(names, "")
        wanted = list(found) if tree else []
        for start in range(0, len(wanted), _AT_ONCE):
            for entry in self.git.names("ls-tree", "-z", tree, "--", *wanted[start : start + _AT_ONCE]):
                facts, _, path = entry.partition("\t")
                mode, kind, blob = facts.split(" ")
                if kind != "tree" and path in found:
                    found[path] = f"{mode} {blob}"
        return found

    def sizes(self, versions: Iterable[str]) -> dict[str, int]:
        """By blob, for those that the store has."""
        blobs = "".join(f"{blob}\n" for blob in set(map(blob_of, filter(None, versions))))
        rows = (
            [line.split(" ") for line in self.git("cat-file", "--batch-check", stdin=blobs).split("\n")]
            if blobs
            else []
        )
        return {row[0]: int(row[2]) for row in rows if row[1] == "blob"}

    def contents(self, versions: Iterable[str]) -> dict[str, bytes]:
        """By blob, but for those that are too large to compare line by line."""
        return dict(self._read([each for each in self.sizes(versions).items() if each[1] <= _LARGEST_READ]))

    def each_content(self, versions: Versions) -> Iterator[tuple[str, bytes]]:
        """By path, a few at a time."""
        names: dict[str, list[str]] = {}
        for path, version in versions.items():
            names.setdefault(blob_of(version), []).append(path)
        wanted = [each for each in self.sizes(versions.values()).items() if each[1] <= 16 * _LARGEST_READ]
        return ((path, text) for blob, text in self._read(wanted) for path in names[blob])

    def _read(self, wanted: list[tuple[str, int]]) -> Iterator[tuple[str, bytes]]:
        while wanted:
            batch, room = [], 8 * _LARGEST_READ
            while wanted and room > 0:
                batch.append(wanted.pop())
                room -= batch[-1][1]
            output = self.git.output("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob, _ in batch))
            end = 0
            for blob, size in batch:
                start = output.index(b"\n", end) + 1
                end = start + size + 1
                yield blob, output[start : start + size]

    def changed(self, tree: str, versions: Versions) -> str:
        """The tree with these files in place of its own."""
        if not versions:
            return tree or self.empty_tree
        with self.scratch() as (_, index):
            if tree:
                self.git("read-tree", tree, variables=index)
            self.git("update-index", "-z", "--index-info", stdin=self.index_info(versions), variables=index)
            return self.written(self.git("write-tree", "--missing-ok", variables=index))

    def written(self, tree: str) -> str:
        self._trees[tree] = tree
        return tree

    def index_info(self, versions: Versions) -> str:
        """Removals come first, since a file may take the place of a folder."""
        nothing = f"0 {'0' * len(self.empty_tree)}"
        return listing(f"{versions[path] or nothing}\t{path}" for path in sorted(versions, key=versions.__getitem__))

    def merge(self, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
        """The tree with both sides' changes, and the files that conflict. Those stay as `ours` has them."""
        base, ours, theirs = map(self.tree_of, (base, ours, theirs))
        if base in (ours, theirs) or ours == theirs:
            return (theirs if base == ours else ours), []
        with self.scratch() as (folder, index):
            files.make_folder(top := f"{folder}/files")
            git = self.git_in(top)
            git("read-tree", ours, variables=index)
            git.attempt("checkout-index", "--quiet", ".gitattributes", variables=index)  # for `merge=union`
            merge = git.attempt("merge-recursive", base, "--", ours, theirs, variables=index)
            unmerged = {
                entry.partition("\t")[2] for entry in git.names("ls-files", "-z", "--unmerged", variables=index)
            }
            if merge.code and not unmerged:
                raise git.failure("merge-recursive", merge)
            conflicts = sorted({re.sub(rf"~({ours}|{theirs}).*", "", path) for path in unmerged})
            if conflicts:
                resolved = self.index_info(self.versions(ours, {*unmerged, *conflicts}))
                git("update-index", "-z", "--index-info", stdin=resolved, variables=index)
            return self.written(git("write-tree", "--missing-ok", variables=index)), conflicts

    def carry(self, changes: Changes, onto: Versions) -> tuple[Versions, list[str]]:
        """What those files become if they are changed in the same way, and the ones for which that conflicts."""
        carried = {path: new if same(onto[path], old) else onto[path] for path, (old, new) in changes.items()}
        edited = {path: each for path, each in changes.items() if not any(same(onto[path], side) for side in each)}
        if not edited:
            return carried, []
        sides = (olds(edited), {path: onto[path] for path in edited}, news(edited))
        tree, conflicts = self.merge(*(self.changed("", side) for side in sides))
        for path, merged in self.versions(tree, edited).items():
            is_same_kind = merged and same(onto[path][:7] + blob_of(merged), merged)
            carried[path] = onto[path][:7] + blob_of(merged) if is_same_kind else merged
        return carried, conflicts

    def commit(self, tree: str, parents: Iterable[str], message: str) -> str:
        options = [word for parent in dict.fromkeys(filter(None, parents)) for word in ("-p", parent)]
        commit = self.git("commit-tree", "--no-gpg-sign", *options, tree, stdin=f"{message}\n")
        self._trees[commit] = tree
        return commit

    @contextlib.contextmanager
    def scratch(self) -> Iterator[tuple[str, Mapping[str, str]]]:
        """A folder for the length of the block, and the variables that put git's index there."""
        folder = f"{os.path.dirname(self.objects)}/tmp/{machine.random_hex(12)}"
        files.make_folder(folder)
        try:
            yield folder, {"GIT_INDEX_FILE": f"{folder}/index"}
        finally:
            files.remove_tree(folder)

    @cached_property
    def _settings(self) -> dict[str, str]:
        found = {"user.name": "assist", "user.email": "assist@localhost"}
        if self._repository:
            found["lfs.storage"] = f"{self._repository.common_folder}/lfs"
            found.update(
                {key: value for _, key, value in self._repository.git.configured() if re.fullmatch(_INHERITED, key)}
            )
        return {**found, **_SETTINGS}
