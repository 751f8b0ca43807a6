"""Every command through each way in, beside Taskwarrior."""

import json
import shutil
import statistics
import subprocess
import sys
import time

from setting import BARE
from stopwatch import Job, against, measure, table

# The targets against Taskwarrior at 10,000 and at 100,000 tasks, and against bare start-up at 100.
PEERS = {
    "due run": (["status:pending", "due.before:now", "export"], 2, 2),
    "tasks list": (["list"], 2, 2),
    "tasks add": (["add", "one more"], 2, 10),
    "tasks done": (None, 2.5, 10),
}
START_UP = {**dict.fromkeys(PEERS, 3.5), "tick": 4.5, "hook": 4, "patrol run, one check due": 6}
TIMES_DUE_RUN = {**dict.fromkeys(("status", "next", "hook", "tick"), 1.5), "due agenda": 3, "due run, no cache": 10}
# What no Python program can avoid: the standard modules that a command needs, and reading or printing that much.
FLOORS = {
    "floor: import three modules": "import argparse, datetime, json; argparse.ArgumentParser(add_help=False)",
    "floor: stat each task": "import os, sys; os.chdir(sys.argv[1]); [os.stat(name) for name in os.listdir()]",
    "floor: read and split each task": "import os, sys; os.chdir(sys.argv[1])\nfor name in os.listdir():\n"
    " with open(name) as file: dict(line.split('=', 1) for line in file)",
    "floor: stat each task, and print three times for two": "import datetime, os, sys; os.chdir(sys.argv[1])\n"
    "times = [int(os.stat(name).st_mtime) for name in os.listdir()]\n"
    "for time in times + times[::2]: print(datetime.datetime.fromtimestamp(time).isoformat())",
}
OTHERS = ("tasks list --json", "due run --all --json", "due events", "patrol run", "report", "due agenda", "doctor")


