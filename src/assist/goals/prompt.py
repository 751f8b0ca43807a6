"""What a woken agent is told, and the report lines with which it answers."""

from __future__ import annotations

import re

from assist.book.task import Task
from assist.book.values import VALUE_LIMIT
from assist.goals.goal import Goal
from assist.goals.steps import Steps
from assist.text import clip, fold, last_line, quote, without_colours
from assist.timing.instants import to_text

MOST_ADDED_STEPS = 50
_LISTED = 10

_LIMITS = """\
Limits
- Do this step only. Later steps get sessions of their own.
- Do not restart services, change global settings or start daemons.
- Do not end or message other sessions, and do not touch anyone else's locks.
- Nobody is here to answer a question. If you need a person, report that you are blocked."""

# The token never stands beside a verb here, and users' text is quoted mid-line, so an echo forms no report.
_REPORT_LINES = """\
How to report
End your output with one or more of these lines, each on a line of its own, with this run's token for <token>:
  ASSIST <token> done
  ASSIST <token> blocked: <one sentence saying what the person must do>
  ASSIST <token> before: <a step that must come before this one>
  ASSIST <token> after: <a step to follow this one>
A run that neither finishes its step, puts a step before it nor blocks counts as a failure.
This run's token is: {token}"""


class Report:
    """The report lines in an agent's output. `rest` is the output without them."""

    def __init__(self, output: str, token: str) -> None:
        # Agents dress such lines up as Markdown. A sentence that goes on after `done` is talk about a report.
        start = rf"^[^\w\n]{{0,12}}(?:\d+[.)] *)?ASSIST +<?{re.escape(token)}>?[ :*`]+"
        line = re.compile(rf"{start}(done(?=[*`.! \r]*$|[*`]*:)|blocked|before|after)\b[*`]*:?(.*)$", re.I | re.M)
        output = without_colours(output)
        said = _once([(verb.lower(), _undressed(text)) for verb, text in line.findall(output)])
        self.rest = line.sub("", output)
        self.done = any(verb == "done" for verb, _ in said)
        self.need = next((text or _NO_REASON for verb, text in reversed(said) if verb == "blocked"), "")
        self.before = [text for verb, text in said if verb == "before" and text][:MOST_ADDED_STEPS]
        self.after = [text for verb, text in said if verb == "after" and text][:MOST_ADDED_STEPS]


def _once(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Some CLIs print their last message twice."""
    half = lines[: len(lines) // 2]
    return half if lines == half * 2 else lines


_NO_REASON = "The agent stopped without saying why; read the goal's log."


def report_lines(token: str) -> str:
    return _REPORT_LINES.format(token=token)


def prompt(goal: Goal, steps: Steps, step: Task, how_to_report: str) -> str:
    finished = [each for each in steps.all if not each.is_open]
    later = [each for each in steps.open if each.id != step.id]
    runs = [
        f"- {to_text(run.started)} on {quote(run.title)}: {run.result}"
        + (f"; it last said {quote(last_line(run.output), 400)}" if run.output else "")
        for run in goal.runs[-_LISTED:]
        if run.result
    ]
    parts = [
        f"You are working unattended on the goal {quote(goal.name)}, in the folder {_whole(goal.dir)}.",
        f"Objective: {_whole(goal.objective)}" if goal.objective else "",
        f"Your step (task {step.id}): {_whole(step.title)}",
        f"Notes on the step: {_whole(step.action)}" if step.action else "",
        _titles("Steps already done", finished[-_LISTED:]),
        "\n".join(["Earlier runs", *runs]) if runs else "",
        _titles("Steps to come, which are not yours", later[:_LISTED]),
        f"These domains are already held for you, so do not claim or release them: {', '.join(goal.domains)}",
        _LIMITS,
        how_to_report,
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _titles(heading: str, steps: list[Task]) -> str:
    return "\n".join([heading, *(f"- {quote(step.title)}" for step in steps)]) if steps else ""


def _whole(text: str) -> str:
    return quote(text, VALUE_LIMIT)


def _undressed(text: str) -> str:
    text = fold(text)
    for mark in ("**", "`"):
        text = text.removesuffix(mark) if text.count(mark) % 2 else text
    return clip(text.strip(), 1000)
