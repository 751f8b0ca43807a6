import os
import shutil
import signal

import pytest

from support.harness import NOW, is_alive, later, lines_of, wait_until

UNTIL_GO = "echo $$ $PPID >>started; until [ -e go ]; do sleep 0.02; done"


@pytest.fixture(autouse=True)
def let_checks_end(assist):
    yield
    assist.write("go")


def results(assist, *flags, **options):
    return {check["title"]: check["result"] for check in assist("patrol", "--json", *flags, **options).json["checks"]}


def started(assist, count=1):
    """The process ids of the last check to start and of its supervisor."""
    wait_until(lambda: len(lines_of(assist.root / "started")) >= count)
    return map(int, lines_of(assist.root / "started")[-1].split())


def test_a_round_runs_checks_records_them_and_reports(assist):
    script = 'echo "$PWD $ASSIST_HOME $ASSIST_TASK_ID $ASSIST_UNATTENDED [$(cat)]"'
    good = assist.add("good", "--every", "1h", "--command", script, "--repo", assist.home)
    bad = assist.add("bad", "--kind", "check", "--command", "pwd; printf '\\033[31mred\\a\\n' >&2; exit 3")
    plain, late = assist.add("plain", "--action", "touch ran"), assist.add("late", "--due", "2027-01-01")
    unwired = assist.add("unwired", "--on", "wp-merged")
    report = assist("patrol", "run", "--json", stdin="not for checks", expect="check-failed").json
    assert {check["id"]: (check["result"], check["exit"], check["output"]) for check in report["checks"]} == {
        good: ("passed", 0, f"{assist.home} {assist.root} {good} 1 []"),
        bad: ("failed", 3, f"{assist.root}\nred"),
    }
    assert [item["id"] for item in report["reminders"]] == [late, plain]
    assert [(item["kind"], item["id"]) for item in report["needs_person"]] == [("overdue", late), ("unwired", unwired)]
    assert all(item["fix"] for item in report["needs_person"])
    assert (assist.record(good)["last_run"], assist.record(good)["next_run"]) == (NOW, later(hours=1))
    assert assist.record(bad)["fail_count"] == "1"
    assert assist("patrol", "log", bad).rows[0][:4] == [NOW, bad, "failed", "3"]
    assert "Needs a person" in assist("patrol").out
    assert not (assist.root / "ran").exists()


def test_a_book_with_no_checks_says_so_and_one_that_cannot_be_read_is_io(assist):
    result = assist("patrol")
    assert "no checks" in result.out
    assert "has no tasks/" in result.err
    assist.write("tasks", "a file")
    for call in ("patrol", "due run", "tasks list", "status"):
        assist(*call.split(), expect="io")


@pytest.mark.slow
def test_racing_rounds_run_one_slot_once(assist):
    tasks = [assist.add(f"c{n}", "--every", "1h", "--command", 'echo "$ASSIST_TASK_ID" >>runs') for n in range(3)]
    for slots in (1, 2):
        assist.now = later(hours=slots)
        assert {result.code for result in assist.race(*[("patrol",)] * 8)} == {0}
        assert sorted(lines_of(assist.root / "runs")) == sorted(tasks * slots)


def test_a_slow_check_holds_up_neither_the_others_nor_later_rounds(assist):
    assist.add("slow", "--command", UNTIL_GO)
    quick = assist.add("quick", "--every", "10m", "--command", "true")
    first = assist.start("patrol")
    started(assist)
    wait_until(lambda: assist("patrol", "log", quick, "--columns", "result").out == "passed\n")
    wait_until(lambda: not (assist.root / "var/running" / quick).exists())
    assert results(assist, now=later(minutes=10)) == {"slow": "running", "quick": "passed"}
    assist.write("go")
    first.communicate()
    assert first.returncode == 0


@pytest.mark.slow
def test_eight_checks_run_side_by_side(assist):
    for number in range(11):
        assist.add(f"c{number}", "--command", UNTIL_GO)
    round_ = assist.start("patrol")
    started(assist, 8)
    assert list(results(assist, "--dry-run").values()).count("running") == 8
    assist.write("go")
    round_.communicate()
    assert (len(lines_of(assist.root / "started")), assist("tasks", "list").out) == (11, "")


@pytest.mark.slow
def test_a_timeout_ends_a_group_that_ignores_term(assist):
    script = "trap '' TERM; sleep 99 & echo $! $$ >pids; wait"
    task = assist.add("stuck", "--command", script, "--timeout", "1s")
    assert results(assist, expect="check-failed") == {"stuck": "timeout"}
    assert not any(map(is_alive, (assist.root / "pids").read_text().split()))
    assert assist.record(task)["fail_count"] == "1"


