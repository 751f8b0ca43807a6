"""What other tasks do to a task's verdict. Each task is looked at once, however long the chains of `after` are."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from assist.book.task import Task, is_id
from assist.book.values import CHECK_FAILED
from assist.due.verdict import Verdict

_ON_A_CHECK = f"on:{CHECK_FAILED}:"


class Trouble:
    """`task` is the one whose `after` must change, and `dependency` the id in it that is at fault."""

    def __init__(self, task: Task, dependency: str, fault: str) -> None:
        self.task = task
        self.dependency = dependency
        self.fault = fault

    def reason_for(self, task: Task) -> str:
        way = "it is" if task.id == self.task.id else f"it waits for {self.task.id}, and that is"
        return f"{way} after {self.dependency}, which {self.fault}"


class Dependencies:
    """`find` gives the task for an id, or None if it is missing or damaged. Its answers are remembered."""

    def __init__(self, find: Callable[[str], Task | None]) -> None:
        self._find = cache(lambda name: find(name) if is_id(name) else None)
        self._is_stuck: dict[str, bool] = {}
        self._troubles: dict[str, Trouble] = {}

    def applied_to(self, verdict: Verdict) -> Verdict:
        task = verdict.task
        if task.trigger.startswith(_ON_A_CHECK) and (fault := self._fault_of_check(verdict)):
            return Verdict(task, "unknown", f"it waits for {task.subject} to fail, which {fault}")
        if not task.after or verdict.status in ("paused", "finished") or not self.unmet(task):
            return verdict
        if trouble := self.trouble(task):
            return Verdict(task, "unknown", trouble.reason_for(task))
        return Verdict(task, "waiting", "after", None if task.is_backlog else verdict.cause, verdict.next_run)

    def unmet(self, task: Task) -> list[str]:
        return [name for name in task.dependencies if not ((other := self._find(name)) and other.is_finished)]

    def trouble(self, task: Task) -> Trouble | None:
        """Why waiting is of no use, if it is not. The answer is the same whichever task is asked about first."""
        way: dict[str, tuple[Task, str]] = {}  # each task on it, and the dependency by which it is left
        while not (found := self._troubles.get(task.id)):
            if task.id in way:
                first = min(list(way)[list(way).index(task.id) :])
                found = Trouble(*way[first], "waits for it in turn")
                break
            unmet = self.unmet(task)
            if not (name := next(filter(self._fault, unmet), "") or next(filter(self._leads_to_trouble, unmet), "")):
                return None
            way[task.id] = task, name
            if self._fault(name) or not (other := self._find(name)):
                found = Trouble(task, name, self._fault(name))
                break
            task = other
        self._troubles.update(dict.fromkeys(way, found))
        return found

    def _fault_of_check(self, verdict: Verdict) -> str:
        if verdict.status != "waiting" or verdict.reason or verdict.cause:
            return ""
        if not (check := self._find(verdict.task.subject.lower())):
            return "is missing or damaged"
        return "is closed" if not check.is_open else "" if check.command else "has no command"

    def _fault(self, unmet: str) -> str:
        if not (task := self._find(unmet)):
            return "is missing or damaged" if is_id(unmet) else "is no whole task id"
        return "was given up" if not task.is_open else "" if task.recur == "once" else "recurs and is never finished"

    def _leads_to_trouble(self, start: str) -> bool:
        """A task counts as stuck until all that it waits for is cleared, so those on a cycle stay so."""
        stuck = self._is_stuck
        ahead: list[tuple[str, list[str] | None]] = [(start, None)]
        while ahead:
            name, unmet = ahead.pop()
            if unmet is not None:
                stuck[name] = any(map(stuck.__getitem__, unmet))
            elif name not in stuck:
                stuck[name] = True
                if (task := self._find(name)) and not self._fault(name):
                    unmet = self.unmet(task)
                    ahead += [(name, unmet), *((each, None) for each in unmet)]
        return stuck[start]
