"""The result of a run, and what the goal keeps of it."""

from __future__ import annotations

import re

from assist.agents.trouble import CREDIT, LAUNCH, LIMIT, LOGIN, TRY_LATER
from assist.goals import machine_limits
from assist.goals.goal import AgentRun, Goal, Spending, StepRecord
from assist.goals.recorder import Summary
from assist.goals.report import MOST_ADDED_STEPS, Report
from assist.goals.steps import Steps
from assist.goals.workplace import Work
from assist.hints import Literal
from assist.home import Home
from assist.shell import CANNOT_RUN
from assist.system import paths
from assist.text import last_line, quote, shell_words
from assist.timing.instants import MINUTE

Result = Literal["done", "split", "blocked", "rejected", "progress", "deferred", "fruitless", "stopped"]

WORDS = {
    "done": "finished it",
    "split": "put steps before it",
    "blocked": "needs a person",
    "rejected": "said done, but failed its verification",
    "progress": "made progress",
    "deferred": "met a limit, and will be tried again",
    "fruitless": "got nowhere",
    "stopped": "was stopped",
}
_TROUBLES = {LOGIN: "is not logged in", CREDIT: "has no credit", LAUNCH: "cannot be started"}
_MOST_LISTED = 200


class Ending:
    """All that is known of how a run ended."""

    def __init__(self, summary: Summary, report: Report) -> None:
        self.summary = summary
        self.report = report
        self.work = Work()
        self.claims_done = False
        self.failure = ""  # why that claim is rejected
        self.conflicts: list[str] = []
        self.verified: bool | None = None
        self.is_flaky = False

    @property
    def is_denied(self) -> bool:
        return bool(self.summary.denied) and self.work.is_known and not self.work.is_something

    @property
    def met_a_limit(self) -> bool:
        summary = self.summary
        was_ended = bool(summary.ended_for) or summary.exit is None or summary.exit > 128
        return summary.exit == TRY_LATER or summary.trouble == LIMIT or (summary.is_limited and was_ended)

    @property
    def did_work(self) -> bool:
        return self.summary.did_work or self.work.is_something or bool(self.summary.report)


def decide(home: Home, goal: Goal, steps: Steps, run: AgentRun, ending: Ending) -> None:
    """Gives the run its result, and changes the goal to match. It touches no task."""
    record, step = goal.record(run.step), steps.get(run.step)
    is_accepted = ending.claims_done and not ending.failure
    is_stopped = not is_accepted and (run.is_stopped or bool(step and step.closed_as == "dropped"))
    obstacle = "" if is_accepted or is_stopped else _obstacle(goal, run, ending)
    asked = dict.fromkeys([ending.report.need, ending.work.question, _overflow(run, ending.report)])
    question = " ".join(filter(None, asked))
    if is_accepted:
        result: Result = "done"
    elif is_stopped:
        result = "stopped"
    elif question or obstacle or _was_blocked_meanwhile(goal, record):
        result = "blocked"
    else:
        result = _result_of_unfinished(goal, steps, run, ending)
    run.result, run.held_up = result, ""
    run.verified = None if is_stopped else ending.verified
    run.is_flaky, run.commits = ending.is_flaky, ending.work.commits
    run.is_free = result == "deferred" and not ending.did_work
    last_words = last_line(ending.failure) if result == "rejected" else " ".join(filter(None, [question, obstacle]))
    run.output = "\n".join(filter(None, [run.output, last_words]))
    _set_rest(home, goal, run, ending)
    _account(goal, record, run, ending)
    if (question or obstacle) and not goal.is_closed:
        stays_open = not is_accepted or bool(step and step.recur != "once")
        record.question = last_words if question and stays_open else ""
        others_can_go_on = record.question and (goal.parallel > 1 or steps.stand_by)
        if obstacle or not others_can_go_on:
            goal.become("blocked", home.clock(), last_words)


def _was_blocked_meanwhile(goal: Goal, record: StepRecord) -> bool:
    """By `goal block`, or by a file in the folder, from which the table will read the question."""
    has_need_file = not goal.branch and paths.is_taken(goal.need_file)
    return has_need_file or bool(record.question) or (goal.state == "blocked" and goal.parallel == 1)


def _result_of_unfinished(goal: Goal, steps: Steps, run: AgentRun, ending: Ending) -> Result:
    if ending.failure:
        return "rejected"
    has_moved_back = (steps.position(run.step) or 0) > run.steps_before
    # With several lanes, another run may have added steps ahead of it, for which it does not wait.
    if has_moved_back and not (goal.parallel > 1 and steps.is_in_turn(run.step)):
        return "split"
    if ending.met_a_limit:
        return "deferred"
    return "progress" if ending.work.is_something else "fruitless"


