"""What follows from a run's result, for its step and its goal."""

from __future__ import annotations

from functools import partial

from assist.agents.trouble import TRY_LATER
from assist.book import transitions
from assist.book.task import Task
from assist.goals import goal as goals
from assist.goals.causes import cause
from assist.goals.evidence import proofs
from assist.goals.goal import Goal, Rest, StepState
from assist.goals.runs import history, result
from assist.goals.runs.history import MOST_LISTED
from assist.goals.runs.result import Meanwhile
from assist.goals.runs.run import Run
from assist.goals.sessions import transcript
from assist.goals.sessions.recorder import Summary
from assist.goals.sessions.report import Report
from assist.goals.steps import Steps
from assist.goals.wake import machine_limits
from assist.goals.wake.facts import need_in_folder
from assist.goals.work.place import Place
from assist.home import Home
from assist.system import paths
from assist.text import last_line
from assist.timing.instants import DAY, MINUTE, to_text, to_whole_text

_RECURRING_RUNS_KEPT = 100


def close(place: Place, goal: Goal, run: Run, summary: Summary) -> None:
    """Needs the book's lock, and leaves the writing of the goal to the caller."""
    home, steps, state = place.home, Steps(place.home, goal), goal.state_of(run.step)
    step = steps.get(run.step)
    has_need_file = not goal.branch and paths.is_taken(goal.need_file)
    if has_need_file and Report(summary.report).need:  # one answer will settle both
        run.found = run.found.but(question=need_in_folder(goal))
    ahead = _new_steps_ahead(goal, steps, run)
    meanwhile = Meanwhile(
        is_dropped=bool(step and step.closed_as == "dropped"),
        is_blocked=has_need_file or bool(state.question) or (goal.state == "blocked" and goal.parallel == 1),
        is_split=bool(ahead),
    )
    outcome = result.decide(run, summary, meanwhile, bool(goal.agent))
    run.result, run.phase, run.waits_for = outcome.result, "closed", None
    run.cause = run.found.rejection if run.result == "rejected" else outcome.obstacle or outcome.question
    if run.result != "done":
        run.evidence = ""
        run.verified = False if run.verified is False and run.result != "stopped" else None
    run.is_free = run.result == "deferred" and not result.did_work(run, summary)
    place.settle(goal, run, _heir(goal, ahead) if run.result != "done" else "")
    _rest(home, goal, run, summary)
    _account(goal, state, run)
    if (need := outcome.obstacle or outcome.question) and not goal.is_closed:
        stays_open = run.result != "done" or bool(step and step.recur != "once")
        state.question = outcome.question if stays_open else None
        if outcome.obstacle or not (state.question and (goal.parallel > 1 or steps.stand_by)):
            goal.become("blocked", home.clock(), need)
    if step:
        _settle_step(home, goal, steps, step, run)
    steps.remember()
    transcript.prune(home, goal)


def _new_steps_ahead(goal: Goal, steps: Steps, run: Run) -> list[Task]:
    position = steps.position(run.step) or 0
    # With several lanes, another run may have added steps ahead of it, for which it does not wait.
    if position <= run.steps_before or (goal.parallel > 1 and steps.is_in_turn(run.step)):
        return []
    return steps.all[run.steps_before : position]


def _heir(goal: Goal, ahead: list[Task]) -> str:
    """On a branch, the first of the new steps goes on from the run's work."""
    at_work = {run.step for run in goal.open_runs}
    untouched = [
        step for step in ahead if step.is_open and step.id not in at_work and not goal.state_of(step.id).last_run
    ]
    return untouched[0].id if untouched else ""


