"""Work that is due and does not start needs a person; work that merely waits does not."""

import shutil
import subprocess

import pytest

from support.harness import Assist, later, lines_of, wait_until
from support.ticks import needs, to_the_end


def tick(assist, *minutes, fault=""):
    for minute in minutes:
        assist.now = later(minutes=minute)
        result = to_the_end(assist, "tick", fault=fault)
    return result


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["var/running", "var/running var/setbacks"])
def test_a_folder_that_is_anothers_needs_a_person_and_notify_says_so(unprivileged, folder):
    assist = unprivileged
    check = assist.add("c", "--every", "1m", "--command", "true")
    assist.write("config.ini", "[patrol]\nnotify = cat >>told\n")
    subprocess.run(["chown", "--reference", assist.root, assist.root / "config.ini"], check=True)
    for name in folder.split():
        (assist.root / name).mkdir(0)
    tick(assist, 0, 1, 2)
    item = needs(assist)["tick" if "setbacks" in folder else f"check-{check}"]
    assert "Permission denied" in item["why"]
    assert item["why"] in (assist.root / "told").read_text()
    for name in folder.split():
        (assist.root / name).rmdir()
    tick(assist, 3)
    assert (needs(assist), assist.record(check)["last_run"][:16]) == ({}, assist.now[:16])


def test_a_healthy_check_does_not_hide_one_that_cannot_start(assist):
    broken, healthy = (assist.add(name, "--every", "1m", "--command", "echo >>runs") for name in "ab")
    (assist.root / "var/running" / broken).mkdir(parents=True)
    tick(assist, 0, 1)
    assert needs(assist) == {}
    tick(assist, 2)
    assert [(name, "Is a directory" in item["why"]) for name, item in needs(assist).items()] == [
        (f"check-{broken}", True)
    ]
    assert (len(lines_of(assist.root / "runs")), assist.record(healthy)["last_run"][:16]) == (3, assist.now[:16])


def test_with_no_timer_three_rounds_that_cannot_start_a_check_need_a_person(assist):
    check = assist.add("c", "--command", "true")
    (assist.root / "var/running" / check).mkdir(parents=True)
    reports = [assist("patrol", "--json", expect="io").json for _ in range(3)]
    assert [len(report["needs_person"]) for report in reports] == [0, 0, 1]


def test_a_supervisor_that_dies_early_is_an_error(assist):
    assist.add("c", "--command", "true")
    result = to_the_end(assist, "patrol", "--json", fault="supervisors die")
    assert (result.code, result.json["checks"][0]["result"]) == (7, "error")


def test_checks_and_wakes_whose_supervisors_die_need_a_person(assist):
    check = assist.add("c", "--command", "true")
    assist("goal", "start", "g", "--dir", ".", "--step", "s", "--runner", "true")
    tick(assist, 0, 1, 2, fault="supervisors die")
    assert set(needs(assist)) == {f"check-{check}", "wake-g"}


def test_ticks_that_die_after_their_heartbeat_need_a_person(assist):
    assist.add("c", "--command", "true")
    tick(assist, 0, 1, 2, fault="ticks die")
    assert "are killed" in needs(assist)["tick"]["why"]


def test_a_book_that_cannot_be_read_is_notified_once(assist):
    assist.write("config.ini", "[patrol]\nnotify = cat >>told\n")
    assist.write("tasks", "a file")
    assert tick(assist, 0, 1).code == 7
    assert ["cannot be read" in line for line in lines_of(assist.root / "told")] == [True]


@pytest.mark.slow
@pytest.mark.parametrize("pause", ["pause", "snooze +8m", "no ticks"])
def test_time_in_which_nothing_was_to_start_does_not_count(assist, pause):
    check = assist.add("c", "--command", "true", "--at", later(days=-9))
    tick(assist, 0, 1, fault="supervisors die")
    if pause != "no ticks":
        assist("tasks", *pause.replace(" ", f" {check} ").split(), *[check] * (pause == "pause"))
        tick(assist, 2, 4, 6, 8)
        assert needs(assist) == {}
    if pause == "pause":
        assist("tasks", "resume", check)
    tick(assist, 10, fault="supervisors die")
    assert needs(assist) == {}


@pytest.mark.slow
def test_racing_ticks_slow_work_and_a_goal_that_waits_raise_no_alarm(assist):
    slow = f"echo >>{assist.root}/started; until [ -e {assist.root}/go ]; do sleep 0.02; done"
    assist.add("slow", "--command", slow)
    assist("lock", "claim", "me", "--domains", "taken")
    for name in ("free", "taken"):
        assist("goal", "start", name, "--dir", assist.home, "--step", "s", "--runner", slow, "--domains", name)
    try:
        for minute in range(5):
            assist.now = later(minutes=minute)
            assist.race(*[("tick",)] * 4)
            wait_until(lambda: len(lines_of(assist.root / "started")) == 2)
            assert needs(assist) == {}
    finally:
        assist.write("go")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pypy3"), reason="needs PyPy")
def test_a_round_runs_under_pypy(installed, tmp_path):
    assist = Assist(installed, tmp_path)
    assist.env["ASSIST_PYTHON"] = shutil.which("pypy3")
    assist.add("c", "--command", "ps -o args= -p $PPID")
    (check,) = assist("patrol", "--json").json["checks"]
    assert (check["result"], "pypy" in check["output"]) == ("passed", True)
