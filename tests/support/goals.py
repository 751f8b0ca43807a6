"""A goal named `g` with a stand-in agent."""

import contextlib
import json
import os
import re
import shutil
import subprocess

from support.harness import lines_of, wait_until

REPORT = 'echo "ASSIST $ASSIST_RUN_TOKEN'
DONE = f'{REPORT} done"'
UNTIL_GO = 'echo $$ $PPID >"$AGENT/pids"; until [ -e "$AGENT/go" ]; do sleep 0.02; done'
COMMIT = "git add -A; git -c user.name=a -c user.email=a@b commit -qm mine"
TITLE = """$(sed -n 's/^title=//p' "$ASSIST_HOME/tasks/$ASSIST_TASK_ID")"""


def result(text="ASSIST $ASSIST_RUN_TOKEN done", **fields):
    """A command that prints the last line of a run of Claude Code."""
    line = {"type": "result", "subtype": "success", "is_error": False, "result": text, "session_id": "s1", **fields}
    return "printf '%s\\n' \"{}\"".format(json.dumps(line).replace("\\", "\\\\").replace('"', '\\"'))


class Goal:
    """Its agent's own files lie in `own`, which the agent knows as $AGENT. In a repository that is outside `dir`."""

    def __init__(self, assist, folder="work"):
        self.assist = assist
        self.dir = self.own = assist.scratch / folder
        self.dir.mkdir()
        (self.dir / ".gitignore").write_text(
            "/starts\n/pids\n/go\n/agent.sh\n/prompt\n/supervisor\n"
        )  # no work of a run's

    def with_git(self):
        self.own = self.assist.scratch / "agent"
        self.own.mkdir()
        (self.dir / ".gitignore").unlink()
        self.git("init", "-q", "-b", "main")
        self.commit("README", "first\n")
        return self

    def git(self, *words):
        argv = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words]
        options = {"cwd": self.dir, "env": self.assist.environment(), "capture_output": True, "text": True}
        return subprocess.run(argv, check=True, **options).stdout.strip()

    def commit(self, name, text):
        (self.dir / name).parent.mkdir(exist_ok=True)
        (self.dir / name).write_text(text)
        self.git("add", name)
        self.git("commit", "-qm", name)

    def add_submodule(self, name):
        self.git("init", "-q", "-b", "main", source := self.assist.scratch / "library")
        (source / "code").write_text("code\n")
        self.git("-C", source, "add", ".")
        self.git("-C", source, "commit", "-qm", "code")
        self.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", source, name)
        self.git("commit", "-qm", name)

    def write(self, texts):
        for name, text in texts.items():
            (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
            (self.dir / name).write_bytes(text.encode())

    def tree(self, folder=None):
        """The mode and the content of each file and link, but for git's own."""
        folder = folder or self.dir
        paths = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
        return {
            str(path.relative_to(folder)): (
                path.lstat().st_mode,
                os.readlink(path) if path.is_symlink() else path.read_bytes(),
            )
            for path in paths
            if path.is_symlink() or path.is_file()
        }

    def paste(self, printed):
        """Runs each command that was printed to bring something back."""
        commands = re.findall(r"assist (goal restore g \w+)", printed)
        assert commands, printed
        for command in commands:
            self.assist(*command.split())

    def stored_bytes(self):
        return subprocess.run(
            ["git", "--git-dir", self.assist.root / "snapshots/g", "cat-file", "--batch", "--batch-all-objects"],
            capture_output=True,
            check=True,
        ).stdout

    @contextlib.contextmanager
    def rewinding(self):
        """Gives a function that returns the root and both folders to what they are now."""
        folders, kept = {self.assist.root, self.dir, self.own}, self.assist.scratch / "before"

        def rewind():
            for folder in folders:
                shutil.rmtree(folder)
                shutil.copytree(kept / folder.name, folder, symlinks=True)

        for folder in folders:
            shutil.copytree(folder, kept / folder.name, symlinks=True)
        yield rewind
        shutil.rmtree(kept)

    def start(self, agent, *flags, steps=("one",), as_claude=False, **options):
        self.script(agent)
        runner = f'export AGENT="{self.own}"; echo "$ASSIST_TASK_ID" >>"$AGENT/starts"; . "$AGENT/agent.sh"'
        if as_claude:
            (program := self.assist.home / "claude").write_text(f"#!/bin/sh\n{runner}\n")
            program.chmod(0o700)
            self.assist.env["PATH"] = f"{self.assist.home}:{self.assist.env['PATH']}"
        arguments = [word for step in steps for word in ("--step", step)]
        who = ("--agent", "claude", "--writable", self.own) if as_claude else ("--runner", runner)
        return self.assist("goal", "start", "g", "--dir", self.dir, *who, *arguments, *flags, **options)

    def script(self, agent):
        (self.own / "agent.sh").write_text(agent.replace("assist ", f"{self.assist.bin}/assist "))

    def wake(self, **options):
        return self.assist("wake", "run", "g", "--json", **options).json["outcome"]

    def run(self, **options):
        return self.assist("goal", "run", "g", **options)

    def tick(self, **options):
        """Also waits for any wake that the tick started."""
        before = self._progress()
        if any(row[0] == "wake" for row in self.assist("tick", **options).rows):
            wait_until(lambda: self._progress() != before and not self.assist("lock", "list").out, "the wake")

    def agent_and_supervisor(self):
        return map(int, wait_until(lambda: lines_of(self.own / "pids"))[0].split())

    @property
    def status(self):
        return self.assist("goal", "status", "g", "--json", expect=None).json

    @property
    def steps(self):
        return self.status["steps"]

    @property
    def starts(self):
        return lines_of(self.own / "starts")

    @property
    def runs(self):
        return self.assist("goal", "log", "g", "--json").json

    @property
    def results(self):
        return self.assist("goal", "log", "g", "--columns", "result").out.split()

    @property
    def prompt(self):
        """Of an agent that saves it with `cat >"$AGENT/prompt"`."""
        return (self.own / "prompt").read_text()

    def _progress(self):
        return (self.assist.root / "goals/g.json").read_bytes()
