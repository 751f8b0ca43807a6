"""What follows from the trials, for the run and for its goal."""

from __future__ import annotations

from assist.goals.causes import Cause, cause
from assist.goals.evidence.check_files import is_setting
from assist.goals.evidence.proofs import Proof
from assist.goals.evidence.rule import VERIFIED, evidence_of
from assist.goals.evidence.trials import Bench, Verdict, changed_lines
from assist.goals.goal import Goal
from assist.goals.runs.run import Run
from assist.goals.sessions import secrets
from assist.goals.work.place import EditedMeanwhile

_REPEATS = 3
_MOST_REMEMBERED = 20


def try_work(bench: Bench, goal: Goal, run: Run, to_pass: list[Proof]) -> Verdict:
    """The trials begin again if the person has saved a swapped file meanwhile."""
    for _ in range(_REPEATS - 1):
        try:
            return bench.verify(goal, to_pass, bench.place.changes_of_step(goal, run))
        except EditedMeanwhile:
            continue
    return bench.verify(goal, to_pass, bench.place.changes_of_step(goal, run))


def note_verdict(bench: Bench, goal: Goal, run: Run, verdict: Verdict) -> None:
    """Gives the run its evidence, or the reason why its work is not accepted."""
    state, seen = goal.state_of(run.step), verdict.seen
    seen.has_own_verification = bool(state.verification)
    run.check_runs += bench.runs
    run.is_flaky = verdict.is_flaky
    evidence, rejection = evidence_of(seen), verdict.rejection
    if evidence == "check-changed" and not rejection:
        names = bench.place.shown(list(verdict.of_the_check))
        run.changed_check = changed_lines(bench.place, verdict.of_the_check, secrets.mask_for(goal))
        is_its_purpose = run.mends_a_check or run.is_repair
        is_allowed = is_its_purpose and state.may_change and set(names).issubset(state.may_change)
        run.reason = run.reason or (state.reason if is_allowed else "")
        if not run.reason:
            rejection = _unexplained(names, verdict)
        elif is_its_purpose and not is_allowed:
            run.claims_done = False
            run.found = run.found.but(question=cause("may-it-change", *names, reason=run.reason))
    run.found = run.found.but(rejection=rejection)
    is_accepted = run.claims_done and not rejection
    run.evidence = evidence if is_accepted else ""
    run.verified = False if rejection else (is_accepted and evidence in VERIFIED) or None
    goal.check_is_current = False
    if is_accepted:
        if evidence == "check-changed":
            goal.explained = sorted({*goal.explained, *verdict.of_the_check})
        elif any(old or is_setting(path) or not seen.first for path, (old, _) in verdict.of_the_check.items()):
            goal.has_unjudged_change = True
        goal.local_commands = [*goal.local_commands, *filter(None, [verdict.local_command])][-_MOST_REMEMBERED:]
        run.remarks += [cause("verify-is-elsewhere")] * (seen.is_elsewhere and not verdict.of_check)
        goal.check_is_elsewhere = goal.check_is_elsewhere and not (seen.is_elsewhere and seen.third is False)
    # Work that is not accepted is not on the branch. Nor does a check count as passing that was bent to it.
    if verdict.of_check and (is_accepted or (verdict.rejection and not goal.branch)):
        goal.note_check(verdict.of_check.failure, is_current=not goal.branch and not goal.has_unjudged_change)


def _unexplained(names: list[str], verdict: Verdict) -> Cause:
    return cause("check-changed" if verdict.second_failure else "tests-removed", *names).but(
        behind=verdict.second_failure
    )
