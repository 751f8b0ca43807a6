"""`assist wake`."""

from __future__ import annotations

from argparse import Namespace

from assist.cli import output
from assist.cli.commands import GOAL, JSON, option
from assist.cli.goal_commands import GoalCommands
from assist.due.survey import Survey
from assist.errors import Unreadable
from assist.goals import goal as goals
from assist.goals.views.wording import outcome_as_json, words
from assist.goals.wake import host
from assist.goals.wake import job as wake
from assist.home import Home
from assist.jobs import Job
from assist.system import abilities

commands = GoalCommands()


@commands.add("wake run", "Wake a goal now, and wait for its agent", GOAL, JSON, examples="parser --json")
def run(home: Home, args: Namespace) -> str:
    abilities.require_supervisor("`wake run`")
    _detect_events(home, args.name)
    try:
        decision = Job(home, "wake", args.name, [wake.BY_PERSON]).run_detached()
    except KeyboardInterrupt:
        output.note(f"the agent goes on; `assist goal log {args.name}` shows its run")
        raise
    if decision is None:
        raise Unreadable("the wake's supervisor was killed; its agent goes on, and the next wake concludes the run")
    return _show(args, decision)


@commands.add("wake begin", "A host-woken agent's first call: what to do, if anything", GOAL, JSON, examples="parser")
def begin(home: Home, args: Namespace) -> str:
    _detect_events(home, args.name)
    decision, token, instructions = wake.begin(home, args.name)
    return _show(args, {**outcome_as_json(decision), "token": token or None, "instructions": instructions})


@commands.add(
    "wake end",
    "That agent's last call: conclude its run and release the domains",
    GOAL,
    option("token", "TOKEN", "from `wake begin`"),
    JSON,
    examples="parser 5be1c07d44a9",
)
def end(home: Home, args: Namespace) -> str:
    run = wake.end(home, args.name, args.token)
    message = words(wake.summary(run)) if run else "the run was concluded already"
    judged = {"outcome": (run and run.result) or "unsure", "step": run.step if run else None, "message": message}
    judged["evidence"] = (run and run.evidence) or None
    return _show(args, {**judged, "instructions": host.what_next(goals.read(home, args.name))})


def _detect_events(home: Home, name: str) -> None:
    if goals.read(home, name).state == "active":
        Survey.after_detection(home)


def _show(args: Namespace, answer: dict[str, str | None]) -> str:
    if args.json:
        output.json(answer)
    else:
        output.lines(["\t".join(answer[key] or "-" for key in ("outcome", "step", "message"))])
        output.lines(["", instructions] if (instructions := answer.get("instructions")) else [])
    return "busy" if answer["outcome"] == "busy" else "ok"
