"""Where a goal stands, without waking it."""

from __future__ import annotations

from functools import cached_property

from assist import locks
from assist.book.task import Task
from assist.due.survey import Survey
from assist.errors import Invalid, Unreadable, describe
from assist.goals import goal as goals
from assist.goals import limits, machine_limits
from assist.goals.goal import LONGEST_QUESTION, AgentRun, Goal
from assist.goals.steps import Steps
from assist.goals.table import Facts, decide, questions
from assist.goals.transcript import Transcript
from assist.home import Home
from assist.system import abilities, files, leases, paths, trust
from assist.text import clip, fold, last_line
from assist.timing import display, durations
from assist.timing.instants import MINUTE, SECOND, Instant, to_text, to_whole_text


class GoalStatus:
    """`decision` is what the table would say to a tick now. `held` are all locks, if the caller has read them."""

    def __init__(self, survey: Survey, goal: Goal, held: locks.Held | None = None) -> None:
        self.survey = survey
        self.goal = goal
        self.steps = Steps(survey.home, goal, survey.index)
        self.facts = gather(survey, goal, self.steps)
        self.live_lanes: list[int] = []
        try:
            self._note_locks(held or locks.Held(survey.home))
        except (Unreadable, OSError) as error:
            self.facts.doubt = describe(error)
        self.decision = decide(goal, self.facts, by_timer=True)

    @property
    def running(self) -> list[AgentRun]:
        return [run for run in self.goal.open_runs if run.lane in self.live_lanes]

    @cached_property
    def questions(self) -> dict[str, str]:
        return {} if self.goal.is_closed else questions(self.goal, self.facts)

    @property
    def wants_a_wake(self) -> bool:
        goal = self.goal
        if goal.is_hosted or self.facts.doubt:
            return False
        if any(leases.overdue_orphan(self._lease_path(lane)) for lane in self.live_lanes):
            return True
        if len(self.running) < len(self.live_lanes):
            return False  # a lane is between runs, and starts the others when there is work for them
        abandoned = [run for run in goal.open_runs if run.lane not in self.live_lanes]
        if self.decision.outcome in ("inactive", "unsure", "busy"):
            return not self.facts.held and any(not run.held_up for run in abandoned)
        return self.decision.outcome != "idle" or bool(abandoned or goal.planned)

    def unwoken_since(self) -> Instant | None:
        """Since when a step has been due with no wake to take it, if that is longer than three waits between wakes."""
        goal, step = self.goal, self.decision.step
        if self.decision.outcome != "dispatched" or step is None or self.live_lanes:
            return None
        times = [goal.changed, *(max(run.ended, run.started, run.rest_until) for run in goal.runs[-1:])]
        since = max(self.survey.judge(step).cause or 0, *times)
        return since if self.survey.now - since > 3 * max(durations.length(goal.every), 30 * MINUTE) else None

    @property
    def progress(self) -> str:
        return f"{sum(step.is_finished for step in self.steps.all)}/{len(self.steps.all) + len(self.goal.planned)}"

    @property
    def message(self) -> str:
        goal = self.goal
        if goal.state == "done" and goal.check_state == "failing":
            return "finished by hand, while its check was failing"
        if goal.state == "done":
            return "finished" if goal.check or goal.verification else "finished; it had no acceptance check"
        if goal.state != "active":
            return goal.need
        if len(self.running) > 1:
            return f"{len(self.running)} agents are at work"
        if self.live_lanes:
            return "an agent is at work"
        return "its steps are about to be written" if goal.planned else self.decision.message

    def agents(self) -> list[Activity]:
        return [Activity(self.survey.home, self.goal, run, self._lease_path(run.lane)) for run in self.running]

    def as_json(self) -> dict[str, object]:
        goal, now = self.goal, self.survey.now
        is_active = goal.state == "active"
        return {
            "name": goal.name,
            "state": goal.state,
            "need": goal.need or None,
            "next_wake": to_text(self.decision.until or goal.next_slot(now)) if is_active else None,
            "lanes": {name: to_text(time) if is_active else None for name, time in goal.slots(now).items()},
            "steps": [self._step_as_json(step) for step in self.steps.all],
            "progress": self.progress,
            "runs": limits.spending(goal, now, self.facts.stands_by).runs,
            "max_runs": goal.max_runs,
            "cost": goal.total.cost,
            "tokens": goal.total.tokens,
            "message": self.message or None,
            "objective": goal.objective or None,
            "dir": goal.dir,
            "domains": goal.domains,
            "started": to_text(goal.started),
            "check": goal.check_state or None,
            "branch": goal.branch_name if goal.branch else None,
            "agents": [agent.as_json() for agent in self.agents()],
        }

    def log(self) -> list[dict[str, object]]:
        return [
            {
                "started": to_text(run.started),
                "step": run.step,
                "seconds": run.seconds if run.ended else None,
                "result": self.result_of(run),
                "exit": None if run.exit < 0 else run.exit,
                "title": run.title,
                "output": run.output or None,
                "run": run.number,
                "lane": run.lane,
                "cost": run.cost,
                "tokens": run.tokens,
                "commits": run.commits,
                "verified": run.verified,
                "flaky": run.is_flaky,
                "remark": run.remark or None,
                "denied": run.denied,
                "session": run.session or None,
            }
            for run in self.goal.runs
        ]

    def result_of(self, run: AgentRun) -> str:
        return run.result or ("running" if run.lane in self.live_lanes else "unjudged")

    def _step_as_json(self, step: Task) -> dict[str, object]:
        record = self.goal.known_of(step.id)
        return {
            **step.as_json(),
            "verdict": self.survey.judge(step).status,
            "result": (record.result or None) if step.is_open else "done" if step.is_finished else "dropped",
            "verified": record.verified,
            "flaky": record.is_flaky,
            "repair": self.goal.is_repair(step),
            "question": self.questions.get(step.id),
            "commits": record.commits,
            "files": record.files,
            "seconds": record.seconds,
            "cost": record.spent and record.spent.cost,
            "kept_on": record.kept_on or None,
        }

    def _note_locks(self, held: locks.Held) -> None:
        goal = self.goal
        self.live_lanes = [lane for lane in lanes_of(goal) if held.of(goal.owner_of(lane))]
        free = [lane for lane in range(1, goal.parallel + 1) if lane not in self.live_lanes]
        rival = held.in_the_way(wanted_by(self.survey.home, goal, min(free, default=1)))
        self.facts.held = str(rival) if rival else ""

    def _lease_path(self, lane: int) -> str:
        return locks.lease_path(self.survey.home, self.goal.owner_of(lane))


