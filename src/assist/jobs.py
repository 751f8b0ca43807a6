"""Background work. A job has a name and plain arguments, runs alone, and has its failures in a row counted.

The start of a check or a wake is noted before the launch, and the note goes once the work has begun. So whatever
keeps it from beginning leaves a trace, even a supervisor that dies without a word.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Sequence

from assist.errors import AssistError, Busy, Invalid, describe, outcome_of
from assist.hints import Any, Literal
from assist.home import Home
from assist.system import abilities, files, leases
from assist.system.mutex import Mutex
from assist.text import clip, fold
from assist.timing.instants import WEEK, Instant, from_text, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.system.detached import Detached

    Name = Literal["check", "wake", "notify", "report", "sync", "sources"]

# The module whose function `work(job, *arguments)` does each job.
_MODULES = {
    "check": "assist.checks.supervisor",
    "wake": "assist.goals.wake.job",
    "notify": "assist.attention.notify",
    "report": "assist.page.file",
    "sync": "assist.wiki.schedule",
    "sources": "assist.timer.sources",
}
_AWAITED = ("check", "wake")
_START = "start-"
_FORGOTTEN_AFTER = WEEK  # a job that nothing has tried for this long was taken out of config.ini


class Failures:
    """A job's failures in a row, `var/setbacks/<job>`, or its launches that led to no start, `start-<job>`."""

    LASTING = 3

    def __init__(self, name: str, count: int, since: Instant, cause: str) -> None:
        self.job = name.removeprefix(_START)
        self.is_unstarted = name != self.job
        self.count = count
        self.since = since
        self.cause = cause


class Taken(Busy):
    """Another process is doing this job."""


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
        self._is_unstarted = name in _AWAITED
        # `notify` must be able to tell of a `var/running` that cannot be used.
        self._lease_path = home.path("var/notify.lease" if name == "notify" else f"var/running/{subject or name}")

    @property
    def is_running(self) -> bool:
        return leases.is_held(self._lease_path)

    @property
    def has_overdue_orphan(self) -> bool:
        return leases.overdue_orphan(self._lease_path) is not None

    def start(self) -> Detached:
        return start_in_turn([self])[0]

    def note_started(self) -> None:
        """For a long job to call once its command has started. Otherwise only a good end shows that it did."""
        self._is_unstarted = False
        try:
            files.remove(_path(self.home, _START + self.key))
        except OSError:
            return  # the command is running, and must not lose its supervisor

    def run_detached(self) -> Any:
        """Waits for what the job returns, or raises what it raises; None if it died. It outlives this process."""
        for outcome, value in self.start().result() or ():
            if outcome == "ok":
                return value
            raise AssistError.of("busy" if outcome == "taken" else outcome, value)
        return None

    def __enter__(self) -> Job:
        if self.name == "wake":  # its domain lock is its lease, so that other agents see it
            return self
        try:
            self.ended_an_orphan = leases.end_overdue_orphan(self._lease_path)
            with Mutex(self.home.path("var/chores.lock")):
                if self.is_running:
                    raise Taken(f"another {self.name} is running; try again when it has ended")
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
        if error is None:
            self.note_started()
            files.remove(_path(self.home, self.key))
        elif self._is_unstarted:
            _note(self.home, _START + self.key, 0, describe(error))  # its launch has been counted
        else:
            _note(self.home, self.key, 1, describe(error))


def start_in_turn(queue: Sequence[Job], processes: int = 1) -> list[Detached]:
    """Each detached process does the jobs in order. Its result has an outcome and a value or message for each."""
    if not queue:
        return []
    abilities.require_supervisor(f"the job `{queue[0].name}`")
    from assist.system.detached import detach

    for job in queue:
        if job.name in _AWAITED:
            _note(job.home, _START + job.key, 1)
    works = [_work_of(job.name) for job in queue]  # imported here, so that several processes share the cost
    return [detach(lambda: list(map(_attempt, queue, works))) for _ in queue[:processes]]


def failures(home: Home) -> list[Failures]:
    return [found for name in files.names_in(_path(home, "")) if (found := _failures(home, name))]


def await_only(home: Home, awaited: Collection[str]) -> None:
    """Forgets the launches of all jobs but those with these keys. Raises if launches cannot be noted."""
    for name in files.names_in(_path(home, "")):
        if name.startswith(_START) and name.removeprefix(_START) not in awaited:
            files.remove(_path(home, name))
    if awaited:
        files.replace(_path(home, ".writable"), b"\n", durable=False)


def _work_of(name: Name) -> Callable[..., Any]:
    __import__(_MODULES[name])
    work: Callable[..., Any] = sys.modules[_MODULES[name]].work
    return work


def _attempt(job: Job, work: Callable[..., Any]) -> tuple[str, Any]:
    try:
        with job:
            return "ok", work(job, *job.arguments)
    except Taken as error:
        return "taken", str(error)
    except Exception as error:
        return outcome_of(error), describe(error)


def _note(home: Home, name: str, more: int, cause: str = "") -> None:
    now = home.clock()
    earlier = _failures(home, name) or Failures(name, 0, now, "")
    times = f"{to_whole_text(min(earlier.since, now))} {to_whole_text(now)}"
    line = clip(f"{earlier.count + more} {times} {fold(cause) or earlier.cause}", 1000)
    try:
        files.replace(_path(home, name), f"{line}\n".encode(errors="replace"), durable=bool(cause))
    except OSError:
        return  # the job's own error is the one to tell, and a launch is worth more than its note


def _failures(home: Home, name: str) -> Failures | None:
    try:
        count, since, latest, *cause = fold(files.read_text(_path(home, name))).split(" ", 3)
        is_current = home.clock() - from_text(latest) < _FORGOTTEN_AFTER
        return Failures(fold(name), int(count), from_text(since), "".join(cause)) if is_current else None
    except (OSError, ValueError, Invalid):
        return None


def _path(home: Home, name: str) -> str:
    return home.path(f"var/setbacks/{name}")
