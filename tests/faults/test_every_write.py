"""Fails, then crashes at, every write, fsync and rename of every operation that writes."""

import itertools
import json
import re
import shutil
import subprocess

import pytest

from support.harness import PROJECT, later, lines_of, wait_until
from support.ticks import turned_red

pytestmark = pytest.mark.slow

AGENT = 'echo >>"$ASSIST_HOME/ran"; for l in "after: next" done; do echo "ASSIST $ASSIST_RUN_TOKEN $l"; done'
CRONTAB = '#!/bin/sh\nif [ "$1" = -l ]; then cat "$ASSIST_HOME/crontab"; else cat >"$ASSIST_HOME/crontab"; fi\n'
OTHER_FILES = (
    "page.html",
    "bin/[!.]*",
    "settings.json",
    ".gemini/settings.json",
    "crontab",
    "var/tick.sh",
    "var/timer",
)

# One file takes the whole change, so the state is the old or the new.
ATOMIC = [
    "tasks add new",
    "tasks add new --on wp-merged",
    "tasks add check --kind check --command false --update",
    *(f"tasks {verb} TODO" for verb in ("done", "fail", "pause", "close")),
    "tasks done EVENT",
    "tasks resume PAUSED",
    "tasks reopen CLOSED",
    "tasks snooze TODO +1h",
    "tasks edit TODO --action x",
    "tasks add more --goal g",
    "due run",
    "due emit error-logged",
    "lock claim second --domains other",
    "lock release first",
    "lock break first",
    *(f"goal {verb} g" for verb in ("pause", "finish", "block --need x")),
    "report --output root/page.html",
    "hook install claude",
    "hook remove gemini",
]
# These write several files; what they leave is finished by the next run, which follows the slash.
STAGED = [
    "wake run g / wake run g",
    "goal drop g / goal drop g",
    "goal start h --dir home --step a --step a --runner false / tasks add last --goal h",
    "wake end hosted TOKEN / wake end hosted TOKEN",
    "schedule install --backend cron / schedule install --backend cron",
    "install root/bin / install root/bin",
]


@pytest.fixture
def book(assist):
    ids = {name: assist.add(name) for name in ("TODO", "PAUSED", "CLOSED")}
    ids["EVENT"] = assist.add("EVENT", "--on", "wp-merged", "--every", "1s")
    assist("tasks", "pause", ids["PAUSED"])
    assist("tasks", "close", ids["CLOSED"])
    assist.add("check", "--kind", "check", "--every", "1h", "--command", "echo >>ran")
    assist("goal", "start", "g", "--dir", ".", "--step", "one", "--runner", AGENT, "--domains", "own")
    assist("lock", "claim", "first", "--domains", "app")
    assist("goal", "start", "hosted", "--dir", "home", "--step", "hosted")
    ids["TOKEN"] = assist("wake", "begin", "hosted", "--json").json["token"]
    (crontab := assist.home / "crontab").write_text(CRONTAB)
    crontab.chmod(0o700)
    assist.env.update(
        PATH=f"{assist.home}:{assist.env['PATH']}", CLAUDE_CONFIG_DIR=assist.root, GEMINI_CLI_HOME=assist.root
    )
    assist("hook", "install", "gemini")
    assist.write("crontab", "@daily mine\n")
    lock = assist.write("state/wp/a")
    assist("due", "run")
    lock.unlink()
    shutil.copytree(assist.root, assist.scratch / "before")
    return lambda call: [ids.get(word, word) for word in call.split()]


def state(root):
    """What a user could observe, run tokens and the times and counts within a second aside."""

    def stored(folder, pattern):
        return {path.name: json.loads(path.read_bytes()) for path in (root / folder).glob(pattern)}

    def record(path):
        lines = [line for line in lines_of(path) if not line.startswith(("origin", "arrival"))]
        return [line[:28] if line.startswith("last_run") else line for line in lines]

    events = stored("var", "events.json")["events.json"]
    return {
        "tasks": {path.name: record(path) for path in (root / "tasks").glob("[!.]*")},
        "goals": {name: goal["state"] for name, goal in stored("goals", "*.json").items()},
        "claims": [name for name, lock in sorted(stored("locks", "*.json").items()) if lock["kind"] == "claim"],
        "events": [{name: list(subjects) for name, subjects in events["occurred"].items()}, events["snapshots"]],
        "files": {path: hash(path.read_bytes()) for pattern in OTHER_FILES for path in root.glob(pattern)},
    }


def restore(assist):
    shutil.rmtree(assist.root)
    shutil.copytree(assist.scratch / "before", assist.root)


