"""The job `wake`, and the two halves of a wake under a host: take a lane's lock, and do what the table says."""

from __future__ import annotations

import contextlib
import gc

from assist import locks
from assist.book import store
from assist.errors import Busy, Invalid, Refused, Unreadable
from assist.goals import goal as goals
from assist.goals.causes import Cause, cause
from assist.goals.goal import Goal
from assist.goals.runs.run import Run
from assist.goals.views.prompt import REPORT_LINES
from assist.goals.views.wording import outcome_as_json
from assist.goals.wake import host
from assist.goals.wake.facts import lanes_of, wanted_by
from assist.goals.wake.lane import Assignment, Lane
from assist.goals.wake.machine_limits import Seats
from assist.goals.wake.table import Decision, Facts, decide
from assist.goals.work import lane_folders
from assist.home import Home
from assist.jobs import Job
from assist.system import abilities, machine
from assist.system.leases import Lease
from assist.text import quote

BY_TIMER, BY_PERSON, TO_PROVE = "timer", "person", "proof"


def work(job: Job, caller: str) -> dict[str, str | None]:
    """A person's wake is one wake. The timer's goes on from step to step, and starts the goal's other lanes.

    One that is only to prove the check starts no agent.
    """
    gc.enable()  # a night is long
    home, by_timer, decision = job.home, caller == BY_TIMER, None
    seats = Seats(home, job.subject)
    try:
        goal = goals.read(home, job.subject)
        decision = _prove(job, goal) if caller == TO_PROVE else _wake(job, goal, seats, by_timer)
    finally:
        with store.lock(home):
            others = seats.leave(queue_too=not (decision and seats.is_queued))
        for name in others:
            Job(home, "wake", name, [BY_TIMER]).start().leave()
    return outcome_as_json(decision)


def begin(home: Home, name: str) -> tuple[Decision, str, str]:
    """For an agent that a host has woken: the decision, the token for `end` if it is dispatched, and what to do."""
    goal, token, prompt = goals.read(home, name), machine.random_hex(12), ""
    if goal.state != "active":
        return decide(goal, Facts(home.clock())), "", host.what_next(goal)
    abilities.require_supervisor(goal.supervised_option)
    if goal.branch:
        raise Invalid(f"goal {name} works on a branch, which only `assist wake run` and the timer can do")
    try:
        locks.claim(home, wanted_by(home, goal, 1), token)
    except Busy as error:
        return Decision("busy", cause("told", text=error)), "", host.what_next(goal)
    try:
        lane = Lane(home, goal, 1, None)
        lane.conclude_open_runs()
        decision, assignment = lane.decide(token, by_timer=False)
        if assignment:
            try:
                if lane.conductor.begin(assignment.run):
                    prompt = assignment.prompt(
                        lane.conductor.place, how_to_report=host.how_to_report(home, goal, assignment.run)
                    )
                else:
                    decision = decide(goals.read(home, name), Facts(home.clock(), cause("restarted")))
            except (Invalid, Unreadable) as error:
                decision = _not_started(lane, assignment, error)
    finally:
        if not prompt:
            locks.release(home, goal.lock_owner, token)
    return (decision, token, prompt.rstrip()) if prompt else (decision, "", host.what_next(goals.read(home, name)))


def end(home: Home, name: str, token: str) -> Run | None:
    goal = goals.read(home, name)
    if not token or locks.required(home, goal.lock_owner).token != token:
        raise Refused(f"{quote(token)} is not the token of the wake that holds goal {name}; leave its claim alone")
    concluded = Lane(home, goal, 1, None).conclude_open_runs()
    locks.release(home, goal.lock_owner, token)
    return concluded[-1] if concluded else None


def _wake(job: Job, goal: Goal, seats: Seats, by_timer: bool) -> Decision:
    home = job.home
    if goal.state != "active" and (goal.is_hosted or not goal.open_runs):
        return decide(goal, Facts(home.clock()))
    if goal.is_hosted:
        raise Invalid(
            f"goal {goal.name} has no --agent or --runner; a host wakes it with `assist wake begin {goal.name}`"
        )
    with contextlib.ExitStack() as held:
        try:
            number, lease = _take_free_lane(home, goal, held)
        except Busy as error:
            return decide(goal, Facts(home.clock(), cause("told", text=error)))
        lane, owner = Lane(home, goal, number, lease), goal.owner_of(number)
        lane.conclude_open_runs()
        while True:
            decision, assignment = lane.decide(
                machine.random_hex(12), by_timer, lambda survey: seats.take(survey.config, owner, by_timer)
            )
            if not assignment:
                lane_folders.clear_away_if_over(home, goals.read(home, goal.name))
                return decision
            if by_timer and decision.others_ready:
                Job(home, "wake", goal.name, [BY_TIMER]).start().leave()
            outcome = _carry_out(job, lane, assignment)
            if outcome and (outcome.outcome != "dispatched" or not by_timer):
                return outcome


def _prove(job: Job, goal: Goal) -> Decision:
    with contextlib.ExitStack() as held:
        try:
            number, lease = _take_free_lane(job.home, goal, held)
        except Busy as error:
            return Decision("busy", cause("told", text=error))
        return Lane(job.home, goal, number, lease).decide("", False, lambda _: False)[0]


def _take_free_lane(home: Home, goal: Goal, held: contextlib.ExitStack) -> tuple[int, Lease]:
    """Its number, and its lock, which lasts as long as `held`. Raises `Busy` if no lane can be had."""
    *others, last = lanes_of(goal)
    for number in others:
        with contextlib.suppress(Busy):
            return number, held.enter_context(locks.Hold(home, wanted_by(home, goal, number)))
    return last, held.enter_context(locks.Hold(home, wanted_by(home, goal, last)))


def _carry_out(job: Job, lane: Lane, assignment: Assignment) -> Decision | None:
    """None if the run was called off before its agent started."""
    conductor = lane.conductor
    try:
        executor, place = conductor.executor(), conductor.place
        # The token is added after the masking, which might take part of it for a secret.
        task = executor.mask_prompt(assignment.prompt(place, how_to_report=""))
        if not (run := conductor.begin(assignment.run)):
            return None
        job.note_started()
        agent = executor.agent(
            run, f"{task}\n{REPORT_LINES.format(token=run.token)}\n", assignment.commands, place.git_folder
        )
        if agent.start_error:
            raise Invalid(agent.start_error)
    except (Invalid, Unreadable) as error:
        return _not_started(lane, assignment, error)
    remarks = [cause("ended-at-timeout", timeout=agent.timeout)] if agent.child.timed_out else []
    remarks += [cause("ended-leftovers")] if agent.left_processes else []
    return Decision("dispatched", summary(lane.conclude(run, remarks) or run), assignment.step)


def _not_started(lane: Lane, assignment: Assignment, error: Invalid | Unreadable) -> Decision:
    need = cause("cannot-start", problem=error)
    lane.conductor.withdraw(assignment.run, need if isinstance(error, Invalid) else None)
    return lane.after_failure(error) if isinstance(error, Unreadable) else Decision("blocked", need, assignment.step)


def summary(run: Run) -> Cause:
    return (
        cause(f"run-{run.result}", title=run.title, evidence=run.evidence)
        if run.result
        else run.waits_for or cause("run-unconcluded")
    )