def _obstacle(goal: Goal, run: AgentRun, ending: Ending) -> str:
    """What no further run can get past."""
    summary = ending.summary
    if summary.trouble in _TROUBLES:
        return f"The agent {_TROUBLES[summary.trouble]}: {quote(summary.cause, 400)}."
    if run.exit in CANNOT_RUN and not ending.did_work:
        return f"The agent {_TROUBLES[LAUNCH]}: {quote(last_line(run.output), 400)}."
    if not ending.is_denied or ending.met_a_limit:
        return ""
    denied = ", ".join(quote(each, 120) for each in summary.denied[:5])
    allow = [word for command in summary.denied_commands[:5] for word in ("--allow", _beginning(command))]
    if not goal.agent:
        fix = f"allow it in the runner's own flags, or use --agent and {shell_words(*allow) or '--allow CMD'}"
    else:
        run.to_allow = allow
        fix = f"if it needs that, start the goal again with {shell_words(*allow) or '--allow CMD or --agent-arg'}"
    return f"The agent was denied {denied} and changed nothing; {fix}."


def _beginning(command: str) -> str:
    """A short command whole, and of another the words before any quote: `--allow` must match it when it is typed."""
    found = re.match(r"""[^\n]{1,120}\Z|[^\n'"]{1,120}(?=\s)""", command)
    return found[0].strip() if found else command


def _overflow(run: AgentRun, report: Report) -> str:
    if not report.left_over:
        return ""
    return (
        f"A run may add {MOST_ADDED_STEPS} steps before its own and as many after, and this one reported "
        f"{len(report.left_over)} more; `assist tasks show {run.step}` lists them."
    )


def _set_rest(home: Home, goal: Goal, run: AgentRun, ending: Ending) -> None:
    summary = ending.summary
    # A run whose recorder was killed may have been fine, so the next need not wait.
    if (run.result == "fruitless" and summary.is_whole) or (ending.met_a_limit and run.result != "stopped"):
        run.rest_until = goal.next_slot(run.ended)
    if ending.met_a_limit and summary.resets_at:
        # After a second limit in a row it waits a minute at least: the service may be wrong about its reset.
        earliest = run.ended + MINUTE if goal.deferrals else run.ended
        run.rest_until = min(max(summary.resets_at, earliest), run.ended + machine_limits.LONGEST_REST)
    if ending.met_a_limit and summary.exit != TRY_LATER:
        # If the service names no reset, our guess must not cut short one that it named before.
        known = 0 if summary.resets_at else machine_limits.account_rests_until(home, goal, run.ended)
        machine_limits.note_limit(home, goal, max(run.rest_until, known))
    elif ending.did_work and not ending.met_a_limit:
        # A person's wake may get through before a limit was to end. Another lane's run may have begun before it.
        for earlier in goal.runs:
            if earlier.rest_until > run.started and earlier.result == "deferred" and goal.parallel == 1:
                earlier.rest_until = 0
                machine_limits.lift_limit(home, goal)


def _account(goal: Goal, record: StepRecord, run: AgentRun, ending: Ending) -> None:
    record.spent = record.spent or Spending()
    record.spent.add(run)
    goal.total.add(run)
    if run.start_number == goal.start_number:
        goal.spent.add(run)
    goal.deferrals = goal.deferrals + 1 if run.result == "deferred" else 0
    record.result, record.verified, record.is_flaky, record.remark = run.result, run.verified, run.is_flaky, run.remark
    record.seconds += run.seconds
    record.commits = [*record.commits, *run.commits][-_MOST_LISTED:]
    is_landed = goal.branch and run.result == "done"  # its commit has all that the step's runs did
    record.files = sorted({*([] if is_landed else record.files), *ending.work.files})[:_MOST_LISTED]
    if run.result == "done":
        record.results, record.failure, record.last_done = [], "", run.as_of
        record.conflicts = []
        goal.has_landed = goal.branch
    elif run.result != "deferred":
        record.results.append(run.result)
        record.failure = ending.failure or record.failure
    if ending.conflicts:
        record.conflicts.append(ending.conflicts)
        goal.conflicted = list(dict.fromkeys([*ending.conflicts, *goal.conflicted]))[:_MOST_LISTED]
