"""What may run again, and what may not."""

import pytest

from support.harness import later, lines_of, wait_until
from support.ticks import needs, to_the_end, turned_red

LOG = "echo $ASSIST_NOW >>runs"
KILL_SUPERVISOR = f"{LOG}; kill -9 $PPID"


def rounds(assist, *minutes):
    """The result of each round's one check."""
    results = []
    for minute in minutes:
        wait_until(lambda: "running" not in assist("patrol", "log", "--columns", "result").out)
        checks = assist("patrol", "--json", now=later(minutes=minute), expect=None).json["checks"]
        results.append(checks[0]["result"] if checks else None)
    return results


def runs(assist):
    return lines_of(assist.root / "runs")


def at(*minutes):
    return [later(minutes=minute) for minute in minutes]


@pytest.mark.slow
def test_a_failed_job_waits_for_its_next_slot_and_a_person_is_told_at_once(assist):
    assist.write("config.ini", "[patrol]\nnotify = cat >>told\n")
    job = assist.add("mail", "--cron", "0 9 * * MON-FRI", "--command", f"{LOG}; false")
    assert rounds(assist, 0) == ["failed"]
    assert f"assist patrol run {job}" in lines_of(assist.root / "told")[0]
    assert rounds(assist, 1, 1439, 1440, 1441) == ["held", "held", "failed", "held"]
    assert (runs(assist), assist.verdict(job, now=later(minutes=1441))) == (at(0, 1440), "due")


@pytest.mark.slow
def test_retries_are_counted_for_each_slot(assist):
    job = assist.add("mail", "--every", "1h", "--retries", 2, "--command", f"{LOG}; false")
    rounds(assist, 0, 1)
    assert needs(assist, now=later(minutes=1)) == {}
    rounds(assist, 2, 3, 59, 60, 61, 62, 63, 119)
    assert runs(assist) == at(0, 1, 2, 60, 61, 62)
    assert needs(assist, now=later(minutes=119))[job]["kind"] == "failing"


@pytest.mark.slow
def test_a_failed_one_off_runs_again_only_when_it_is_given_a_later_time(assist):
    job = assist.add("mail", "--command", f"{LOG}; false")
    rounds(assist, 0, 600)
    assist("tasks", "edit", job, "--at", later(minutes=700), now=later(minutes=600))
    rounds(assist, 699, 700, 800)
    assert runs(assist) == at(0, 700)


@pytest.mark.slow
def test_a_person_can_ask_for_a_run(assist):
    job, plain = assist.add("mail", "--every", "1d", "--command", f"{LOG}; test -e up"), assist.add("plain")
    rounds(assist, 0)
    assist.add("other", "--command", "touch other")
    assist("patrol", "run", job, env={"ASSIST_UNATTENDED": 1}, expect="refused")
    assist.write("up")
    for minute in (1, 2):  # while it is held, and when it is not due
        assist("patrol", "run", job, now=later(minutes=minute))
    assist("patrol", "run", plain, expect="invalid")
    assist("tasks", "pause", job)
    assist("patrol", "run", job, expect="refused")
    assert (runs(assist), assist.record(job)["fail_count"]) == (at(0, 1, 2), "0")
    assert not (assist.root / "other").exists()


@pytest.mark.slow
def test_an_interrupted_check_is_paced_and_counted(assist):
    check = assist.add("c", "--kind", "check", "--every", "1w", "--command", KILL_SUPERVISOR)
    rounds(assist, *range(7))
    assert runs(assist) == at(0, 1, 2, 4)
    assert "failed 4 times" in needs(assist, now=later(minutes=6))[check]["why"]


def test_an_interrupted_job_is_reported_and_not_repeated(assist):
    job = assist.add("mail", "--every", "1w", "--command", KILL_SUPERVISOR)
    assert rounds(assist, 0, 1, 2) == ["interrupted", "held", "held"]
    assert runs(assist) == at(0)
    assert "cut short" in needs(assist, now=later(minutes=2))[job]["why"]