def _settle_step(home: Home, goal: Goal, steps: Steps, step: Task, run: Run) -> None:
    now, state = home.clock(), goal.state_of(step.id)
    ran = to_text(run.as_of) if step.recur != "once" else to_whole_text(now)
    if run.result == "done":
        if run.mends_a_check and not goal.branch:
            proofs.note_mended(home, goal, step)
        if step.state == "pending":
            steps.change(step.id, partial(transitions.done, last_run=ran, next_run="", now=now))
        if step.recur == "once":
            goal.steps[step.id] = StepState(verification=state.verification, left_on=state.left_on)
    elif step.is_finished and (run.found.rejection or goal.branch or proofs.for_step(home, goal, step)):
        steps.change(step.id, transitions.reopen)  # its file was changed behind assist's back
    elif run.result == "fruitless" and (step.state, step.fail_count) == ("pending", run.failures_before):
        steps.change(step.id, partial(transitions.fail, last_run=ran, next_run=""))
    if step.recur != "once":
        _sum_up_old_runs(home, goal, step)


def _rest(home: Home, goal: Goal, run: Run, summary: Summary) -> None:
    rest, met_a_limit = Rest(since=run.ended), result.met_a_limit(summary)
    if met_a_limit and summary.resets_at:
        # After a second limit in a row it waits a minute at least: the service may be wrong about its reset.
        earliest = run.ended + MINUTE if goal.deferrals else run.ended
        rest.until = min(max(summary.resets_at, earliest), run.ended + machine_limits.LONGEST_REST)
    elif met_a_limit and run.result != "stopped":
        rest.until = goal.next_slot(run.ended)
    elif run.result == "fruitless" and summary.is_whole:  # a run whose recorder was killed may have been fine
        rest = Rest(since=run.ended, until=goal.next_slot(run.ended), step=run.step)
        rest.cause = cause("got-nowhere", code=run.exit, said=last_line(run.said)).but(
            behind=next(reversed(run.remarks), None)
        )
    goal.rests = [each for each in goal.rests if each.until > run.started and each.step != run.step]
    if met_a_limit and summary.exit != TRY_LATER:
        # If the service names no reset, our guess must not cut short one that it named before.
        known = 0 if summary.resets_at else machine_limits.account_rests_until(home, goal, run.ended)
        machine_limits.note_limit(home, goal, max(rest.until, known))
    elif (
        result.did_work(run, summary)
        and not met_a_limit
        and goal.parallel == 1
        and not all(each.step for each in goal.rests)
    ):
        # A person's wake has got through before a limit was to end. Another lane's run may have begun before it.
        goal.rests = [each for each in goal.rests if each.step]
        machine_limits.lift_limit(home, goal)
    if rest.until and run.start_number == goal.start_number:
        goal.rests.append(rest)


def _account(goal: Goal, state: StepState, run: Run) -> None:
    goal.total = goal.total.plus(run)
    if run.start_number == goal.start_number:
        goal.spent = goal.spent.plus(run)
    goal.deferrals = goal.deferrals + 1 if run.result == "deferred" else 0
    goal.failures = 0
    state.last_run, state.last_words = run.number, last_line(run.said)
    state.tokens += [run.token] * bool(run.found.has_changed)
    state.reason = run.reason or state.reason
    rejection = run.found.rejection if run.claims_done else None
    if run.result == "done":
        state.results, state.conflicts, state.rejection, state.last_done = [], [], None, run.as_of
        state.tokens, state.may_change = [], []
        goal.last_landed = [*goal.last_landed[-1:], run.found.files] if goal.parallel > 1 else []
    elif run.result != "deferred":
        state.results.append(run.result)
        state.rejection = rejection or state.rejection
    if rejection and rejection.kind == "conflict":
        state.conflicts.append(rejection.names)
        goal.conflicted = list(dict.fromkeys([*rejection.names, *goal.conflicted]))[:MOST_LISTED]


def _sum_up_old_runs(home: Home, goal: Goal, step: Task) -> None:
    """A step that recurs for ever must not fill the disk. A run goes only once its sum has been written down."""
    own = [run for run in goals.runs_of(home, goal) if run.step == step.id]
    old = [run for run in reversed(own[_RECURRING_RUNS_KEPT:]) if run.started < home.clock() - DAY]
    for run in old:
        if step.id in goal.earlier and run.number <= goal.earlier[step.id].through:
            history.remove(home, goal.name, run)
    goal.earlier = history.summaries(goal.earlier, old)
