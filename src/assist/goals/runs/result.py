"""Which result a run gets: a pure function. The first row that fits wins."""

from __future__ import annotations

import re

from assist.agents.trouble import CREDIT, LAUNCH, LIMIT, LOGIN, TRY_LATER
from assist.goals.causes import Cause, cause
from assist.goals.runs.run import Run
from assist.goals.sessions.recorder import Summary
from assist.goals.sessions.report import MOST_ADDED_STEPS, Report
from assist.hints import Literal
from assist.shell import CANNOT_RUN
from assist.text import fold, last_line

Result = Literal["done", "split", "blocked", "rejected", "progress", "deferred", "fruitless", "stopped"]

_TROUBLES = {LOGIN: "not-logged-in", CREDIT: "no-credit", LAUNCH: "cannot-launch"}


class Meanwhile:
    """What has become of the run's step and goal while it was at work."""

    def __init__(self, is_dropped: bool = False, is_blocked: bool = False, is_split: bool = False) -> None:
        self.is_dropped = is_dropped
        self.is_blocked = is_blocked  # by `goal block`, or by a file from which the table will read the question
        self.is_split = is_split


class Outcome:
    def __init__(self, result: Result, question: Cause | None = None, obstacle: Cause | None = None) -> None:
        self.result = result
        self.question = question
        self.obstacle = obstacle  # what no further run can get past


def decide(run: Run, summary: Summary, meanwhile: Meanwhile, has_cli: bool) -> Outcome:
    question = _question(run, Report(summary.report))
    if run.claims_done and not run.found.rejection:
        return Outcome("done", question)
    if run.is_stopped or meanwhile.is_dropped:
        return Outcome("stopped", question, run.found.obstacle)
    obstacle = run.found.obstacle or _obstacle(run, summary, has_cli)
    if question or obstacle or meanwhile.is_blocked:
        return Outcome("blocked", question, obstacle)
    if run.claims_done:
        return Outcome("rejected")
    if meanwhile.is_split:
        return Outcome("split")
    if met_a_limit(summary):
        return Outcome("deferred")
    return Outcome("progress" if run.found.has_changed else "fruitless")


def is_denied(run: Run) -> bool:
    return bool(run.denied) and run.found.has_changed is False


def met_a_limit(summary: Summary) -> bool:
    was_ended = bool(summary.ended_for) or summary.exit is None or summary.exit > 128
    return summary.exit == TRY_LATER or summary.trouble == LIMIT or (summary.is_limited and was_ended)


def did_work(run: Run, summary: Summary) -> bool:
    return summary.did_work or bool(run.found.has_changed or run.found.erased or summary.report)


def _question(run: Run, report: Report) -> Cause | None:
    """One answer settles all that it has asked."""
    left = run.found.question
    asked = " ".join(
        dict.fromkeys(filter(None, [report.need, left.facts["text"] if left and left.kind == "question" else ""]))
    )
    if report.left_over:
        return cause("too-many-steps", text=asked, most=MOST_ADDED_STEPS, count=len(report.left_over), step=run.step)
    if left and left.kind != "question":
        return left.but(facts={**left.facts, "text": asked})
    return cause("question", text=asked) if asked else None


def _obstacle(run: Run, summary: Summary, has_cli: bool) -> Cause | None:
    if summary.trouble in _TROUBLES:
        return cause(_TROUBLES[summary.trouble], said=summary.cause)
    if run.exit in CANNOT_RUN and not did_work(run, summary):
        return cause(_TROUBLES[LAUNCH], said=last_line(run.said))
    if not is_denied(run) or met_a_limit(summary):
        return None
    to_allow = map(_beginning, summary.denied_commands[:5])
    return cause("denied" if has_cli else "runner-denied", *to_allow, denied="\n".join(map(fold, summary.denied[:5])))


def _beginning(command: str) -> str:
    """A short command whole, and of another the words before any quote: `--allow` must match it when it is typed."""
    found = re.match(r"""[^\n]{1,120}\Z|[^\n'"]{1,120}(?=\s)""", command)
    return found[0].strip() if found else command
