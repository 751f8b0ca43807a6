"""Starting, stopping and answering a goal, and giving it steps."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Iterator, Mapping
from functools import partial

from assist import locks
from assist.book import notes, store, transitions
from assist.book.task import Task
from assist.book.values import checked_text
from assist.due.survey import Survey
from assist.errors import Busy, Duplicate, Invalid, Refused, Usage
from assist.goals import goal as goals
from assist.goals import options
from assist.goals.causes import cause
from assist.goals.goal import LONGEST_QUESTION, Goal, PlannedStep
from assist.goals.runs.run import Spending
from assist.goals.sessions import secrets
from assist.goals.steps import Steps
from assist.goals.views.status import GoalStatus
from assist.goals.views.wording import words
from assist.goals.wake.facts import lanes_of, wanted_by
from assist.goals.wake.lane import Lane
from assist.goals.work import lane_folders
from assist.goals.work.branch import Branch
from assist.goals.work.checkout import Checkout
from assist.home import Home
from assist.system import files, leases
from assist.text import clip, counted, fold, quote, unstyled

_STOP_PATIENCE = 60

_YES = r"(?i)\W*(?:y|yes|yeah|yep|ok|okay|sure|fine|allowed|approved?|go ahead|(?:it|you) may(?! *not))\b"


def start(home: Home, name: str, typed: options.Typed) -> tuple[Goal, list[str]]:
    """Creates or restarts the goal. Also returns what the person should know before they leave."""
    home.require_person("goal start")
    with store.lock(home):
        existing = goals.find(home, name)
        if existing and existing.state == "active":
            raise Duplicate(name, f"goal {name} is already active; to change it, `assist goal pause {name}` first")
        goal = existing or Goal.new(name)
        steps = Steps(home, goal)
        steps.write_planned()
        objective = goal.objective
        warnings = options.configure(home, goal, typed, steps)
        has_new_objective = goal.objective != secrets.mask_for(goal, plain_words_too=False)(objective)
        warnings += _settle_work(
            goal, steps, is_new=not existing, has_new_objective=has_new_objective, has_plan="plan" in typed
        )
        for step in steps.open:
            if goal.is_repair(step):  # the check decides anew whether one is needed
                steps.change(step.id, partial(transitions.close, now=home.clock()))
        _go_on(home, goal, list(goal.steps))
        goal.rests = []
        goal.become("active", home.clock())
        goal.started, goal.spent, goal.start_number = goal.changed, Spending(), goal.start_number + 1
        steps.remember()
        goals.write(home, goal)
        steps.write_planned()
    if goal.branch:
        Branch(home, goal).make()
    lane_folders.expire_snapshots(home)
    return goal, warnings


def answer(home: Home, name: str, text: str, step_id: str = "") -> Goal:
    """The goal goes on with what is left of its budget."""
    home.require_person("goal answer")
    with _changing(home, name) as goal:
        status = GoalStatus(Survey(home), goal)
        step, question = _open_question(status, store.read(home, step_id).task.id if step_id else "")
        in_file = secrets.read_masked(goal, goal.need_file).strip() if files.exists(goal.need_file) else ""
        # A file that the person was not shown stays, and the next wake asks its question.
        if was_shown := fold(in_file.partition("\n")[0])[:200] in question:
            question = _with_whole_file(question, in_file)
        if not text.strip():
            raise Invalid("the answer is empty")
        if step:
            for piece in notes.in_pieces(f"Question: {question}\nAnswer: {secrets.mask_for(goal)(text)}"):
                notes.add(home, step, piece, home.author)
        if was_shown:
            files.remove(goal.need_file, durable=True)
        if (asked := goal.state_of(step).question) and asked.kind == "may-it-change" and re.match(_YES, text):
            goal.state_of(step).may_change += asked.names
        _go_on(home, goal, [step])
    return goal


def block(home: Home, name: str, text: str) -> None:
    """An agent that works beside others holds up only its own step."""
    with _changing(home, name) as goal:
        if not (sentence := checked_text(secrets.mask_for(goal)(unstyled(text)))):
            raise Invalid("--need is empty; say in one sentence what the person must do")
        is_by_agent = home.unattended and any(run.step == home.task_id for run in goal.open_runs)
        need = cause("question" if is_by_agent else "told", text=sentence)
        if is_by_agent:
            goal.state_of(home.task_id).question = need
        others_can_go_on = is_by_agent and (goal.parallel > 1 or Steps(home, goal).stand_by)
        if not others_can_go_on:
            goal.become("blocked", home.clock(), need)


def pause(home: Home, name: str) -> None:
    """An open question stays. A person knows of their own pause; of an agent's they must be told."""
    with _changing(home, name) as goal:
        by_agent = cause("paused-by-agent") if home.unattended else None
        goal.become("paused", home.clock(), goal.need or by_agent)


