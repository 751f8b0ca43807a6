"""Concludes a run by what changed. Cut short at any point, it can be done again with the same result."""

from __future__ import annotations

from assist.actions import changes
from assist.errors import Invalid
from assist.goals import goal as goals
from assist.goals.goal import TRY_LATER, AgentRun, Goal
from assist.goals.prompt import Report
from assist.goals.steps import Steps
from assist.home import Home
from assist.system import files
from assist.text import last_lines
from assist.timing.instants import whole_second

_READ = files.MIB
_KEPT = 1500


def log_path(home: Home, goal: Goal) -> str:
    return home.path(f"var/wakes/{goal.name}")


def conclude_last_run(home: Home, goal: Goal, exit_code: int = -1, note: str = "") -> AgentRun | None:
    """Needs the book's lock, and the agent gone. A run stays open while the steps are in doubt."""
    run = goal.open_run
    if run is None:
        return None
    steps = Steps(home, goal)
    position = steps.position(run.step)
    if position is None and steps.doubt():
        return None
    stdout, stderr = (_output(f"{log_path(home, goal)}.{stream}") for stream in ("out", "err"))
    report = Report(stdout.decode(errors="replace"), run.token)
    if position is not None and not goal.is_closed:
        _apply(home, goal, steps, run, report)
    run.exit, run.ended = exit_code, whole_second(home.clock())
    run.result = _result(goal, steps, run)
    said = [last_lines(stderr, _KEPT // 3), last_lines(report.rest.encode(), _KEPT), report.need, note]
    run.output = "\n".join(filter(None, said))
    for step in steps.open if run.result == "fruitless" else ():
        # The agent may have counted the failure itself.
        if (step.id, step.state, step.fail_count) == (run.step, "pending", run.failures_before):
            changes.fail(home, step.id)
    steps.remember()
    goals.write(home, goal)
    for stream in ("out", "err"):
        files.remove(f"{log_path(home, goal)}.{stream}")
    return run


def _apply(home: Home, goal: Goal, steps: Steps, run: AgentRun, report: Report) -> None:
    origin = f"goal {goal.name}, run {run.token}"
    following = [step.id for step in steps.all if step.id == run.step or not step.origin.startswith(origin)]
    successor = "".join(following[following.index(run.step) + 1 :][:1])
    for where, titles, before in (("before", report.before, run.step), ("after", report.after, successor)):
        for number, title in enumerate(titles, 1):
            steps.add_once(title, f"{origin}, {where} {number}", before)
    if report.done and any(step.id == run.step and step.state == "pending" for step in steps.all):
        steps.note_change(changes.done(home, run.step))
    if report.need:
        goal.become("blocked", home.clock(), report.need)


def _result(goal: Goal, steps: Steps, run: AgentRun) -> str:
    position = steps.position(run.step)
    if position is not None and not steps.all[position].is_open:
        return "done"
    if goal.state == "blocked":
        return "blocked"
    if position is not None and position > run.steps_before:
        return "split"
    return "deferred" if run.exit == TRY_LATER else "fruitless"


def _output(path: str) -> bytes:
    try:
        return files.read_part(path, -_READ, _READ)
    except (FileNotFoundError, Invalid):
        return b""
