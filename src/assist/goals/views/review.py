"""The morning review: what a goal's runs did, in the words that the terminal and the page both show."""

from __future__ import annotations

from collections.abc import Iterator

from assist.book.task import Task
from assist.errors import Invalid, Unreadable
from assist.goals.causes import Cause
from assist.goals.goal import Goal
from assist.goals.runs.history import StepSummary
from assist.goals.runs.run import handover
from assist.goals.views.status import GoalStatus
from assist.goals.views.wording import how_it_ended, output_of, to_allow, words
from assist.goals.wake.facts import need_in_folder
from assist.hints import Literal
from assist.system import abilities, paths
from assist.text import counted, first_of, last_line, quote, shell_words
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
UNVERIFIED = {"check-changed": "check changed", "unchanged": "changed nothing"}


class StepReview:
    """`box` is "x" for done, "-" for dropped, "?" for a question, ">" for at work, and " " for the others."""

    def __init__(self, status: GoalStatus, step: Task) -> None:
        summary, state = status.summary_of(step), status.goal.state_of(step.id)
        self.id = step.id
        self.title = step.title
        self.box, self.state, self.tone = _standing(status, step, summary)
        self.remark = _remark(status, step, summary)
        self.commits = [commit[:8] for commit in summary.commits]
        self.files = summary.files
        self.kept_on = state.kept_on
        self.left_on = state.left_on
        self.facts = list(_facts_of(status.goal, step, summary))


class Review:
    def __init__(self, status: GoalStatus) -> None:
        self.status = status
        self.goal = status.goal
        self.steps = [StepReview(status, step) for step in status.steps.all]

    @property
    def totals(self) -> list[str]:
        total, dropped = self.goal.total, sum(step.box == "-" for step in self.steps)
        seconds = sum(summary.seconds for summary in self.status.summaries.values())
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
        goal, needs = self.goal, self.status.needs
        found = [(words(need), how_to_go_on(goal, need, step_id, len(needs) > 1)) for step_id, need in needs.items()]
        if goal.need and goal.need not in needs.values():
            found.insert(0, (words(goal.need), how_to_go_on(goal, goal.need)))
        return found

    @property
    def check(self) -> tuple[str, Tone]:
        goal = self.goal
        if not goal.check_state:
            unknown = "had given no result when the goal ended" if goal.is_closed else "has not run yet"
            return (unknown if goal.check else ""), "idle"
        if goal.check_state == "passing":
            # A checkout may have been changed since, and so may a branch by a step with another verification.
            has_others = goal.verification or any(state.verification for state in goal.steps.values())
            is_sure = goal.check_is_current or (goal.branch and not has_others)
            return ("passes", "good") if is_sure else ("passed when it last ran", "idle")
        return f"fails: {last_line(words(goal.check_failure))}", "bad"

    def uncommitted(self) -> list[str]:
        """In the person's checkout, now."""
        goal = self.goal
        if goal.branch or not (abilities.RUNS_COMMANDS and (goal.top or paths.is_taken(f"{goal.dir}/.git"))):
            return []
        from assist.goals.work.repository import Repository  # running git and masking are slow to import

        try:
            repository = Repository.of(goal)
            names = repository.uncommitted(goal.subfolder) if repository else []
        except (Invalid, Unreadable):
            return []
        own = paths.real(self.status.survey.home.root)
        if not (names := [name for name in names if not paths.is_within(f"{goal.top or goal.dir}/{name}", own)]):
            return []
        from assist.goals.sessions.secrets import mask_for

        return sorted(map(mask_for(goal), names))

    def looks(self) -> list[tuple[str, list[str]]]:
        """What a person should read first, each with any lines of the check that were changed."""
        goal, status, found, unchanged = self.goal, self.status, [], []
        if goal.changed_check:
            found.append(
                ("The check passes only with these changes to it, for which no step gave a reason:", goal.changed_check)
            )
        for step in status.steps.all:
            summary = status.summary_of(step)
            if summary.evidence == "check-changed" or (summary.changed_check and step.id in status.needs):
                reason = f"because {quote(summary.reason, 2000)}" if summary.reason else "and gave no reason"
                text = f"{step.id} {step.title}: it changed the check, {reason}"
                found.append((text, summary.changed_check))
            found += [(f"{step.id} {step.title}. {line}", []) for line in handover("", summary.left, summary.assumed)]
            if summary.evidence == "unchanged" and step.recur == "once":
                unchanged.append(step.title)
        if unchanged:
            found.append((f"Reported done, but changed no file: {first_of(unchanged, 10)}", []))
        if goal.check_is_elsewhere:
            found.append((f"Not verified: {words(status.check_warning)}", []))
        return found

    @property
    def lanes_lack(self) -> str:
        return f"Its worktrees lack the ignored {first_of(self.goal.lacks, 8)}" if self.goal.lacks else ""

    def losses(self) -> list[tuple[str, str]]:
        """What is no longer in its place, or could not be put back if it were lost. Each with what to type, if any."""
        found = list(dict.fromkeys((each.words, each.command) for each in self.status.kept if each.needs_a_look))
        if self.goal.fits_snapshots is False:
            found.append(("Its folder is too large for snapshots, so nothing that an agent erases is put back", ""))
        last = next((run for run in reversed(self.status.runs) if run.found.has_changed is not None), None)
        if last and last.found.left_out:
            found.append((f"{first_of(last.found.left_out, 5)}: too large or unreadable, so in no snapshot", ""))
        return found

    def kept_worktrees(self) -> dict[str, list[str]]:
        """Those that outlast the goal, each with the things for which it is kept."""
        if not (self.goal.branch and self.goal.is_closed):
            return {}
        from assist.goals.work import lane_folders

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
        capped = (self.status.spent if is_daily else goal.spent).cost or 0
        if capped == goal.total.cost:
            return [f"{total} of {dollars(goal.max_cost)}"]
        period = "in the last 24 hours" if is_daily else "since its last start"
        return [f"{total} in all", f"{dollars(capped)} of {dollars(goal.max_cost)} {period}"]


