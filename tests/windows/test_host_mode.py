import json
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from assist.timing.instants import from_text
from support.harness import NOW, later

pytestmark = pytest.mark.windows


@pytest.fixture
def hosted(assist):
    (assist.scratch / "work/.git").mkdir(parents=True)
    (assist.scratch / "work/.git/HEAD").write_text("ref: refs/heads/main\n")
    assist("goal", "start", "g", "--dir", "work", "--step", "one")


def follow(assist, python, text, pattern):
    """Runs a command out of the instructions, as the host's agent would."""
    command = re.search(rf"ASSIST_UNATTENDED=1 .* {pattern}.*", text)[0].replace("C:/py/python.exe", f"'{python}'")
    options = {"cwd": assist.scratch, "env": assist.environment(env={"ASSIST_HOME": None}), "input": b""}
    return subprocess.run(command, shell=True, capture_output=True, check=True, **options).stdout.decode()


def test_an_agent_can_follow_the_prompts_to_the_end(assist, python, hosted):
    prompts = assist("goal", "host", "g", "--ids", "41,42", "--json").json["prompts"]
    instructions = follow(assist, python, prompts["A"], "wake begin")
    assert [path.name for path in assist.files() if ":" in path.name] == []
    assert "an agent is at work" in assist("status").out
    assist("doctor")
    follow(assist, python, instructions, "tasks done")
    assert follow(assist, python, instructions, "wake end").startswith("done")
    assert "pause both automations" in follow(assist, python, prompts["B"], "wake begin")
    assert assist("goal", "status", "g", "--json").json["state"] == "done"
    assert [run["verified"] for run in assist("goal", "log", "g", "--json").json] == [None]


def test_racing_wakes_dispatch_once_and_a_lost_one_can_be_stopped(assist, hosted):
    outcomes = [result.out.split("\t")[0] for result in assist.race(*[("wake", "begin", "g")] * 6)]
    assert sorted(outcomes) == ["busy"] * 5 + ["dispatched"]
    assist("lock", "break", "goal:g")
    assist("goal", "stop", "g")
    assert assist("goal", "log", "g", "--json").json[0]["result"] == "stopped"
    assert assist.files("locks") == {}


def test_the_hosts_database_is_read(assist, here, hosted):
    with closing(sqlite3.connect(assist.scratch / "主机 #1.db")) as database, database:
        database.execute("CREATE TABLE automations (id, status, next_run_at)")
        for lane, minutes in (("a", 10), ("b", 40)):
            next_run = from_text(later(minutes=minutes)) // 1000
            database.execute("INSERT INTO automations VALUES (?, 'ACTIVE', ?)", (lane, next_run))
    assist("goal", "host", "g", "--ids", "a,b", "--db", f"/c{here[2:]}/主机 #1.db")


def refused(assist, *call, **options):
    result = assist(*call, expect="refused", **options)
    assert "WSL" in result.out + result.err


def test_what_needs_a_supervisor_or_a_timer_is_refused_and_stores_nothing(assist, hosted):
    task = assist.add("todo")
    assist.write("config.ini", "[event analysis-done]\ncommand = true\n")
    before = assist.files("tasks"), assist.files("goals")
    for call in (
        "tasks add x --kind check --every 1h --command true",
        f"tasks edit {task} --command true",
        "tasks add x --on analysis-done",
        "tasks add x --goal g --on check-failed",
        "tasks add x --goal g --verify true",
        *(f"goal start h --dir . --step x --{option}" for option in ("agent claude", "runner x", "check x", "branch")),
        *("lock run me --domains a -- cmd", "wake run g", "goal run g", "goal rehearse g", "tick", "sync"),
        *("schedule", "schedule install", "schedule remove", "hook install claude", "mcp install claude"),
    ):
        refused(assist, *call.split())
    refused(assist, "import", "-", "--format", "crontab", stdin="0 9 * * * true\n")
    assert (assist.files("tasks"), assist.files("goals")) == before


def test_a_command_in_a_task_file_is_refused_when_it_is_due(assist):
    path = assist.path(task := assist.add("by hand", "--at", NOW))
    path.write_text(path.read_text() + "command=echo ran >ran\n")
    refused(assist, "patrol")
    refused(assist, "patrol", "run", task)
    assert "WSL" in assist("status").out
    assert "WSL" in assist("doctor", expect="invalid").out
    assert assist.record(task)["state"] == "pending"


@pytest.mark.parametrize("setting", ["[patrol]\nnotify = true", "[event analysis-done]\ncommand = true"])
def test_a_command_in_the_settings_is_refused(assist, setting):
    assist.add("todo")
    assist.write("config.ini", setting)
    refused(assist, "patrol")
    assert "WSL" in assist("status", expect=None).out


def test_a_step_whose_check_cannot_run_is_never_done(assist, hosted):
    wake = assist("wake", "begin", "g", "--json").json
    assist("tasks", "done", wake["step"], env={"ASSIST_UNATTENDED": "1", "ASSIST_LOCK_OWNER": "goal:g"})
    path = assist.root / "goals/g.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "check": "true"}))
    path.with_name(".g.json").unlink()  # or the edit would be put back, as an agent's
    refused(assist, "wake", "end", "g", wake["token"])
    assert assist.record(wake["step"])["state"] == "pending"
    assist("lock", "break", "goal:g")
    refused(assist, "wake", "begin", "g")
    assert "WSL" in assist("status").out
