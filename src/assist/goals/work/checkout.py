"""By default a run works in the person's own folder, beside their uncommitted work."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from assist.errors import Invalid
from assist.goals.causes import Cause, cause
from assist.goals.goal import Goal
from assist.goals.runs.run import Findings, Run
from assist.goals.work import objects
from assist.goals.work.changes import SUBMODULE, Changes, Versions, blob_of, is_among, is_cache, olds, same, without
from assist.goals.work.erasure import ERASED, REWRITTEN
from assist.goals.work.folder import LARGEST_FILE, Folder, Snapshot
from assist.goals.work.journal import IN_FOLDER, Entry, Kept
from assist.goals.work.place import Watched, kept_as, within
from assist.goals.work.repository import HEADS, Refs, Repository, is_within
from assist.goals.work.store import Store
from assist.home import Home
from assist.system import entries, files, machine, paths
from assist.system.git import PrivateGit, lay_out

MOST_FILES = 100_000
MOST_BYTES = 2048 * files.MIB


class TooMuch(Invalid):
    pass


class Checkout(Watched):
    """The whole repository is watched, since `git reset` reaches beyond the goal's folder."""

    def __init__(self, home: Home, goal: Goal) -> None:
        if goal.subfolder and (outer := Repository.of(goal)) and outer.ignores(goal.subfolder):
            goal = goal.but(top="", git_folder="")
        super().__init__(home, goal)
        repository = Repository.of(goal)
        self.store = Store(home, goal.name, repository)
        self._hidden = [*within(goal.env_file, self.top), *(f"{name}/" for name in within(home.root, self.top))]
        self.files = Folder(
            self.store, self.top, 0, f"{repository.common_folder}/info" if repository else os.devnull, self._hidden
        )
        self._refs = Refs()  # as of the last snapshot
        self._head_before = ""
        self._env_file = b""

    def examine(self) -> list[str]:
        """Refuses a folder with too much to store. Returns the files that are left out. It stores nothing."""
        if repository := Repository.of(self.goal):
            names = repository.uncommitted()
        else:
            import tempfile

            with tempfile.TemporaryDirectory(prefix="assist-") as git_folder:
                lay_out(git_folder, "sha1")
                names = PrivateGit(git_folder, self.top).names("ls-files", "-z", "--others", "--exclude-standard")
        names = [name for name in names if not is_among(name, self._hidden)]
        sizes = {name: found.st_size for name in names[:MOST_FILES] if (found := entries.status(f"{self.top}/{name}"))}
        if len(names) > MOST_FILES or sum(size for size in sizes.values() if size <= LARGEST_FILE) > MOST_BYTES:
            raise TooMuch(
                f"{self.top} has more than {MOST_FILES:,} files or {MOST_BYTES // 1024 // files.MIB} GiB that are in no "
                "commit, too much to keep a copy of; list what agents do not need in a .gitignore there, commit it, or "
                "give a smaller --dir"
            )
        return self.shown([name for name, size in sizes.items() if size > LARGEST_FILE])

    def look(self) -> Snapshot:
        if self.files.is_unchanged:
            return self.files.last
        self._refs = Refs()
        if not (repository := Repository.of(self.goal)):
            return self.files.snapshot("")
        if len((refs := repository.refs()).head) in (0, len(self.store.empty_tree)):  # else its hashes are another kind
            objects.take_in(self.store, repository, refs)
            self._refs = refs
        return self.files.snapshot(self._refs.head, f"{repository.git_folder}/index", repository.tracked_though_ignored)

    def begin(self, run: Run) -> Findings:
        self.look()
        self._note_before(run, self._refs)
        if within(self.goal.env_file, self.top):  # it is never stored, so only this process can bring it back
            self._env_file = files.read_bytes(self.goal.env_file)
        return Findings()

    def collect(self, run: Run, ended: int, reasons: list[str]) -> Findings:
        if not (before := self._before(run)):
            return Findings()
        entry = Entry(id=run.token, by="run", step=run.step)
        if not paths.is_folder(self.top):  # removed, or renamed by the person
            self._refs = Refs()
            trees = (before.snapshot.tree, before.snapshot.ignored_tree)
            held = {path: old for tree in trees for path, (old, _) in self.store.differences(tree, "").items()}
            entry.kept = kept_as("erased", {path: before.snapshot.exact(path, old) for path, old in held.items()})
            self.store.journal.add(entry.but(kept=entry.kept + self._lost_commits(before.refs)))
            return Findings(obstacle=cause("folder-missing", folder=self.top))
        if self._env_file and not paths.is_taken(self.goal.env_file):
            files.replace(paths.without_links(self.goal.env_file), self._env_file)
        self.look()
        changes = self._changes_since(before.snapshot)
        self._head_before = before.refs.head
        fates, entry.moved = self._judge(run, changes, IN_FOLDER)
        if converted := [path for path in fates if self._is_only_converted(path, changes[path][0])]:
            self._converted = converted
            fates, entry.moved = self._judge(run, changes, IN_FOLDER)
        late = {path for path in changes if self._was_saved_after(path, ended)}
        beyond = {path for path in changes if self.goal.subfolder and not path.startswith(f"{self.goal.subfolder}/")}
        # Others may be at work beyond the goal's folder, so there only a reset is put down to the run.
        committed = self.store.versions(before.refs.head, beyond.intersection(fates))
        not_ours = late.union(
            path for path, version in committed.items() if not (version and same(version, changes[path][1]))
        )
        erased = [path for path, fate in fates.items() if fate == ERASED and path not in not_ours]
        entry.kept, erased = self._excuse(changes, erased, reasons)
        settings, ignored = self._lost_ignored(before.snapshot)
        ignored.update({path: [old, ""] for path, old in settings.items() if self._was_saved_after(path, ended)})
        to_put_back = {
            **{path: changes[path][0] for path in erased},
            **{path: old for path, old in settings.items() if path not in ignored},
        }
        entry.kept += kept_as("put-back", to_put_back)
        entry.kept += kept_as(
            "rewritten",
            {path: changes[path][0] for path, fate in fates.items() if fate == REWRITTEN or path in not_ours},
        )
        entry.kept += self._kept_of_ignored(before.snapshot, ignored) + self._lost_commits(before.refs)
        entry.changes = without(changes, [*erased, *late, *beyond])
        self.store.journal.add(entry)
        repository = Repository.of(self.goal)
        return self._findings(
            entry.changes,
            erased,
            has_changed=bool(entry.changes) or before.refs.head != self._refs.head,
            commits=repository.commits_between(before.refs.head, self._refs.head) if repository else [],
            left_out=self.shown(self.files.last.left_out),
            must_put_back=bool(to_put_back),
            obstacle=_left_elsewhere(before.refs, self._refs),
        )

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        """What the check writes is noted, so that it is not taken for the person's work."""
        before = self.look()
        self.files.is_unchanged = False
        yield
        self.look()
        changes = {path: change for path, change in self._changes_since(before).items() if not is_cache(path)}
        self.store.journal.add(Entry(id=machine.random_hex(12), by="check", changes=changes))

    def _changes_since(self, before: Snapshot) -> Changes:
        """A file that one of the two snapshots passes over has not thereby come or gone."""
        passed_over = {*before.left_out, *self.files.last.left_out}
        was_ignored = {name for name in before.ignored if name[-1] != "/"}
        return {
            path: [old, new]
            for path, (old, new) in self.files.differences(before, self.files.last).items()
            if path not in passed_over and path not in was_ignored and SUBMODULE not in (old[:6], new[:6])
        }

    _converted: list[str] = []

    def _committed(self, versions: Versions) -> Versions:
        there = [path for path, version in versions.items() if version]
        found = self.store.versions(self._head_before or self._refs.head, there)
        return {
            **dict.fromkeys(versions, ""),
            **found,
            **{path: versions[path] for path in self._converted if path in versions},
        }

    def _is_only_converted(self, path: str, version: str) -> bool:
        """Whether it differed from its last commit only as a filter or `autocrlf` makes it."""
        committed = self._committed({path: version})[path]
        if blob_of(committed) in ("", blob_of(version)) or not (repository := Repository.of(self.goal)):
            return False
        content = self.store.git.output("cat-file", "blob", blob_of(version))
        return repository.git("hash-object", f"--path={path}", "--stdin", stdin=os.fsdecode(content)) == blob_of(
            committed
        )

    def _was_saved_after(self, path: str, ended: int) -> bool:
        """As when the supervisor was killed, and the person went on before the next wake."""
        return bool(ended and (found := entries.status(f"{self.top}/{path}")) and found.st_ctime_ns > ended)

    def _kept_of_ignored(self, before: Snapshot, changes: Changes) -> list[Kept]:
        """A build overwrites its output in every run, so of that only the first version is listed."""
        gone = {path: old for path, (old, new) in changes.items() if not new}
        overwritten = olds(without(changes, gone))
        for _, kept in self.store.journal.kept().values() if overwritten else ():
            overwritten = {path: old for path, old in overwritten.items() if path not in kept.files}
        missing = [
            name
            for name in {*before.ignored, *before.left_out}.difference(self.files.last.ignored, gone)
            if not is_cache(name) and not paths.is_taken(f"{self.top}/{name}")
        ]
        held = self.store.versions(before.ignored_tree, (name for name in missing if name[-1] != "/"))
        never_held = {name: "" for name in sorted(missing) if not held.get(name)}
        return kept_as("ignored", gone) + kept_as("overwritten", overwritten) + kept_as("not-kept", never_held)

    def _lost_commits(self, before: Refs) -> list[Kept]:
        held = set(self._refs.holders().values())
        lost = {tip: name for name, tip in reversed(before.holders().items()) if tip not in held}
        return [
            Kept(kind="commit", ref=name, commit=tip)
            for tip, name in reversed(lost.items())
            if not is_within(self.store.git, tip, held)
        ]


def _left_elsewhere(before: Refs, after: Refs) -> Cause | None:
    was_renamed = before.branch not in after.tips and after.branch and after.branch not in before.tips
    if not before.head or before.branch == after.branch or (before.branch and was_renamed):
        return None
    old, new = (refs.branch.removeprefix(HEADS) or refs.head[:8] for refs in (before, after))
    return cause("other-branch" if new else "no-commit", old=old, new=new)
