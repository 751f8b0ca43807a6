"""Concludes a run: applies its report, verifies and lands its work, and gives it its result.

Cut short at any point, it can be done again with the same outcome. A step is closed only after its verification, and a
run's cost is written down before that begins.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from assist.book import store, transitions
from assist.book.task import Task
from assist.errors import Invalid, Unreadable
from assist.goals import additions, results, secrets, transcript, verification
from assist.goals import goal as goals
from assist.goals.goal import AgentRun, Goal
from assist.goals.launch import Launcher
from assist.goals.recorder import Summary
from assist.goals.report import Report, ReportLines
from assist.goals.results import Ending
from assist.goals.status import need_in_folder
from assist.goals.steps import Steps
from assist.goals.transcript import Transcript
from assist.goals.verification import Proof, Trial
from assist.goals.workplace import Checkout
from assist.text import last_lines
from assist.timing.instants import to_text, to_whole_text, whole_second

_OUTPUT_KEPT = 1500
_NOTHING_TO_MEND = "The agent found nothing to mend on {}. Is the cause not committed, or is that branch not merged?"


class Conclusion:
    """Of the run with `token`, whose agent must have ended."""

    def __init__(self, place: Checkout, launcher: Callable[[], Launcher], token: str, summary: Summary) -> None:
        self._home, self._place, self._launcher, self._token = place.home, place, launcher, token
        self._ending = Ending(summary, Report(summary.report))
        self._checked: Trial | None = None
        self._proofs: list[Proof] = []

    def reach(self, run: AgentRun, remarks: list[str]) -> AgentRun:
        """`remarks` say how the run was ended. It stays open if its step cannot be read or its work is held up."""
        try:
            self._ending.work = self._place.collect(run)
            with store.lock(self._home):
                goal, steps, run = self._read()
                if steps.get(run.step) is None and steps.doubt():
                    return run
                self._take_in(goal, steps, run, remarks)
                if not (self._ending.claims_done and (self._proofs or goal.branch)):
                    return self._finish(goal, steps, run)
                run.held_up = ""
                self._write(goal, steps)
            with self._place.turn():
                if hindrance := self._verify_and_land(goal, run):
                    return self._hold_up(hindrance)
                with store.lock(self._home):
                    return self._finish(*self._read())
        except (Invalid, Unreadable) as error:
            return self._hold_up(str(error), is_blocking=True)

    def _read(self) -> tuple[Goal, Steps, AgentRun]:
        goal = goals.read(self._home, self._place.goal.name)
        return goal, Steps(self._home, goal), goal.run_with(self._token)

    def _write(self, goal: Goal, steps: Steps) -> None:
        steps.remember()
        goals.write(self._home, goal)

    def _take_in(self, goal: Goal, steps: Steps, run: AgentRun, remarks: list[str]) -> None:
        """Applies the report, and finds out whether the step is claimed to be done and what must prove that."""
        ending, step = self._ending, steps.get(run.step)
        if not run.ended:
            self._note_end(goal, run, remarks)
        if step is None or goal.state == "dropped":
            return
        additions.make(self._home, goal, steps, run, ending.report)
        if ending.report.need and not goal.branch:  # one answer will settle both
            ending.work.question = need_in_folder(goal)
        said_done = ending.report.done or run.said_done
        ending.claims_done = step.is_finished or (said_done and step.state == "pending")
        if ending.claims_done:
            self._proofs = verification.proofs_for(self._home, goal, step)
        if ending.is_denied and all(proof.is_goals_check for proof in self._proofs):
            ending.claims_done = False
        is_untried = not (ending.work.is_something or goal.record(run.step).kept_on)
        if ending.claims_done and run.mends_a_check and goal.branch and is_untried:
            ending.claims_done, ending.work.question = False, _NOTHING_TO_MEND.format(goal.branch_name)

    def _note_end(self, goal: Goal, run: AgentRun, remarks: list[str]) -> None:
        summary = self._ending.summary
        printed = Transcript(self._home, goal.name, run.token).ending(4 * _OUTPUT_KEPT)
        said = last_lines(ReportLines(run.token).removed_from(printed).encode(), _OUTPUT_KEPT)
        run.output = "\n".join(filter(None, [said, *remarks]))
        run.ended = whole_second(self._home.clock())
        run.exit = -1 if summary.exit is None else summary.exit
        run.cost, run.tokens = summary.cost, summary.tokens
        run.session, run.denied = summary.session, summary.denied
        run.remark = self._ending.report.remark

    def _verify_and_land(self, goal: Goal, run: AgentRun) -> str:
        """Returns why the work cannot land now, if it cannot."""
        place, ending = self._place, self._ending
        if commit := place.landed(run):
            ending.work, ending.verified = place.work_in(commit, run), run.verified
            return ""
        while True:
            goal = goals.read(self._home, goal.name)  # another lane may have made the check binding
            if _is_called_off(goal, run):
                ending.claims_done, ending.verified, self._checked = False, None, None
                return ""
            if hindrance := place.hindrance():
                return hindrance
            flaw, ending.conflicts = place.stage(run)
            try:
                ending.failure = flaw or self._verify(goal)
            except verification.Stopped:
                continue
            if ending.failure or not goal.branch:
                return ""
            if commit := self._land(run):
                ending.work = place.work_in(commit, run)
                return ""

    def _land(self, run: AgentRun) -> str:
        """Under the book's lock, so that the branch does not move once `goal finish` has returned."""
        with store.lock(self._home):
            goal = goals.read(self._home, self._place.goal.name)
            if _is_called_off(goal, run):
                return ""
            # For whoever finds the commit, should this process be killed.
            goal.run_with(run.token).verified = self._ending.verified
            self._note_check(goal)
            goals.write(self._home, goal)
            return "" if self._place.hindrance() else self._place.land(run)

    def _verify(self, goal: Goal) -> str:
        """The failure that rejects the work, if there is one."""
        ending = self._ending
        ending.verified = None
        for proof in self._proofs:
            is_binding = proof.is_binding(goal)
            trial = verification.attempt(self._launcher(), self._place, proof, 2 if is_binding else 1, self._is_stopped)
            self._checked = trial if proof.runs(goal, goal.check) else None
            if trial.failure:
                ending.verified = False if is_binding else ending.verified
                return trial.failure if is_binding else ""
            ending.verified, ending.is_flaky = True, ending.is_flaky or trial.is_flaky
        return ""

    def _is_stopped(self) -> bool:
        return goals.read(self._home, self._place.goal.name).run_with(self._token).is_stopped

    def _note_check(self, goal: Goal) -> None:
        goal.check_is_current = False
        if self._checked and not (goal.branch and self._ending.failure):  # rejected work is not on the branch
            verification.note_check(goal, self._checked)

    def _finish(self, goal: Goal, steps: Steps, run: AgentRun) -> AgentRun:
        home, ending = self._home, self._ending
        self._note_check(goal)
        ending.work.files = list(map(secrets.mask_for(goal), ending.work.files))
        results.decide(home, goal, steps, run, ending)
        if step := steps.get(run.step):
            self._settle_step(steps, step, run)
        for check in filter(None, (proof.patrol_check for proof in self._proofs)):
            if run.result == "done" and not goal.branch:
                verification.note_mended(home, check)
        record = goal.record(run.step)
        record.kept_on, record.left_on = self._place.settle(run, run.result == "done")
        run.transcript_size = Transcript(home, goal.name, run.token).size()
        self._write(goal, steps)
        transcript.prune(home, goal)
        return run

    def _settle_step(self, steps: Steps, step: Task, run: AgentRun) -> None:
        now = self._home.clock()
        ran = to_text(run.as_of) if step.recur != "once" else to_whole_text(now)
        if run.result == "done" and step.state == "pending":
            steps.change(step.id, partial(transitions.done, last_run=ran, next_run="", now=now))
        elif run.result != "done" and step.is_finished and (self._proofs or self._place.goal.branch):
            steps.change(step.id, transitions.reopen)  # its file was changed behind assist's back
        elif run.result == "fruitless" and (step.state, step.fail_count) == ("pending", run.failures_before):
            steps.change(step.id, partial(transitions.fail, last_run=ran, next_run=""))

    def _hold_up(self, reason: str, is_blocking: bool = False) -> AgentRun:
        with store.lock(self._home):
            goal = goals.read(self._home, self._place.goal.name)
            run = goal.run_with(self._token)
            if run.held_up != reason or is_blocking:
                run.held_up = reason
                if is_blocking and goal.state == "active":
                    goal.become("blocked", self._home.clock(), f"The work cannot be verified: {reason}.")
                goals.write(self._home, goal)
        return run


def _is_called_off(goal: Goal, run: AgentRun) -> bool:
    """A person who has finished a goal may be merging its branch."""
    return goal.run_with(run.token).is_stopped or (goal.is_closed and goal.branch)
