"""What needs attention. The report, `notify`, `status`, `next`, hooks, MCP and the page are all views of this."""

from __future__ import annotations

import os
from functools import cached_property

from assist import jobs as chores
from assist.attention.items import KINDS, NEEDS_A_PERSON, Item, TaskItem, kind_of
from assist.due.survey import Survey
from assist.errors import Unreadable, describe
from assist.system import files
from assist.text import counted, quote, shell_words
from assist.timer.heartbeat import Timer
from assist.timing.instants import DAY, HOUR, from_text, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from assist.goals.status import Outlook
    from assist.locks import Holder

OLD_LOCK = 4 * HOUR
NEWS_OF_A_FINISHED_GOAL = 3 * DAY

_RETRY = {
    "sync": "assist sync",
    "report": "assist report",
    "notify": "assist patrol run",
    "checks": "assist patrol run",
}


class Attention:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.timer = Timer(survey.home, survey.now)
        self._setbacks = chores.setbacks(survey.home)
        self.goals: list[Outlook] = []
        self.locks: list[Holder] = []
        self._by_kind: dict[str, list[Item]] = {kind: [] for kind in KINDS}
        for item in (*self._machinery(), *self._goals(), *self._locks(), *self._tasks()):
            self._by_kind[item.kind].append(item)

    def of(self, *kinds: str) -> list[Item]:
        return [item for kind in kinds for item in self._by_kind[kind]]

    @cached_property
    def needs_person(self) -> list[Item]:
        return self.of(*NEEDS_A_PERSON)

    @cached_property
    def reminders(self) -> list[TaskItem]:
        """Due tasks with no command, overdue first."""
        tasks = (item for item in self.of("overdue", "failing", "failed", "due") if isinstance(item, TaskItem))
        due = [item for item in tasks if item.verdict.status == "due" and not item.verdict.task.command]
        return sorted(due, key=lambda item: not item.is_overdue)

    def pressing(self, folder: str) -> list[Item]:
        """What matters to someone at work in `folder`, most pressing first. A live timer sees to due checks."""
        kinds = [kind for kind in KINDS if kind != "finished" and (kind != "check" or self.timer.state != "alive")]
        items, here = self.of(*kinds), os.path.realpath(folder).rstrip("/") + "/"
        repos = {item.repo for item in items}
        around = {repo for repo in repos if not repo or here.startswith(os.path.realpath(repo).rstrip("/") + "/")}
        return [item for item in items if item.repo in around]

    def warnings(self) -> list[str]:
        recent = [each for each in self._setbacks if each.count < chores.LASTING]
        return self.survey.warnings() + [
            f"{each.chore} failed, and will be tried again: {each.cause}" for each in recent
        ]

    def _tasks(self) -> Iterator[Item]:
        survey, home, now = self.survey, self.survey.home, self.survey.now
        # Longest overdue, then longest due, first.
        for verdict in sorted(survey.stirring, key=lambda verdict: (verdict.task.due or "~", verdict.cause or 0)):
            if kind := kind_of(verdict, home, now):
                yield TaskItem(kind, verdict, home, now)
        for verdict in survey.damaged():
            yield TaskItem("unknown", verdict, home, now)

    def _machinery(self) -> Iterator[Item]:
        if self.timer.state == "stopped":
            since = to_whole_text(self.timer.since)
            why = f"the timer has not ticked since {since}, so no check runs and no goal wakes"
            yield Item("timer", "", "", why, "assist schedule status", since)
        for trouble in self.survey.event_troubles():
            what = trouble.partition(": ")[0]  # the cause can be worded anew each time
            yield Item("events", "", "", trouble, "mend that, then: assist due events", what)
        for setback in self._setbacks:
            if setback.count >= chores.LASTING:
                why = f"failed {counted(setback.count, 'time')} since {setback.since}: {setback.cause}"
                yield Item("chore", setback.chore, "", why, _RETRY.get(setback.chore, "assist doctor"), setback.since)

    def _goals(self) -> Iterator[Item]:
        survey = self.survey
        with_steps = survey.goals_with_steps()
        if not (with_steps or files.exists(survey.home.path("goals"))):
            return
        from assist.goals.goal import read_all
        from assist.goals.status import Outlook

        goals, damaged = read_all(survey.home)
        for name, cause in damaged.items():
            yield Item("unsure", name, "", f"the goal cannot be read: {cause}", "mend that file")
        for name in sorted(with_steps.difference(damaged, (goal.name for goal in goals))):
            fix = f"close them, or: {shell_words('assist', 'goal', 'start', name)} --dir DIR --runner CMD"
            yield Item("unsure", name, "", "there is no such goal, so nothing will take its open steps", fix)
        for goal in goals:
            is_news = goal.state == "done" and survey.now - from_text(goal.changed) < NEWS_OF_A_FINISHED_GOAL
            if is_news or not goal.is_closed:
                self.goals.append(outlook := Outlook(survey, goal))
                yield from filter(None, [self._goal_item(outlook)])

    def _goal_item(self, outlook: Outlook) -> Item | None:
        goal = outlook.goal
        if goal.need:
            kind, why = "blocked", f"the goal needs you: {quote(goal.need, 600)}"
            fix = f"see to that, then: assist goal start {goal.name}"
        elif goal.state == "done":
            kind, why, fix = "finished", f"the goal is {outlook.message}", ""
        elif outlook.decision.outcome == "unsure":
            kind, why = "unsure", f"the goal cannot go on: {outlook.decision.message}"
            fix = f"mend that, then: assist goal status {goal.name}"
        elif (since := outlook.unwoken_since()) and not (goal.runner and self.timer.state == "alive"):
            kind, why = "unsure", f"the goal has work to do, but nothing has woken it since {to_whole_text(since)}"
            fix = "assist schedule install" if goal.runner else f"give it a --runner, or: assist goal host {goal.name}"
        else:
            return None
        title = goal.objective if kind == "finished" else ""
        return Item(kind, goal.name, title, why, fix, f"{goal.start_number} {goal.changed}")

    def _locks(self) -> Iterator[Item]:
        if not files.exists(self.survey.home.path("locks")):
            return
        from assist.locks import holders

        try:
            self.locks = holders(self.survey.home)
        except (Unreadable, OSError) as error:
            yield Item("lock", "", "", describe(error), "assist lock list")
        for holder in self.locks:
            if self.survey.now - holder.since >= OLD_LOCK:
                advice = "if it is dead" if holder.kind == "claim" else "end its command if that hangs, and if need be"
                fix = f"{advice}: {shell_words('assist', 'lock', 'break', holder.owner)}"
                yield Item("lock", holder.owner, "", f"a lock is old: {holder}", fix, str(holder.since))
