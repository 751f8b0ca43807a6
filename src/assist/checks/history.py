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
FAILURES = ("failed", "timeout")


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


class History(stored.Stored):
    FORMAT = 2

    runs: list[CheckRun] = []

    @classmethod
    def migrate(cls, data: Any) -> Any:
        return {"runs": data}


def read(home: Home, task_id: str) -> list[CheckRun]:
    """Oldest first. A damaged history must stop no check: it begins again."""
    return stored.load_or_new(_path(home, task_id), History).runs


def write(home: Home, task_id: str, runs: list[CheckRun]) -> None:
    stored.save(_path(home, task_id), History(runs=runs[-RUNS_KEPT:]))


def shown(home: Home, task_id: str) -> list[dict[str, Any]]:
    """As `read`, for people: with a result for every run. Raises if the history is damaged."""
    runs = (stored.load(_path(home, task_id), History, "the check's next run begins it again") or History()).runs
    is_running = bool(runs) and not runs[-1].result and Job(home, "check", task_id).is_running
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


def _path(home: Home, task_id: str) -> str:
    return home.path(f"var/runs/{task_id}.json")