class Activity:
    """A running agent."""

    def __init__(self, home: Home, goal: Goal, run: AgentRun, lease_path: str) -> None:
        transcript = Transcript(home, goal.name, run.token)
        silence = transcript.silent_for()
        self.run = run
        self.pid = leases.command_of(lease_path)
        self.last_active = run.started if silence is None else max(home.clock() - int(silence * SECOND), run.started)
        self.last_said = "its work is being verified" if run.ended else fold(last_line(transcript.ending(400).strip()))

    def facts(self, now: Instant) -> str:
        """There is no pid before the agent starts, after it has ended, or if a host started it."""
        age = durations.roughly(max(now - self.run.started, 0))
        return f"lane {self.run.lane} · pid {self.pid} · {age}" if self.pid else f"lane {self.run.lane} · {age}"

    def latest_news(self, now: Instant) -> str:
        return f"{display.relative(self.last_active, now)}: {self.last_said or 'nothing printed yet'}"

    def as_json(self) -> dict[str, object]:
        return {
            "step": self.run.step,
            "title": self.run.title,
            "run": self.run.number,
            "lane": self.run.lane,
            "pid": self.pid,
            "started": to_text(self.run.started),
            "last_activity": to_whole_text(self.last_active),
            "last_said": self.last_said or None,
        }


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


def gather(survey: Survey, goal: Goal, steps: Steps) -> Facts:
    """All that the wake table needs to know, except who holds the locks."""
    home, facts = survey.home, Facts(survey.now)
    if goal.is_closed:
        return facts
    facts.in_turn = list(map(survey.judge, steps.in_turn()))
    facts.has_open_steps, facts.stands_by = bool(facts.in_turn), steps.stand_by
    facts.account_rests_until = machine_limits.account_rests_until(home, goal, survey.now)
    facts.doubt, facts.need = steps.doubt(), need_in_folder(goal)
    if cause := trust.others_control(goals.path_of(home, goal.name)):
        facts.doubt = facts.doubt or f"its runner is not run, since {cause}"
    if not abilities.RUNS_COMMANDS:
        facts.doubt = abilities.refusal(goal.supervised_option) or facts.doubt
    return facts


def need_in_folder(goal: Goal) -> str:
    path = goal.need_file
    if not paths.is_folder(goal.dir):
        return f"The goal's folder {goal.dir} is missing; restore it, or give another with --dir."
    try:
        if not files.exists(path):
            return ""
        from assist.goals.secrets import read_masked

        return clip(fold(read_masked(goal, path)), LONGEST_QUESTION) or f"{path} is there but empty; delete it."
    except (Invalid, OSError) as error:
        return f"The agent's question cannot be shown, so read the file and delete it ({describe(error)})."