@pytest.mark.slow
@pytest.mark.parametrize(("recur", "ending"), [("every:1d", "true"), ("every:1d", "false"), ("once", "true")])
def test_saving_an_older_buffer_repeats_no_slot(assist, recur, ending):
    job = assist.add("mail", "--recur", recur, "--command", f"{LOG}; {ending}")
    buffer = assist.path(job).read_text()
    rounds(assist, 0)
    recorded, events = assist.record(job), turned_red(assist)
    assist.path(job).write_text(buffer.replace("title=mail", "title=edited"))
    assert rounds(assist, 5) == ["skipped"]
    assert (assist.record(job), turned_red(assist)) == ({**recorded, "title": "edited"}, events)
    rounds(assist, 1440)
    assert runs(assist) == (at(0) if recur == "once" else at(0, 1440))


@pytest.mark.slow
def test_reopen_repeats_no_slot_that_ran_but_undoes_a_done_by_hand(assist):
    job = assist.add("mail", "--every", "1h", "--command", LOG)
    rounds(assist, 0)
    assist("tasks", "reopen", job, expect=None)
    rounds(assist, 5)
    for verb in ("done", "reopen"):
        assist("tasks", verb, job, now=later(minutes=60), expect=None)
    rounds(assist, 61)
    assert runs(assist) == at(0, 61)


@pytest.mark.slow
def test_a_run_during_which_the_task_was_paused_counts_once_it_is_resumed(assist):
    pause = 'sed /^state=/s/pending/paused/ "tasks/$ASSIST_TASK_ID" >new; cat new >"tasks/$ASSIST_TASK_ID"'
    job = assist.add("mail", "--command", f"{LOG}; {pause}")
    rounds(assist, 0)
    assist("tasks", "resume", job)
    rounds(assist, 1)
    assert (runs(assist), assist.record(job)["state"]) == (at(0), "done")


@pytest.mark.slow
def test_a_pass_that_fits_into_no_file_is_not_run_again(assist):
    check = assist.add("c", "--kind", "check", "--every", "1d", "--action", "x" * 900, "--command", f"{LOG}; seq 999")
    assert to_the_end(assist, "patrol", fault="room for 900").code == 7
    assert assist.record(check)["last_run"] == ""
    assert rounds(assist, 5, 6) == ["passed", None]
    assert (runs(assist), len(assist.files("var/runs"))) == (at(0), 1)


@pytest.mark.slow
def test_turning_red_raises_one_event_however_often_it_is_retried(assist):
    check = assist.add("c", "--kind", "check", "--every", "1m", "--command", "test -e up")
    rounds(assist, 0, 1)
    assert turned_red(assist)[check][:16] == later()[:16]
    up = assist.write("up")
    rounds(assist, 2)
    up.unlink()
    rounds(assist, 3, 4)
    assert turned_red(assist)[check][:16] == later(minutes=3)[:16]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["true", "false", "kill -9 $PPID"])
@pytest.mark.parametrize(("edit", "expected"), [(("--at", "+1h"), (0, 60)), (("--command", LOG), (0, 1))])
def test_what_is_asked_during_a_run_is_run_once(assist, edit, expected, ending):
    job = assist.add("slow", "--command", f"{LOG}; until [ -e go ]; do sleep 0.02; done; {ending}")
    assist("tick")
    try:
        wait_until(lambda: runs(assist))
        assist("tasks", "edit", job, *edit)
    finally:
        assist.write("go")
    wait_until(lambda: "running" not in assist("patrol", "log", "--columns", "result").out)
    rounds(assist, 1, 60, 61)
    assert runs(assist) == at(*expected)


def test_a_run_that_kills_its_supervisor_is_reported_once_and_at_once(assist):
    job = assist.add("mail", "--command", KILL_SUPERVISOR)
    report = assist("patrol", "--json", expect="check-failed").json
    assert [report["checks"][0]["result"], *(item["id"] for item in report["needs_person"])] == ["interrupted", job]
    assert (rounds(assist, 1), runs(assist)) == (["held"], at(0))


def test_a_finished_one_off_runs_again_if_a_person_reopens_it(assist):
    job = assist.add("mail", "--command", LOG)
    rounds(assist, 0, 1)
    assist("tasks", "reopen", job)
    rounds(assist, 2, 3)
    assert runs(assist) == at(0, 2)


def test_a_damaged_file_may_be_a_check(assist):
    assist.path(assist.add("mail", "--command", LOG)).write_text("junk")
    assert "no checks" not in assist("patrol", "run", expect=None).err