def is_for_answering(goal: Goal, need: Cause, step_id: str = "") -> bool:
    """A question is answered. What else blocks a goal is mended, and the goal then started again."""
    return need.is_question or (goal.state == "active" if step_id else paths.is_taken(goal.need_file))


def how_to_go_on(goal: Goal, need: Cause, step_id: str = "", names_the_step: bool = False) -> str:
    if is_for_answering(goal, need, step_id):
        step_option = f" --step {step_id}" if names_the_step else ""
        return f"assist goal answer {goal.name}{step_option} 'YOUR ANSWER'"
    start = shell_words("assist", "goal", "start", goal.name, *(() if need.kind == "runner-denied" else to_allow(need)))
    return f"assist goal pause {goal.name} && {start}" if goal.state == "active" else start


def dollars(cost: float) -> str:
    return f"${cost:.2f}" if cost >= 0.01 or not cost else "<$0.01"


def _remark(status: GoalStatus, step: Task, summary: StepSummary) -> str:
    goal = status.goal
    is_unasked = summary.result == "blocked" and goal.is_closed  # so its question shows nowhere else
    if is_unasked and not goal.branch and paths.is_taken(goal.need_file):
        return words(need_in_folder(goal))
    if is_unasked or summary.result == "fruitless":
        runs = (run for run in reversed(status.runs) if run.step == step.id)
        return next((last_line(output_of(run)) if is_unasked else how_it_ended(run) for run in runs), "")
    return summary.remark if summary.result == "done" else last_line(words(goal.state_of(step.id).rejection))


def _facts_of(goal: Goal, step: Task, summary: StepSummary) -> Iterator[str]:
    if goal.is_repair(step):
        yield "added by assist"
    if summary.result == "done" and goal.has_reviewer:
        yield "reviewed" if summary.reviewed else "not reviewed"
    if step.recur != "once":
        yield step.trigger if step.event else step.recur
    if summary.spent.runs:
        yield counted(summary.spent.runs, "run")
        yield roughly(summary.seconds * SECOND)
    if summary.spent.cost is not None:
        yield dollars(summary.spent.cost)


def _standing(status: GoalStatus, step: Task, summary: StepSummary) -> tuple[str, str, Tone]:
    """The step's box, the words for its state, and their tone."""
    if not (step.is_open or step.is_finished):
        return "-", "dropped", "idle"
    if step.is_finished and summary.result == "done" and summary.verified:
        state = "verified, proved" if summary.evidence == "proved" else "verified"
        doubts = ["flaky"] * summary.is_flaky + ["part left"] * bool(summary.left)
        return "x", ", ".join([state, *doubts]), "warn" if doubts else "good"
    if step.is_finished:
        return "x", UNVERIFIED.get(summary.evidence, "not verified"), "warn"
    if step.id in status.needs:
        return "?", "needs you", "bad"
    for run in status.goal.open_runs:
        if run.step == step.id:
            waits = "waits to land" if status.goal.branch else "waits to be verified"
            return ">", waits if run.waits_for else status.result_of(run), "plan"
    return " ", summary.result, TONES.get(summary.result, "idle")


def _abbreviated(count: int) -> str:
    if count >= 1_000_000:
        return f"{count / 1_000_000:.1f}M"
    return f"{count / 1000:.0f}k" if count >= 10_000 else f"{count:,}"
