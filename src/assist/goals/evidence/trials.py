"""Running a command that verifies."""

from __future__ import annotations

from collections.abc import Callable

from assist.errors import Invalid
from assist.goals.causes import Cause, cause
from assist.goals.evidence.proofs import Proof
from assist.goals.goal import Goal
from assist.goals.sessions.executor import Executor
from assist.goals.work.place import Place
from assist.shell import CANNOT_RUN
from assist.system import paths
from assist.text import quote

_OUTPUT_KEPT = 4000


class Trial:
    def __init__(self, failure: Cause | None = None, is_flaky: bool = False) -> None:
        self.failure = failure
        self.is_flaky = is_flaky


class Stopped(Exception):
    """A person ended the command, so its failure says nothing."""


class Verdict:
    """Of all that a step must pass."""

    def __init__(self) -> None:
        self.verified: bool | None = None
        self.is_flaky = False
        self.rejection: Cause | None = None
        self.of_check: Trial | None = None  # if the last command was the goal's check


def verify(
    executor: Callable[[], Executor], place: Place, goal: Goal, to_pass: list[Proof], is_stopped: Callable[[], bool]
) -> Verdict:
    verdict = Verdict()
    for proof in to_pass:
        is_binding = proof.is_binding(goal)
        trial = attempt(executor(), place, proof, 2 if is_binding else 1, is_stopped)
        verdict.of_check = trial if proof.runs(goal, goal.check) else None
        if trial.failure:
            if is_binding:
                verdict.verified, verdict.rejection = False, trial.failure
            break
        verdict.verified = True
        verdict.is_flaky = verdict.is_flaky or trial.is_flaky
    return verdict


def attempt(executor: Executor, place: Place, proof: Proof, tries: int, is_stopped: Callable[[], bool]) -> Trial:
    """Raises `Invalid` if the command cannot start, which no agent can be asked to mend."""
    folder, timeout = "", ""
    if check := proof.patrol_check:
        folder, timeout = _counterpart(place, check.repo or place.home.root), check.timeout
    for number in range(tries):
        with place.checking():
            command = executor.command(proof.command, folder, timeout)
        if command.start_error or command.child.code in CANNOT_RUN:
            raise Invalid(f"{quote(proof.command)} cannot be run: it {command.failure}")
        if not command.failure:
            return Trial(is_flaky=number > 0)
        if is_stopped():
            raise Stopped
    kind = ("check-timed-out" if timeout else "timed-out") if command.child.timed_out else "failed"
    return Trial(cause(kind, command=proof.command, code=command.child.code, output=command.output(_OUTPUT_KEPT)))


def _counterpart(place: Place, folder: str) -> str:
    """In a worktree, the folder that stands for one of the person's checkout."""
    top = place.goal.top
    return place.top + folder[len(top) :] if place.goal.branch and paths.is_within(folder, top) else folder
