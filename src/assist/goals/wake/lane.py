"""A lane holds its lock and does one thing at a time: what the wake table says, and then the phases of a run."""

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
from assist.goals.causes import Cause, cause
from assist.goals.evidence import goals_check, proofs
from assist.goals.evidence.proofs import Proof
from assist.goals.evidence.trials import Stopped
from assist.goals.goal import Goal
from assist.goals.runs import history
from assist.goals.runs.phases import Conductor
from assist.goals.runs.run import Run
from assist.goals.sessions import secrets
from assist.goals.steps import Steps
from assist.goals.views.prompt import prompt
from assist.goals.wake import limits
from assist.goals.wake.facts import gather
from assist.goals.wake.table import PREPARATIONS, Decision, Facts, decide
from assist.goals.work import lane_folders
from assist.home import Home
from assist.system.leases import Lease
from assist.text import clip
from assist.timing.instants import Instant, to_text, whole_second

REPAIR_TITLE = "Make the acceptance check pass"
_FRESH_LANE = 0
_ONE_LANE_AT_A_TIME = ("first check", "last check", "repair", "complete")


class Assignment:
    """A run that is written down, with all that its agent is to be told."""

    def __init__(self, survey: Survey, goal: Goal, steps: Steps, step: Task, run: Run, to_pass: list[Proof]) -> None:
        self.step = step
        self.run = run
        self.commands = [command for command in (goal.check, *(proof.command for proof in to_pass)) if command]
        self.prompt = partial(prompt, survey, goal, steps, step, proofs=to_pass)


class Lane:
    def __init__(self, home: Home, goal: Goal, number: int, lease: Lease | None) -> None:
        self.conductor = Conductor(home, goal, number, lease)
        self._home = home
        self._goal = goal
        self._number = number
        self._has_checked = False

    def conclude_open_runs(self) -> list[Run]:
        """Those that a killed supervisor or a host's agent left, or whose work had to wait."""
        runs = goals.read(self._home, self._goal.name).open_runs
        return [run for each in runs if each.lane == self._number and (run := self.conclude(each, []))]

    def conclude(self, run: Run, remarks: list[Cause]) -> Run | None:
        self._has_checked = True
        return self.conductor.advance(run, remarks)

    def decide(
        self, token: str, by_timer: bool, has_room: Callable[[Survey], bool] = lambda _: True
    ) -> tuple[Decision, Assignment | None]:
        """Reads the table and writes down what it says, under one lock: a pause comes before both or after both."""
        home, obstacle, has_turn = self._home, None, not self._goal.branch
        # The turn lasts until the decision is written down, so that a lane that waits for it finds nothing left to do.
        with contextlib.ExitStack() as turn:
            while True:
                try:
                    with store.lock(home):
                        goal, survey = goals.read(home, self._goal.name), Survey(home)
                        steps = Steps(home, goal, survey.index)
                        steps.write_planned()
                        facts = self._facts(survey, goal, steps, obstacle)
                        decision = decide(goal, facts, by_timer)
                        may_act = has_turn or decision.outcome not in _ONE_LANE_AT_A_TIME
                        if may_act and decision.outcome not in PREPARATIONS:
                            return self._write_down(survey, goal, steps, facts, decision, token, has_room)
                        if may_act and decision.outcome in ("skip", "repair"):
                            self._change_steps(goal, steps, decision.step)
                            continue
                    if may_act:
                        self._run_check(is_first=decision.outcome == "first check")
                    else:
                        turn.enter_context(self.conductor.turn())
                        has_turn = True
                except Invalid as error:
                    if obstacle:
                        raise
                    obstacle = cause("cannot-go-on", problem=error)
                except Unreadable as error:
                    return self.after_failure(error), None

    def after_failure(self, error: Unreadable) -> Decision:
        """The next wake tries again, unless it keeps happening."""
        with goals.changing(self._home, self._goal.name) as goal:
            why = goal.note_failure(error, self._home.clock())
        return Decision("blocked" if goal.state == "blocked" else "unsure", why)

    def _facts(self, survey: Survey, goal: Goal, steps: Steps, obstacle: Cause | None) -> Facts:
        facts = gather(survey, goal, steps)
        facts.need = facts.need or obstacle
        facts.is_lane_taken = any(run.lane == self._number for run in goal.open_runs)
        facts.has_checked = self._has_checked
        if goal.start_number != self._goal.start_number:
            facts.held = cause("restarted")
        return facts

    def _change_steps(self, goal: Goal, steps: Steps, to_skip: Task | None) -> None:
        if to_skip:
            ran = to_text(self._as_of(to_skip))
            steps.change(to_skip.id, partial(transitions.done, last_run=ran, next_run="", now=self._home.clock()))
        else:
            steps.add_once(REPAIR_TITLE, goal.repair_origin)
        steps.remember()
        goals.write(self._home, goal)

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
            to_pass = proofs.for_step(home, goal, step)
            if not has_room(survey):
                return Decision("busy", cause("no-seat")), None
            spent = limits.spending(goal, facts.today if facts.stands_by else None)
            run = Run(
                token=token,
                number=max([0, *history.numbers(home, goal.name), *(run.number for run in goal.runs)]) + 1,
                start_number=goal.start_number,
                lane=self._number,
                started=whole_second(home.clock()),
                step=step.id,
                title=clip(secrets.mask_for(goal, plain_words_too=False)(step.title), 200),
                steps_before=steps.position(step.id) or 0,
                failures_before=step.fail_count,
                as_of=self._as_of(step),
                is_repair=goal.is_repair(step),
                mends_a_check=proofs.mends_a_check(goal, step, to_pass),
                budget=limits.budget(goal, spent, decision.others_ready + 1),
            )
            goal.runs.append(run)
            goal.check_is_current = False
            goal.key_hashes = secrets.key_hashes(goal)
            assignment = Assignment(survey, goal, steps, step, run, to_pass)
        elif decision.outcome == "blocked":
            goal.become("blocked", home.clock(), decision.why)
        elif decision.outcome == "complete":
            goal.become("done", home.clock())
            lane_folders.clear_away_if_over(home, goal)  # first, since no wake follows that could make up for a kill
        else:
            return decision, None
        steps.remember()
        goals.write(home, goal)
        return decision, assignment

    def _run_check(self, is_first: bool) -> None:
        """On the accepted work. With a branch the last is run in a fresh folder, which has only what has landed."""
        home, conductor = self._home, self.conductor
        goal = goals.read(home, self._goal.name)
        if is_afresh := not is_first and goal.has_landed:
            lane_folders.remove(goal.worktree(home, _FRESH_LANE))
        bench = conductor.bench(self._is_halted, _FRESH_LANE if is_afresh else None)
        bench.place.show_accepted_work()
        if not conductor.goes_on(goals.read(home, goal.name)):  # a set-up can take minutes
            return
        with contextlib.suppress(Stopped):
            found = goals_check.first(bench, goal) if is_first else goals_check.last(bench, goal)
            with goals.changing(home, goal.name) as goal:
                if conductor.goes_on(goal):
                    found.note(goal, home.clock())
            self._has_checked = True

    def _is_halted(self) -> bool:
        return goals.read(self._home, self._goal.name).state != "active"

    def _as_of(self, step: Task) -> Instant:
        return ordered_now(self._home) if step.event and step.recur != "once" else whole_second(self._home.clock())
