"""What needs attention. The report, `notify`, `status`, `next`, hooks, MCP, the page and the wiki are views of this."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property

from assist.attention import backlog, misplaced
from assist.attention.background import BackgroundTroubles
from assist.attention.items import Fix, Item, TaskItem
from assist.attention.kinds import KINDS, kind_of
from assist.book import folders
from assist.due.ready import rank
from assist.due.survey import Survey
from assist.errors import Unreadable, describe
from assist.heartbeat import Heartbeat
from assist.system import files, paths
from assist.text import shell_words
from assist.timing.instants import HOUR, from_text, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.attention.kinds import Section
    from assist.goals.views.status import GoalStatus
    from assist.locks import Holder

OLD_LOCK = 4 * HOUR  # a lock, or a claim on a task, that is this old needs a person


class Attention:
    """`items` has them all, most pressing first."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.timer = Heartbeat(survey.home, survey.now)
        self.goals: list[GoalStatus] = []
        self.locks: list[Holder] = []
        self._by_kind: dict[str, list[Item]] = {kind: [] for kind in KINDS}
        self.todo: list[TaskItem] = []  # the backlog that is ready, in the order of taking
        for item in (*self._machinery(), *self._goals(), *self._locks(), *self._tasks()):
            self._by_kind[item.kind].append(item)
        self._by_kind["todo"] += self.todo
        self._background = BackgroundTroubles(survey, self.timer, self.goals)
        self._by_kind["chore"] += self._background.items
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
        """Tasks with no command that have come due, overdue first. The backlog is not among them."""
        tasks = (item for item in self.items if isinstance(item, TaskItem) and item.kind not in ("claimed", "todo"))
        due = [item for item in tasks if item.verdict.status == "due" and not item.verdict.task.command]
        return sorted(due, key=lambda item: not item.is_overdue)

    def pressing(self, folder: str, owner: str = "") -> list[Item]:
        """What matters to `owner` at work in `folder`, most pressing first. A live timer sees to due checks."""
        kinds = [kind for kind in KINDS if kind != "finished" and (kind != "check" or self.timer.state != "alive")]
        is_here = folders.seen_from(folder)
        return [item for item in self.of(*kinds) if item.holder in ("", owner) and is_here(item.repo)]

    def warnings(self) -> list[str]:
        return self.survey.warnings() + self._background.warnings

    def _tasks(self) -> Iterator[Item]:
        survey, home, now = self.survey, self.survey.home, self.survey.now
        is_there = cache(paths.is_folder)
        alarms: list[TaskItem] = []
        with_after, missing_folders = [], set()
        for verdict in survey.may_be_due:
            if not (kind := kind_of(verdict, home, now)):
                continue
            task = verdict.task
            if kind == "unknown" and task.after:
                with_after.append(verdict)
            else:
                (self.todo if kind == "todo" else alarms).append(TaskItem(kind, verdict, home, now))
            if task.claimed and now - from_text(task.claimed) >= OLD_LOCK:
                yield backlog.old_claim(task)
            if task.repo and not is_there(task.repo) and not (kind == "todo" and task.repo in missing_folders):
                missing_folders.add(task.repo)  # one task stands for the folder's whole backlog
                yield misplaced.without_its_folder(task)
        self.todo.sort(key=lambda item: rank(item.verdict.task))
        # The most urgent, then the longest overdue, then the longest due, first.
        yield from sorted(alarms, key=lambda item: (rank(item.verdict.task), item.verdict.cause or 0))
        yield from backlog.stuck(survey, with_after)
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
