"""One round: judge the book, and hand each due check to a supervisor."""

from __future__ import annotations

import time

from assist import jobs
from assist.book import store, transitions
from assist.book.task import Task
from assist.checks import history, pacing, recording
from assist.checks.history import CheckRun
from assist.due.survey import Survey
from assist.due.verdict import Verdict
from assist.errors import AssistError, Busy, Invalid, Refused
from assist.hints import Any
from assist.home import Home
from assist.system import abilities, files
from assist.text import counted, last_line
from assist.timing.instants import Instant, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.system.detached import Detached

SIDE_BY_SIDE = 8
_LAST_WORDS = 2  # seconds for a command to end after its supervisor
_OWN_FOLDERS = (".", "tasks", "goals", "locks", "var", "var/cache", "var/runs", "var/hooks", "var/setbacks", "var/wiki")


class DueCheck:
    """A due task with a command, and what became of it in this round."""

    def __init__(self, survey: Survey, verdict: Verdict, caller: str = "round") -> None:
        self.task = verdict.task
        self.as_of = survey.as_of_for(self.task)
        self._home = survey.home
        self.job = self.job_for(caller)
        self.run = CheckRun()
        self.next_attempt: Instant | None = None  # of one that is `paced`
        try:
            self.result, self.detail = self._plan(survey, verdict, caller)
        except (AssistError, OSError):  # its supervisor meets the same error, and reports it for this check alone
            self.result, self.detail = "due", ""

    def job_for(self, caller: str) -> jobs.Job:
        seen = (to_text(self.as_of), self.task.last_run, self.task.fail_count, caller)
        return jobs.Job(self._home, "check", self.task.id, seen)

    def has_no_result(self) -> bool:
        """Whether this round began a run of it, and nobody has written down how that ended."""
        try:
            return any(run.as_of == self.as_of and not run.result for run in history.read(self._home, self.task.id))
        except (AssistError, OSError):
            return False

    def conclude(self, answers: list[tuple[str, Any]], has_lost_a_supervisor: bool) -> None:
        """`answers` has what each supervisor that lived said of this check."""
        self.run = self._what_happened(answers, has_lost_a_supervisor)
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

    def _plan(self, survey: Survey, verdict: Verdict, caller: str) -> tuple[str, str]:
        task = self.task
        if cause := store.untrusted(survey.home, task.id):
            return "untrusted" if abilities.RUNS_COMMANDS else "refused", cause
        if self.job.is_running and not self.job.has_overdue_orphan:
            return "running", "started by an earlier round"
        runs = history.read(survey.home, task.id)
        if caller == "person" or recording.is_missing_from_book(task, runs, survey.now):
            return "due", ""
        until = pacing.withheld_until(survey, verdict, runs)
        still_due = f"still due after {counted(int(task.fail_count), 'failure')}"
        if until == pacing.NEXT_SLOT:
            slot = "" if task.recur == "once" else "its next slot or "
            return "held", f"{still_due}; it waits for {slot}`assist patrol run {task.id}`"
        self.next_attempt = until
        return ("paced", f"{still_due}; the next attempt is at {to_text(until)}") if until else ("due", "")

    def _what_happened(self, answers: list[tuple[str, Any]], has_lost_a_supervisor: bool) -> CheckRun:
        did = {value for outcome, value in answers if outcome == "ok" and value}
        errors = [message for outcome, message in answers if outcome not in ("ok", "taken")]
        if errors and not did:
            return CheckRun(result="error", output=f"not run or not recorded: {errors[0]}")
        if did == {"restored"}:
            return CheckRun(result="skipped", output=f"it has run; `assist patrol run {self.task.id}` runs it again")
        runs = history.read(self.job.home, self.task.id)
        if ours := runs[-1:] if did else [run for run in runs if run.as_of == self.as_of]:
            if not ours[0].result and self.job.is_running:
                return CheckRun(result="running", output="its supervisor died; a later round records it as interrupted")
            return ours[0] if ours[0].result else CheckRun(result="interrupted", output=history.INTERRUPTED)
        if has_lost_a_supervisor and ("ok", "") not in answers:
            return CheckRun(result="error", output="not run: its supervisor died before it could start it")
        return CheckRun(result="skipped", output="another round took it, or it changed meanwhile")


class Round:
    def __init__(self, survey: Survey, checks: list[DueCheck]) -> None:
        self.survey = survey
        self.checks = checks
        self.to_run = [check for check in checks if check.result == "due"]

    @classmethod
    def begin(cls, home: Home, dry_run: bool = False, commands: bool = True) -> Round:
        """Without `commands`, it waits for no source that is a command."""
        for folder in () if dry_run else _OWN_FOLDERS:
            files.sweep(home.path(folder))
        survey = Survey.after_detection(home, dry_run, commands)
        return cls(survey, [DueCheck(survey, verdict) for verdict in survey.due_with_a_command()])

    @classmethod
    def of_one(cls, home: Home, task_id: str, dry_run: bool = False) -> Round:
        """A person asks for a run, whether or not the task is due."""
        home.require_person("patrol run ID")
        task = _with_a_command(home, task_id)
        survey = Survey.after_detection(home, dry_run)
        check = DueCheck(survey, survey.judge(task), "person")
        if check.result != "due":
            raise (Busy if check.result == "running" else Refused)(f"task {task.id} is {check.result}: {check.detail}")
        return cls(survey, [check])

    def start(self) -> list[Detached]:
        """Every supervisor goes down the whole list and takes what no other has, so none waits for a slow check."""
        return jobs.start_in_turn([check.job for check in self.to_run], SIDE_BY_SIDE)

    def run(self) -> None:
        """Starts the checks and waits for them. Afterwards `survey` has the book as they left it."""
        results = [supervisor.result() for supervisor in self.start()]
        if None in results:
            self._record_the_interrupted()
        if self.to_run:
            self.survey.reread_book()
        tasks = {verdict.task.id: verdict.task for verdict in self.survey.may_be_due}
        for position, check in enumerate(self.to_run):
            check.conclude([result[position] for result in results if result], None in results)
            check.task = tasks.get(check.task.id) or check.task.but(fail_count="0")

    def _record_the_interrupted(self) -> None:
        """Otherwise this round's report would lack the failure, and the next would tell of the run again."""
        cut_short = [check for check in self.to_run if check.has_no_result()]
        deadline = time.monotonic() + _LAST_WORDS
        while any(check.job.is_running for check in cut_short) and time.monotonic() < deadline:
            time.sleep(0.02)
        # As a round's job it records the run, and finds that this round has had its turn.
        again = [check.job_for("round") for check in cut_short if not check.job.is_running]
        for supervisor in jobs.start_in_turn(again):
            supervisor.result()

    def warnings(self) -> list[str]:
        if self.checks or not abilities.RUNS_COMMANDS:
            return []
        if self.survey.index.damaged or any(task.command for task in self.survey.index.open_tasks()):
            return []
        return [
            "the book has no checks; register one with `assist tasks add TITLE --kind check --every 1h --command CMD`"
        ]

    def outcome(self) -> str:
        results = [check.result for check in self.checks]
        if "refused" in results or self.survey.config.has_refusals:
            return "refused"
        return "io" if "error" in results else "check-failed" if set(results) & set(history.FAILURES) else "ok"


def _with_a_command(home: Home, task_id: str) -> Task:
    task = store.read(home, task_id).task
    transitions.require_open(task)
    if not task.command:
        raise Invalid(f"task {task.id} has no command to run; `assist tasks done {task.id}` settles it")
    if task.state == "paused":
        raise Refused(f"task {task.id} is paused; `assist tasks resume {task.id}` first")
    return task
