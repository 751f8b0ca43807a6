"""`assist wake`."""

from __future__ import annotations

from argparse import Namespace

from assist.cli import output
from assist.cli.commands import JSON, Commands, option
from assist.due.survey import Survey
from assist.errors import Unreadable
from assist.goals import goal as goals
from assist.goals import host, wake
from assist.goals.prompt import prompt
from assist.home import Home
from assist.jobs import Job

commands = Commands()

_NAME = option("name", "NAME", "the goal")


@commands.add("wake run", "Wake a goal now, and wait for its agent", _NAME, JSON, examples="parser --json")
def run(home: Home, args: Namespace) -> str:
    _detect_events(home, args.name)
    try:
        decision = Job(home, "wake", args.name, ["person"]).run_detached()
    except KeyboardInterrupt:
        output.note(f"the agent goes on; `assist goal log {args.name}` shows its run")
        raise
    if decision is None:
        raise Unreadable("the wake's supervisor was killed; its agent goes on, and the next wake judges the run")
    return _show(args, decision)


@commands.add("wake begin", "A host-woken agent's first call: what to do, if anything", _NAME, JSON, examples="parser")
def begin(home: Home, args: Namespace) -> str:
    _detect_events(home, args.name)
    decision, goal, steps = wake.begin(home, args.name)
    token, instructions = None, host.what_next(goal)
    if steps:
        token = goal.runs[-1].token
        instructions = prompt(goal, steps, steps.open[0], host.how_to_report(home, goal, goal.runs[-1])).rstrip()
    return _show(args, {**decision.as_json(), "token": token, "instructions": instructions})


@commands.add(
    "wake end",
    "That agent's last call: judge its run and release the domains",
    _NAME,
    option("token", "TOKEN", "from `wake begin`"),
    JSON,
    examples="parser 5be1c07d44a9",
)
def end(home: Home, args: Namespace) -> str:
    goal, run = wake.end(home, args.name, args.token)
    message = wake.summary(run) if run else "the run cannot be judged yet; the next wake will"
    judged = {"outcome": run.result if run else "unsure", "step": run.step if run else None, "message": message}
    return _show(args, {**judged, "instructions": host.what_next(goal)})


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
