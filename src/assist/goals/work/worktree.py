"""With `--branch`, each lane works in a folder of its own: `worktrees/<goal>.<lane>` under the root.

The folder shows a tree, with what `--setup` made on top. A run's work is that tree with the difference between its two
snapshots. So the set-up's files land only if an agent changes them, and any lane can take any step.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator

from assist import stored
from assist.errors import Invalid
from assist.goals.causes import Cause, cause
from assist.goals.goal import NEED_FILE, Goal
from assist.goals.runs.run import Findings, Run, Work
from assist.goals.sessions.report import question_in
from assist.goals.work import losses, objects
from assist.goals.work.branch import NOT_ACCEPTED, TRAILER, Branch
from assist.goals.work.changes import Versions, is_among, is_cache, news, olds, without
from assist.goals.work.folder import Folder, Snapshot
from assist.goals.work.journal import ASIDE, ON_BRANCH, Entry
from assist.goals.work.lane_folders import LaneState
from assist.goals.work.lane_repository import LaneRepository
from assist.goals.work.losses import kept_as
from assist.goals.work.nested import Nested
from assist.goals.work.place import Before, Watched, within
from assist.home import Home
from assist.system import entries, files, paths

_CONFLICTS_LISTED = 20


class Worktree(Watched):
    def __init__(self, home: Home, goal: Goal, lane: int, set_up: Callable[[str], None]) -> None:
        """`set_up` runs the goal's `--setup` in a folder."""
        super().__init__(home, goal)
        self.top = goal.worktree(home, lane)
        self.folder = os.path.join(self.top, goal.subfolder).rstrip("/")
        self.branch = Branch(home, goal)
        self.store = self.branch.store
        rules = f"{self.branch.repository.common_folder}/info"
        self.files = Folder(self.store, self.top, lane, rules, within(goal.env_file, goal.top))
        self.state = stored.load_or_new(f"{self.top}.json", LaneState)
        self._repository = LaneRepository(self.branch, self.files)
        self.git_folder = self._repository.git_folder
        self._set_up = set_up
        self._head = ""  # of the lane's repository

    def look(self) -> Snapshot:
        return self.files.snapshot(self._head, f"{self.git_folder}/index", self._added_by_force)

    def begin(self, run: Run) -> Findings:
        work = Work(base=self.branch.tip())
        if run.mends_a_check:
            work = self._caught_up(work)
        head = work.caught_up or work.base
        work.earlier = self.branch.refs.tips.get(self.branch.ref(run.step), "")
        work.start = self.store.tree_of(head)
        if work.earlier:
            work.start = self.store.merge(self.branch.base_of(work.earlier, head), head, work.earlier)[0]
        self.show(work.start, head)
        self._note_before(Before(token=run.token, snapshot=self.look()))
        return Findings(work=work)

    def collect(self, run: Run, ended: int, reasons: list[str]) -> Findings:
        if not ((work := run.found.work) and (before := self._before(run))):
            return Findings(has_changed=False, rejection=cause("worktree-gone"))
        if not paths.is_folder(self.top):
            return Findings(has_changed=False, rejection=cause("worktree-gone"), work=work.but(tree=work.start))
        self._head = work.caught_up or work.base
        after = self.look()
        changes = self.store.differences(before.snapshot.tree, after.tree)
        nested = Nested(self.store, self.top, work.start, changes)
        own = without(changes, [*nested.filled, *nested.edited])
        fates = losses.judge(self.store, run.step, ON_BRANCH, own, olds(own))[0]
        excused, erased = losses.excuse({path: own[path][0] for path in fates}, reasons, self.top, self.goal.subfolder)
        settings = losses.of_ignored(self.store, self.files, before.snapshot)[0]
        done = without(own, erased)
        is_plain = before.snapshot.tree == work.start and len(done) == len(changes)
        work = work.but(
            tree=after.tree if is_plain else self.store.changed(work.start, {**news(done), **nested.to_land})
        )
        is_all = is_plain and work.start == self.store.tree_of(self._head)
        entry = Entry(id=run.token, by="run", where=ASIDE, step=run.step)
        entry.changes = done if is_all else self.store.differences(self._head, work.tree)
        edits = {path: new for path, new in news(nested.edited).items() if new}
        entry.kept = excused + kept_as("put-back", settings) + kept_as("submodule", edits)
        self.store.journal.add(entry)
        found = self._findings(done, erased).but(
            has_changed=work.tree != work.start, must_put_back=bool(settings), work=work
        )
        found.question = question_in(self.goal, f"{self.folder}/{NEED_FILE}")
        if nested.edited:
            found.rejection = cause("edited-submodule", *self.shown(sorted(nested.edited)))
        elif made := [each for each in nested.repositories if f"{each}/.git" not in self.state.agents_own]:
            found.rejection = cause("nested-repository", *self.shown(made))
        self._note_what_is_left(before.snapshot, nested, work.start)
        return found

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        self.files.is_unchanged = False
        yield

    def show_accepted_work(self) -> None:
        tip = self.branch.tip()
        self.show(tip, tip)

    def stage(self, run: Run, work: Work) -> tuple[Work, Cause | None]:
        """Makes the commit that would land. If that has landed already, it is `onto` too."""
        tip = self.branch.tip()
        if landed := self.branch.landed(run.token, work.base, tip):
            return work.but(onto=landed, commit=landed), None
        tree, conflicts = self.store.merge(work.base, tip, work.tree)
        if conflicts:
            work = work.but(kept=self._kept_commit(run, work))
            return work, cause("conflict", *self.shown(conflicts[:_CONFLICTS_LISTED]), commit=work.kept)
        message = "\n\n".join(filter(None, [run.title, run.remark, f"Assist-Step: {run.step}\n{TRAILER}: {run.token}"]))
        return work.but(onto=tip, commit=self.store.commit(tree, [tip, work.theirs], message)), None

    def land(self, run: Run, work: Work) -> Findings | None:
        """None if the branch has moved, so that the work must be staged anew."""
        if work.onto != work.commit and not (
            self.branch.tip() == work.onto and self.branch.move(work.commit, work.onto)
        ):
            return None
        self.goal.has_landed = True
        journal = self.store.journal
        entry = journal.entries().get(run.token) or Entry(id=run.token, by="run", step=run.step)
        changes = entry.changes
        if not changes or (work.onto != work.base and not work.theirs):
            changes = self.store.differences(
                work.caught_up or f"{work.commit}^", work.tree if work.theirs else work.commit
            )
        kept = [kept for each in journal.work(run.step) if each.where == ASIDE or each is entry for kept in each.kept]
        excused = [each for each in kept if each.kind == "excused" and each.files.keys() & changes.keys()]
        journal.add(
            entry.but(
                where=ON_BRANCH,
                changes=changes,
                kept=excused + [each for each in entry.kept if each.kind == "submodule"],
            )
        )
        return run.found.but(files=self.shown(sorted(changes)), commits=[work.commit])

    def settle(self, goal: Goal, run: Run, heir: str) -> None:
        work = run.found.work or Work()
        is_accepted, has_changed = run.result == "done", work.tree != work.start
        if not (
            is_accepted
            and not work.earlier
            and self.branch.refs.tips
            and self.branch.ref(run.step) not in self.branch.refs.tips
        ):
            self.branch.look()
            taken_in = (work.earlier, work.kept)
            kept = "" if is_accepted else self._kept_commit(run, work) if has_changed else work.earlier
            if heir and kept:
                self.branch.keep(heir, kept, ())
                self.branch.keep(run.step, "", taken_in)
            elif is_accepted or has_changed:
                self.branch.keep(run.step, kept, taken_in)
        for step_id in filter(None, (run.step, heir)):
            state = goal.state_of(step_id)
            state.kept_on, state.left_on = self.branch.kept_for(step_id)
        super().settle(goal, run, heir)

    def show(self, tree: str, head: str) -> None:
        """Gives the folder that tree's files. Where they differ from `head`, they show as uncommitted work."""
        self._head = head
        if self.state.linked_worktree:
            from assist.goals.work.upgrade import adopt_worktree

            adopt_worktree(self)
        is_new = not paths.is_folder(self.top)
        needed = (
            f"{self.top}/{name}" for name in self.state.set_up_ignored if not is_cache(name) or "node_modules" in name
        )
        if is_new or self.state.set_up_command != self.goal.setup or not all(map(paths.is_taken, needed)):
            self._run_set_up(self.store.tree_of(head))
        self._show(self._with_set_up(self.store.tree_of(tree)))

    def save(self) -> None:
        stored.save(f"{self.top}.json", self.state)

    def _show(self, tree: str) -> None:
        self.look()
        self.files.show(self.store.changed(tree, self._absent_from(tree)), self._head)
        files.make_folder(self.folder)
        files.remove(f"{self.folder}/{NEED_FILE}")
        self._repository.reset(self._head)

    def _run_set_up(self, tree: str) -> None:
        """As in a new folder, but for what agents made."""
        self.state = LaneState(agents_own=self.state.agents_own)
        self.save()
        if not paths.is_folder(self.top):
            self.files.begin_empty()
        submodules = (
            [path for path, version in news(self.store.differences("", tree)).items() if version.startswith("160000")]
            if paths.is_taken(f"{self.top}/.gitmodules")
            else []
        )
        for name in [*self.look().ignored, *(f"{path}/.git" for path in submodules), ".git/modules"]:
            if name not in self.state.agents_own and paths.is_taken(f"{self.top}/{name}"):
                entries.remove(f"{self.top}/{name}", self.top)
                self.files.is_unchanged = False
        self._show(tree)
        self.state.bare = self.files.last.tree
        if self.goal.setup:
            self.files.is_unchanged = False
            self._set_up(self.folder)
        self.state.set_up_ended = time.time_ns()
        self.state.set_up = self.look().tree
        self.state.set_up_ignored = [name for name in self.look().ignored if name not in self.state.agents_own]
        self.state.set_up_command = self.goal.setup
        self.save()

    def _with_set_up(self, tree: str) -> str:
        if tree == self.state.bare or self.state.bare == self.state.set_up:
            return self.state.set_up if tree == self.state.bare else tree
        made = self.store.differences(self.state.bare, self.state.set_up)
        return self.store.changed(tree, news(without(made, self.store.differences(self.state.bare, tree))))

    def _absent_from(self, tree: str) -> Versions:
        """The files whose content a partial clone has never fetched."""
        if not objects.is_partial(self.store):
            return {}
        versions = news(self.store.differences("", tree))
        present = self.store.sizes(versions.values())
        return {path: "" for path, version in versions.items() if version[:2] != "16" and version[7:] not in present}

    def _added_by_force(self) -> list[str]:
        """But for what the set-up made."""
        made = set(self.state.set_up_ignored)
        return [
            path
            for path in self._repository.tracked_though_ignored()
            if not is_among(path, made)
            or ((found := entries.status(f"{self.top}/{path}")) and found.st_mtime_ns > self.state.set_up_ended)
        ]

    def _note_what_is_left(self, before: Snapshot, nested: Nested, start: str) -> None:
        """Whatever no commit will have keeps the folder from being removed."""
        state = self.state
        ignored = set(self.files.last.ignored).difference(before.ignored, state.set_up_ignored)
        made = {name for name in ignored if not is_among(name, before.ignored)}
        made.update(self._repository.set_aside(), (f"{each}/.git" for each in nested.repositories))
        made.update([".git/modules"] * bool(nested.edited))
        if nested.filled:
            state.set_up = self.store.changed(state.set_up, news(nested.filled))
        if nested.filled or not made.issubset(state.agents_own):
            state.agents_own = sorted(made.union(state.agents_own))
            self.save()

    def _caught_up(self, work: Work) -> Work:
        """The person's own commits make the check fail, so they join the branch only together with the fix."""
        theirs = self.branch.refs.head or work.base
        tree, conflicts = self.store.merge(self.store.git("merge-base", work.base, theirs), work.base, theirs)
        if conflicts:
            raise Invalid(
                f"your commits conflict with {self.goal.branch_name} in {conflicts[0]}; merge that branch or, if you "
                "have squashed it, delete it"
            )
        if not self.store.git("rev-list", "--max-count=1", f"{work.base}..{theirs}"):
            return work
        caught_up = self.store.commit(tree, [work.base, theirs], "Merge the commits that fail a check")
        return work.but(theirs=theirs, caught_up=caught_up)

    def _kept_commit(self, run: Run, work: Work) -> str:
        parents = [work.caught_up or work.base, work.earlier]
        return work.kept or self.store.commit(work.tree, parents, NOT_ACCEPTED + run.title)