def test_killing_the_round_loses_no_result(assist):
    task = assist.add("c", "--command", UNTIL_GO)
    round_ = assist.start("patrol", start_new_session=True)
    started(assist)
    os.killpg(round_.pid, signal.SIGKILL)
    round_.communicate()
    assist.write("go")
    wait_until(lambda: assist.record(task)["state"] == "done")


def test_a_check_that_was_cut_short_runs_again_but_never_beside_itself(assist):
    task = assist.add("c", "--kind", "check", "--command", UNTIL_GO)
    assist("tick")
    check, supervisor = started(assist)
    os.kill(supervisor, signal.SIGKILL)
    assert results(assist) == {"c": "running"}
    assist.write("go")
    wait_until(lambda: not is_alive(check))
    assert results(assist, now=later(minutes=1)) == {"c": "passed"}
    assert assist("patrol", "log", task, "--columns", "result").out.split() == ["interrupted", "passed"]


@pytest.mark.slow
def test_a_later_round_enforces_the_timeout_of_a_killed_supervisor(assist):
    task = assist.add("c", "--command", UNTIL_GO, "--timeout", "2s")
    assist("tick")
    check, supervisor = started(assist)
    wait_until(lambda: len(lines_of(assist.root / "var/running" / task)) == 2)
    os.kill(supervisor, signal.SIGKILL)
    wait_until(lambda: results(assist, expect=None) == {"c": "timeout"})
    assert not is_alive(check)
    assert assist.record(task)["fail_count"] == "1"


def test_a_daemon_left_behind_holds_up_nothing(assist):
    assist.add("c", "--every", "1h", "--command", f"({UNTIL_GO}) &")
    assert results(assist) == results(assist, now=later(hours=1)) == {"c": "passed"}


def test_a_pause_during_a_run_wins(assist):
    task = assist.add("c", "--command", UNTIL_GO)
    round_ = assist.start("patrol")
    started(assist)
    assist("tasks", "pause", task)
    assist.write("go")
    assert b"paused during the run" in round_.communicate()[0]
    assert (assist.record(task)["state"], assist.record(task)["last_run"]) == ("paused", "")


@pytest.mark.slow
def test_a_check_that_fails_all_day_is_paced_and_stays_due(assist):
    script = "echo $ASSIST_NOW >>runs; echo disk full; false"
    task = assist.add("c", "--kind", "check", "--every", "1w", "--command", script)
    for seconds in [0, 29, 30, 60, 179, 180, *range(1200, 86400, 1200)]:
        assist("patrol", now=later(seconds=seconds), expect=None)
    runs = lines_of(assist.root / "runs")
    assert runs[:4] == [later(seconds=seconds) for seconds in (0, 30, 60, 180)]
    assert 24 <= len(runs) <= 32
    report = assist("patrol", "--json", now=later(runs[-1], minutes=59)).json
    assert later(runs[-1], hours=1) in report["checks"][0]["detail"]
    assert f'failed {len(runs)} times in a row, last saying "disk full"' in report["needs_person"][0]["why"]
    assert assist.verdict(task, now=later(days=1)) == "due"
    assert len(assist("patrol", "log").rows) == 20


@pytest.mark.slow
def test_pacing_never_skips_one_of_its_own_slots(assist):
    assist.add("c", "--every", "1m", "--command", "false")
    for minutes in range(8):
        assert results(assist, now=later(minutes=minutes), expect="check-failed") == {"c": "failed"}


