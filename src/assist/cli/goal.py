"""`assist goal`."""

from __future__ import annotations

import sys
from argparse import Namespace

from assist.cli import output, terminal
from assist.cli.commands import GOAL, JSON, TABLE, flag, goal_names, number, option
from assist.cli.goal_commands import GoalCommands, prove_check
from assist.cli.review import LiveView, review, run_list
from assist.due.survey import Survey
from assist.errors import Invalid, Usage
from assist.goals import goal as goals
from assist.goals import listing
from assist.goals.views import log as transcript
from assist.goals.views.status import GoalStatus
from assist.heartbeat import Heartbeat
from assist.home import Home
from assist.system import abilities
from assist.text import counted, fold, quote

commands = GoalCommands()


def _agent_names() -> tuple[str, ...]:
    from assist.agents import NAMES

    return NAMES


_STEP = option("step", "STEP", "a step's id, or its first digits", nargs="?", default="")
_COLUMNS = ("name", "state", "progress", "runs", "next_wake", "message")
_LOG_COLUMNS = ("started", "step", "seconds", "result", "exit", "title", "output")
_MORE_LOG_COLUMNS = ("run", "lane", "cost", "tokens", "commits", "verified", "evidence", "reviewed")
_START_OPTIONS = (
    option("--dir", "DIR", "the folder that the agent works in"),
    option("--agent", "CLI", "claude, codex, gemini, copilot or opencode", offers=_agent_names),
    option("--runner", "CMD", "instead: any command that reads its prompt from stdin"),
    option("--objective", "TEXT", "what the goal is for; with no step, also the first step"),
    option("--step", "TEXT", "a step; repeat it for more", action="append"),
    option("--plan", "FILE", "takes the open items of a checklist or prd.json as steps"),
    option("--check", "CMD", "must pass at the end and, once it has passed, after each step"),
    option("--verify", "CMD", "must pass after each step instead, or none"),
    option("--check-files", "GLOB", "more files that are the check's, or with ! fewer; repeatable", action="append"),
    option("--reviewer", "CLI", "a second agent that reads each step, and may reject it", offers=_agent_names),
    option("--review-runner", "CMD", "instead: any command as the reviewer"),
    option("--writable", "DIR", "where else it may write; . confines a runner, / nothing; repeatable", action="append"),
    option("--allow", "CMD", "lets the agent run commands that begin so; repeatable", action="append"),
    option("--model", "NAME", "the agent's model"),
    option("--agent-arg", "ARG", "one more argument for the agent; repeatable", action="append"),
    option("--max-runs", "N", "the most agents to start from now on (48)"),
    option("--max-cost", "DOLLARS", "start no agent once this is spent"),
    option("--max-tokens", "N", "start no agent once this many are used"),
    option("--until", "TIME", "start no agent after this"),
    option("--timeout", "LENGTH", "end an agent after this long (2h), or none"),
    option("--every", "LENGTH", "the wait after a run that got nowhere (30m)"),
    option("--env-file", "FILE", "NAME=value lines, read at each launch"),
    option("--domains", "D", "what to lock (DIR, and its name as a label)", nargs="+", action="extend"),
    # None when it is left out, like the others, so that a restart keeps it.
    (
        "--branch",
        {"action": "store_true", "default": None, "help": "work in a worktree, and commit each step to assist/NAME"},
    ),
    option("--parallel", "N", "run up to N independent steps at once; implies --branch"),
    option("--setup", "CMD", "runs once in each new worktree"),
    option("--copy", "FILE", "an ignored file or folder that each worktree gets; repeatable", action="append"),
)


@commands.add(
    "goal start",
    "Start a goal, or restart a stopped one",
    GOAL,
    *_START_OPTIONS,
    examples="parser --dir ~/app --agent claude --plan PLAN.md --check 'make test' --max-cost 20\nparser",
)
def start(home: Home, args: Namespace) -> None:
    from assist.goals import control

    typed = {key: value for key, value in vars(args).items() if value is not None}
    goal, notes = control.start(home, args.name, typed)
    if goal.is_hosted:
        notes.append(
            f"with no --agent or --runner, only a host's scheduler wakes it; see `assist goal host {goal.name}`"
        )
    output.lines([goal.name])
    output.flush()
    output.note(*notes)
    if not sys.stderr.isatty() or prove_check(home, goal.name):
        output.note(_timer_warning(home, goal))


