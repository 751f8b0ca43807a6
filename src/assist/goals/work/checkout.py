"""By default a run works in the person's own folder, beside their uncommitted work."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from assist import stored
from assist.errors import Invalid, Unreadable
from assist.goals.causes import Cause, cause
from assist.goals.evidence.check_files import is_setting
from assist.goals.goal import Goal
from assist.goals.runs.run import Findings, Run
from assist.goals.work import losses, objects, patches, supplies, swaps
from assist.goals.work.changes import SUBMODULE, Changes, Versions, blob_of, is_among, is_cache, olds, same, without
from assist.goals.work.erasure import ERASED
from assist.goals.work.folder import LARGEST_FILE, Folder, Snapshot
from assist.goals.work.journal import IN_FOLDER, Entry, swap_path
from assist.goals.work.losses import kept_as
from assist.goals.work.place import Before, Watched, within
from assist.goals.work.repository import HEADS, Refs, Repository
from assist.goals.work.store import Store
from assist.home import Home
from assist.system import entries, files, fingerprints, machine, paths, repositories
from assist.system.git import Git, PrivateGit, lay_out

_MOST_NESTED = 500  # files of one submodule to look up, each with two calls of git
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
            self.store, self.top, None, f"{repository.common_folder}/info" if repository else os.devnull, self._hidden
        )
        self._refs = Refs()  # as of the last snapshot
        self._env_file = b""
        self._unstaged_index = 0  # the fingerprint of an index with nothing staged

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
                f"{self.top} has more than {MOST_FILES:,} files or {MOST_BYTES >> 30} GiB that are in no commit, too "
                "much to keep a copy of; list what agents do not need in a .gitignore there, commit it, or give a "
                "smaller --dir"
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
        self.recover()
        before = self._present(run.token)
        before.settings = supplies.copied(self.goal)
        before.staged = self._only_staged()
        self._note_before(before)
        if within(self.goal.env_file, self.top):  # it is never stored, so only this process can bring it back
            self._env_file = files.read_bytes(self.goal.env_file)
        return Findings()

    def collect(self, run: Run, ended: int, reasons: list[str]) -> Findings:
        if not (before := self._before(run)):
            return Findings()
        store, entry = self.store, Entry(id=run.token, by="run", step=run.step)
        if not paths.is_folder(self.top):  # removed, or renamed by the person
            store.journal.add(entry.but(kept=losses.of_whole_folder(store, before.snapshot, before.refs)))
            return Findings(obstacle=cause("folder-missing", folder=self.top))
        if self._env_file and not paths.is_taken(self.goal.env_file):
            files.replace(paths.without_links(self.goal.env_file), self._env_file)
        self.look()
        changes = self._changes_since(before.snapshot)
        settings, ignored = losses.of_ignored(store, self.files, before.snapshot, set(before.settings))
        late = {path for path in (*changes, *settings) if self._was_saved_after(path, ended)}
        beyond = {path for path in changes if self.goal.subfolder and not path.startswith(f"{self.goal.subfolder}/")}
        erased, only_kept, entry.moved = self._judge(run.step, changes, before, late, beyond)
        only_kept.update({path: settings.pop(path) for path in late.intersection(settings)})
        entry.kept, erased = losses.excuse(erased, reasons, self.top, self.goal.subfolder)
        entry.kept += kept_as("put-back", {**erased, **settings}) + kept_as("rewritten", only_kept)
        entry.kept += losses.kept_of_ignored(store, self.files, before.snapshot, ignored, run.token)
        entry.kept += losses.of_commits(store, before.refs, self._refs)
        entry.kept += kept_as("staged", self._no_longer_staged(before.staged))
        entry.kept += kept_as("beyond", {path: changes[path][0] for path in beyond.difference(erased, only_kept)})
        entry.changes = without(changes, [*erased, *late, *beyond])
        newly_ignored = set(self.files.last.ignored).difference(before.snapshot.ignored)
        entry.ignored_settings = sorted(path for path in newly_ignored if is_setting(path) and not is_cache(path))
        store.journal.add(entry)
        repository = Repository.of(self.goal)
        return self._findings(entry.changes, erased).but(
            has_changed=bool(entry.changes) or before.refs.head != self._refs.head,
            commits=repository.commits_between(before.refs.head, self._refs.head) if repository else [],
            left_out=self.shown(self.files.last.left_out),
            must_put_back=bool(erased or settings),
            obstacle=_left_elsewhere(before.refs, self._refs),
        )

    @contextlib.contextmanager
    def checking(self, is_for_reader: bool = False) -> Iterator[None]:
        stored.save(self._check_path, self._present(machine.random_hex(12)).but(is_for_reader=is_for_reader))
        self.files.is_unchanged = False
        yield
        self._after_check(was_cut_short=False)

    def reading(self, may_write: bool) -> contextlib.AbstractContextManager[None]:
        self.files.is_unchanged = False
        return self.checking(is_for_reader=True) if may_write else contextlib.nullcontext()

    def swapped(self, versions: Versions) -> contextlib.AbstractContextManager[None]:
        return swaps.swapped(self, versions)

    def recover(self, patience: float = float("inf")) -> None:
        if paths.is_taken(self._check_path) or paths.is_taken(swap_path(self.home, self.goal.name)):
            with swaps.held(self, patience):
                self._after_check(was_cut_short=True)
                swaps.put_back(self)

    def show_accepted_work(self) -> None:
        self.recover()

    def changes_of_step(self, goal: Goal, run: Run) -> Changes | None:
        known = self.store.journal.entries()
        own = [known[token] for token in [*goal.state_of(run.step).tokens, run.token] if token in known]
        changes = patches.net(own)
        if hidden := [path for entry in own for path in entry.ignored_settings]:
            self.look()
            changes.update({path: ["", now] for path, now in self.files.versions(hidden).items() if now})
        return changes if changes or run.found.has_changed is not None else None

    def rewritten(self, changes: Changes) -> list[str]:
        self.look()
        return [path for path, now in self.files.versions(changes).items() if not same(now, changes[path][1])]

    def _after_check(self, was_cut_short: bool) -> None:
        """What a check writes is noted, so that it is not taken for the person's work.

        It runs an agent's code, so what it deletes or resets is put back. After a kill that is only kept, since the
        person may have been at work since.
        """
        if not (before := stored.load_or_new(self._check_path, Before)).token:
            return
        self.look()
        changes = {path: each for path, each in self._changes_since(before.snapshot).items() if not is_cache(path)}
        if before.is_for_reader:
            self._undo_reader(before, changes, was_cut_short)
            return
        changes = without(changes, swaps.names(self))  # what becomes of those is for the swap to say
        erased, only_kept, _ = self._judge("", changes, before, set(changes) if was_cut_short else set(), set())
        committed = self._committed_before(before, {path: changes[path][0] for path in erased})
        gone = {
            path: old for path, old in erased.items() if not changes[path][1] or same(changes[path][1], committed[path])
        }
        settings, ignored = losses.of_ignored(self.store, self.files, before.snapshot)
        (only_kept if was_cut_short else gone).update(settings)
        entry = Entry(id=before.token, by="check", changes={} if was_cut_short else without(changes, gone))
        entry.kept = kept_as("rewritten", {**{path: erased[path] for path in erased.keys() - gone}, **only_kept})
        entry.kept += kept_as("erased-by-check", gone) + losses.of_commits(self.store, before.refs, self._refs)
        entry.kept += kept_as("ignored", {path: old for path, (old, new) in ignored.items() if not new})
        self.store.journal.add(entry)
        if gone:
            self.overwrite(gone, "")
        files.remove(self._check_path)

    def _undo_reader(self, before: Before, changes: Changes, was_cut_short: bool) -> None:
        """On another branch the old files would be out of place, so they are only kept."""
        erased, ignored = losses.of_ignored(self.store, self.files, before.snapshot)
        wanted, has_left = {**olds(changes), **erased, **olds(ignored)}, _left_elsewhere(before.refs, self._refs)
        entry = Entry(id=before.token, by="check", kept=losses.of_commits(self.store, before.refs, self._refs))
        entry.kept += losses.kept_of_ignored(self.store, self.files, before.snapshot, {}, before.token)
        entry.kept += kept_as("rewritten", {path: old for path, old in wanted.items() if old and has_left})
        self.store.journal.add(entry)
        if not has_left:
            self.overwrite(wanted, "")
        files.remove(self._check_path)
        if has_left and not was_cut_short:
            raise Invalid(f"the checkout left {has_left.facts['old']} while the reviewer ran; switch back to it")

    @property
    def _check_path(self) -> str:
        return f"{self.files.git_folder}/before-check.json"

    def _present(self, token: str) -> Before:
        before = Before(token=token, snapshot=self.look(), refs=self._refs)
        for path in before.snapshot.repositories:
            with contextlib.suppress(Invalid, Unreadable):  # then none of its files counts as committed
                before.nested_heads[path] = Repository(*repositories.around(f"{self.top}/{path}")).refs().head
        return before

    def _only_staged(self) -> Versions:
        repository = Repository.of(self.goal)
        if not repository or (stamp := fingerprints.of(f"{repository.git_folder}/index")) == self._unstaged_index:
            return {}
        staged = repository.staged(self._refs.head or self.store.empty_tree)
        in_folder = self.files.versions(staged)
        self._unstaged_index = 0 if staged else stamp
        only = {
            path: each
            for path, each in staged.items()
            if blob_of(each) != blob_of(in_folder[path]) and each[:2] != "16"
        }
        objects.take_in(self.store, repository, self._refs, map(blob_of, only.values()))
        return only

    def _no_longer_staged(self, staged: Versions) -> Versions:
        repository = Repository.of(self.goal) if staged else None
        now = {
            **self._committed(staged),
            **(repository.staged(self._refs.head or self.store.empty_tree) if repository else {}),
        }
        return {path: version for path, version in staged.items() if now[path] != version}

    def _changes_since(self, before: Snapshot) -> Changes:
        """A file that one of the two snapshots passes over has not thereby come or gone."""
        passed_over = {*before.left_out, *self.files.last.left_out}
        was_ignored = {name for name in before.ignored if name[-1] != "/"}
        return {
            path: [old, new]
            for path, (old, new) in self.files.differences(before, self.files.last).items()
            if path not in passed_over and path not in was_ignored and SUBMODULE not in (old[:6], new[:6])
        }

    def _judge(
        self, step_id: str, changes: Changes, before: Before, late: set[str], beyond: set[str]
    ) -> tuple[Versions, Versions, list[str]]:
        """The files that the run has erased, those that are only kept, and where the person's lines were moved."""
        committed = self._committed_before(before, olds(changes))
        fates, moved = losses.judge(self.store, step_id, IN_FOLDER, changes, committed)
        if clean := {path: old for path in fates if self._converts_to(path, old := changes[path][0], committed[path])}:
            fates, moved = losses.judge(self.store, step_id, IN_FOLDER, changes, {**committed, **clean})
        erased: Versions = {}
        only_kept: Versions = {}
        for path, fate in fates.items():
            old, new = changes[path]
            # Others may be at work beyond the goal's folder, so there only a reset is put down to the run.
            is_ours = path not in late and (path not in beyond or (new and same(new, committed[path])))
            (erased if fate == ERASED and is_ours else only_kept)[path] = old
        return erased, only_kept, moved

    def _committed(self, versions: Versions, head: str | None = None) -> Versions:
        there = [path for path, version in versions.items() if version]
        return {**dict.fromkeys(versions, ""), **self.store.versions(self._refs.head if head is None else head, there)}

    def _committed_before(self, before: Before, versions: Versions) -> Versions:
        """A file in a submodule is committed in that."""
        committed = self._committed(versions, before.refs.head)
        for folder, head in sorted(before.nested_heads.items()):
            top, git_folder = repositories.around(f"{self.top}/{folder}")
            for path in [path for path in versions if versions[path] and path.startswith(f"{folder}/")][:_MOST_NESTED]:
                child = (
                    Git(git_folder, top).attempt("cat-file", "blob", f"{head}:{path[len(folder) + 1 :]}")
                    if top
                    else None
                )
                if child and not child.code:
                    blob = self.store.git("hash-object", "-w", "--stdin", stdin=os.fsdecode(bytes(child.stdout)))
                    committed[path] = versions[path][:7] + blob
        return committed

    def _converts_to(self, path: str, version: str, committed: str) -> bool:
        """Whether the two differ only as a filter or `autocrlf` makes them."""
        if blob_of(committed) in ("", blob_of(version)) or not (repository := Repository.of(self.goal)):
            return False
        content = os.fsdecode(self.store.git.output("cat-file", "blob", blob_of(version)))
        return repository.git("hash-object", f"--path={path}", "--stdin", stdin=content) == blob_of(committed)

    def _was_saved_after(self, path: str, ended: int) -> bool:
        """As when the supervisor was killed, and the person went on before the next wake."""
        return bool(ended and (found := entries.status(f"{self.top}/{path}")) and found.st_ctime_ns > ended)


def _left_elsewhere(before: Refs, after: Refs) -> Cause | None:
    was_renamed = before.branch not in after.tips and after.branch and after.branch not in before.tips
    if not before.head or before.branch == after.branch or (before.branch and was_renamed):
        return None
    old, new = (refs.branch.removeprefix(HEADS) or refs.head[:8] for refs in (before, after))
    return cause("other-branch" if new else "no-commit", old=old, new=new)