def stop(home: Home, name: str) -> list[str]:
    """Ends the goal's agents, and pauses it unless it is over. Returns what could not be ended."""
    home.require_person("goal stop")
    with _changing(home, name, even_if_closed=True) as goal:
        if not can_be_stopped(home, goal):
            goal.require_open()
        if not goal.is_closed:
            goal.become("paused", home.clock(), goal.need)
        for run in goal.open_runs:
            run.is_stopped = True
    if not (left := _end_agents(home, goal)):
        _conclude_abandoned_runs(home, goal)
        lane_folders.clear_away_if_over(home, goals.read(home, name))
    return left


def recover(home: Home, name: str) -> None:
    """Puts a step's work back in place of a trial's files. Raises `Busy` while the trial's supervisor is alive."""
    try:
        Checkout(home, goals.read(home, name)).recover(patience=0)
    except Invalid as error:
        with goals.changing(home, name) as goal:
            if goal.state == "active":
                goal.become("blocked", home.clock(), cause("cannot-verify", problem=error))


def can_be_stopped(home: Home, goal: Goal) -> bool:
    """An agent or a check may outlast `goal finish`."""
    return not goal.is_closed or bool(goal.open_runs or _holders(home, goal))


def finish(home: Home, name: str) -> None:
    home.require_person("goal finish")
    with _changing(home, name) as goal:
        goal.become("done", home.clock())
    lane_folders.clear_away_if_over(home, goal)


def drop(home: Home, name: str) -> list[str]:
    home.require_person("goal drop")
    goals.read(home, name).require_open()
    # Stopped first: cut short with its steps closed, an active goal would go on to count as complete.
    left = stop(home, name)
    with _changing(home, name) as goal:
        steps = Steps(home, goal)
        for step in steps.open:
            steps.change(step.id, partial(transitions.close, now=home.clock()))
        goal.planned, goal.open_steps = [], []
        goal.become("dropped", home.clock())
    lane_folders.clear_away_if_over(home, goal)
    return left


def add_step(
    home: Home, name: str, typed: Mapping[str, str], before: str, verify: str | None
) -> tuple[Task, list[str]]:
    if verify is not None:
        home.require_person("tasks add --verify")
    if any(typed.get(key, "once").strip().lower() not in ("", "once") for key in ("recur", "every", "cron", "rrule")):
        home.require_person("tasks add --goal, for a step that recurs,")
    with _changing(home, name) as goal:
        steps, mask = Steps(home, goal), secrets.mask_for(goal)
        steps.write_planned()
        before = store.read(home, before).task.id if before else ""
        command = options.verification(verify or "")
        masked = {key: mask(value) if key in ("title", "action") else value for key, value in typed.items()}
        step, warnings = steps.add(masked, before, "" if "after" in typed else steps.after_of(before))
        steps.make_wait(before, step)
        if command:
            goal.state_of(step.id).verification = command
    return step, warnings


def set_verification(home: Home, task_id: str, verify: str) -> None:
    home.require_person("tasks edit --verify")
    step = store.read(home, task_id).task
    if not step.goal:
        raise Invalid(f"--verify: task {step.id} is no step of a goal")
    with _changing(home, step.goal) as goal:
        goal.state_of(step.id).verification = options.verification(verify)


def move_step(home: Home, task_id: str, name: str) -> None:
    """Makes a task the last step of a goal or, with no name, an ordinary task again."""
    home.require_person("tasks edit --goal")
    with store.lock(home):
        task = store.read(home, task_id).task
        transitions.require_open(task)
        if task.goal == name:
            return
        if problems := task.but(goal=name).conflicts():
            raise Invalid(*problems)
        joined = goals.read(home, name) if name else None
        left = goals.find(home, task.goal) if task.goal else None
        if joined:
            joined.require_open()
        if left and any(run.step == task.id for run in left.open_runs):
            raise Refused(f"an agent is at work on {task.id}; `assist goal stop {left.name}` first")
        if left and task.id in left.open_steps:  # first, or a kill would leave the goal missing its step
            left.open_steps.remove(task.id)
            goals.write(home, left)
        place = Steps(home, joined).number_before("") if joined else ""
        store.update(home, task.id, partial(Task.but, goal=name, step=place))
        if joined:
            joined.open_steps.append(task.id)
            goals.write(home, joined)