@commands.add("goal rehearse", "Try the goal's agent once, as the timer would start it", GOAL, JSON, examples="parser")
def rehearse(home: Home, args: Namespace) -> str:
    from assist.goals.sessions.rehearsal import rehearse
    from assist.timer.script import TickScript

    abilities.require_supervisor("`goal rehearse`")
    found = rehearse(home, args.name, TickScript(home).environment())
    if args.json:
        output.json(found.as_json())
    else:
        words = {True: terminal.paint("yes", "green"), False: terminal.paint("no", "red"), None: "cannot tell"}
        names = {"start": "starts", "login": "logs in", "write": "writes a file", "report": "reports"}
        output.lines(f"{names[ability]:14} {words[has]}" for ability, has in found.findings.items())
        if not found.has_passed:
            output.lines(filter(None, [fold(found.cause), *(f"  {line}" for line in found.output.splitlines()[-10:])]))
            output.flush()
            output.note(
                found.advice,
                f"to change an option, run `assist goal pause {args.name}` and `assist goal start {args.name} OPTION`; "
                f"then `assist goal rehearse {args.name}` again",
            )
    output.flush()
    return "ok" if prove_check(home, args.name) and found.has_passed else "check-failed"


@commands.add("goal run", "Drive a goal in the foreground, until it is done or blocked", GOAL, examples="parser")
def run(home: Home, args: Namespace) -> str:
    from assist.goals import control
    from assist.goals.wake import driver

    abilities.require_supervisor("`goal run`")
    if (goal := goals.read(home, args.name)).state != "active":
        output.note(f"goal {goal.name} is {goal.state}, so nothing is run")
    view = LiveView()
    try:
        for status in driver.drive(home, args.name):
            view.show(status)
    except KeyboardInterrupt:
        if control.can_be_stopped(home, goals.read(home, args.name)):
            output.note(*control.stop(home, args.name))
    status = GoalStatus(Survey(home), goals.read(home, args.name))
    view.show(status)
    output.lines(["", *review(status)])
    return "ok" if status.goal.state == "done" else "check-failed"


@commands.add(
    "goal status",
    "Review one goal, or list all",
    option("name", "NAME", "the goal", nargs="?", offers=goal_names),
    *TABLE,
    examples="parser\nparser --json",
)
def status_(home: Home, args: Namespace) -> str:
    survey = Survey(home)
    found, damaged = listing.read_all(home) if args.name is None else ([goals.read(home, args.name)], {})
    statuses = [GoalStatus(survey, goal) for goal in found]
    if args.name and args.json and not args.columns:
        output.json(statuses[0].as_json())
    elif args.name and not args.columns:
        output.lines(review(statuses[0]))
    else:
        rows = [each.as_json() for each in statuses]
        output.records(args, _COLUMNS, rows, survey.now, "No goals.", ("cost", "tokens"))
    output.note(*damaged.values(), *survey.index.warnings)
    return "partial" if damaged or any(each.steps.doubt() for each in statuses if not each.goal.is_closed) else "ok"


@commands.add(
    "goal log",
    "List a goal's runs, or show what one of them said and did",
    GOAL,
    option("--run", "N", "the transcript of this run"),
    flag("-f", "follow that run, or else the latest and those after it"),
    flag("--follow", "the same"),
    *TABLE,
    examples="parser\nparser --run 3\nparser -f",
)
def log(home: Home, args: Namespace) -> None:
    follows = args.f or args.follow
    if follows or args.run is not None:
        if args.json or args.columns:
            raise Usage("a transcript is plain text; leave out --json and --columns")
        wanted = 0 if args.run is None else number("--run", args.run, 10**9)
        if follows:
            output.pieces(transcript.follow(home, args.name, wanted))
        else:
            output.pieces([transcript.whole(home, args.name, wanted)])
        return
    status = GoalStatus(Survey(home), goals.read(home, args.name))
    if args.json or args.columns or not output.on_terminal() or not status.runs:
        output.records(args, _LOG_COLUMNS, status.log(), status.survey.now, "No run yet.", _MORE_LOG_COLUMNS)
    else:
        output.lines(run_list(status))


