"""`goal rehearse`: one tiny real run in a scratch folder, to learn before the night whether the agent can work."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping

from assist.agents.trouble import CREDIT, LAUNCH, LIMIT, LOGIN, TRY_LATER
from assist.errors import Invalid
from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.goals.runs.run import Run
from assist.goals.sessions.executor import Executor
from assist.goals.sessions.recorder import Summary, summary_of
from assist.goals.sessions.report import Report
from assist.goals.sessions.transcript import Transcript
from assist.goals.views.prompt import REPORT_LINES
from assist.home import Home
from assist.shell import CANNOT_RUN, Command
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

    def __init__(self, goal: Goal, agent: Command, summary: Summary, output: str, has_written: bool) -> None:
        self._goal, self._summary = goal, summary
        self.output = output
        has_reported = Report(summary.report).done
        has_answered = has_written or has_reported or summary.did_work
        self._is_missing = bool(agent.start_error) or (summary.exit in CANNOT_RUN and not has_answered)
        self.findings: dict[str, bool | None] = {
            "start": not (self._is_missing or summary.trouble == LAUNCH),
            "login": has_answered or (False if summary.trouble in (LOGIN, CREDIT) else None),
            "write": has_written,
            "report": has_reported,
        }
        denied = f"it was denied {', '.join(summary.denied)}" if summary.denied else ""
        self.cause = summary.cause or denied or (f"it {agent.failure}" if agent.failure else "")

    @property
    def has_passed(self) -> bool:
        return all(self.findings.values())

    @property
    def advice(self) -> str:
        """What to do about the first thing that went wrong."""
        summary, is_runner = self._summary, not self._goal.agent
        options = "--runner" if is_runner else "--model or --agent-arg"
        caveat = "; a rehearsal runs in an empty folder, so name the runner's files by full paths" if is_runner else ""
        if self.has_passed:
            return ""
        if self._is_missing:
            path = "see that the program is on the timer's PATH, which `assist schedule install` takes from your shell"
            return path + caveat
        if summary.trouble == LOGIN:
            return "log in to the agent, or put its key in an --env-file: the timer has none of your shell's variables"
        if summary.trouble == CREDIT:
            return "add credit to the agent's account, or put another account's key in an --env-file"
        if summary.trouble == LIMIT or summary.exit == TRY_LATER:
            return "try again once the limit has ended; the goal itself would wait for that"
        if summary.exit != 0 and not summary.denied:
            return f"mend what it complains of, in the agent's own settings or the goal's {options}{caveat}"
        if not self.findings["write"]:
            return f"see that the agent may write files without asking, in its own settings or the goal's {options}"
        if is_runner:
            return "see that the --runner gives its stdin to the agent as the prompt, and prints the agent's answer"
        return "the agent did not end with the report line that its prompt asks for; try another --model"

    def as_json(self) -> dict[str, object]:
        texts = {"cause": self.cause or None, "output": self.output or None}
        return {**self.findings, **texts, "cost": self._summary.cost, "advice": self.advice or None}


def rehearse(home: Home, name: str, environment: Mapping[str, str]) -> Rehearsal:
    """`environment` is the timer's. Neither the goal nor its folder is changed."""
    home.require_person("goal rehearse")
    if (goal := goals.read(home, name)).is_hosted:
        raise Invalid(f"goal {name} has no --agent or --runner to rehearse")
    goal.timeout = _TIMEOUT
    run = Run(token=machine.random_hex(12), step="", budget=goal.max_cost or None)
    with tempfile.TemporaryDirectory(prefix="assist-") as folder, tempfile.TemporaryDirectory(prefix="assist-") as root:
        scratch = Home(root, home.clock)
        executor = Executor(scratch, goal, paths.real(folder), [folder], None, environment)
        agent = executor.agent(run, _PROMPT + REPORT_LINES.format(token=run.token) + "\n", [], "")
        summary = summary_of(scratch, goal, run.token)
        output = last_lines(Transcript(scratch, name, run.token).ending(2000).encode(), 2000)
        return Rehearsal(goal, agent, summary, output, has_written=paths.is_file(f"{folder}/{FILE}"))
