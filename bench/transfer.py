"""`import` beside Taskwarrior's, and beside the least that one file a task can cost."""

import json
import os
import random
import shutil
import sys
import uuid

from books import WORDS
from stopwatch import Job, against, measure, table

# Parses the file, writes a file for each task and syncs once. It checks nothing, and a kill leaves half a book.
FLOOR = """
import ctypes, json, os, sys
os.mkdir(sys.argv[2])
folder = os.open(sys.argv[2], os.O_RDONLY)
for task in json.load(open(sys.argv[1], encoding="utf-8")):
    file = os.open(task["uuid"], os.O_WRONLY | os.O_CREAT, 0o600, dir_fd=folder)
    os.write(file, task["description"].encode())
    os.close(file)
ctypes.CDLL(None).syncfs(folder) if sys.platform == "linux" else os.sync()
"""


def transfer(setting, size, runs):
    shim, task, place = setting.bin / "assist", shutil.which("task"), setting.scratch / "transfer"
    place.mkdir()
    root, data, bare = place / "root", place / "data", place / "bare"
    plain, chain = _export(place / "plain.json", size), _export(place / "chain.json", size, chained=True)
    fifth = _export(place / "fifth.json", size // 5, chained=True)
    (place / "rc").write_text(f"data.location={data}\nconfirmation=off\nhooks=off\nnews.version=2.6.0\n")
    environment = {**setting.environment, "ASSIST_HOME": str(root), "TASKRC": str(place / "rc")}

    def put_aside(_):
        """Not deleted until the end, since ext4 is slow to make files where it has just removed many."""
        for folder in filter(os.path.exists, (root, data, bare)):
            folder.rename(place / uuid.uuid4().hex)
        os.sync()  # or the next run's sync would pay for this one's writes

    jobs = {
        "`import`": Job([shim, "import", plain]),
        "`import`, the same file again": Job([shim, "import", plain]),
        "`export`": Job([shim, "export"], after=put_aside),
        "`import`, a chain of dependencies": Job([shim, "import", chain], after=put_aside),
        "`import`, a fifth of that chain": Job([shim, "import", fifth], after=put_aside),
        "floor": Job([sys.executable, "-I", "-S", "-c", FLOOR, plain, bare], after=put_aside),
    }
    if task:
        jobs["Taskwarrior's `import`"] = Job([task, "import", plain], after=put_aside)
        jobs["Taskwarrior's `import`, the chain"] = Job([task, "import", chain], after=put_aside)
    measure(jobs, environment, runs)
    shutil.rmtree(place)
    ms = {name: job.ms for name, job in jobs.items()}
    ours, chained = ms["`import`"], ms["`import`, a chain of dependencies"]
    part = "`import`, a fifth of that chain"
    ratios = {part: f"the whole takes {against(chained / ms[part], 6)} × as long"}
    if task:
        peer, peer_chained = ms["Taskwarrior's `import`"], ms["Taskwarrior's `import`, the chain"]
        ratios["`import`"] = f"{against(peer / ours, 2, True)} × as fast"
        ratios["`import`, a chain of dependencies"] = f"{against(peer_chained / chained, 2, True)} × as fast"
        ratios["floor"] = f"{peer / ms['floor']:.2f} × as fast: only parsing, one file a task and one sync"
    rows = [[name, f"{job.ms:.0f}", f"{job.peak_mb:.0f}", ratios.get(name, "")] for name, job in jobs.items()]
    table(f"Moving {size:,} tasks, in ms", ["Work", "Time", "Peak MB", "Ratio (target)"], rows)


def _export(path, size, chained=False):
    """A fifth are finished, a third have a deadline, and half have tags and a priority."""
    rng, lines, previous = random.Random(1), [], None
    for number in range(size):
        time = f"2026{rng.randrange(1, 13):02}{rng.randrange(1, 29):02}T{rng.randrange(24):02}0000Z"
        task = {"uuid": str(uuid.UUID(int=rng.getrandbits(128), version=4)), "status": "pending", "entry": time}
        task.update(description=f"{' '.join(rng.choices(WORDS, k=5))} {number}", modified=time)
        task.update({"status": "completed", "end": time} if number % 5 == 0 and not chained else {})
        task.update({"due": f"2027{time[4:]}"} if number % 3 == 0 else {})
        task.update({"tags": rng.sample(WORDS[:12], 2), "priority": rng.choice("HML")} if number % 2 else {})
        task.update({"depends": [previous]} if chained and previous else {})
        lines.append(json.dumps(task, ensure_ascii=False))
        previous = task["uuid"]
    path.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")
    return path
