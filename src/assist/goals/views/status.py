"""Where a goal stands, without waking it."""

from __future__ import annotations

from functools import cached_property
from itertools import islice

from assist import locks
from assist.book.task import Task
from assist.due.survey import Survey
from assist.errors import Unreadable, describe
from assist.goals import goal as goals
from assist.goals.causes import Cause, cause
from assist.goals.goal import Goal
from assist.goals.runs import history
from assist.goals.runs.history import StepSummary
from assist.goals.runs.run import Run, Spending
from assist.goals.sessions.transcript import Transcript
from assist.goals.steps import Steps
from assist.goals.views.kept import KeptThing, kept_things
from assist.goals.views.wording import output_of, words
from assist.goals.wake import limits
from assist.goals.wake.facts import gather, lanes_of, wanted_by
from assist.goals.wake.table import decide, needs_of_steps
from assist.goals.work.journal import Journal
from assist.home import Home
from assist.system import leases
from assist.text import fold, last_line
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
            self.facts.doubt = cause("told", text=describe(error))
        self.decision = decide(goal, self.facts, by_timer=True)

    @property
    def running(self) -> list[Run]:
        return [run for run in self.goal.open_runs if run.lane in self.live_lanes]

    @cached_property
    def needs(self) -> dict[str, Cause]:
        """Of the steps that wait for a person."""
        return {} if self.goal.is_closed else needs_of_steps(self.goal, self.facts)

    @cached_property
    def runs(self) -> list[Run]:
        return list(goals.runs_of(self.survey.home, self.goal))[::-1]

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.survey.home, self.goal.name)

    @cached_property
    def summaries(self) -> dict[str, StepSummary]:
        return history.summaries(self.goal.earlier, self.runs, self.journal.cancelled())

    @cached_property
    def kept(self) -> list[KeptThing]:
        return kept_things(self.goal, self.journal)

    def summary_of(self, step: Task) -> StepSummary:
        return self.summaries.get(step.id) or StepSummary()

    @property
    def spent(self) -> Spending:
        """What counts towards the caps."""
        return limits.spending(self.goal, self.facts.today if self.facts.stands_by else None)

    @property
    def check_warning(self) -> Cause | None:
        """Why the goal's check verifies no step, if it does not."""
        if self.goal.check_is_elsewhere:
            return cause("check-is-elsewhere")
        is_failing = self.goal.check_failure and not self.goal.check_has_passed
        return cause("check-fails-at-first").but(behind=self.goal.check_failure) if is_failing else None

    @property
    def next_thing(self) -> str:
        return words(self.decision.why)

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
            return not self.facts.held and any(not run.waits_for for run in abandoned)
        return self.decision.outcome != "idle" or bool(abandoned or goal.planned)

    def unwoken_since(self) -> Instant | None:
        """Since when a step has been due with no wake to take it, if that is longer than three waits between wakes."""
        goal, step = self.goal, self.decision.step
        if self.decision.outcome not in ("dispatched", "first check") or step is None or self.live_lanes:
            return None
        last = islice(goals.runs_of(self.survey.home, goal), 1)
        times = [goal.changed, *(max(run.ended, run.started) for run in last), *(rest.until for rest in goal.rests)]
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
            return words(goal.need)
        if len(self.running) > 1:
            return f"{len(self.running)} agents are at work"
        if self.live_lanes:
            return "an agent is at work"
        return "its steps are about to be written" if goal.planned else self.next_thing

    def agents(self) -> list[Activity]:
        return [Activity(self.survey.home, self.goal, run, self._lease_path(run.lane)) for run in self.running]

    def as_json(self) -> dict[str, object]:
        goal, now = self.goal, self.survey.now
        is_active = goal.state == "active"
        return {
            "name": goal.name,
            "state": goal.state,
            "need": words(goal.need) or None,
            "next_wake": to_text(self.decision.until or goal.next_slot(now)) if is_active else None,
            "lanes": {name: to_text(time) if is_active else None for name, time in goal.slots(now).items()},
            "steps": [self._step_as_json(step) for step in self.steps.all],
            "progress": self.progress,
            "runs": self.spent.runs,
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
            "kept": [each.as_json() for each in self.kept],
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
                "output": output_of(run) or None,
                "run": run.number,
                "lane": run.lane,
                "cost": run.whole_cost,
                "tokens": run.whole_tokens,
                "commits": run.found.commits,
                "verified": None if run.is_open else run.verified,
                "evidence": None if run.is_open else run.evidence or None,
                "reviewed": run.reviewed,
                "because": run.reason or None,
                "left": run.left,
                "assumed": run.assumed,
                "check_runs": run.check_runs,
                "flaky": run.is_flaky,
                "remark": run.remark or None,
                "denied": run.denied,
                "session": run.session or None,
            }
            for run in self.runs
        ]

    def result_of(self, run: Run) -> str:
        return run.result or ("running" if run.lane in self.live_lanes else "unjudged")

    def _step_as_json(self, step: Task) -> dict[str, object]:
        summary = self.summary_of(step)
        return {
            **step.as_json(),
            "verdict": self.survey.judge(step).status,
            "result": (summary.result or None) if step.is_open else "done" if step.is_finished else "dropped",
            "verified": summary.verified,
            "evidence": summary.evidence or None,
            "reviewed": summary.reviewed,
            "left": summary.left,
            "assumed": summary.assumed,
            "flaky": summary.is_flaky,
            "repair": self.goal.is_repair(step),
            "question": words(self.needs.get(step.id)) or None,
            "commits": summary.commits,
            "files": summary.files,
            "seconds": summary.seconds,
            "cost": summary.spent.cost,
            "kept_on": self.goal.state_of(step.id).kept_on or None,
        }

    def _note_locks(self, held: locks.Held) -> None:
        goal = self.goal
        self.live_lanes = [lane for lane in lanes_of(goal) if held.of(goal.owner_of(lane))]
        free = [lane for lane in range(1, goal.parallel + 1) if lane not in self.live_lanes]
        rival = held.in_the_way(wanted_by(self.survey.home, goal, min(free, default=1)))
        self.facts.held = cause("told", text=rival) if rival else None

    def _lease_path(self, lane: int) -> str:
        return locks.lease_path(self.survey.home, self.goal.owner_of(lane))


class Activity:
    """A running agent."""

    def __init__(self, home: Home, goal: Goal, run: Run, lease_path: str) -> None:
        transcript = Transcript(home, goal.name, run.token)
        silence = transcript.silent_for()
        self.run = run
        self.pid = leases.command_of(lease_path)
        self.last_active = run.started if silence is None else max(home.clock() - int(silence * SECOND), run.started)
        judging = f"its work is being {'reviewed' if run.is_being_read else 'verified'}"
        self.last_said = judging if run.ended else fold(last_line(transcript.ending(400).strip()))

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
