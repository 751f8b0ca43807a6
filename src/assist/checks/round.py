"""One round: judge the book, and hand each due check to a supervisor."""

from __future__ import annotations

from functools import partial

from assist.book import store
from assist.book.task import Task
from assist.checks import history, pacing
from assist.due.survey import Survey
from assist.due.verdict import Verdict
from assist.errors import AssistError, describe
from assist.home import Home
from assist.system import files, leases
from assist.text import counted, last_line
from assist.timing.instants import to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.checks.history import Run
    from assist.system.detached import Detached

SIDE_BY_SIDE = 8
_OWN_FOLDERS = (".", "tasks", "goals", "locks", "var", "var/cache", "var/runs", "var/hooks", "var/setbacks", "var/wiki")


class Check:
    """A due check, and what became of it in this round."""

    def __init__(self, task: Task, result: str, detail: str = "") -> None:
        self.task = task
        self.result = result
        self.detail = detail
        self.run: Run = {}

    def as_json(self) -> dict[str, object]:
        run = {key: self.run.get(key) for key in ("exit", "seconds")}
        texts = {
            "detail": self.detail or None,
            "output": self.run.get("output") or None,
            "title": self.task.title,
        }
        return {
            "id": self.task.id,
            "result": self.result,
            **run,
            "fail_count": int(self.task.fail_count),
            **texts,
        }


class Round:
    def __init__(self, home: Home, dry_run: bool = False) -> None:
        for folder in () if dry_run else _OWN_FOLDERS:
            files.sweep(home.path(folder))
        self.survey = Survey(home, detect=True, dry_run=dry_run)
        self.checks = [self._plan(each) for each in self.survey.stirring if each.status == "due" and each.task.command]
        self.to_run = [check for check in self.checks if check.result == "due"]

    def start(self) -> list[Detached]:
        """Every supervisor goes down the whole list and takes what no other has, so none waits for a slow check."""
        if not self.to_run:
            return []
        from assist.system.detached import Detached

        return [Detached(self._supervise_all) for _ in self.to_run[:SIDE_BY_SIDE]]

    def run(self) -> None:
        """Starts the checks and waits for them. Afterwards `survey` has the book as they left it."""
        runs: dict[str, Run] = {}
        for supervisor in self.start():
            runs.update(supervisor.result() or {})
        if self.to_run:
            self.survey.reread_book()
        now_stirring = {verdict.task.id: verdict.task for verdict in self.survey.stirring}
        for check in self.to_run:
            check.run = runs.get(check.task.id) or self._run_of_lost_supervisor(check.task)
            check.result = check.run["result"]
            check.detail = check.run.get("note") or last_line(check.run["output"] or "")
            check.task = now_stirring.get(check.task.id) or check.task.but(fail_count="0")

    def outcome(self) -> str:
        results = [check.result for check in self.checks]
        return "io" if "error" in results else "check-failed" if set(results) & set(history.FAILURES) else "ok"

    def _plan(self, verdict: Verdict) -> Check:
        home, task = self.survey.home, verdict.task
        lease = history.lease_path(home, task.id)
        if cause := store.untrusted(home, task.id):
            return Check(task, "untrusted", cause)
        if leases.is_held(lease) and not leases.overdue_orphan(lease):
            return Check(task, "running", "started by an earlier round")
        if until := pacing.withheld_until(self.survey, verdict):
            failures = counted(int(task.fail_count), "failure")
            return Check(task, "paced", f"still due after {failures}; the next attempt is at {to_text(until)}")
        return Check(task, "due")

    def _supervise_all(self) -> dict[str, Run]:
        from assist import jobs as chores
        from assist.checks.supervisor import supervise

        runs = {}
        for check in self.to_run:
            try:
                if run := chores.watched(self.survey.home, "checks", partial(supervise, self.survey, check.task)):
                    runs[check.task.id] = run
            except (AssistError, OSError) as error:
                runs[check.task.id] = {
                    "result": "error",
                    "output": f"not run or not recorded: {describe(error)}",
                }
        return runs

    def _run_of_lost_supervisor(self, task: Task) -> Run:
        home = self.survey.home
        for run in history.read(home, task.id):
            if run["as_of"] == to_text(self.survey.as_of_for(task)):
                return run if run["result"] else {"result": "interrupted", "output": "its supervisor was killed"}
        return {"result": "skipped", "output": "another round took it, or it changed meanwhile"}
