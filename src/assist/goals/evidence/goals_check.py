"""The goal's check by itself: proved before the first step, and run once more after the last."""

from __future__ import annotations

from assist.goals.causes import Cause, cause
from assist.goals.evidence.proofs import Proof
from assist.goals.evidence.trials import Bench, Trial, changed_lines, check_files
from assist.goals.goal import Goal
from assist.goals.sessions import secrets
from assist.goals.work import supplies
from assist.goals.work.changes import olds, without
from assist.goals.work.place import Watched
from assist.goals.work.worktree import Worktree
from assist.system import landlock
from assist.timing.instants import Instant


class Finding:
    def __init__(self, trial: Trial, need: Cause | None = None) -> None:
        self.trial = trial
        self.need = need  # if it fails only for the way in which assist runs it
        self.is_elsewhere: bool | None = None
        self.changed_lines: list[str] = []

    def note(self, goal: Goal, now: Instant) -> None:
        goal.check_said = self.trial.said
        if self.need:
            goal.become("blocked", now, self.need)
            return
        goal.note_check(self.trial.failure, is_current=True)
        goal.changed_check = self.changed_lines
        if self.is_elsewhere is not None:
            goal.check_is_elsewhere = self.is_elsewhere


def first(bench: Bench, goal: Goal) -> Finding:
    """It only finds out whether the check passes yet, so a failure by itself gets no second try."""
    proof, place = Proof(goal.check), bench.place
    found = Finding(bench.attempt(proof, tries=1))
    if found.trial.failure and (need := _what_it_lacks(bench, goal, found.trial.failure)):
        found = Finding(trial := bench.attempt(proof, tries=1), need if trial.failure else None)  # or it was by chance
    if not found.trial.failure and isinstance(place, Worktree):
        found.is_elsewhere = bench.passes_without_code(goal, proof, {})
    return found


def last(bench: Bench, goal: Goal) -> Finding:
    """Trial 2 for the whole goal: one step may weaken the check while it fails, or before another breaks the code."""
    proof, place = Proof(goal.check), bench.place
    found = Finding(bench.attempt(proof, tries=2))
    if goal.has_unjudged_change and not found.trial.failure and isinstance(place, Watched):
        table = check_files(goal, [proof])
        of_check = {path: change for path, change in place.changes_of_goal().items() if path in table}
        of_check = without(of_check, goal.explained)
        if of_check and bench.swapped(olds(of_check), [proof], tries=2):
            found.changed_lines = changed_lines(place, of_check, secrets.mask_for(goal))
    return found


def _what_it_lacks(bench: Bench, goal: Goal, failure: Cause) -> Cause | None:
    """It is given more only while no agent's code can be in it."""
    proof, place, is_untouched = Proof(goal.check), bench.place, not goal.total.runs
    if goal.asks_for_confinement and landlock.is_available():
        is_denied = "denied" in failure.facts
        if not bench.attempt(proof, 1, is_confined=False).failure if is_untouched else is_denied:
            return cause("needs-writable", failure.facts.get("writable", "/")).but(behind=failure)
    if isinstance(place, Worktree) and not goal.has_landed and (small := supplies.small_lacking(goal)):
        with place.lent(small):
            if not bench.attempt(proof, tries=1).failure:
                return cause("needs-copy", *(f"{goal.top}/{name}" if goal.subfolder else name for name in small)).but(
                    behind=failure
                )
    return None
