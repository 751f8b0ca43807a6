"""`assist goal`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from assist.cli import output, terminal
from assist.cli.commands import JSON, TABLE, Commands, given, option
from assist.due.survey import Survey
from assist.errors import Invalid, Usage
from assist.goals import control, host
from assist.goals import goal as goals
from assist.goals.status import GoalStatus
from assist.home import Home
from assist.text import fold, quote
from assist.timer.heartbeat import Heartbeat
from assist.timing import display, durations
from assist.timing.instants import SECOND, from_text

commands = Commands()

NAME = option("name", "NAME", "the goal")
_COLUMNS = ("name", "state", "progress", "runs", "next_wake", "message")
_LOG_COLUMNS = ("started", "step", "seconds", "result", "exit", "title", "output")


@commands.add(
    "goal start",
    "Start a goal, or restart a stopped one",
    NAME,
    option("--dir", "DIR", "the folder that the agent works in"),
    option("--runner", "CMD", "starts an agent, which reads its prompt from stdin"),
    option("--objective", "TEXT", "what the goal is for; with no step, also the first step"),
    option("--step", "TEXT", "a step; repeat it for more", action="append", default=[]),
    option("--check", "CMD", "must pass for the goal to be done"),
    option("--every", "LENGTH", "the time between wake slots (30m)"),
    option("--max-runs", "N", "the most agents to start from now on (48)"),
    option("--until", "TIME", "start no agent after this"),
    option("--timeout", "LENGTH", "end an agent after this long (never)"),
    option("--env-file", "FILE", "NAME=value lines, read at each launch"),
    option("--domains", "D", "what to lock (DIR, and its name as a label)", nargs="+", action="extend", default=[]),
    examples="parser --dir ~/app --runner 'claude -p' --step 'Write it' --step 'Document it'\nparser",
)
def start(home: Home, args: Namespace) -> None:
    goal, notes = control.start(home, args.name, given(args, control.OPTIONS), args.step, args.domains)
    if not goal.runner:
        notes.append(f"with no --runner, only a host's scheduler wakes it; see `assist goal host {goal.name}`")
    elif Heartbeat(home, home.clock()).state != "alive":
        notes.append(
            "no timer is ticking, so nothing will wake it; run `assist schedule install` or `assist tick --loop`"
        )
    output.lines([goal.name])
    output.note(*notes)


@commands.add(
    "goal status",
    "Show one goal, or all",
    option("name", "NAME", "the goal", nargs="?"),
    *TABLE,
    examples="parser\nparser --json",
)
def status_(home: Home, args: Namespace) -> str:
    survey = Survey(home)
    found, damaged = goals.read_all(home) if args.name is None else ([goals.read(home, args.name)], {})
    statuses = [GoalStatus(survey, goal) for goal in found]
    if args.name and args.json and not args.columns:
        output.json(statuses[0].as_json())
    elif args.name and not args.columns:
        output.lines(_described(survey, statuses[0]))
    else:
        output.records(args, _COLUMNS, [each.as_json() for each in statuses], survey.now, "No goals.")
    output.note(*damaged.values(), *survey.index.warnings)
    return "partial" if damaged or any(each.steps.doubt() for each in statuses if not each.goal.is_closed) else "ok"


@commands.add("goal log", "Show each run of a goal: the morning-after view", NAME, *TABLE, examples="parser")
def log(home: Home, args: Namespace) -> None:
    survey = Survey(home)
    runs = GoalStatus(survey, goals.read(home, args.name)).log()
    if args.json or args.columns or not output.on_terminal() or not runs:
        output.records(args, _LOG_COLUMNS, runs, survey.now, "No run yet.")
        return
    for run in runs:
        took = "" if run["seconds"] is None else f" after {durations.roughly(run['seconds'] * SECOND)}"
        result = terminal.paint(
            run["result"], "green" if run["result"] == "done" else terminal.colour_of(run["result"])
        )
        output.lines([f"{display.local(from_text(run['started']), survey.now)}  {run['title']}: {result}{took}"])
        output.lines(terminal.paint(f"    {fold(line)}", "dim") for line in (run["output"] or "").splitlines()[-5:])


@commands.add(
    "goal block",
    "Stop a goal because it needs a person",
    NAME,
    option("--need", "TEXT", "one sentence that the person can act on", required=True),
    examples="parser --need 'Choose between the two grammars in NOTES.md.'",
)
def block(home: Home, args: Namespace) -> None:
    control.block(home, args.name, args.need)


@commands.add("goal pause", "Stop a goal's wakes until it is started again", NAME, examples="parser")
def pause(home: Home, args: Namespace) -> None:
    control.pause(home, args.name)


@commands.add("goal finish", "Declare a goal done", NAME, examples="parser")
def finish(home: Home, args: Namespace) -> None:
    control.finish(home, args.name)


@commands.add("goal drop", "Abandon a goal and close its open steps", NAME, examples="parser")
def drop(home: Home, args: Namespace) -> None:
    control.drop(home, args.name)


@commands.add(
    "goal host",
    "Print the prompts and steps for a host's own hourly scheduler",
    NAME,
    option("--ids", "A,B", "the ids of the two automations"),
    option("--db", "FILE", "the host's SQLite file, to check the lanes in; only read"),
    JSON,
    examples="parser\nparser --ids 41,42 --db ~/host/automations.db",
)
def host_(home: Home, args: Namespace) -> None:
    goal = goals.read(home, args.name)
    ids = [] if args.ids is None else [fold(each) for each in args.ids.split(",")]
    if args.ids is not None and (len(ids) != 2 or ids[0] == ids[1] or not all(ids)):
        raise Invalid(f"--ids: {quote(args.ids)} is not two different ids with a comma between them")
    if args.db is not None and not ids:
        raise Usage("--db needs --ids, to know which automations are this goal's")
    prompts, steps = host.prompts(home, goal, ids), host.steps_to_take(goal, ids)
    findings = None if args.db is None else host.findings(goal, ids, args.db, home.clock())
    if args.json:
        output.json({"state": goal.state, "rule": host.RULE, "prompts": prompts, "steps": steps, "findings": findings})
        return
    for lane, prompt in prompts.items():
        output.lines([terminal.paint(f"Prompt {lane}", "bold"), prompt, ""])
    output.lines([terminal.paint("Steps", "bold"), *(f"{number}. {step}" for number, step in enumerate(steps, 1))])
    if findings is not None:
        output.lines(["", terminal.paint("Findings", "bold"), *(findings or ["The host is in line with the goal."])])


def _described(survey: Survey, status: GoalStatus) -> Iterator[str]:
    goal = status.goal
    yield f"{goal.name}: {terminal.paint(goal.state, terminal.colour_of(goal.state))}, {status.progress} steps done"
    yield from map(fold, filter(None, [goal.objective, status.message]))
    since = display.local(goal.started, survey.now)
    yield f"{goal.run_count} of {goal.max_runs} runs since {since}, in {goal.dir}"
    if goal.state == "active":
        yield f"next slot: {display.friendly(goal.next_slot(survey.now), survey.now)}"
    for step in status.steps.all:
        yield f"  [{' ' if step.is_open else 'x'}] {step.id}  {step.title}"
