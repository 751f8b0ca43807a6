"""Runs what a step must pass, on its work and on the two mixtures of that with what was there before."""

from __future__ import annotations

import re
from collections.abc import Callable

from assist.errors import Invalid
from assist.goals.causes import Cause, cause
from assist.goals.evidence.check_files import RUNS_DOCTESTS, CheckFiles
from assist.goals.evidence.proofs import Proof
from assist.goals.evidence.rule import Observed, evidence_of
from assist.goals.goal import Goal
from assist.goals.sessions import confinement
from assist.goals.sessions.executor import Executor
from assist.goals.work import patches
from assist.goals.work.changes import SUBMODULE, Changes, Versions, news, olds, without
from assist.goals.work.place import Place, Watched
from assist.goals.work.worktree import Worktree
from assist.shell import CANNOT_RUN
from assist.system import paths
from assist.text import clip, last_line, printable, quote

_OUTPUT_KEPT = 4000
_LINES_SHOWN = 30


class Trial:
    def __init__(self, failure: Cause | None = None, is_flaky: bool = False, said: str = "") -> None:
        self.failure = failure
        self.is_flaky = is_flaky
        self.said = said  # its last line


class Verdict:
    """Of all that a step must pass."""

    def __init__(self) -> None:
        self.seen = Observed()
        self.is_flaky = False
        self.rejection: Cause | None = None
        self.of_check: Trial | None = None  # if the last command of trial 1 was the goal's check
        self.second_failure: Cause | None = None
        self.local_command = ""  # a `--verify` that has just been seen to test the lane's own files
        self.of_the_check: Changes = {}  # the step's changes to the check


class Stopped(Exception):
    """A person ended the command, so its failure says nothing."""


class Bench:
    """Runs commands in a place, and counts them."""

    def __init__(self, executor: Callable[[], Executor], place: Place, is_stopped: Callable[[], bool]) -> None:
        self.place = place
        self.runs = 0
        self._executor = executor
        self._is_stopped = is_stopped

    def verify(self, goal: Goal, to_pass: list[Proof], changes: Changes | None) -> Verdict:
        """`changes` are the step's, if they are known."""
        verdict, place = Verdict(), self.place
        seen = verdict.seen
        seen.has_changed, seen.has_check = changes != {}, bool(to_pass)
        seen.was_failing = any(each.patrol_check or (each.is_goals_check and goal.check_failure) for each in to_pass)
        seen.is_elsewhere = goal.check_is_elsewhere and all(proof.is_goals_check for proof in to_pass)
        if not to_pass:
            return verdict
        place.forget_compiled(changes or ())
        self._first(goal, to_pass, verdict)
        if verdict.rejection or not (changes and isinstance(place, Watched)):
            return verdict
        table = check_files(goal, to_pass)
        of_check = {path: change for path, change in changes.items() if path in table}
        weakened = table.weakened(changes, place.store.contents(table.to_read(changes)))
        with_examples = [path for path in weakened if path.endswith(".py") and path not in table]
        if with_examples and not _runs_doctests(place, to_pass, changes):
            weakened = [path for path in weakened if path not in with_examples]
        seen.is_weakened = bool(weakened)
        verdict.of_the_check = {**{path: changes[path] for path in weakened}, **of_check}
        if seen.first and of_check:
            verdict.second_failure = self.swapped(olds(of_check), to_pass, tries=2)
            seen.second = not verdict.second_failure
            code = olds(without(changes, [*of_check, *place.rewritten(changes)]))
            if seen.second and code and not (weakened or seen.was_failing):
                seen.third = not self.swapped(code, to_pass, tries=2 if seen.is_elsewhere else 1)
        is_unproved = not (to_pass[0].is_goals_check or to_pass[0].patrol_check or goal.check == to_pass[0].command)
        if is_unproved and evidence_of(seen) == "passes" and to_pass[0].command not in goal.local_commands:
            seen.is_elsewhere = self.passes_without_code(goal, to_pass[0], olds(changes))
            verdict.local_command = "" if seen.is_elsewhere else to_pass[0].command
        return verdict

    def passes_without_code(self, goal: Goal, proof: Proof, undone: Versions) -> bool:
        """Then it does not test this lane's files. Taking `undone` back first spares most commands a whole rebuild."""
        if not isinstance(place := self.place, Worktree) or (undone and self.swapped(undone, [proof], tries=1)):
            return False
        table, everything = check_files(goal, [proof]), news(place.store.differences("", place.head))
        code = {path: "" for path, version in everything.items() if path not in table and version[:6] != SUBMODULE}
        return bool(code) and not self.swapped({**undone, **code}, [proof], tries=1)

    def swapped(self, versions: Versions, to_pass: list[Proof], tries: int) -> Cause | None:
        """How the commands fail with those files in place, if they do. One that cannot start has failed."""
        assert isinstance(self.place, Watched)
        with self.place.swapped(versions):
            trials = (self.attempt(proof, tries, must_start=False) for proof in to_pass)
            return next((trial.failure for trial in trials if trial.failure), None)

    def attempt(self, proof: Proof, tries: int, must_start: bool = True, is_confined: bool = True) -> Trial:
        """Raises `Invalid` if the command cannot start, which no agent can be asked to mend."""
        folder, timeout, executor = "", "", self._executor()
        executor.is_confining = executor.is_confining and is_confined
        if check := proof.patrol_check:
            folder, timeout = _counterpart(self.place, check.repo or self.place.home.root), check.timeout
        for number in range(tries):
            self.runs += 1
            with self.place.checking():
                command = executor.command(proof.command, folder, timeout)
            output = command.output(_OUTPUT_KEPT)
            if must_start and (command.start_error or command.child.code in CANNOT_RUN):
                raise Invalid(f"{quote(proof.command)} cannot be run: it {command.failure}")
            if not command.failure:
                return Trial(is_flaky=number > 0, said=last_line(output))
            if self._is_stopped():
                raise Stopped
        kind = ("check-timed-out" if timeout else "timed-out") if command.child.timed_out else "failed"
        failure = cause(kind, command=proof.command, code=command.child.code, output=output)
        if executor.is_confining and (path := confinement.denied_in(output)):
            failure.facts.update(denied=path, writable=confinement.folder_for(path))
        return Trial(failure, said=last_line(output))

    def _first(self, goal: Goal, to_pass: list[Proof], verdict: Verdict) -> None:
        for proof in to_pass:
            is_binding = proof.is_binding(goal)
            trial = self.attempt(proof, 2 if is_binding else 1)
            verdict.of_check = trial if proof.runs(goal, goal.check) else None
            verdict.seen.first = not trial.failure
            verdict.is_flaky = verdict.is_flaky or trial.is_flaky
            if trial.failure:
                verdict.rejection = trial.failure if is_binding else None
                return


