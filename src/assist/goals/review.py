"""The morning review: what a goal's runs did, in the words that the terminal and the page both show."""

from __future__ import annotations

from collections.abc import Iterator

from assist.book.task import Task
from assist.goals import limits
from assist.goals.goal import Goal, StepRecord
from assist.goals.status import GoalStatus, need_in_folder
from assist.hints import Literal
from assist.system import paths
from assist.text import counted, last_line, shell_words
from assist.timing.durations import roughly
from assist.timing.instants import SECOND

Tone = Literal["good", "warn", "bad", "plan", "idle"]

TONES: dict[str, Tone] = {
    **dict.fromkeys(("done", "active"), "good"),
    **dict.fromkeys(("split", "progress", "running"), "plan"),
    **dict.fromkeys(("rejected", "fruitless", "unjudged", "paused"), "warn"),
    "blocked": "bad",
    **dict.fromkeys(("deferred", "stopped", "dropped"), "idle"),
}


class StepReview:
    """`box` is "x" for done, "-" for dropped, "?" for a question, ">" for at work, and " " for the others."""

    def __init__(self, status: GoalStatus, step: Task) -> None:
        goal, record = status.goal, status.goal.known_of(step.id)
        self.id, self.title = step.id, step.title
        self.box, self.state, self.tone = _standing(status, step, record)
        self.remark = _remark(goal, step, record)
        self.commits, self.files = [commit[:8] for commit in record.commits], record.files
        self.kept_on, self.left_on = record.kept_on, record.left_on
        self.facts = list(_facts_of(goal, step, record))


class Review:
    def __init__(self, status: GoalStatus) -> None:
        self.status, self.goal = status, status.goal
        self._now = status.survey.now
        self.steps = [StepReview(status, step) for step in status.steps.all]

    @property
    def totals(self) -> list[str]:
        total, dropped = self.goal.total, sum(step.box == "-" for step in self.steps)
        seconds = sum(record.seconds for record in self.goal.steps.values())
        totals = [f"{self.status.progress} steps done"]
        if dropped:
            totals.append(f"{dropped} dropped")
        if total.runs:
            totals += [counted(total.runs, "run"), f"{roughly(seconds * SECOND)} of work"]
        totals += self._costs()
        if total.tokens:
            totals.append(f"{_abbreviated(total.tokens)} tokens")
        return totals

    @property
    def questions(self) -> list[tuple[str, str]]:
        """Each with what to type."""
        goal, asked = self.goal, self.status.questions
        found = [(text, how_to_go_on(goal, step_id, len(asked) > 1)) for step_id, text in asked.items()]
        if goal.need and goal.need not in asked.values():
            found.insert(0, (goal.need, how_to_go_on(goal)))
        return found

    @property
    def check(self) -> tuple[str, Tone]:
        goal = self.goal
        if not goal.check_state:
            unknown = "had given no result when the goal ended" if goal.is_closed else "has not run yet"
            return (unknown if goal.check else ""), "idle"
        if goal.check_state == "passing":
            # A checkout may have been changed since, and so may a branch by a step with another verification.
            has_others = goal.verification or any(record.verification for record in goal.steps.values())
            is_sure = goal.check_is_current or (goal.branch and not has_others)
            return ("passes", "good") if is_sure else ("passed when it last ran", "idle")
        return f"fails: {last_line(goal.check_failure)}", "bad"

    def uncommitted(self) -> list[str]:
        """In the person's checkout, now."""
        if self.goal.branch or not self.goal.repository[0]:
            return []
        from assist.goals.workplace import Checkout  # running git and masking are slow to import

        if not (changed := Checkout(self.status.survey.home, self.goal).uncommitted()[1]):
            return []
        from assist.goals.secrets import mask_for

        return sorted(map(mask_for(self.goal), changed))

    def kept_worktrees(self) -> dict[str, list[str]]:
        """Those that outlast the goal, each with the ignored files for which it is kept."""
        if not (self.goal.branch and self.goal.is_closed):
            return {}
        from assist.goals import lane_folders

        remaining = lane_folders.kept(self.status.survey.home, self.goal)
        return {folder: ignored for folder, ignored in remaining.items() if ignored}

    @property
    def merge_commands(self) -> list[str]:
        goal = self.goal
        if not goal.has_landed:
            return []
        short = paths.shortened(goal.top)
        folder = f"~/{shell_words(short[2:])}" if short.startswith("~/") else shell_words(goal.top)
        log = shell_words("log", "--patch", f"{goal.base[:8]}..{goal.branch_name}")
        return [f"git -C {folder} {log}", f"git -C {folder} {shell_words('merge', goal.branch_name)}"]

    def _costs(self) -> list[str]:
        """The cap counts only the runs since the last start, or those of the last day if the goal stands by."""
        goal, is_daily = self.goal, self.status.facts.stands_by
        if goal.total.cost is None:
            return []
        total = dollars(goal.total.cost) + ("+" if goal.total.without_cost else "")
        if not goal.max_cost:
            return [total]
        capped = (limits.spending(goal, self._now, is_daily) if is_daily else goal.spent).cost or 0
        if capped == goal.total.cost:
            return [f"{total} of {dollars(goal.max_cost)}"]
        period = "in the last 24 hours" if is_daily else "since its last start"
        return [f"{total} in all", f"{dollars(capped)} of {dollars(goal.max_cost)} {period}"]