def commands(setting, size, runs):
    shim, archive, task = setting.bin / "assist", [sys.executable, setting.bin / "assist.pyz"], shutil.which("task")
    cold = Job([shim, "due", "run"], after=lambda _: (setting.root / "var/cache/tasks").unlink())
    measure({"cold": cold}, setting.environment, 3)
    setting.assist("hook", "install", "claude")
    hook = json.loads((setting.scratch / ".claude/settings.json").read_text())["hooks"]["UserPromptSubmit"][0]
    prompt = setting.scratch / "prompt.json"
    prompt.write_text(json.dumps({"session_id": "s", "hook_event_name": "UserPromptSubmit", "cwd": "/"}))
    some = setting.open_ids[0]
    words = {
        **{name: name.split() for name in ("due run", "tasks list", "status", "next", "tick")},
        **{f"{name} ID": [*name.split(), some] for name in ("tasks show", "due why", "due next")},
        "lock list": ["lock", "list"],
    }
    jobs = {"bare": Job(BARE), "hook": Job(["/bin/sh", "-c", hook["hooks"][0]["command"]], str(prompt))}
    for name, argv in words.items():
        jobs[name], jobs[f"archive {name}"] = Job(_through_shim(setting, argv)), Job([*archive, *argv])
    if task:
        jobs.update({f"peer {name}": Job([task, *PEERS[name][0]]) for name in ("due run", "tasks list")})
    measure(jobs, setting.environment, runs)
    rest = {name: Job(_through_shim(setting, name.split())) for name in OTHERS}
    rest.update({name: Job([*BARE[:-1], code, setting.root / "tasks"]) for name, code in FLOORS.items()})
    measure(rest, setting.environment, max(runs // 5, 1))
    jobs.update(_round_with_one_check(setting, runs))
    mcp = _mcp_times(setting, runs)
    jobs.update(measure(_beside_bare(_writes(setting, archive, task)), setting.environment, runs))
    # The folder must be listed again, and the changed file read.
    changed = Job(jobs["due run"].argv, after=lambda number: setting.assist("tasks", "snooze", some, f"+{number + 1}s"))
    jobs.update(measure({"due run, after a change": changed}, setting.environment, runs))
    jobs.update(measure(_goals_and_locks(setting), setting.environment, max(runs // 5, 1)))
    _report(size, {**jobs, **rest, "due run, no cache": cold}, mcp)


def _beside_bare(jobs):
    """A ratio is to a start-up that was timed in the same turns."""
    return {**jobs, **{f"bare beside {name}": Job(BARE) for name in jobs if name in START_UP}}


def _through_shim(setting, argv):
    shim = setting.bin / f"{argv[0]}.sh"
    return [shim, *argv[1:]] if shim.exists() else [setting.bin / "assist", *argv]


def _round_with_one_check(setting, runs):
    check = setting.assist("tasks", "add", "a check", "--command", "true").strip()
    job = Job([setting.bin / "patrol.sh"], after=lambda _: setting.assist("tasks", "reopen", check))
    jobs = measure(_beside_bare({"patrol run, one check due": job}), setting.environment, runs)
    setting.assist("tasks", "close", check)
    return jobs


def _writes(setting, archive, task):
    some, tasks = setting.open_ids[0], setting.bin / "tasks.sh"

    def reopen(_):
        setting.assist("tasks", "reopen", some)

    jobs = {
        "tasks add": Job(lambda number: [tasks, "add", f"shim {number}"]),
        "archive tasks add": Job(lambda number: [*archive, "tasks", "add", f"archive {number}"]),
        "tasks done": Job([tasks, "done", some], after=reopen),
        "archive tasks done": Job([*archive, "tasks", "done", some], after=reopen),
    }
    if task:
        jobs["peer tasks add"] = Job([task, *PEERS["tasks add"][0]])
        jobs["peer tasks done"] = Job(lambda number: [task, number + 1, "done"])
    return jobs


def _goals_and_locks(setting):
    """Last, since a goal and a check would change what the other commands have to do."""
    shim, tasks = setting.bin / "assist", setting.bin / "tasks.sh"
    runner = 'echo "ASSIST $ASSIST_RUN_TOKEN done"'
    setting.assist("goal", "start", "g", "--dir", setting.scratch, "--runner", runner, *["--step", "work"] * 12)
    return {
        "tasks add --command": Job(lambda number: [tasks, "add", f"check {number}", "--command", "true"]),
        "patrol run, a new check beside a goal": Job([setting.bin / "patrol.sh"]),
        "patrol log": Job([setting.bin / "patrol.sh", "log"]),
        "wake run, one step": Job([shim, "wake", "run", "g"]),
        "goal status": Job([shim, "goal", "status", "g"]),
        "lock run": Job([shim, "lock", "run", "me", "--domains", "app", "--", "true"]),
        "due emit": Job([setting.bin / "due.sh", "emit", "error-logged"]),
        "due preview": Job([setting.bin / "due.sh", "preview", "--cron", "0 9 * * MON", "--tz", "Asia/Taipei"]),
    }


def _mcp_times(setting, runs):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    calls = {"tasks list": ("list_tasks", {"limit": 100}), "status": ("status", {}), "next": ("next", {})}
    calls["due why ID"] = ("explain_task", {"id": setting.open_ids[0]})
    times = {name: [] for name in (*calls, "tasks add", "tasks done")}
    with subprocess.Popen([setting.bin / "assist", "mcp"], env=setting.environment, **pipes) as server:

        def call(name, tool, arguments):
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
            began = time.perf_counter()
            print(
                json.dumps({**request, "params": {"name": tool, "arguments": arguments}}), file=server.stdin, flush=True
            )
            line = server.stdout.readline()
            times[name].append((time.perf_counter() - began) * 1000)
            result = json.loads(line)["result"]
            assert not result["isError"], result
            return result["structuredContent"]

        for _ in range(runs + 1):
            for name, (tool, arguments) in calls.items():
                call(name, tool, arguments)
        for number in range(runs + 1):
            added = call("tasks add", "add_task", {"title": f"mcp {number}"})["task"]["id"]
            call("tasks done", "complete_task", {"id": added})
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def _report(size, jobs, mcp):
    bare, rows = jobs["bare"].ms, []
    for name, job in jobs.items():
        if name.startswith(("bare", "archive", "peer")):
            continue
        archive, peer, ratios = jobs.get(f"archive {name}"), jobs.get(f"peer {name}"), []
        if size <= 100 and name in START_UP:
            start_up = jobs[f"bare beside {name}"].ms if f"bare beside {name}" in jobs else bare
            ratios.append(f"{against(job.ms / start_up, START_UP[name])} × start-up")
        if size <= 100 and name == "tasks list":
            ratios.append(f"MCP {against(mcp[name] / bare, 1)} × start-up")
        if size >= 10_000 and peer:
            ratios.append(f"{against(peer.ms / job.ms, PEERS[name][1 + (size >= 100_000)], True)} × as fast")
        if name in TIMES_DUE_RUN:
            ratios.append(f"{against(job.ms / jobs['due run'].ms, TIMES_DUE_RUN[name])} × `due run`")
        times = [job.ms, archive and archive.ms, mcp.get(name), peer and peer.ms]
        cells = [f"{time:.1f}" if time else "" for time in times]
        rows.append([f"`{name}`", *cells, f"{job.peak_mb:.0f}", "; ".join(ratios)])
    columns = ["Work", "Shim", "Archive", "MCP", "Taskwarrior", "Peak MB", "Ratio (target)"]
    table(f"{size:,} tasks, in ms; bare start-up {bare:.1f}", columns, rows)
