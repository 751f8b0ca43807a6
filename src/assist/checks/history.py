"""The last runs of each check: `var/runs/<id>.json`."""

from __future__ import annotations

from assist import stored
from assist.hints import Any
from assist.home import Home
from assist.jobs import Job
from assist.system import files
from assist.timing.instants import Instant, to_text

RUNS_KEPT = 20
OUTPUT_KEPT = 2048
FAILURES = ("failed", "timeout", "interrupted")
INTERRUPTED = "it was cut short, or its result could not be written"


class CheckRun(stored.Stored):
    """Written before the launch. It has no `result` until it ends."""

    time: Instant = 0
    as_of: Instant = 0
    previous_run: str | None = None  # the task's `last_run` before it; None once the result is in the book
    result: str | None = None
    exit: int | None = None
    seconds: float | None = None
    output: str | None = None
    note: str | None = None
    retry: int | None = None  # 0 for the first run of a slot
    last_red: int | None = None  # if the task was green before it: when it had last turned red, or 0
    trigger: str | None = None  # the task's, when it began
    command: int | None = None  # a checksum of what was run


class History(stored.Stored):
    FORMAT = 2

    runs: list[CheckRun] = []

    @classmethod
    def migrate(cls, data: Any) -> Any:
        return {"runs": data}


def checksum(command: str) -> int:
    from binascii import crc32  # zlib can be missing

    return crc32(command.encode())


def read(home: Home, task_id: str) -> list[CheckRun]:
    """Oldest first. A damaged history must stop no check: it begins again."""
    return _with_pass_mark(home, task_id, stored.load_or_new(_path(home, task_id), History).runs)


def write(home: Home, task_id: str, runs: list[CheckRun]) -> None:
    try:
        stored.save(_path(home, task_id), History(runs=runs[-RUNS_KEPT:]))
    except OSError:
        if runs[-1].result == "passed":
            files.try_to_touch(_pass_mark(home, task_id, runs[-1]))
        raise
    for run in runs[-2:]:
        files.remove(_pass_mark(home, task_id, run))


def is_under_way(home: Home, task_id: str, runs: list[CheckRun]) -> bool:
    return bool(runs) and not runs[-1].result and Job(home, "check", task_id).is_running


def shown(home: Home, task_id: str) -> list[dict[str, Any]]:
    """As `read`, for people: with a result for every run. Raises if the history is damaged."""
    runs = (stored.load(_path(home, task_id), History, "the check's next run begins it again") or History()).runs
    runs = _with_pass_mark(home, task_id, runs)
    is_running = is_under_way(home, task_id, runs)
    return [
        {
            "time": to_text(run.time),
            "id": task_id,
            "result": run.result or ("running" if is_running and run is runs[-1] else "interrupted"),
            "exit": run.exit,
            "seconds": run.seconds,
            "output": "\n".join(filter(None, [run.output, run.note])) or None,
        }
        for run in runs
    ]


def task_ids(home: Home) -> list[str]:
    return files.stems_in(home.path("var/runs"), ".json")


def _with_pass_mark(home: Home, task_id: str, runs: list[CheckRun]) -> list[CheckRun]:
    if runs and not runs[-1].result and files.exists(_pass_mark(home, task_id, runs[-1])):
        runs[-1].result, runs[-1].exit = "passed", 0
    return runs


def _pass_mark(home: Home, task_id: str, run: CheckRun) -> str:
    """Says that a run passed when the history cannot. Being empty, it fits on a full disk."""
    return home.path(f"var/runs/{task_id}.{run.as_of}.passed")


def _path(home: Home, task_id: str) -> str:
    return home.path(f"var/runs/{task_id}.json")