def faulted(assist, python, mode, argv):
    """Runs the command once for each point at which it can be made to fail, each time on a fresh book."""
    log = assist.scratch / "calls"
    for number in itertools.count(1):
        restore(assist)
        driver = [python, "-I", "-S", PROJECT / "tests/support/faulty.py", assist.bin / "assist.pyz"]
        options = {"env": assist.environment(), "cwd": assist.scratch, "capture_output": True, "text": True}
        result = subprocess.run([*driver, mode, str(number), log, *argv], **options)
        if "FAULT" not in log.read_text():
            assert number > 1
            return
        assert "Traceback" not in result.stderr
        yield number, result.returncode


@pytest.mark.parametrize("mode", ["fail", "crash"])
@pytest.mark.parametrize("call", ATOMIC)
def test_the_state_is_the_old_or_the_new(assist, python, book, mode, call):
    old = state(assist.root)
    assist(*book(call))
    new = state(assist.root)
    assert old != new
    # Adding an event task first records what its source shows, as any round may.
    unchanged = [old, {**old, "events": new["events"]}] if "--on" in call else [old]
    for number, code in faulted(assist, python, mode, book(call)):
        assert code in ((0, 7) if mode == "fail" else (-9,)), number
        assert state(assist.root) in ([new] if code == 0 else [*unchanged, new]), number
        if state(assist.root) in unchanged:
            assist(*book(call))
            assert state(assist.root) == new, number
            assert [path for path in assist.root.rglob("*.tmp") if "cache" not in path.parts] == [], number


@pytest.mark.parametrize("mode", ["fail", "crash"])
@pytest.mark.parametrize("calls", STAGED)
def test_the_next_run_finishes_what_was_cut_short(assist, python, book, mode, calls):
    first, again = map(book, calls.split(" / "))
    assist(*first)
    if again != first:
        assist(*again)
    finished, runs = state(assist.root), len(lines_of(assist.root / "ran"))
    for number, _ in faulted(assist, python, mode, first):
        wait_until(lambda: "goal:g" not in assist("lock", "list").out)
        if mode == "crash" and re.search("fruitless|progress", log := assist("goal", "log", "g").out):
            # The kill hit the recorder, with the report still in its memory. The run counts, and says so.
            assert "recording was cut short" in log, number
            assert assist("goal", "status", "g", "--json").json["steps"][0]["state"] == "pending", number
            continue
        if first[:2] == ["wake", "run"] and lines_of(assist.root / "ran"):
            # The wake that judges the run goes on to the next step, unless that is held back.
            assist.write("../NEED-USER.md", "stop")
            assist(*again)
            assist("goal", "start", "g")
            (assist.scratch / "NEED-USER.md").unlink()
        elif assist(*again, expect=None).code == 4 and again != first:  # no such goal: the old state
            assist(*first)
            assist(*again)
        assert state(assist.root) == finished, number
        assert len(lines_of(assist.root / "ran")) == runs, number


@pytest.mark.parametrize("mode", ["fail", "crash"])
@pytest.mark.parametrize("ending", ["true", "false"])
def test_a_job_never_runs_twice_and_turns_red_once(assist, python, mode, ending):
    job = assist.add("job", "--every", "1d", "--command", f"echo >>ran; {ending}")
    shutil.copytree(assist.root, assist.scratch / "before")
    for number, _ in faulted(assist, python, mode, ["patrol", "run"]):
        wait_until(lambda: "running" not in assist("patrol", "--dry-run").out)
        earlier = turned_red(assist)
        for minutes in (1, 2):
            assist("patrol", now=later(minutes=minutes), expect=None)
        (result,) = assist("patrol", "log", "--columns", "result").out.split()
        is_red = assist.record(job)["fail_count"] == "1"
        assert len(lines_of(assist.root / "ran")) in ([0, 1] if result == "interrupted" else [1]), number
        assert (is_red, bool(turned_red(assist))) == (result != "passed",) * 2, number
        assert earlier in ({}, turned_red(assist)), number
        assert mode == "crash" or is_red == (ending == "false") or not lines_of(assist.root / "ran"), number


def test_a_round_sweeps_what_a_crash_left(assist, python, book):
    next(faulted(assist, python, "crash", book("tasks done TODO")))
    assert len(list(assist.root.glob("tasks/.*"))) == 1
    assist("patrol")
    assert list(assist.root.rglob("*.tmp")) == []


def test_a_write_is_synced_before_its_rename_and_its_folder_after(assist, python, book):
    list(faulted(assist, python, "fail", book("tasks done TODO")))
    assert lines_of(assist.scratch / "calls") == ["write", "fsync", "replace", "fsync"]