def check_files(goal: Goal, to_pass: list[Proof]) -> CheckFiles:
    return CheckFiles(goal.check_files, (proof.command for proof in to_pass), goal.subfolder)


def changed_lines(place: Place, changes: Changes, mask: Callable[[str], str]) -> list[str]:
    """For a person to read. Files that were only added come last, since they weaken nothing."""
    assert isinstance(place, Watched)
    added = {path: change for path, change in changes.items() if not change[0]}
    text = "".join(
        patches.as_text(place.store, each, "--unified=0") for each in (without(changes, added), added) if each
    )
    lines = []
    for line in printable(mask(text)).splitlines():
        if line.startswith("diff --git "):
            lines.append(f"{line.rpartition(' b/')[2]}:")
        elif line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- ")):
            lines.append(clip(line.expandtabs(4), 200))
    return lines[:_LINES_SHOWN] + [f"… and {len(lines) - _LINES_SHOWN} more lines"] * (len(lines) > _LINES_SHOWN)


def _runs_doctests(place: Watched, to_pass: list[Proof], changes: Changes) -> bool:
    """Now, or before the step."""
    before = (text.decode(errors="replace") for text in place.store.contents(olds(changes).values()).values())
    lines = (line for text in (*(proof.command for proof in to_pass), *before) for line in text.splitlines())
    if any(re.search(RUNS_DOCTESTS, line) for line in lines):
        return True
    return place.store.git.attempt("grep", "-qIE", RUNS_DOCTESTS, place.look().tree).code != 1


def _counterpart(place: Place, folder: str) -> str:
    """In a worktree, the folder that stands for one of the person's checkout."""
    top = place.goal.top
    return place.top + folder[len(top) :] if place.goal.branch and paths.is_within(folder, top) else folder
