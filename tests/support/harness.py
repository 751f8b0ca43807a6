"""Drives the installed archive as a user would, in a scratch root and a scrubbed environment."""

import json
import os
import subprocess
import time
from datetime import datetime, timedelta
from pathlib import Path

from assist.errors import EXIT_CODES

PROJECT = Path(__file__).resolve().parents[2]
NOW = "2027-01-04T09:00:00Z"  # a Monday
NOBODY = 65534
PATH = os.pathsep.join(filter(None, [os.environ.get("ASSIST_TEST_GIT"), os.defpath]))  # the folder of another git


def later(start=NOW, **delta):
    return (datetime.fromisoformat(start[:-1]) + timedelta(**delta)).isoformat() + "Z"


def wait_until(condition, what="the condition", seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


class Result:
    def __init__(self, process):
        self.code = process.returncode
        self.out = process.stdout.decode()
        self.err = process.stderr.decode()

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return [line.split("\t") for line in self.out.split("\n")[:-1]]


class Assist:
    """`assist("tasks", "list")` runs a command and checks its outcome: "ok" unless `expect` names another, or None.

    `tasks`, `due` and `patrol` go through their `.sh` shims. The clock stands at `now`; None gives the real one.
    """

    def __init__(self, bin_folder, scratch, **process_options):
        self.bin = bin_folder
        self.scratch = scratch
        self.home = scratch / "home"
        self.root = scratch / "root"
        self.now = NOW
        self.env = {"PATH": PATH, "HOME": str(self.home), "ASSIST_HOME": str(self.root), "TZ": "UTC"}
        self._process_options = process_options
        self.home.mkdir()

    def __call__(self, *args, expect="ok", stdin="", now=None, env=None, cwd=None):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        result = Result(subprocess.run(input=data, capture_output=True, timeout=120, **self._call(args, now, env, cwd)))
        assert "Traceback" not in result.err, result.err
        if expect is not None:
            assert result.code == EXIT_CODES.get(expect, expect), (
                f"{args}: exit {result.code}\n{result.out}{result.err}"
            )
        return result

    def start(self, *args, now=None, env=None, cwd=None, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(**{**streams, **self._call(args, now, env, cwd), **options})

    def race(self, *calls):
        """Runs the calls at once."""
        processes = [self.start(*call) for call in calls]
        outputs = [process.communicate(timeout=120) for process in processes]
        return [Result(subprocess.CompletedProcess([], p.returncode, *both)) for p, both in zip(processes, outputs)]

    def environment(self, now=None, env=None):
        """A value of None in `env` unsets the variable."""
        merged = {**self.env, "ASSIST_NOW": now or self.now, **(env or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def add(self, title, *flags, **options):
        return self("tasks", "add", "--title", title, *flags, **options).out.strip()

    def path(self, task_id):
        return self.root / "tasks" / task_id

    def record(self, task_id):
        lines = self.path(task_id).read_text(encoding="utf-8").split("\n")
        return dict(line.split("=", 1) for line in lines if "=" in line)

    def write(self, relative, content=""):
        path = self.root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def verdicts(self, **options):
        return {task["id"]: task for task in self("due", "run", "--all", "--json", **options).json["tasks"]}

    def verdict(self, task_id, **options):
        return self.verdicts(**options)[task_id]["verdict"]

    def files(self, folder=""):
        """Every file under the root with its bytes, to show that nothing changed."""
        return {path: path.read_bytes() for path in (self.root / folder).rglob("*") if path.is_file()}

    def _call(self, args, now, env, cwd):
        words = [word if isinstance(word, bytes) else str(word) for word in args]
        has_shim = words[:1] in (["tasks"], ["due"], ["patrol"], ["handoff-guard"])
        argv = [self.bin / f"{words[0]}.sh", *words[1:]] if has_shim else [self.bin / "assist", *words]
        return {"args": argv, "env": self.environment(now, env), "cwd": cwd or self.scratch, **self._process_options}
