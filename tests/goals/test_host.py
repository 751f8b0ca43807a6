import re
import sqlite3
import subprocess

import pytest

from assist.timing.instants import from_text
from support.harness import later


@pytest.fixture
def hosted(assist, goal):
    assist("goal", "start", "g", "--dir", goal.dir, "--step", "one")
    return goal


def follow(assist, text, pattern):
    """Runs a command out of the instructions, as the host's agent would: with no ASSIST_HOME of its own."""
    command = re.search(rf"ASSIST_UNATTENDED=1 .* {pattern}.*", text)[0]
    environment = assist.environment(env={"ASSIST_HOME": None})
    return subprocess.run(command, shell=True, env=environment, capture_output=True, text=True, check=True).stdout


@pytest.mark.slow
def test_an_agent_can_follow_the_prompts_to_the_end(assist, hosted):
    prompts = assist("goal", "host", "g", "--ids", "41,42", "--json").json["prompts"]
    assert all('"41"' in prompt and '"42"' in prompt for prompt in prompts.values())
    assert all("ASSIST_LOCK_OWNER=goal:g " in prompt for prompt in prompts.values())
    assert assist("tick").out == ""
    instructions = follow(assist, prompts["A"], "wake begin")
    loser = assist("wake", "begin", "g", "--json", expect="busy").json
    assert (loser["outcome"], loser["token"]) == ("busy", None)
    assist("wake", "end", "g", "guess", expect="refused")
    assist("lock", "release", "goal:g", expect="refused")
    follow(assist, instructions, "tasks done")
    assert follow(assist, instructions, "wake end").startswith("done")
    assert "pause both automations" in follow(assist, prompts["B"], "wake begin")
    assert (hosted.status["state"], assist("lock", "list").out) == ("done", "")
    assert "delete both" in assist("goal", "host", "g").out


def test_a_run_that_never_ended_is_judged_after_its_claim_is_broken(assist, hosted):
    assist("wake", "begin", "g")
    assist("lock", "break", "goal:g")
    assert assist("wake", "begin", "g").out.startswith("dispatched")
    assert hosted.results == ["fruitless", "running"]


@pytest.mark.parametrize(
    ("lane_b", "stopped", "findings"),
    [
        (("ACTIVE", 40, None), False, []),
        (("ACTIVE", 12, None), False, ["2m apart"]),
        (("ACTIVE", -80, None), False, ["stuck in the past"]),
        (("PAUSED", None, None), False, ["is paused"]),
        (("ACTIVE", 40, 1), False, ["deleted"]),
        (("ACTIVE", 40, 1), True, ["lane A"]),
        (("ACTIVE", 40, None), True, ["lane A", "lane B"]),
    ],
)
def test_the_phase_check_reads_a_real_database_and_changes_nothing(assist, hosted, lane_b, stopped, findings):
    path = assist.scratch / "host #1?.db"
    database = sqlite3.connect(path)
    database.execute("CREATE TABLE automations (id TEXT, status TEXT, next_run_at INTEGER, deleted_at INTEGER)")
    for name, (status, minutes, deleted) in {"a": ("ACTIVE", 10, None), "b": lane_b}.items():
        next_run = minutes and from_text(later(minutes=minutes)) // 1000
        database.execute("INSERT INTO automations VALUES (?, ?, ?, ?)", (name, status, next_run, deleted))
    database.commit()
    database.close()
    before = path.read_bytes()
    if stopped:
        assist("goal", "pause", "g")
    found = assist("goal", "host", "g", "--ids", "a,b", "--db", path, "--json").json["findings"]
    assert [part in finding for part, finding in zip(findings, found)] == [True] * len(findings) == [True] * len(found)
    assert path.read_bytes() == before


def test_a_database_that_cannot_be_read_is_never_in_line(assist, hosted):
    check = ("goal", "host", "g", "--ids", "a,b", "--db", "host.db")
    assist(*check, expect="invalid")
    (assist.scratch / "host.db").write_text("not a database")
    assist(*check, expect="io")


def test_a_table_without_deleted_at_is_read(assist, hosted):
    with sqlite3.connect(assist.scratch / "host.db") as database:
        database.execute("CREATE TABLE automations (id TEXT, status TEXT, next_run_at INTEGER)")
        rows = [(name, from_text(later(minutes=minutes)) // 1000) for name, minutes in (("a", 10), ("b", 40))]
        database.executemany("INSERT INTO automations VALUES (?, 'ACTIVE', ?)", rows)
    database.close()
    assert assist("goal", "host", "g", "--ids", "a,b", "--db", "host.db", "--json").json["findings"] == []


def test_an_answer_says_to_enable_the_automations(assist, hosted):
    assist("goal", "block", "g", "--need", "Which?")
    assert "enable them again" in assist("goal", "answer", "g", "This").err
