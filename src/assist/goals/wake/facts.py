"""Gathers what the wake table needs to know, and says which locks a lane takes."""

from __future__ import annotations

from itertools import takewhile

from assist import locks
from assist.due.survey import Survey
from assist.errors import Invalid, describe
from assist.events.sources import CHECK_FAILED
from assist.goals import goal as goals
from assist.goals.causes import Cause, cause
from assist.goals.goal import Goal
from assist.goals.steps import Steps
from assist.goals.wake import machine_limits
from assist.goals.wake.table import Facts
from assist.home import Home
from assist.system import abilities, files, paths, trust
from assist.timing.instants import CLOCK_TOLERANCE, DAY


def gather(survey: Survey, goal: Goal, steps: Steps) -> Facts:
    """All but who holds the locks, and what only a wake knows."""
    home, facts = survey.home, Facts(survey.now)
    facts.stands_by = steps.stand_by and not goal.is_closed
    if facts.stands_by:  # lanes end their runs in any order, but begin them in the order of their numbers
        latest = takewhile(lambda run: run.started > survey.now - DAY or not run.token, goals.runs_of(home, goal))
        facts.today = [run for run in latest if run.token and run.started <= survey.now + CLOCK_TOLERANCE]
    if goal.is_closed:
        return facts
    facts.in_turn = list(map(survey.judge, steps.in_turn()))
    facts.has_repaired = any(step.origin == goal.repair_origin for step in steps.all)
    facts.account_rests_until = machine_limits.account_rests_until(home, goal, survey.now)
    facts.need = need_in_folder(goal)
    doubt = steps.doubt()
    if problem := trust.others_control(goals.path_of(home, goal.name)):
        doubt = doubt or f"its runner is not run, since {problem}"
    if not abilities.RUNS_COMMANDS:
        doubt = abilities.refusal(goal.supervised_option) or doubt
    facts.doubt = cause("told", text=doubt) if doubt else None
    for step in (each.task for each in facts.in_turn if each.status == "due" and each.task.event == CHECK_FAILED):
        from assist.goals.evidence.proofs import is_green_again

        try:
            facts.green_again += [step.id] * is_green_again(home, step)
        except Invalid as error:
            facts.need = facts.need or cause("cannot-go-on", problem=error)
    return facts


def need_in_folder(goal: Goal) -> Cause | None:
    if not paths.is_folder(goal.dir):
        return cause("folder-missing", folder=goal.dir)
    try:
        if not files.exists(goal.need_file):
            return None
    except OSError as error:
        return cause("unreadable-need-file", problem=describe(error))
    from assist.goals.sessions.report import question_in

    return question_in(goal, goal.need_file)


def lanes_of(goal: Goal) -> list[int]:
    """Those with an open run first, since that may need concluding."""
    return list(dict.fromkeys([*(run.lane for run in goal.open_runs), *range(1, goal.parallel + 1)]))


def wanted_by(home: Home, goal: Goal, lane: int) -> locks.Holder:
    """The lock that a lane takes. The folder's name is a label that other goals' folders may have too."""
    has_default = goal.domains == locks.domains_of(goal.dir)
    if goal.branch:
        domains = [goal.worktree(home, lane), *([] if has_default else goal.domains)]
        return locks.wanted(goal.owner_of(lane), domains, group=goal.name)
    # As the disk spells it: format 1 stored a folder in the letter case in which it was typed.
    domains = locks.domains_of(paths.real(goal.dir)) if has_default else goal.domains
    return locks.wanted(goal.owner_of(lane), domains, shared=domains[1:] if has_default else [])
