"""Background work. A job has a name and plain arguments, runs alone, and has its failures in a row counted."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence

from assist.errors import AssistError, Busy, Invalid, describe, outcome_of
from assist.hints import Any, Literal
from assist.home import Home
from assist.system import files, leases
from assist.system.mutex import Mutex
from assist.text import clip, fold
from assist.timing.instants import WEEK, Instant, from_text, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.system.detached import Detached

    Name = Literal["check", "wake", "notify", "report", "sync"]

# The module whose function `work(job, *arguments)` does each job.
_MODULES = {
    "check": "assist.checks.supervisor",
    "wake": "assist.goals.wake",
    "notify": "assist.attention.notify",
    "report": "assist.page.file",
    "sync": "assist.wiki.schedule",
}
_FORGOTTEN_AFTER = WEEK  # a job that nothing has tried for this long was taken out of config.ini


class Failures:
    """A job's failures in a row: `var/setbacks/<job>`."""

    LASTING = 3

    def __init__(self, job: str, count: int, since: Instant, cause: str) -> None:
        self.job = job
        self.count = count
        self.since = since
        self.cause = cause


class Job:
    """`subject` is the id of a check or the name of a goal. In a `with` block it holds its lease, or raises `Busy`."""

    def __init__(self, home: Home, name: Name, subject: str = "", arguments: Sequence[str] = ()) -> None:
        self.home = home
        self.name = name
        self.subject = subject
        self.arguments = arguments
        self.key = f"{name}-{subject}" if subject else name
        self.lease: leases.Lease | None = None
        self.ended_an_orphan = False
        self._lease_path = home.path(f"var/running/{subject or name}")

    @property
    def is_running(self) -> bool:
        return leases.is_held(self._lease_path)

    @property
    def has_overdue_orphan(self) -> bool:
        return leases.overdue_orphan(self._lease_path) is not None

    def start(self) -> Detached:
        return start_in_turn([self])

    def run_detached(self) -> Any:
        """Waits for what the job returns, or raises what it raises. The job goes on if this process is killed."""
        for outcome, value in self.start().result() or ():
            if outcome == "ok":
                return value
            raise AssistError.of(outcome, value)
        return None

    def __enter__(self) -> Job:
        if self.name == "wake":  # its domain lock is its lease, so that other agents see it
            return self
        try:
            self.ended_an_orphan = leases.end_overdue_orphan(self._lease_path)
            with Mutex(self.home.path("var/chores.lock")):
                if self.is_running:
                    raise Busy(f"another {self.name} is running; try again when it has ended")
                self.lease = leases.take(self._lease_path)
        except OSError as error:
            self.record(error)
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error is None or isinstance(error, Exception):
                self.record(error)
        finally:
            if self.lease:
                self.lease.release()

    def record(self, error: Exception | None) -> None:
        """Counts one more failure, or ends the count."""
        path, now = self.home.path(f"var/setbacks/{self.key}"), self.home.clock()
        if error is None:
            return files.remove(path)
        earlier = _failures(self.home, self.key) or Failures(self.key, 0, now, "")
        line = f"{earlier.count + 1} {to_whole_text(earlier.since)} {to_whole_text(now)} {fold(describe(error))}"
        try:
            files.replace(path, f"{clip(line, 1000)}\n".encode(errors="replace"))
        except OSError:
            return None  # the first error is the one to tell


def start_in_turn(queue: Sequence[Job]) -> Detached:
    """One detached process does the jobs in order. Its result has an outcome and a value or message for each."""
    from assist.system.detached import detach

    works = [_work_of(job.name) for job in queue]  # imported here, so that several processes share the cost
    return detach(lambda: list(map(_attempt, queue, works)))


def failures(home: Home) -> list[Failures]:
    return [found for job in files.names_in(home.path("var/setbacks")) if (found := _failures(home, job))]


def _work_of(name: Name) -> Callable[..., Any]:
    __import__(_MODULES[name])
    work: Callable[..., Any] = sys.modules[_MODULES[name]].work
    return work


def _attempt(job: Job, work: Callable[..., Any]) -> tuple[str, Any]:
    try:
        with job:
            return "ok", work(job, *job.arguments)
    except Exception as error:
        return outcome_of(error), describe(error)


def _failures(home: Home, job: str) -> Failures | None:
    try:
        count, since, latest, cause = fold(files.read_text(home.path(f"var/setbacks/{job}"))).split(" ", 3)
        is_current = home.clock() - from_text(latest) < _FORGOTTEN_AFTER
        return Failures(fold(job), int(count), from_text(since), cause) if is_current else None
    except (OSError, ValueError, Invalid):
        return None
