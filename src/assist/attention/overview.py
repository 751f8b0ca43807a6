"""What needs attention. The report, `notify`, `status`, `next`, hooks, MCP, the page and the wiki are views of this."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property

from assist.attention import misplaced
from assist.attention.chores import Chores
from assist.attention.items import Fix, Item, TaskItem
from assist.attention.kinds import KINDS, kind_of
from assist.due.survey import Survey
from assist.errors import Unreadable, describe
from assist.system import files, paths
from assist.text import shell_words
from assist.timer.heartbeat import Heartbeat
from assist.timing.instants import HOUR, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.attention.kinds import Section
    from assist.goals.status import GoalStatus
    from assist.locks import Holder

OLD_LOCK = 4 * HOUR


class Attention:
    """`items` has them all, most pressing first."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.timer = Heartbeat(survey.home, survey.now)
        self.goals: list[GoalStatus] = []
        self.locks: list[Holder] = []
        self._by_kind: dict[str, list[Item]] = {kind: [] for kind in KINDS}
        for item in (*self._machinery(), *self._goals(), *self._locks(), *self._tasks()):
            self._by_kind[item.kind].append(item)
        self._chores = Chores(survey, self.timer, self.goals)
        self._by_kind["chore"] += self._chores.items
        self.items = self.of(*KINDS)

    def of(self, *kinds: str) -> list[Item]:
        return [item for kind in kinds for item in self._by_kind[kind]]

    def section(self, name: Section) -> list[Item]:
        return self.of(*(kind for kind, each in KINDS.items() if each.section == name))

    @cached_property
    def needs_person(self) -> list[Item]:
        return self.of(*(kind for kind, each in KINDS.items() if each.needs_person))

    @cached_property
    def reminders(self) -> list[TaskItem]:
        """Due tasks with no command, overdue first."""
        tasks = (item for item in self.items if isinstance(item, TaskItem))
        due = [item for item in tasks if item.verdict.status == "due" and not item.verdict.task.command]
        return sorted(due, key=lambda item: not item.is_overdue)

    def pressing(self, folder: str) -> list[Item]:
        """What matters to someone at work in `folder`, most pressing first. A live timer sees to due checks."""
        kinds = [kind for kind in KINDS if kind != "finished" and (kind != "check" or self.timer.state != "alive")]
        items, here = self.of(*kinds), paths.real(folder)
        around = {repo for repo in {item.repo for item in items} if not repo or paths.is_within(here, paths.real(repo))}
        return [item for item in items if item.repo in around]

    def warnings(self) -> list[str]:
        return self.survey.warnings() + self._chores.warnings

    def _tasks(self) -> Iterator[Item]:
        survey, home, now = self.survey, self.survey.home, self.survey.now
        is_there = cache(paths.is_folder)
        # Longest overdue, then longest due, first.
        for verdict in sorted(survey.may_be_due, key=lambda verdict: (verdict.task.due or "~", verdict.cause or 0)):
            if kind := kind_of(verdict, home, now):
                yield TaskItem(kind, verdict, home, now)
                if verdict.task.repo and not is_there(verdict.task.repo):
                    yield misplaced.without_its_folder(verdict.task)
        yield from misplaced.misnamed(home, survey.index.strays)
        for verdict in survey.damaged():
            yield TaskItem("unknown", verdict, home, now)

    def _machinery(self) -> Iterator[Item]:
        if self.timer.state == "stopped":
            since = to_whole_text(self.timer.since)
            why = f"the timer has not ticked since {since}, so no check runs and no goal wakes"
            yield Item("timer", "", why, Fix("assist schedule status"), since)
        for trouble in self.survey.event_troubles():
            what = trouble.partition(": ")[0]  # the cause can be worded anew each time
            yield Item("events", "", trouble, Fix("assist due events", "mend that, then"), what)

    def _goals(self) -> list[Item]:
        if not (self.survey.goals_with_steps() or files.exists(self.survey.home.path("goals"))):
            return []
        from assist.attention import goals

        self.goals, items = goals.examine(self.survey, self.timer)
        return items

    def _locks(self) -> Iterator[Item]:
        if not files.exists(self.survey.home.path("locks")):
            return
        from assist.locks import holders

        try:
            self.locks = holders(self.survey.home)
        except (Unreadable, OSError) as error:
            yield Item("lock", "", describe(error), Fix("assist lock list"))
        for holder in self.locks:
            if self.survey.now - holder.since >= OLD_LOCK:
                advice = "if it is dead" if holder.kind == "claim" else "end its command if that hangs, and if need be"
                fix = Fix(shell_words("assist", "lock", "break", holder.owner), advice)
                yield Item("lock", holder.owner, f"a lock is old: {holder}", fix, str(holder.since))
