"""`goal rehearse`: one tiny real run in a scratch folder, to learn before the night whether the agent can work."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping

from assist.errors import Invalid
from assist.goals import goal as goals
from assist.goals.goal import AgentRun
from assist.goals.launch import Launcher
from assist.goals.prompt import REPORT_LINES
from assist.goals.recorder import summary_of
from assist.goals.report import Report
from assist.goals.transcript import Transcript
from assist.home import Home
from assist.shell import CANNOT_RUN
from assist.system import machine, paths
from assist.text import last_lines

FILE = "rehearsal.txt"
_TIMEOUT = "5m"
_PROMPT = f"""\
This is a rehearsal, to see whether you can work unattended. In the current folder, create the file {FILE} \
with the word "ready" in it. Do nothing else, then report that you are done.

"""


class Rehearsal:
    """`findings` says for each ability whether the agent has it; None if the run could not tell."""

    def __init__(self, findings: dict[str, bool | None], cause: str, output: str, cost: float | None = None) -> None:
        self.findings = findings
        self.cause = cause
        self.output = output
        self.cost = cost

    @property
    def has_passed(self) -> bool:
        return all(self.findings.values())

    def as_json(self) -> dict[str, object]:
        return {**self.findings, "cause": self.cause or None, "output": self.output or None, "cost": self.cost}


def rehearse(home: Home, name: str, environment: Mapping[str, str]) -> Rehearsal:
    """`environment` is the timer's. Neither the goal nor its folder is changed."""
    home.require_person("goal rehearse")
    if (goal := goals.read(home, name)).is_hosted:
        raise Invalid(f"goal {name} has no --agent or --runner to rehearse")
    goal.timeout = _TIMEOUT
    run = AgentRun(token=machine.random_hex(12), step="", budget=goal.max_cost or None)
    with tempfile.TemporaryDirectory(prefix="assist-") as folder, tempfile.TemporaryDirectory(prefix="assist-") as root:
        scratch = Home(root, home.clock)
        launcher = Launcher(scratch, goal, paths.real(folder), None, environment)
        agent = launcher.agent(run, _PROMPT + REPORT_LINES.format(token=run.token) + "\n", [], "")
        summary = summary_of(scratch, goal, run.token, launcher.mask)
        output = last_lines(Transcript(scratch, name, run.token).ending(2000).encode(), 2000)
        has_written, has_reported = paths.is_file(f"{folder}/{FILE}"), Report(summary.report).done
    has_answered = has_written or has_reported or summary.did_work
    is_started = not (
        agent.start_error or summary.trouble == "launch" or (summary.exit in CANNOT_RUN and not has_answered)
    )
    is_logged_in = True if has_answered else False if summary.trouble in ("login", "credit") else None
    findings = {"start": is_started, "login": is_logged_in, "write": has_written, "report": has_reported}
    denied = f"it was denied {', '.join(summary.denied)}" if summary.denied else ""
    return Rehearsal(
        findings, summary.cause or denied or (agent.failure and f"it {agent.failure}"), output, summary.cost
    )
