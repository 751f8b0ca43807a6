"""One round: judge the book, and hand each due check to a supervisor."""

from __future__ import annotations

from assist import jobs
from assist.book import store
from assist.checks import history, pacing
from assist.checks.history import CheckRun
from assist.due.survey import Survey
from assist.due.verdict import Verdict
from assist.hints import Any
from assist.home import Home
from assist.system import files
from assist.text import counted, last_line
from assist.timing.instants import to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.system.detached import Detached

SIDE_BY_SIDE = 8
_OWN_FOLDERS = (".", "tasks", "goals", "locks", "var", "var/cache", "var/runs", "var/hooks", "var/setbacks", "var/wiki")


class DueCheck:
    """A due task with a command, and what became of it in this round."""

    def __init__(self, survey: Survey, verdict: Verdict) -> None:
        task = self.task = verdict.task
        self.as_of = survey.as_of_for(task)
        self.job = jobs.Job(survey.home, "check", task.id, (to_text(self.as_of), task.last_run, task.fail_count))
        self.run = CheckRun()
        self.result, self.detail = self._plan(survey, verdict)

    def conclude(self, answers: list[tuple[str, Any]]) -> None:
        """`answers` has what each supervisor said of this check."""
        runs, has_run = history.read(self.job.home, self.task.id), ("ok", True) in answers
        ours = runs[-1:] if has_run else [run for run in runs if run.as_of == self.as_of]
        errors = [message for outcome, message in answers if outcome not in ("ok", "busy")]
        if errors and not has_run:
            self.run = CheckRun(result="error", output=f"not run or not recorded: {errors[0]}")
        elif not ours:
            self.run = CheckRun(result="skipped", output="another round took it, or it changed meanwhile")
        else:
            self.run = ours[0] if ours[0].result else CheckRun(result="interrupted", output="its supervisor was killed")
        self.result, self.detail = self.run.result or "", self.run.note or last_line(self.run.output or "")

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.task.id,
            "result": self.result,
            "exit": self.run.exit,
            "seconds": self.run.seconds,
            "fail_count": int(self.task.fail_count),
            "detail": self.detail or None,
            "output": self.run.output or None,
            "title": self.task.title,
        }

    def _plan(self, survey: Survey, verdict: Verdict) -> tuple[str, str]:
        if cause := store.untrusted(survey.home, self.task.id):
            return "untrusted", cause
        if self.job.is_running and not self.job.has_overdue_orphan:
            return "running", "started by an earlier round"
        if until := pacing.withheld_until(survey, verdict):
            failures = counted(int(self.task.fail_count), "failure")
            return "paced", f"still due after {failures}; the next attempt is at {to_text(until)}"
        return "due", ""


class Round:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.checks = [
            DueCheck(survey, each) for each in survey.may_be_due if each.status == "due" and each.task.command
        ]
        self.to_run = [check for check in self.checks if check.result == "due"]

    @classmethod
    def begin(cls, home: Home, dry_run: bool = False) -> Round:
        for folder in () if dry_run else _OWN_FOLDERS:
            files.sweep(home.path(folder))
        return cls(Survey.after_detection(home, dry_run))

    def start(self) -> list[Detached]:
        """Every supervisor goes down the whole list and takes what no other has, so none waits for a slow check."""
        return [jobs.start_in_turn([check.job for check in self.to_run]) for _ in self.to_run[:SIDE_BY_SIDE]]

    def run(self) -> None:
        """Starts the checks and waits for them. Afterwards `survey` has the book as they left it."""
        results = [result for supervisor in self.start() if (result := supervisor.result())]
        if self.to_run:
            self.survey.reread_book()
        tasks = {verdict.task.id: verdict.task for verdict in self.survey.may_be_due}
        for position, check in enumerate(self.to_run):
            check.conclude([result[position] for result in results])
            check.task = tasks.get(check.task.id) or check.task.but(fail_count="0")

    def warnings(self) -> list[str]:
        if self.checks or any(task.command for task in self.survey.index.open_tasks()):
            return []
        return [
            "the book has no checks; register one with `assist tasks add TITLE --kind check --every 1h --command CMD`"
        ]

    def outcome(self) -> str:
        results = [check.result for check in self.checks]
        return "io" if "error" in results else "check-failed" if set(results) & set(history.FAILURES) else "ok"
