"""A lane holds its lock and does one thing at a time: read the wake table, start an agent, conclude its run."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial

from assist.book import store, transitions
from assist.book.task import Task
from assist.due.survey import Survey
from assist.errors import Invalid, Unreadable
from assist.events.detection import ordered_now
from assist.goals import goal as goals
from assist.goals import lane_folders, limits, secrets, verification, worktree
from assist.goals.conclusion import Conclusion
from assist.goals.goal import AgentRun, Goal
from assist.goals.launch import Launcher
from assist.goals.prompt import prompt
from assist.goals.recorder import summary_of
from assist.goals.status import gather
from assist.goals.steps import Steps
from assist.goals.table import Decision, Facts, decide
from assist.goals.transcript import Transcript
from assist.goals.verification import Proof
from assist.goals.workplace import Checkout
from assist.home import Home
from assist.system import files, processes
from assist.system.leases import Lease
from assist.text import clip, last_line, quote
from assist.timing.instants import Instant, to_text, whole_second

REPAIR_TITLE = "Make the acceptance check pass"


class Assignment:
    """A run that is written down, with all that its agent is to be told."""

    def __init__(self, survey: Survey, goal: Goal, steps: Steps, run: AgentRun, proofs: list[Proof]) -> None:
        self.run = run
        self.commands = [command for command in (goal.check, *(proof.command for proof in proofs)) if command]
        self.prompt = partial(prompt, survey, goal, steps, run, proofs=proofs)


class Lane:
    def __init__(self, home: Home, goal: Goal, number: int, lease: Lease | None) -> None:
        self._home, self._goal, self._number, self._lease = home, goal, number, lease
        self._has_checked = False  # an earlier wake's result is not trusted: a person may have changed files since
        self._turn, self._has_turn = contextlib.ExitStack(), False
        self.place = worktree.Worktree(home, goal, number, self._set_up) if goal.branch else Checkout(home, goal)

    def launcher(self) -> Launcher:
        return Launcher(self._home, self._goal, self.place.folder, self._lease)

    def conclude_open_runs(self) -> list[AgentRun]:
        """Those that a killed supervisor or a host's agent left, or whose work was held up."""
        concluded = []
        for run in goals.read(self._home, self._goal.name).open_runs:
            if run.lane != self._number:
                continue
            if self._may_have_been_launched(run):
                concluded.append(self.conclude(run, []))
            else:
                self.withdraw(run)
        return concluded

    def conclude(self, run: AgentRun, remarks: list[str]) -> AgentRun:
        summary = summary_of(self._home, self._goal, run.token, secrets.mask_for(self._goal))
        remarks = list(remarks)
        if summary.ended_for:
            remarks.append(f"assist ended it, since {summary.ended_for}")
        if self._lease and not summary.is_whole:
            remarks.append("its recording was cut short, so its last words may be lost")
        self._has_checked = True
        return Conclusion(self.place, self.launcher, run.token, summary).reach(run, remarks)

    def is_still_wanted(self, run: AgentRun) -> bool:
        goal = goals.read(self._home, self._goal.name)
        return self._goes_on(goal) and not goal.run_with(run.token).is_stopped

    def withdraw(self, run: AgentRun, cause: str = "") -> None:
        """No agent was started, so the run does not count. With a cause, the goal is blocked."""
        with store.lock(self._home):
            goal = goals.read(self._home, self._goal.name)
            goal.runs.remove(goal.run_with(run.token))
            if cause and goal.state == "active":
                goal.become("blocked", self._home.clock(), cause)
            goals.write(self._home, goal)

    def decide(
        self, token: str, by_timer: bool, has_room: Callable[[Survey], bool] = lambda _: True
    ) -> tuple[Decision, Assignment | None]:
        """Reads the table and writes down what it says, under one lock: a pause comes before both or after both."""
        with self._turn:
            return self._decide(token, by_timer, has_room)

    def _decide(
        self, token: str, by_timer: bool, has_room: Callable[[Survey], bool]
    ) -> tuple[Decision, Assignment | None]:
        home, obstacle, self._has_turn = self._home, "", not self._goal.branch  # only a branch has lanes
        while True:
            with store.lock(home):
                goal, survey = goals.read(home, self._goal.name), Survey(home)
                steps = Steps(home, goal, survey.index)
                steps.write_planned()
                facts = gather(survey, goal, steps)
                facts.need = facts.need or obstacle
                if goal.start_number != self._goal.start_number:
                    facts.held = "the goal was restarted during this wake, perhaps with other domains"
                decision = decide(goal, facts, by_timer)
                try:
                    if not (prepare := self._preparation(goal, steps, decision)):
                        return self._write_down(survey, goal, steps, facts, decision, token, has_room)
                except Invalid as error:
                    prepare, obstacle = self._nothing, f"The goal cannot go on: {error}."
            try:
                prepare()
            except (Invalid, Unreadable) as error:
                obstacle = f"The goal cannot go on: {error}."

    def _may_have_been_launched(self, run: AgentRun) -> bool:
        """A launch begins with the transcript. But a power cut can lose that, and a host's run has none."""
        is_same_boot = run.boot == processes.namespace() and run.boot != "-"  # "-" where the system does not tell
        return not is_same_boot or files.exists(Transcript(self._home, self._goal.name, run.token).path(0))

    def _preparation(self, goal: Goal, steps: Steps, decision: Decision) -> Callable[[], None] | None:
        """What must be done, without the book's lock, before the table is read again."""
        home, step = self._home, decision.step
        if decision.outcome == "dispatched" and step:
            if verification.is_green_again(home, step):
                ran = to_text(self._as_of(step))
                steps.change(step.id, partial(transitions.done, last_run=ran, next_run="", now=home.clock()))
                return self._nothing
            proofs = verification.proofs_for(home, goal, step)
            if goal.check_state or not any(proof.is_goals_check for proof in proofs):
                return None
            return partial(self._run_check, is_baseline=True) if self._has_turn else self._take_turn
        if decision.outcome != "conclude":
            return None
        if not self._has_turn:
            return self._take_turn
        if goal.check and not (goal.check_is_current and self._has_checked):
            return partial(self._run_check, is_baseline=False)
        if goal.check and goal.check_failure:
            self._add_repair(goal, steps)
            return self._nothing
        if goal.branch and not all(lane_folders.kept(home, goal).values()):
            return self.place.clear_away
        return None

    def _write_down(
        self,
        survey: Survey,
        goal: Goal,
        steps: Steps,
        facts: Facts,
        decision: Decision,
        token: str,
        has_room: Callable[[Survey], bool],
    ) -> tuple[Decision, Assignment | None]:
        home, step, assignment = self._home, decision.step, None
        if decision.outcome == "dispatched" and step:
            proofs = verification.proofs_for(home, goal, step)
            if not has_room(survey):
                return Decision("busy", "the machine runs as many agents as max-agents allows; it waits its turn"), None
            run = AgentRun(
                token=token,
                number=goal.runs[-1].number + 1 if goal.runs else 1,
                start_number=goal.start_number,
                lane=self._number,
                started=whole_second(home.clock()),
                step=step.id,
                title=clip(secrets.mask_for(goal, plain_words_too=False)(step.title), 200),
                steps_before=steps.position(step.id) or 0,
                failures_before=step.fail_count,
                as_of=self._as_of(step),
                mends_a_check=verification.mends_a_check(goal, step, proofs),
                boot=processes.namespace() if self._lease else "",
                budget=limits.budget(goal, survey.now, facts.stands_by, decision.others_ready + 1),
            )
            goal.runs.append(run)
            goal.check_is_current, goal.key_hashes = False, secrets.key_hashes(goal)
            assignment = Assignment(survey, goal, steps, run, proofs)
        elif decision.outcome == "blocked":
            goal.become("blocked", home.clock(), decision.message)
        elif decision.outcome == "conclude":
            proof = "the acceptance check passed" if goal.check else "it had no acceptance check"
            decision = Decision("complete", f"every step is done, and {proof}")
            goal.become("done", home.clock())
        else:
            return decision, None
        steps.remember()
        goals.write(home, goal)
        return decision, assignment

    def _take_turn(self) -> None:
        """It lasts until the decision is written down, so that a lane that waits for it finds nothing left to do."""
        self._turn.enter_context(self.place.turn())
        self._has_turn = True

    def _run_check(self, is_baseline: bool) -> None:
        """The baseline, before the first step, only finds out whether the check passes yet. It gets no second try."""
        home, name, tries = self._home, self._goal.name, 1 if is_baseline else 2
        with contextlib.suppress(verification.Stopped):
            self.place.show_accepted_work()
            if not self._goes_on(goals.read(home, name)):  # a set-up can take minutes
                return
            trial = verification.attempt(self.launcher(), self.place, Proof(self._goal.check), tries, self._is_halted)
            with store.lock(home):
                goal = goals.read(home, name)
                if self._goes_on(goal):
                    verification.note_check(goal, trial)
                    goals.write(home, goal)
            self._has_checked = True

    def _goes_on(self, goal: Goal) -> bool:
        """Whether it is active, and has not been restarted since this wake began."""
        return goal.state == "active" and goal.start_number == self._goal.start_number

    def _is_halted(self) -> bool:
        return goals.read(self._home, self._goal.name).state != "active"

    def _add_repair(self, goal: Goal, steps: Steps) -> None:
        step = steps.add_once(REPAIR_TITLE, f"goal {goal.name}, start {goal.start_number}, repair")
        if not step.is_open:
            raise Invalid(
                f"no step is left and the acceptance check fails, last saying {quote(last_line(goal.check_failure))}"
            )
        steps.remember()
        goals.write(self._home, goal)

    def _set_up(self, folder: str) -> None:
        if failure := self.launcher().command(self._goal.setup, folder).failure:
            raise Invalid(f"--setup {failure}")

    def _as_of(self, step: Task) -> Instant:
        return ordered_now(self._home) if step.event and step.recur != "once" else whole_second(self._home.clock())

    def _nothing(self) -> None:
        """The table can be read again at once."""
