"""Where a goal stands, without waking it."""

from __future__ import annotations

from assist import locks
from assist.due.survey import Survey
from assist.errors import Invalid, Unreadable, describe
from assist.goals import goal as goals
from assist.goals.goal import AgentRun, Goal
from assist.goals.steps import Steps
from assist.goals.table import Facts, decide
from assist.hints import Any
from assist.system import files, leases, paths, trust
from assist.text import clip, fold
from assist.timing import durations
from assist.timing.instants import MINUTE, SECOND, Instant, to_text

NEED_FILE = "NEED-USER.md"


class GoalStatus:
    """`decision` is what the table would say to a tick now."""

    def __init__(self, survey: Survey, goal: Goal) -> None:
        self._survey = survey
        self.goal = goal
        self.steps = Steps(survey.home, goal, survey.index)
        holder, lock_trouble = None, ""
        try:
            holder = locks.in_the_way(survey.home, goal.lock_owner, goal.domains)
        except (Unreadable, OSError) as error:
            lock_trouble = str(error)
        self.is_running = holder is not None and holder.owner == goal.lock_owner
        known = gather(survey, goal, self.steps, held=str(holder or ""))
        known.doubt = lock_trouble or known.doubt
        self.decision = decide(goal, known, by_timer=True)

    @property
    def wants_a_wake(self) -> bool:
        goal, outcome = self.goal, self.decision.outcome
        if not goal.runner or outcome in ("inactive", "unsure"):
            return False
        if outcome == "busy":
            return leases.overdue_orphan(locks.lease_path(self._survey.home, goal.lock_owner)) is not None
        return outcome != "idle" or bool(goal.open_run or goal.planned)

    def unwoken_since(self) -> Instant | None:
        """When it last moved or could have, if three slots have gone by since with a step due."""
        goal, step = self.goal, self.decision.step
        if self.decision.outcome != "dispatched" or step is None:
            return None
        times = [goal.started, *(run.ended or run.started for run in goal.runs[-1:])]
        since = max(self._survey.judge(step).cause or 0, *times)
        return since if self._survey.now - since > 3 * max(durations.length(goal.every), 30 * MINUTE) else None

    @property
    def progress(self) -> str:
        return f"{len(self.steps.all) - len(self.steps.open)}/{len(self.steps.all) + len(self.goal.planned)}"

    @property
    def message(self) -> str:
        if self.goal.state == "done":
            return "finished" if self.goal.check else "finished; it had no acceptance check"
        if self.goal.state != "active":
            return self.goal.need
        if self.is_running:
            return "an agent is at work"
        if self.decision.outcome in ("run-the-check", "complete") and not self.goal.planned:
            return "no step is left; the next wake concludes it"
        return self.decision.message

    def as_json(self) -> dict[str, object]:
        goal, now = self.goal, self._survey.now
        is_active = goal.state == "active"
        return {
            "name": goal.name,
            "state": goal.state,
            "need": goal.need or None,
            "next_wake": to_text(goal.next_slot(now)) if is_active else None,
            "lanes": {lane: to_text(time) if is_active else None for lane, time in goal.lanes(now).items()},
            "steps": [{**step.as_json(), "verdict": self._survey.judge(step).status} for step in self.steps.all],
            "progress": self.progress,
            "runs": goal.run_count,
            "max_runs": goal.max_runs,
            "message": self.message or None,
            "objective": goal.objective or None,
            "dir": goal.dir,
            "domains": goal.domains,
            "started": to_text(goal.started),
        }

    def log(self) -> list[dict[str, Any]]:
        return [self._logged(run) for run in self.goal.runs]

    def _logged(self, run: AgentRun) -> dict[str, Any]:
        return {
            "started": to_text(run.started),
            "step": run.step,
            "seconds": (run.ended - run.started) // SECOND if run.ended else None,
            "result": run.result or ("running" if self.is_running else "unjudged"),
            "exit": None if run.exit < 0 else run.exit,
            "title": run.title,
            "output": run.output or None,
        }


def gather(survey: Survey, goal: Goal, steps: Steps, held: str = "") -> Facts:
    """What the wake table needs to know."""
    verdict = survey.judge(steps.open[0]) if steps.open else None
    return Facts(survey.now, verdict, held, steps.doubt() or _distrust(survey, goal), _need_in_folder(goal))


def _distrust(survey: Survey, goal: Goal) -> str:
    cause = trust.others_control(goals.path_of(survey.home, goal.name))
    return cause and f"its runner is not run, since {cause}"


def _need_in_folder(goal: Goal) -> str:
    path = f"{goal.dir}/{NEED_FILE}"
    if not paths.is_folder(goal.dir):
        return f"The goal's folder {goal.dir} is missing; restore it, or give another with --dir."
    try:
        if not files.exists(path):
            return ""
        return clip(fold(files.read_text(path)), 1000) or f"{path} is there but empty; delete it."
    except (Invalid, OSError) as error:
        return f"Read {path} and delete it ({describe(error)})."