@commands.add(
    "goal diff",
    "Print what a goal or one step changed, as a patch",
    GOAL,
    _STEP,
    flag("--stat", "only the files"),
    examples="parser\nparser 3f2a --stat",
)
def diff(home: Home, args: Namespace) -> str:
    from assist.cli import changes

    return changes.diff(home, args.name, args.step, args.stat)


@commands.add(
    "goal undo", "Take out what a goal or one step changed, and reopen the steps", GOAL, _STEP, examples="parser 3f2a"
)
def undo(home: Home, args: Namespace) -> None:
    from assist.cli import changes

    changes.undo(home, args.name, args.step)


@commands.add(
    "goal restore",
    "List what a goal keeps for you, or bring one of those things back",
    GOAL,
    option("id", "KEPT", "its id, as the review or an undo gives it", nargs="?", default=""),
    examples="parser\nparser 7c01d9e4",
)
def restore(home: Home, args: Namespace) -> None:
    from assist.cli import changes

    changes.restore(home, args.name, args.id)


@commands.add(
    "goal answer",
    "Answer a goal's question, and let it go on",
    GOAL,
    option("text", "TEXT", "your answer", nargs="+"),
    option("--step", "ID", "the step that asked, if several did", default=""),
    examples="parser 'Use the second grammar.'",
)
def answer(home: Home, args: Namespace) -> None:
    from assist.goals import control

    goal = control.answer(home, args.name, " ".join(args.text), args.step)
    output.note(_state_now(home, goal.name), _timer_warning(home, goal))
    if (status := GoalStatus(Survey(home), goal)).decision.outcome == "blocked":
        output.note(f"its next wake will block it again: {status.next_thing}")
    if goal.is_hosted:
        output.note("if its agents have paused the host's two automations, enable them again")


@commands.add(
    "goal block",
    "Stop a goal because it needs a person",
    GOAL,
    option("--need", "TEXT", "one sentence that the person can act on", required=True),
    examples="parser --need 'Choose between the two grammars in NOTES.md.'",
)
def block(home: Home, args: Namespace) -> None:
    from assist.goals import control

    control.block(home, args.name, args.need)


@commands.add("goal pause", "Start no more agents, and let those at work finish", GOAL, examples="parser")
def pause(home: Home, args: Namespace) -> None:
    from assist.goals import control

    control.pause(home, args.name)
    output.note(_state_now(home, args.name))


@commands.add("goal stop", "End a goal's agents now, and pause it", GOAL, examples="parser")
def stop(home: Home, args: Namespace) -> None:
    from assist.goals import control

    not_ended = control.stop(home, args.name)
    output.note(*not_ended, _state_now(home, args.name))


@commands.add("goal finish", "Declare a goal done", GOAL, examples="parser")
def finish(home: Home, args: Namespace) -> None:
    from assist.goals import control

    control.finish(home, args.name)
    output.note(_state_now(home, args.name))


@commands.add("goal drop", "Give a goal up: end its agents and close its open steps", GOAL, examples="parser")
def drop(home: Home, args: Namespace) -> None:
    from assist.goals import control

    not_ended = control.drop(home, args.name)
    output.note(*not_ended, _state_now(home, args.name))


@commands.add(
    "goal host",
    "Print the prompts and steps for a host's own hourly scheduler",
    GOAL,
    option("--ids", "A,B", "the ids of the two automations"),
    option("--db", "FILE", "the host's SQLite file, to check the lanes in; only read"),
    JSON,
    examples="parser\nparser --ids 41,42 --db ~/host/automations.db",
)
def host_(home: Home, args: Namespace) -> None:
    from assist.goals.wake import host

    goal = goals.read(home, args.name)
    abilities.require_supervisor(goal.supervised_option)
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


def _state_now(home: Home, name: str) -> str:
    """For a person at a terminal."""
    if not sys.stderr.isatty():
        return ""
    goal = goals.read(home, name)
    at_work = f"{counted(len(goal.open_runs), 'run')} still open" if goal.open_runs else "no agent at work"
    going_on = "" if goal.state == "active" else f"; `assist goal start {name}` goes on"
    return f"goal {name} is {goal.state}, with {at_work}{going_on}"


def _timer_warning(home: Home, goal: goals.Goal) -> str:
    if goal.is_hosted or Heartbeat(home, home.clock()).state == "alive":
        return ""
    return (
        f"no timer is ticking, so nothing will wake it; run `assist goal run {goal.name}` or `assist schedule install`"
    )