@contextlib.contextmanager
def _changing(home: Home, name: str, even_if_closed: bool = False) -> Iterator[Goal]:
    goals.read(home, name)  # before the lock, which would create a mistyped root
    if home.unattended and home.goal != name:
        raise Refused(f"an unattended caller may change only its own goal, and {name} is not that")
    with goals.changing(home, name) as goal:
        if not even_if_closed:
            goal.require_open()
        yield goal


def _settle_work(goal: Goal, steps: Steps, is_new: bool, has_new_objective: bool, has_plan: bool) -> list[str]:
    """Decides which steps the goal begins with. Returns what the person should know of that."""
    warnings = []
    if not (goal.planned or steps.open or has_plan) and has_new_objective and goal.objective:
        goal.planned = [PlannedStep(title=goal.objective)]
    if not (goal.planned or steps.open) and (goal.state == "dropped" or (is_new and has_plan)):
        advice = "; `assist tasks reopen ID` brings back a step that was dropped" if steps.all else ""
        raise Invalid(f"the goal has nothing to do; give --objective, --step or a --plan with new open items{advice}")
    if not (goal.planned or steps.all):
        goal.stands_by = True
        warnings.append(f"it has no step, and waits for its first: `assist tasks add TITLE --goal {goal.name}`")
    if steps.open and is_new:
        warnings.append(f"{counted(len(steps.open), 'open step')} of an earlier goal {goal.name} will come first")
    if lost := steps.lost():
        warnings.append(f"the goal goes on without {', '.join(lost)}, which it had as open steps and cannot find")
    goal.open_steps = [step_id for step_id in goal.open_steps if step_id not in lost]
    return warnings


def _go_on(home: Home, goal: Goal, step_ids: list[str]) -> None:
    """A person has seen to these steps, so their questions and brakes start over."""
    if goal.state != "active":
        goal.become("active", home.clock())
    goal.deferrals = goal.failures = 0
    goal.rests = [rest for rest in goal.rests if not rest.step or rest.step not in step_ids]
    for state in filter(None, map(goal.steps.get, step_ids)):
        state.question, state.results = None, []
    for run in goal.open_runs:
        run.waits_for = None  # the next wake finds out whether it still does


def _open_question(status: GoalStatus, step_id: str) -> tuple[str, str]:
    """The step that an answer is for, and what it asks."""
    goal, steps, asked = status.goal, status.steps, {key: words(need) for key, need in status.needs.items()}
    need = words(goal.need or status.facts.need)
    if step_id and not (steps.get(step_id) and (step_id in asked or need)):
        raise Invalid(f"task {step_id} is no step of goal {goal.name} that has a question")
    if not step_id and len(asked) > 1:
        raise Usage(
            "several steps have a question; say which with --step ID",
            *(f"{key}: {quote(text)}" for key, text in asked.items()),
        )
    if not (asked or need):
        raise Invalid(f"goal {goal.name} has no open question; to tell its agents something, use `assist tasks note`")
    if not step_id and asked:
        (step_id,) = asked
    elif not step_id and steps.all:  # the goal as a whole asks, so the answer goes where the next run will read it
        step_id = steps.open[0].id if steps.open else steps.all[-1].id
    return step_id, asked.get(step_id) or need


def _with_whole_file(question: str, in_file: str) -> str:
    """The agent's file is about to be deleted, and the stored question has at most its beginning, on one line."""
    if not in_file:
        return question
    shown = clip(fold(in_file), LONGEST_QUESTION)
    return question.replace(shown, in_file, 1) if shown in question else f"{question}\n{in_file}"


def _holders(home: Home, goal: Goal) -> dict[str, locks.Holder]:
    return {owner: held for owner in map(goal.owner_of, lanes_of(goal)) if (held := locks.find(home, owner))}


def _end_agents(home: Home, goal: Goal) -> list[str]:
    """In all lanes at once, since one may be waiting for another. Returns what could not be ended."""
    deadline = time.monotonic() + _STOP_PATIENCE
    while True:
        holders = _holders(home, goal)
        ours = [owner for owner, holder in holders.items() if holder.kind != "claim"]
        if not ours or time.monotonic() > deadline:
            return [
                f"its supervisor has not ended yet ({holder})"
                if owner in ours
                else f"a host's agent holds the goal, and assist did not start it; end it there ({holder})"
                for owner, holder in holders.items()
            ]
        for owner in ours:
            leases.end_command(locks.lease_path(home, owner))
        time.sleep(0.02)


def _conclude_abandoned_runs(home: Home, goal: Goal) -> None:
    for lane in dict.fromkeys(run.lane for run in goals.read(home, goal.name).open_runs):
        with contextlib.suppress(Busy), locks.Hold(home, wanted_by(home, goal, lane)) as lease:
            Lane(home, goal, lane, lease).conclude_open_runs()