def test_a_failure_is_one_even_if_the_caller_ignores_its_children(assist, python):
    assist.add("c", "--command", "false")
    argv = [python, assist.bin / "assist.pyz", "patrol"]
    round_ = assist.start(args=argv, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    round_.communicate()
    assert round_.returncode == 19


def test_a_damaged_history_is_said_and_stops_no_check(assist):
    task = assist.add("c", "--command", "true")
    assist.write(f"var/runs/{task}.json", "[{")
    assert "damaged" in assist("patrol", "log", expect="partial").err
    assert results(assist) == {"c": "passed"}


def test_a_flood_of_output_is_kept_small(assist):
    assist.add("c", "--command", "yes | head -c 50000000; echo the end")
    assert assist("patrol", "--json").json["checks"][0]["output"].endswith("y\nthe end")
    assert sum(map(len, assist.files("var").values())) < 10_000


def test_a_missing_folder_is_a_failure_with_its_cause(assist):
    assist.add("c", "--command", "true", "--repo", assist.scratch / "gone")
    assert "gone: No such file" in assist("patrol", expect="check-failed").out


@pytest.mark.parametrize("flaw", ["writable", "foreign"])
def test_a_command_that_another_user_controls_is_not_run(assist, flaw):
    if flaw == "foreign" and os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    task = assist.add("c", "--command", "touch ran")
    assist.path(task).chmod(0o666) if flaw == "writable" else os.chown(assist.path(task), 65534, -1)
    assist("tasks", "fail", task, expect=None)  # a rewrite must not make it trusted
    assert [item["kind"] for item in assist("patrol", "--json").json["needs_person"]] == ["untrusted"]
    assert not (assist.root / "ran").exists()


@pytest.mark.slow
def test_notify_gets_each_thing_once_and_is_tried_again(assist):
    assist.write("config.ini", "[patrol]\nnotify = test -e up && cat >>told\n")
    assist.add("check", "--command", "echo >>runs")
    reminder = assist.add("water the $(plants)", "--every", "1d")
    for _ in range(3):
        assert "notify" in assist("patrol").out
    assert assist("status", "--json").json["needs_person"][0]["id"] == "notify"
    assist.write("up")
    assist.race(*[("patrol",)] * 4)
    assist("patrol", now=later(hours=1))
    assert ['"water the $(plants)"' in line for line in lines_of(assist.root / "told")] == [True]
    assist("tasks", "done", reminder)
    assist("tick", now=later(days=1))
    wait_until(lambda: len(lines_of(assist.root / "told")) == 2)
    assert len(lines_of(assist.root / "runs")) == 1


def test_tick_beats_first_waits_for_nothing_and_is_silent_when_idle(assist):
    task = assist.add("slow", "--command", UNTIL_GO)
    assist("patrol", "--dry-run")
    assert assist("status", "--json").json["timer"]["state"] == "none"
    assert assist("tick").rows == [["check", task, "slow"]]
    started(assist)
    idle = assist("tick", now=later(minutes=1))
    assert idle.out == idle.err == ""
    assert assist("status", "--json", now=later(minutes=3)).json["timer"]["state"] == "alive"
    for view in ("status", "patrol", "next"):
        assert "has not ticked since" in assist(view, now=later(minutes=4)).out


def test_a_clock_that_was_a_little_ahead_silences_no_check(assist):
    assist.add("c", "--every", "1m", "--command", "true")
    assist("due", "run", now=later(minutes=55))
    for minutes in (0, 1, 10):
        assert results(assist, now=later(minutes=minutes)) == {"c": "passed"}


def test_a_snooze_during_a_run_stays(assist):
    task = assist.add("c", "--every", "1h", "--command", UNTIL_GO)
    round_ = assist.start("patrol")
    started(assist)
    assist("tasks", "snooze", task, "+2d")
    assist.write("go")
    round_.communicate()
    assert (assist.record(task)["last_run"], assist.record(task)["not_before"]) == (NOW, later(days=2))


@pytest.mark.slow
def test_a_timeout_reaches_a_group_that_the_check_made(assist):
    if not shutil.which("timeout"):
        pytest.skip("needs coreutils")
    assist.add("c", "--command", "timeout 99 sh -c 'echo $$ >pid; exec sleep 99'; true", "--timeout", "1s")
    assert results(assist, expect="check-failed") == {"c": "timeout"}
    assert not is_alive(lines_of(assist.root / "pid")[0])


def test_commands_in_settings_that_others_can_write_are_not_run(assist):
    assist.add("x")
    config = assist.write("config.ini", "[event analysis-done]\ncommand = touch ran\n[patrol]\nnotify = touch ran\n")
    config.chmod(0o666)
    assert ["other users" in item["why"] for item in assist("patrol", "--json").json["needs_person"]] == [True] * 2
    assert "config.ini" in assist("tick").err
    assert not (assist.root / "ran").exists()


def test_a_source_whose_error_varies_is_notified_once(assist):
    assist.write("config.ini", "[event analysis-done]\ncommand = echo $$ >&2; false\n[patrol]\nnotify = cat >>told\n")
    for _ in range(3):
        assist("patrol")
    assert len(lines_of(assist.root / "told")) == 1


def test_killing_the_round_repeats_no_notification(assist):
    assist.write("config.ini", f"[patrol]\nnotify = cat >>told; {UNTIL_GO}\n")
    assist.add("x")
    round_ = assist.start("patrol")
    started(assist)
    round_.kill()
    round_.communicate()
    assist.write("go")
    wait_until(lambda: not (assist.root / "var/notify.lease").exists())
    assist("patrol")
    assert len(lines_of(assist.root / "told")) == 1
