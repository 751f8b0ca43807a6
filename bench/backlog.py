"""Taking and finding work, beside Taskwarrior."""

import shutil

from setting import BARE
from speed import FLOORS
from stopwatch import Job, against, measure, table

AS_FAST = 2  # as Taskwarrior, from 10,000 tasks on
START_UPS = 3.5  # on 100 tasks


def backlog(setting, size, runs):
    tasks, task, some = setting.bin / "tasks.sh", shutil.which("task"), setting.open_ids[0]

    def release(_):
        for held in setting.assist("tasks", "list", "--owner", "bench", "--columns", "id").split():
            setting.assist("tasks", "release", held)

    ours = {
        "ready": Job([tasks, "ready"]),
        "list WORD": Job([tasks, "list", "parser"]),
        "claim": Job([tasks, "claim", "--as", "bench"], after=release),
        "claim ID": Job([tasks, "claim", some, "--as", "bench"], after=release),
        "note": Job([tasks, "note", some, "The parser is done"]),
    }
    peers = {
        "ready": Job([task, "ready"]),
        "list WORD": Job([task, "/parser/", "list"]),
        "claim": Job(lambda number: [task, number + 1, "start"]),
        "note": Job(lambda number: [task, number + 1, "annotate", "The parser is done"]),
    }
    floors = {"bare": Job(BARE), "stat": Job([*BARE[:-1], FLOORS["floor: stat each task"], setting.root / "tasks"])}
    measure(
        {**floors, **ours, **{f"peer {name}": job for name, job in peers.items() if task}}, setting.environment, runs
    )
    peers["claim ID"] = peers["claim"]
    rows = []
    for name, job in ours.items():
        ratios = [f"{against(job.ms / floors['bare'].ms, START_UPS)} × start-up"] if size <= 100 else []
        if size >= 10_000 and task:
            ratios.append(f"{against(peers[name].ms / job.ms, AS_FAST, True)} × as fast")
        floor = floors["bare" if name in ("claim ID", "note") else "stat"]
        peer = f"{peers[name].ms:.1f}" if task else ""
        rows.append([f"`tasks {name}`", f"{job.ms:.1f}", peer, f"{floor.ms:.1f}", "; ".join(ratios)])
    columns = ["Work", "Shim", "Taskwarrior", "Floor", "Ratio (target)"]
    table(f"The backlog at {size:,} tasks, in ms; bare start-up {floors['bare'].ms:.1f}", columns, rows)
