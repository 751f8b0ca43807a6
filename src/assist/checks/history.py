"""The last runs of each check: `var/runs/<id>.json`."""

from __future__ import annotations

from assist.errors import Invalid, cause_of
from assist.home import Home
from assist.system import files, leases
from assist.timing.instants import from_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Run = dict[str, Any]

RUNS_KEPT = 20
OUTPUT_KEPT = 2048
FAILURES = ("failed", "timeout")
_KEYS = ("time", "as_of", "previous_run", "result", "exit", "seconds", "output", "note")


def lease_path(home: Home, task_id: str) -> str:
    return home.path(f"var/running/{task_id}")


def read(home: Home, task_id: str) -> list[Run]:
    """Oldest first. A run has no `result` until it ends. A damaged history must stop no check: it begins again."""
    try:
        return _read_or_refuse(home, task_id)
    except Invalid:
        return []


def write(home: Home, task_id: str, runs: list[Run]) -> None:
    files.write_json(_path(home, task_id), runs[-RUNS_KEPT:])


def shown(home: Home, task_id: str) -> list[Run]:
    """As `read`, with a result for every run and without the supervisor's own notes. Raises if it is damaged."""
    runs = _read_or_refuse(home, task_id)
    is_running = bool(runs) and not runs[-1]["result"] and leases.is_held(lease_path(home, task_id))
    return [
        {
            "time": run["time"],
            "id": task_id,
            "result": run["result"] or ("running" if is_running and run is runs[-1] else "interrupted"),
            "exit": run["exit"],
            "seconds": run["seconds"],
            "output": "\n".join(filter(None, [run["output"], run["note"]])) or None,
        }
        for run in runs
    ]


def task_ids(home: Home) -> list[str]:
    return [name[:-5] for name in files.names_in(home.path("var/runs")) if name.endswith(".json")]


def _read_or_refuse(home: Home, task_id: str) -> list[Run]:
    path = _path(home, task_id)
    try:
        runs = [{key: run[key] for key in _KEYS} for run in files.read_json(path) or []]
        for run in runs:
            from_text(run["time"]), from_text(run["as_of"])
    except (Invalid, LookupError, TypeError, ValueError) as error:
        raise Invalid(f"{path} is damaged ({cause_of(error)}); the check's next run begins it again") from None
    return runs


def _path(home: Home, task_id: str) -> str:
    return home.path(f"var/runs/{task_id}.json")
