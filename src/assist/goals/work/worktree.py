"""With `--branch`, each lane works in a folder of its own: `worktrees/<goal>.<lane>` under the root.

A run's work is the tree that it began from, with the difference between its two snapshots. So the set-up's files land
only if an agent changes them, and any lane can take any step.
"""

from __future__ import annotations

from assist.config import Config
from assist.errors import Invalid
from assist.goals.causes import Cause, cause
from assist.goals.goal import NEED_FILE, Goal
from assist.goals.runs.run import Findings, Run, Work
from assist.goals.sessions.report import question_in
from assist.goals.work import losses
from assist.goals.work.barred import find as find_barred
from assist.goals.work.barred import largest_file
from assist.goals.work.branch import NOT_ACCEPTED, TRAILER
from assist.goals.work.changes import Changes, is_among, news, olds, without
from assist.goals.work.folder import Snapshot
from assist.goals.work.journal import ASIDE, ON_BRANCH, Entry
from assist.goals.work.losses import kept_as
from assist.goals.work.nested import Nested
from assist.goals.work.place import Before
from assist.goals.work.set_up import SetUpFolder
from assist.system import files, paths

_CONFLICTS_LISTED = 20


class Worktree(SetUpFolder):
    def begin(self, run: Run) -> Findings:
        work = Work(base=self.branch.tip())
        if run.mends_a_check:
            work = self._caught_up(work)
        head = work.caught_up or work.base
        work.earlier = self.branch.refs.tips.get(self.branch.ref(run.step), "")
        work.start = self.store.tree_of(head)
        if work.earlier:
            work.start = self.store.merge(self.branch.base_of(work.earlier, head), head, work.earlier)[0]
        self.show(work.start, head, is_afresh=run.is_repair)  # the last check has failed in a fresh folder
        self._note_before(Before(token=run.token, snapshot=self.look()))
        return Findings(work=work)

    def collect(self, run: Run, ended: int, reasons: list[str]) -> Findings:
        if not ((work := run.found.work) and (before := self._before(run))):
            return Findings(has_changed=False, rejection=cause("worktree-gone"))
        if not paths.is_folder(self.top):
            return Findings(has_changed=False, rejection=cause("worktree-gone"), work=work.but(tree=work.start))
        self.head = work.caught_up or work.base
        after = self.look()
        changes = self.store.differences(before.snapshot.tree, after.tree)
        nested = Nested(self.store, self.top, work.start, changes)
        own = without(changes, [*nested.filled, *nested.edited])
        fates = losses.judge(self.store, run.step, ON_BRANCH, own, olds(own))[0]
        excused, erased = losses.excuse({path: own[path][0] for path in fates}, reasons, self.top, self.goal.subfolder)
        settings = losses.of_ignored(self.store, self.files, before.snapshot, set(self.state.copied))[0]
        barred = find_barred(self.home, self.goal, self.store, self.head, without(own, erased))
        done = without(own, [*erased, *barred])
        is_plain = before.snapshot.tree == work.start and len(done) == len(changes)
        work = work.but(
            tree=after.tree if is_plain else self.store.changed(work.start, {**news(done), **nested.to_land})
        )
        is_all = is_plain and work.start == self.store.tree_of(self.head)
        entry = Entry(id=run.token, by="run", where=ASIDE, step=run.step)
        entry.changes = done if is_all else self.store.differences(self.head, work.tree)
        edits = {path: new for path, new in news(nested.edited).items() if new}
        entry.kept = excused + kept_as("put-back", settings) + kept_as("submodule", edits)
        entry.kept += kept_as("barred", {path: own[path][1] for path in barred})
        self.store.journal.add(entry)
        found = self._findings(done, erased).but(
            has_changed=work.tree != work.start, must_put_back=bool(settings), work=work
        )
        found.question = question_in(self.goal, f"{self.folder}/{NEED_FILE}")
        if barred:
            kind = next(iter(barred.values()))
            found.rejection = cause(kind, *self.shown([path for path in barred if barred[path] == kind]))
            found.rejection.facts["mib"] = str(largest_file(Config(self.home)) // files.MIB)
        elif nested.edited:
            found.rejection = cause("edited-submodule", *self.shown(sorted(nested.edited)))
        elif made := [each for each in nested.repositories if f"{each}/.git" not in self.state.agents_own]:
            found.rejection = cause("nested-repository", *self.shown(made))
        self._note_what_is_left(before.snapshot, nested)
        return found

    def changes_of_step(self, goal: Goal, run: Run) -> Changes | None:
        if not ((work := run.found.work) and work.commit):
            return {}
        if work.theirs:
            return self.store.differences(work.caught_up, work.tree)
        entry = self.store.journal.entries().get(run.token)
        return entry.changes if entry and work.onto == work.base else self.store.differences(work.onto, work.commit)

    def stage(self, run: Run, work: Work) -> tuple[Work, Cause | None]:
        """Makes the commit that would land, unless that would be empty. If it has landed already, it is `onto` too."""
        tip = self.branch.tip()
        if landed := self.branch.landed(run.token, work.base, tip):
            return work.but(onto=landed, commit=landed), None
        tree, conflicts = self.store.merge(work.base, tip, work.tree)
        if conflicts:
            work = work.but(kept=self._kept_commit(run, work))
            return work, cause("conflict", *self.shown(conflicts[:_CONFLICTS_LISTED]), commit=work.kept)
        if tree == self.store.tree_of(tip) and not work.theirs:
            return work.but(onto=tip, commit=""), None
        trailers = f"Assist-Step: {run.step}\n{TRAILER}: {run.token}"
        message = "\n\n".join(filter(None, [run.title, run.remark, *run.handover, trailers]))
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
                kept=excused + [each for each in entry.kept if each.kind in ("submodule", "barred")],
            )
        )
        return run.found.but(files=self.shown(sorted(changes)), commits=[work.commit])

    def settle(self, goal: Goal, run: Run, heir: str) -> None:
        work = run.found.work or Work()
        is_accepted, has_changed = run.result == "done", work.tree != work.start
        has_none = self.branch.refs.tips and not (work.earlier or self.branch.ref(run.step) in self.branch.refs.tips)
        if not (is_accepted and has_none):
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

    def _note_what_is_left(self, before: Snapshot, nested: Nested) -> None:
        """Whatever no commit will have keeps the folder from being removed."""
        state = self.state
        ignored = set(self.files.last.ignored).difference(before.ignored, state.set_up_ignored)
        made = {name for name in ignored if not is_among(name, before.ignored)}
        made.update(self.repository.set_aside(), (f"{each}/.git" for each in nested.repositories))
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
