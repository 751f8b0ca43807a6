"""One wake: hold the domains, read the table, and do what it says."""

from __future__ import annotations

from assist import locks, shell
from assist.book import store
from assist.due.survey import Survey
from assist.errors import Busy, Invalid, Refused
from assist.goals import env_file, prompt
from assist.goals import goal as goals
from assist.goals.goal import AgentRun, Goal
from assist.goals.results import conclude_last_run, log_path
from assist.goals.status import gather
from assist.goals.steps import Steps
from assist.goals.table import Decision, Facts, decide
from assist.home import Home
from assist.jobs import Job
from assist.system import files, leases, machine
from assist.text import clip, quote
from assist.timing.instants import whole_second

_CHECK_TIMEOUT = "10m"
_RESULTS = {
    "done": "finished it",
    "split": "put steps before it",
    "blocked": "blocked the goal",
    "deferred": "asked to try at the next slot",
    "fruitless": "got nowhere",
}


def work(job: Job, caller: str) -> dict[str, str | None]:
    return wake(job.home, job.subject, by_timer=caller == "timer").as_json()


def wake(home: Home, name: str, by_timer: bool = False) -> Decision:
    """Starts the goal's runner if the table says so, and waits for it."""
    goal = goals.read(home, name)
    if goal.state != "active":
        return decide(goal, Facts(home.clock()))
    if not goal.runner:
        raise Invalid(f"goal {name} has no --runner; under a host's scheduler its wakes are `assist wake begin {name}`")
    try:
        with locks.Hold(home, goal.lock_owner, goal.domains) as lease:
            decision, goal, steps = _decide(home, goal, machine.random_hex(12), lease, by_timer)
            return _run_agent(home, goal, steps, decision, lease) if decision.outcome == "dispatched" else decision
    except Busy as error:
        return decide(goal, Facts(home.clock(), held=str(error)))


def begin(home: Home, name: str) -> tuple[Decision, Goal, Steps | None]:
    """For an agent that a host has woken. If it is dispatched, the goal's last run is its own; else no steps."""
    goal, token, steps = goals.read(home, name), machine.random_hex(12), None
    if goal.state != "active":
        return decide(goal, Facts(home.clock())), goal, None
    try:
        locks.claim(home, goal.lock_owner, goal.domains, token)
    except Busy as error:
        return decide(goal, Facts(home.clock(), held=str(error))), goal, None
    try:
        decision, goal, found = _decide(home, goal, token)
        steps = found if decision.outcome == "dispatched" else None
    finally:
        if not steps:
            locks.release(home, goal.lock_owner, token)
    return decision, goal, steps


def end(home: Home, name: str, token: str) -> tuple[Goal, AgentRun | None]:
    with store.lock(home):
        goal = goals.read(home, name)
        if not token or locks.required(home, goal.lock_owner).token != token:
            raise Refused(f"{quote(token)} is not the token of the wake that holds goal {name}; leave its claim alone")
        run = conclude_last_run(home, goal)
        locks.release(home, goal.lock_owner, token)
    return goal, run


def summary(run: AgentRun) -> str:
    return f"the run on {quote(run.title)} {_RESULTS[run.result]}"


def _decide(
    home: Home, held: Goal, token: str, lease: leases.Lease | None = None, by_timer: bool = False
) -> tuple[Decision, Goal, Steps]:
    """Reads the table and writes down what it says, under one lock: a pause comes before both or after both."""
    check_failure = None
    while True:
        with store.lock(home):
            goal = goals.read(home, held.name)
            conclude_last_run(home, goal)
            survey = Survey(home)
            steps = Steps(home, goal, survey.index)
            steps.write_planned()
            known = gather(survey, goal, steps)
            known.check_failure = check_failure
            if goal.start_number != held.start_number:
                known.held = "the goal was restarted during this wake, perhaps with other domains"
            elif check_failure is not None and steps.open:
                known.held = "a step was added while the acceptance check ran; the next wake takes it"
            decision = decide(goal, known, by_timer)
            if decision.outcome != "run-the-check":
                _write_down(home, goal, steps, decision, token)
                return decision, goal, steps
        try:
            check = _command(home, goal, goal.check, goal.timeout or _CHECK_TIMEOUT, merge_stderr=True, lease=lease)
            check_failure = check.run().failure
        except Invalid as error:
            check_failure = f"could not be started: {error}"


def _write_down(home: Home, goal: Goal, steps: Steps, decision: Decision, token: str) -> None:
    if decision.outcome == "dispatched":
        step = steps.open[0]
        run = AgentRun(token=token, start_number=goal.start_number, started=whole_second(home.clock()), step=step.id)
        run.title, run.failures_before, run.steps_before = clip(step.title, 200), step.fail_count, steps.all.index(step)
        goal.runs.append(run)
        goal.run_count += 1
        steps.remember()
    elif decision.outcome == "blocked":
        goal.become("blocked", home.clock(), decision.message)
    elif decision.outcome == "complete":
        goal.become("done", home.clock())
    else:
        return
    goals.write(home, goal)


def _run_agent(home: Home, goal: Goal, steps: Steps, decision: Decision, lease: leases.Lease) -> Decision:
    files.make_folder(home.path("var/wakes"))
    run = goal.runs[-1]
    text = prompt.prompt(goal, steps, steps.open[0], prompt.report_lines(run.token)).encode()
    try:
        agent = _command(home, goal, goal.runner, goal.timeout, run, stdin=text, log=log_path(home, goal), lease=lease)
        cause = agent.run().start_error
    except Invalid as error:
        cause = str(error)
    with store.lock(home):
        goal = goals.read(home, goal.name)
        if cause:
            goal.runs.pop()
            goal.run_count -= 1
            decision = Decision("blocked", f"The agent cannot be started: {cause}.", decision.step)
            _write_down(home, goal, steps, decision, "")
        else:
            note = f"assist ended it after {goal.timeout}" if agent.child.timed_out else ""
            if concluded := conclude_last_run(home, goal, agent.child.code, note):
                decision.message = summary(concluded)
    return decision


def _command(
    home: Home, goal: Goal, text: str, timeout: str, run: AgentRun | None = None, **options: object
) -> shell.Command:
    variables = env_file.read(goal.env_file) if goal.env_file else {}
    variables.update(ASSIST_GOAL=goal.name, ASSIST_LOCK_OWNER=goal.lock_owner)
    if run:
        variables.update(ASSIST_TASK_ID=run.step, ASSIST_RUN_TOKEN=run.token)
    return shell.Command(home, text, goal.dir, timeout, variables, **options)