def how_to_go_on(goal: Goal, step_id: str = "", names_the_step: bool = False) -> str:
    """A question is answered. What else blocks a goal is mended, and the goal then started again."""
    if step_id:
        is_question = bool(goal.known_of(step_id).question) or goal.state == "active"
    else:
        came_with_done = any(run.result == "done" and run.output.endswith(goal.need) for run in goal.runs[-1:])
        is_question = bool(goal.need and came_with_done) or paths.is_taken(goal.need_file)
    if is_question:
        step_option = f" --step {step_id}" if names_the_step else ""
        return f"assist goal answer {goal.name}{step_option} 'YOUR ANSWER'"
    start = shell_words("assist", "goal", "start", goal.name, *(goal.runs[-1].to_allow if goal.runs else ()))
    return f"assist goal pause {goal.name} && {start}" if goal.state == "active" else start


def dollars(cost: float) -> str:
    return f"${cost:.2f}" if cost >= 0.01 or not cost else "<$0.01"


def _remark(goal: Goal, step: Task, record: StepRecord) -> str:
    is_unasked = record.result == "blocked" and goal.is_closed  # so its question shows nowhere else
    if is_unasked and not goal.branch and paths.is_taken(goal.need_file):
        return need_in_folder(goal)
    if is_unasked or record.result == "fruitless":
        runs = (run for run in reversed(goal.runs) if run.step == step.id)
        return next((last_line(run.output) if is_unasked else run.how_it_ended for run in runs), "")
    return record.remark if record.result == "done" else last_line(record.failure)


def _facts_of(goal: Goal, step: Task, record: StepRecord) -> Iterator[str]:
    if goal.is_repair(step):
        yield "added by assist"
    if goal.branch and record.result == "done" and not record.files:
        yield "changed nothing"
    if step.recur != "once":
        yield step.trigger if step.event else step.recur
    if record.spent and record.spent.runs:
        yield counted(record.spent.runs, "run")
        yield roughly(record.seconds * SECOND)
    if record.spent and record.spent.cost is not None:
        yield dollars(record.spent.cost)


def _standing(status: GoalStatus, step: Task, record: StepRecord) -> tuple[str, str, Tone]:
    """The step's box, the words for its state, and their tone."""
    if not (step.is_open or step.is_finished):
        return "-", "dropped", "idle"
    if step.is_finished and record.result == "done" and record.verified:
        return ("x", "verified, flaky", "warn") if record.is_flaky else ("x", "verified", "good")
    if step.is_finished:
        return "x", "not verified", "warn"
    if step.id in status.questions:
        return "?", "needs you", "bad"
    for run in status.goal.open_runs:
        if run.step == step.id:
            waits = "waits to land" if status.goal.branch else "waits to be verified"
            return ">", waits if run.held_up else status.result_of(run), "plan"
    return " ", record.result, TONES.get(record.result, "idle")


def _abbreviated(count: int) -> str:
    if count >= 1_000_000:
        return f"{count / 1_000_000:.1f}M"
    return f"{count / 1000:.0f}k" if count >= 10_000 else f"{count:,}"
