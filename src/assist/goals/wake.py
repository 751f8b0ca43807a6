"""One wake: hold the domains, read the table, and do what it says."""

from __future__ import annotations

import os

from assist import locks
from assist.book import store
from assist.due.survey import Survey
from assist.errors import Busy, Invalid, Refused, describe
from assist.goals import env_file, facts, prompt
from assist.goals import goal as goals
from assist.goals.goal import Goal, Run
from assist.goals.results import judge_last_run, log_path
from assist.goals.steps import Steps
from assist.goals.table import RUN_THE_CHECK, Decision, Facts, decide
from assist.home import Home
from assist.system import children, leases
from assist.text import clip, quote
from assist.timing import durations
from assist.timing.instants import to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Launch = Callable[[Goal, Steps, Run], None]

_CHECK_TIMEOUT = "10m"
_RESULTS = {
    "done": "finished it",
    "split": "put steps before it",
    "blocked": "blocked the goal",
    "deferred": "asked to try at the next slot",
    "fruitless": "got nowhere",
}


def wake(home: Home, name: str, by_timer: bool = False) -> Decision:
    """Starts the goal's runner if the table says so, and waits for it. Meant to run detached."""
    goal = goals.read(home, name)
    if goal.state != "active":
        return decide(goal, Facts(home.clock()))
    if not goal.runner:
        raise Invalid(f"goal {name} has no --runner; under a host's scheduler its wakes are `assist wake begin {name}`")
    if orphan := leases.overdue_orphan(locks.lease_path(home, goal.lock_owner)):
        children.end_group(orphan)
    try:
        hold = locks.Hold(home, goal.lock_owner, goal.domains)
    except Busy as error:
        return decide(goal, Facts(home.clock(), held=str(error)))
    agents = []

    def launch(goal: Goal, steps: Steps, run: Run) -> None:
        agents.append(_start_agent(home, goal, steps, run, hold.lease))

    with hold as lease:
        decision = _follow_table(home, goal, _new_token(), launch, lease, by_timer)
        for agent in agents:
            agent.wait()
            with store.lock(home):
                note = f"assist ended it after {goal.timeout}" if agent.timed_out else ""
                if run := judge_last_run(home, goals.read(home, name), agent.code, note):
                    decision.message = summary(run)
    return decision


def begin(home: Home, name: str, how_to_report: Callable[[Goal, Run], str]) -> tuple[Decision, str, str]:
    """For an agent that a host has woken. If it is dispatched: the token for `end`, and its prompt."""
    goal, token, prompts = goals.read(home, name), _new_token(), []
    if goal.state != "active":
        return decide(goal, Facts(home.clock())), "", ""
    try:
        locks.claim(home, goal.lock_owner, goal.domains, token)
    except Busy as error:
        return decide(goal, Facts(home.clock(), held=str(error))), "", ""

    def launch(goal: Goal, steps: Steps, run: Run) -> None:
        prompts.append(prompt.prompt(goal, steps, steps.open[0], how_to_report(goal, run)))

    try:
        decision = _follow_table(home, goal, token, launch)
    finally:
        if not prompts:
            locks.release(home, goal.lock_owner, token)
    return (decision, token, prompts[0]) if prompts else (decision, "", "")


def end(home: Home, name: str, token: str) -> tuple[Goal, Run | None]:
    with store.lock(home):
        goal = goals.read(home, name)
        if not token or locks.required(home, goal.lock_owner).token != token:
            raise Refused(f"{quote(token)} is not the token of the wake that holds goal {name}; leave its claim alone")
        run = judge_last_run(home, goal)
        locks.release(home, goal.lock_owner, token)
    return goal, run


def summary(run: Run) -> str:
    return f"the run on {quote(run.title)} {_RESULTS[run.result]}"


def _follow_table(
    home: Home,
    held: Goal,
    token: str,
    launch: Launch,
    lease: leases.Lease | None = None,
    by_timer: bool = False,
) -> Decision:
    known: dict[str, str] = {}
    while True:
        # One lock covers the decision and the launch, so a pause comes before both or after both.
        with store.lock(home):
            goal = goals.read(home, held.name)
            judge_last_run(home, goal)
            survey = Survey(home)
            steps = Steps(home, goal, survey.index)
            steps.write_planned()
            if goal.start_number != held.start_number:
                known["held"] = "the goal was restarted during this wake, perhaps with other domains"
            elif known and steps.open:
                known["held"] = "a step was added while the acceptance check ran; the next wake takes it"
            decision = decide(goal, facts.gather(survey, goal, steps, **known), by_timer)
            if decision.outcome != RUN_THE_CHECK:
                return _act(home, goal, steps, decision, token, launch)
        known["check_failure"] = _check_failure(home, goal, lease)


def _act(home: Home, goal: Goal, steps: Steps, decision: Decision, token: str, launch: Launch) -> Decision:
    if decision.outcome == "dispatched":
        run = _record_run(home, goal, steps, token)
        try:
            launch(goal, steps, run)
        except Invalid as error:
            goal.runs.pop()
            goal.run_count -= 1
            decision = Decision("blocked", f"The agent cannot be started: {error}.", decision.step)
    if decision.outcome in ("blocked", "complete"):
        is_blocked = decision.outcome == "blocked"
        goal.become("blocked" if is_blocked else "done", home.clock(), decision.message if is_blocked else "")
        goals.write(home, goal)
    return decision


def _record_run(home: Home, goal: Goal, steps: Steps, token: str) -> Run:
    step, run = steps.open[0], Run()
    run.token, run.start_number, run.started = token, goal.start_number, to_whole_text(home.clock())
    run.step, run.title, run.failures_before = step.id, clip(step.title, 200), step.fail_count
    run.steps_before = steps.all.index(step)
    goal.runs.append(run)
    goal.run_count += 1
    steps.remember()
    goals.write(home, goal)
    return run


def _start_agent(home: Home, goal: Goal, steps: Steps, run: Run, lease: leases.Lease) -> children.Child:
    return children.Child(
        children.shell(goal.runner),
        goal.dir,
        _environment(home, goal, ASSIST_TASK_ID=run.step, ASSIST_RUN_TOKEN=run.token),
        timeout=durations.seconds(goal.timeout) if goal.timeout else None,
        stdin=prompt.prompt(goal, steps, steps.open[0], prompt.report_lines(run.token)).encode(),
        log=log_path(home, goal),
        lease=lease,
    )


def _check_failure(home: Home, goal: Goal, lease: leases.Lease | None) -> str:
    timeout = goal.timeout or _CHECK_TIMEOUT
    try:
        check = children.Child(
            children.shell(goal.check),
            goal.dir,
            _environment(home, goal),
            timeout=durations.seconds(timeout),
            merge_stderr=True,
            lease=lease,
        ).wait()
    except (Invalid, OSError) as error:
        return f"cannot be started: {describe(error)}"
    if check.timed_out:
        return f"did not end within {timeout}"
    said = check.last_words(1000)
    return f"exits {check.code}" + (f", saying {quote(said)}" if said else "") if check.code else ""


def _environment(home: Home, goal: Goal, **added: str) -> dict[str, str]:
    credentials = env_file.read(goal.env_file) if goal.env_file else {}
    return home.child_environment(credentials, ASSIST_GOAL=goal.name, ASSIST_LOCK_OWNER=goal.lock_owner, **added)


def _new_token() -> str:
    return os.urandom(6).hex()
