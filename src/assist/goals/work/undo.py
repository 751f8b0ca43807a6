"""`goal undo`, and taking an undo back."""

from __future__ import annotations

from functools import partial

from assist.book import transitions
from assist.errors import NotFound, Refused
from assist.goals import goal as goals
from assist.goals.goal import Goal, StepState
from assist.goals.steps import Steps
from assist.goals.work import patches
from assist.goals.work.branch import Branch
from assist.goals.work.journal import ASIDE, IN_FOLDER, ON_BRANCH, Entry, Kept
from assist.goals.work.repository import HEADS
from assist.goals.work.reversal import alone_with, taking_out
from assist.goals.work.store import Store
from assist.home import Home
from assist.system import machine


def undo(home: Home, name: str, typed_step: str) -> Entry:
    home.require_person("goal undo")
    with alone_with(home, name) as goal:
        steps, store = Steps(home, goal), Store(home, name)
        step = steps.named(typed_step)
        step_id, where = step.id if step else "", ON_BRANCH if goal.branch else IN_FOLDER
        if problem := patches.unrecorded(home, goal, store, step_id):
            raise Refused(f"{problem}, so nothing was changed")
        work = [each for each in patches.work_of(goal, store, step_id) if each.where != ASIDE]
        if any(each.changes and each.where != where for each in work):
            raise Refused(f"some of that work was done before goal {name} had a branch; name a later step")
        cancelled = store.journal.cancelled()
        runs = [run for run in goals.runs_of(home, goal) if run.token not in cancelled and step_id in ("", run.step)]
        if not runs:
            raise NotFound(f"{f'step {step_id}' if step else f'goal {name}'} has no run that is not undone already")
        undone = list(filter(None, map(steps.get, dict.fromkeys(run.step for run in reversed(runs)))))
        entry = Entry(id=machine.random_hex(12), by="undo", where=where, step=step_id, kept=[Kept(kind="undone")])
        entry.cancels = sorted({*(run.token for run in runs), *(each.id for each in work)})
        entry.reopened = [each.id for each in undone if each.is_finished and not goal.is_repair(each)]
        with taking_out(home, goal, work, entry, f"Undo: {step.title}" if step else f"Undo the goal {name}") as branch:
            for each in undone:
                entry.kept += _begin_anew(home, goal, each.id, branch)
            for each_id in entry.reopened:
                steps.change(each_id, transitions.reopen)
                if goal.state == "dropped":
                    steps.change(each_id, partial(transitions.close, now=home.clock()))
            if goal.state == "done":
                goal.become("paused", home.clock())
            steps.remember()
        return entry


def take_back(home: Home, goal: Goal, undone: Entry, key: str) -> Entry:
    entry = Entry(id=machine.random_hex(12), by="undo", where=undone.where, step=undone.step, cancels=[key, undone.id])
    steps = Steps(home, goal)
    with taking_out(home, goal, [undone], entry, "Take an undo back") as branch:
        for kept in undone.kept:
            if branch and kept.commit and kept.ref not in branch.refs.tips:
                step_id = kept.ref.rpartition("@")[2]
                branch.keep(step_id, kept.commit, ())
                goal.state_of(step_id).kept_on = kept.ref.removeprefix(HEADS)
        for step in filter(None, map(steps.get, undone.reopened)):
            steps.change(step.id, transitions.reopen)
            steps.change(step.id, partial(transitions.done, last_run=step.last_run, next_run="", now=home.clock()))
        steps.remember()
    return entry


def _begin_anew(home: Home, goal: Goal, step_id: str, branch: Branch | None) -> list[Kept]:
    """The step's question and brakes go with its work. Returns what was set aside of that."""
    old = goal.state_of(step_id)
    if goal.need and (goal.need == old.question or goal.need.facts.get("step") == step_id):
        goal.become("paused", home.clock())
    goal.steps[step_id] = state = StepState(verification=old.verification, last_done=old.last_done, left_on=old.left_on)
    if not (branch and (tip := branch.refs.tips.get(branch.ref(step_id)))):
        return []
    branch.keep(step_id, "", ())
    state.left_on = branch.kept_for(step_id)[1]
    return [Kept(kind="set-aside", ref=branch.ref(step_id), commit=tip)]
