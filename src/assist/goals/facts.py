"""Gathers what the wake table needs to know."""

from __future__ import annotations

import os

from assist.due.survey import Survey
from assist.errors import Invalid, describe
from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.goals.steps import Steps
from assist.goals.table import Facts
from assist.system import files, trust
from assist.text import clip, fold

NEED_FILE = "NEED-USER.md"


def gather(survey: Survey, goal: Goal, steps: Steps, **known: str) -> Facts:
    verdict = survey.judge(steps.open[0]) if steps.open else None
    return Facts(
        survey.now, verdict, doubt=steps.doubt() or _distrust(survey, goal), need=_need_in_folder(goal), **known
    )


def _distrust(survey: Survey, goal: Goal) -> str:
    cause = trust.others_control(goals.path_of(survey.home, goal.name))
    return cause and f"its runner is not run, since {cause}"


def _need_in_folder(goal: Goal) -> str:
    path = f"{goal.dir}/{NEED_FILE}"
    if not os.path.isdir(goal.dir):
        return f"The goal's folder {goal.dir} is missing; restore it, or give another with --dir."
    try:
        if not files.exists(path):
            return ""
        return clip(fold(files.read_text(path)), 1000) or f"{path} is there but empty; delete it."
    except (Invalid, OSError) as error:
        return f"Read {path} and delete it ({describe(error)})."
