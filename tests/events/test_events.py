import json
import resource
import shutil

import pytest

from assist.due.survey import Survey
from assist.home import Home
from assist.timing.instants import from_text
from support.harness import NOW, is_alive, later, lines_of, wait_until


def fired(assist, *flags, **options):
    return [(row[1], row[2]) for row in assist("due", "events", *flags, **options).rows]


def append(path, text):
    with path.open("a") as log:
        log.write(text)


def test_the_six_local_events_fire_once_and_not_on_first_sight(assist):
    for name in ("wp/a.lock", "stage/x", "stage/y", "errors.log", "sessions/old.start", "worklog/1"):
        assist.write(f"state/{name}", "one\n")
    assert fired(assist) == []
    for name in ("wp/a.lock", "worklog/1"):
        (assist.root / "state" / name).unlink()
    for name, text in {"stage/x": "two", "stage/y": "one", "stage/.x.swp": "?", "sessions/s.start": ""}.items():
        assist.write(f"state/{name}", text)
    assist.write("state/sessions/s.end")
    append(assist.root / "state/errors.log", "boom\n")
    expected = [
        ("wp-merged", "a.lock"),
        ("stage-changed", "x"),
        ("error-logged", "-"),
        ("session-start", "s.start"),
        ("session-end", "s.end"),
        ("worklog-flushed", "-"),
    ]
    before = assist.files()
    assert (fired(assist, "--dry-run"), assist.files()) == (expected, before)
    assert (fired(assist), fired(assist)) == (expected, [])


@pytest.mark.slow
def test_a_log_fires_for_its_first_line_and_after_any_rotation(assist):
    log = assist.write("state/other").with_name("errors.log")

    def rotate(last_words, text):
        append(log, last_words)
        log.replace(log.with_name("errors.log.1"))
        log.write_text(text)

    def copy_and_truncate(last_words):
        append(log, last_words)
        log.with_name("errors.log.1").write_bytes(log.read_bytes())
        log.write_text("")

    for change, fires in [
        (lambda: None, False),
        (lambda: append(log, "first\n"), True),
        (lambda: log.touch(), False),
        (lambda: append(log, "half a "), True),
        (lambda: append(log, "line\n"), False),
        (lambda: log.write_text("a rewritten log that is longer than the last\n"), True),
        (lambda: log.write_text(""), False),
        (lambda: append(log, "x\n"), True),
        (lambda: rotate("", "x\n"), True),
        (lambda: rotate("", ""), False),
        (lambda: rotate("just before rotation\n", ""), True),
        (lambda: log.touch(), False),
        (lambda: copy_and_truncate("in an empty log\n"), True),
        (lambda: log.touch(), False),
        (lambda: append(log, "y\n"), True),
        (lambda: copy_and_truncate("just before the copy\n"), True),
        (lambda: append(log, "z\n"), True),
        (lambda: copy_and_truncate(""), False),
        (lambda: (log.with_name("errors.log.1.gz").write_text("packed"), log.touch()), False),
    ]:
        change()
        assert fired(assist) == [("error-logged", "-")] * fires


def test_no_source_is_unwired_until_it_is_there_or_emitted(assist):
    merged, analysis = assist.add("m", "--on", "wp-merged"), assist.add("a", "--on", "analysis-done:x")
    assert {row[1]: row[0] for row in assist("due", "run").rows} == {merged: "unwired", analysis: "unwired"}
    (assist.root / "state/wp").mkdir(parents=True)
    assist("due", "emit", "analysis-done", "another")
    assert (assist.verdict(merged), assist.verdict(analysis)) == ("waiting", "waiting")
    assist("due", "emit", "no-such", expect="invalid")


@pytest.mark.slow
def test_a_vanished_or_repointed_source_fires_nothing(assist):
    task = assist.add("m", "--on", "wp-merged")
    assist.write("state/wp/a")
    fired(assist)
    shutil.rmtree(assist.root / "state/wp")
    result = assist("due", "run", "--json").json
    assert (result["events"], result["tasks"][0]["verdict"]) == ([], "unwired")
    assert "vanished" in result["warnings"][0]
    assist.write("state/wp/b")
    assert fired(assist) == []
    (assist.home / "locks").mkdir()
    assist.write("config.ini", "[event wp-merged]\npath = ~/locks/*.lock\n")
    assert (fired(assist), assist.verdict(task)) == ([], "unwired")


def test_a_subject_matches_with_or_without_its_extension(assist):
    lock = assist.write("state/wp/parser.lock")
    tasks = [assist.add(subject, "--on", f"wp-merged:{subject}") for subject in ("parser", "parser.lock", "pars")]
    assert 'matches "typo"' in assist("tasks", "add", "t", "--on", "wp-merged:typo").err
    fired(assist)
    lock.unlink()
    assert [assist.verdict(task) for task in tasks] == ["due", "due", "waiting"]


@pytest.mark.slow
@pytest.mark.parametrize("now", [NOW, None], ids=["frozen clock", "real clock"])
def test_order_holds_within_a_second(assist, now):
    assist.now = now
    assist("due", "emit", "session-end")
    task = assist.add("x", "--on", "session-end", "--every", "1s")
    assert assist.verdict(task) == "waiting"
    assist("due", "emit", "session-end")
    assert assist.verdict(task) == "due"
    assist("tasks", "done", task)
    assert "is held" not in (why := assist("due", "why", task).out)
    assert why.startswith("waiting")
    assist("due", "emit", "session-end")
    wait_until(lambda: assist.verdict(task, now=now and later(seconds=1)) == "due")


def test_an_event_during_the_work_or_the_wait_is_held(assist):
    task = assist.add("x", "--on", "error-logged", "--every", "1h")
    assist("due", "emit", "error-logged")
    as_of = assist.verdicts()[task]["as_of"]
    assist("due", "emit", "error-logged")
    assist("tasks", "done", task, "--last-run", as_of)
    row = assist.verdicts(now=later(minutes=59))[task]
    assert (row["verdict"], row["next_run"], row["rearm_at"]) == ("waiting", None, later(hours=1))
    assert assist.verdicts(now=later(hours=1))[task]["reason"] == "event"
    assist("tasks", "done", task, now=later(hours=1))
    assert assist.verdict(task, now=later(days=1)) == "waiting"


def test_an_event_from_a_wrong_clock_is_reported_and_fires_once(assist):
    task = assist.add("x", "--on", "error-logged", "--every", "1s")
    assist("due", "emit", "error-logged", now=later(days=900))
    result = assist("due", "run")
    assert result.rows[0][0] == "due"
    assert "wrong clock" in result.err
    assist("tasks", "done", task)
    assert assist.verdict(task, now=later(minutes=1)) == "waiting"


def test_parallel_rounds_neither_lose_nor_double_an_event(assist):
    locks = [assist.write(f"state/wp/{number}") for number in range(5)]
    fired(assist)
    for lock in locks:
        lock.unlink()
    rounds = [result.json for result in assist.race(*[("due", "run", "--json")] * 10)]
    assert sorted(event["subject"] for each in rounds for event in each["events"]) == list("01234")
    assert len({each["as_of"] for each in rounds}) == 10


def test_an_unreadable_source_keeps_its_snapshot_and_spoils_only_its_own_tasks(unprivileged):
    assist = unprivileged
    waiting, other = assist.add("w", "--on", "wp-merged"), assist.add("other")
    lock = assist.write("state/wp/a")
    fired(assist)
    lock.unlink()
    lock.parent.chmod(0)
    rows = assist.verdicts(expect="partial")
    assert (rows[waiting]["verdict"], rows[other]["verdict"]) == ("unknown", "due")
    assert "Permission denied" in rows[waiting]["reason"]
    lock.parent.chmod(0o755)
    assert assist("status", "--json", expect="partial").json["needs_person"][-1]["id"] == waiting
    assert assist.verdict(waiting) == "due"


@pytest.mark.slow
def test_a_command_source_fires_for_new_lines_and_survives_failures(assist):
    assist.write("config.ini", "[event analysis-done]\ncommand = sh ./list.sh\ntimeout = 1s\n")
    task, other = assist.add("a", "--on", "analysis-done:b"), assist.add("other")
    assist.write("list.sh", "echo a")
    assert fired(assist) == []
    for script, cause in [("echo b; echo no wiki >&2; exit 3", "no wiki"), ("sleep 99 & echo $! >pid; wait", "1s")]:
        assist.write("list.sh", script)
        rows = assist.verdicts(expect="partial")
        assert (rows[task]["verdict"], rows[other]["verdict"]) == ("unknown", "due")
        assert cause in rows[task]["reason"]
    assert not is_alive(int((assist.root / "pid").read_text()))
    assist.write("list.sh", "printf 'a\\r\\nb\\r\\n'")
    assert (fired(assist), assist.verdict(task)) == ([("analysis-done", "b")], "due")
    assist.write("list.sh", "touch ran")
    for view in ("status", "next"):
        assist(view)
    assert not (assist.root / "ran").exists()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff[event deploy]\r\nwatch = added\r\npath = out/*.ok\r\n",
        "# mine\n[ Event  Deploy ]\n  WATCH: Added\n      path = 'out/*.ok'  # where CI writes\n",
        "[event deploy]\nwatch=added ; new files\npath=./out/",
    ],
)
def test_settings_as_people_type_them(assist, text):
    assist.write("config.ini", text)
    assist.write("out/old.ok")
    fired(assist)
    assist.write("out/new.ok")
    assert fired(assist) == [("deploy", "new.ok")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path = x", "line 1 is in no section"),
        ("[event wp-merged]\nnonsense", "line 2"),
        ("[event wp-merged]\npth = x", '"pth"'),
        ("[event wp-merged]\npath = a\npath = b", "stands twice"),
        ("[event wp-merged]\nwatch = gone", '"gone"'),
        ("[event wp-merged]\npath = */locks/*", "wildcard"),
    ],
)
def test_a_bad_setting_is_named_and_loses_no_event(assist, text, cause):
    event, clock, lock = assist.add("e", "--on", "wp-merged"), assist.add("c"), assist.write("state/wp/a")
    fired(assist)
    lock.unlink()
    config = assist.write("config.ini", text)
    rows = assist.verdicts(expect="invalid")
    assert (rows[event]["verdict"], rows[clock]["verdict"]) == ("unknown", "due")
    assert cause in rows[event]["reason"]
    config.unlink()
    assert assist.verdict(event) == "due"


@pytest.mark.parametrize("damage", ["", "[]", '{"format": 1}', '{"format": 2}'])
def test_a_damaged_ledger_is_unknown_and_is_not_overwritten(assist, damage):
    event, clock = assist.add("e", "--on", "wp-merged"), assist.add("c")
    ledger = assist.write("var/events.json", damage)
    rows = assist.verdicts(expect="io")
    assert (rows[event]["verdict"], rows[clock]["verdict"]) == ("unknown", "due")
    assist("due", "emit", "wp-merged", expect="io")
    assert ledger.read_text() == damage


def test_old_occurrences_are_forgotten_unless_an_open_task_needs_them(assist):
    task = assist.add("x", "--on", "session-start:0000")
    assist("tasks", "pause", task)
    assist.write("state/sessions/first")
    fired(assist)
    for number in range(1500):
        assist.write(f"state/sessions/{number:04}.start")
    assert len(fired(assist)) == 1500
    assert len(json.loads((assist.root / "var/events.json").read_text())["occurred"]["session-start"]) == 501
    assist("tasks", "resume", task)
    assert assist.verdict(task) == "due"


@pytest.mark.parametrize("recur", ["once", "every:1s"])
@pytest.mark.parametrize("seen_while_behind", [False, True])
def test_a_clock_that_is_far_behind_for_a_while_loses_no_event(assist, recur, seen_while_behind):
    lock = assist.write("state/wp/p")
    task = assist.add("x", "--on", "wp-merged:p", "--recur", recur)
    fired(assist)
    lock.unlink()
    if not seen_while_behind:
        fired(assist, now=later(minutes=5))
    assert assist.verdict(task, now=later(days=-400)) == "due"
    assist.now = later(minutes=10)
    assert assist.verdict(task) == "due"
    assist("tasks", "done", task)
    assert assist("due", "run", now=later(days=2)).out == ""


def test_the_views_know_when_a_round_could_not_record_events(assist):
    lock, task = assist.write("state/wp/p"), assist.add("x", "--on", "wp-merged")
    fired(assist)
    lock.unlink()
    no_room = assist.start("due", "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert no_room.communicate()[0].startswith(b"unknown")
    assert [item["kind"] for item in assist("status", "--json", expect="io").json["needs_person"]] == [
        "events",
        "unknown",
    ]
    assert assist.verdict(task) == "due"
    assert assist("status", "--json").json["needs_person"] == []


def test_only_a_file_name_matches_without_its_extension(assist):
    assist.write("config.ini", "[event deployed]\nwatch = emit\n")
    tasks = [assist.add(subject, "--on", f"deployed:{subject}") for subject in ("1.2", "1.2.3")]
    assist("due", "emit", "deployed", "1.2.3")
    assert [assist.verdict(task) for task in tasks] == ["waiting", "due"]


def test_a_slower_workers_done_does_not_bring_an_event_back(assist):
    task = assist.add("x", "--on", "error-logged", "--every", "1s")
    assist("due", "emit", "error-logged", now=later(minutes=2))
    assist.now = later(minutes=5)
    for minutes in (3, 1):
        assist("tasks", "done", task, "--last-run", later(minutes=minutes))
    assert assist.verdict(task) == "waiting"


def test_a_marker_fires_again_long_after_a_hook_of_its_name(assist):
    assist.write("state/sessions/other")
    assist("due", "emit", "session-start", "claude")
    fired(assist)
    assist.write("state/sessions/claude.start")
    assert fired(assist, now=later(days=30)) == [("session-start", "claude.start")]


def test_a_folder_in_place_of_a_pattern_is_pointed_out(assist):
    assist.write("config.ini", "[event wp-merged]\npath = locks\n")
    assist.write("locks/a.lock")
    assert "/*" in assist("due", "events", expect="partial").err


def test_a_terminated_round_ends_its_source_commands(assist):
    assist.write("config.ini", "[event analysis-done]\ncommand = echo $$ >pid; exec sleep 99\n")
    round_ = assist.start("due", "run")
    source = wait_until(lambda: lines_of(assist.root / "pid"))[0]
    round_.terminate()
    round_.communicate()
    assert not is_alive(source)


def test_check_failed_is_always_wired_and_not_for_an_agent_to_emit(assist):
    one, two = (assist.add(title, "--command", "true") for title in "ab")
    tasks = [assist.add(check, "--on", f"check-failed:{check}") for check in (one, two)]
    assist("due", "emit", "Check-Failed", one, env={"ASSIST_UNATTENDED": "1"}, expect="refused")
    for subject in (f"{one}.1", two.upper()):
        assist("due", "emit", "check-failed", subject)
    assert [assist.verdict(task) for task in tasks] == ["waiting", "due"]
    assist.write("config.ini", "[event check-failed]\ncommand = ls\n")
    assert "another name" in assist("due", "events", expect="invalid").err


def test_occurrences_are_listed_by_subject_and_time(assist):
    for minutes, subject in enumerate(["a.md", "b", "a.lock", "a"]):
        assist("due", "emit", "wp-merged", subject, now=later(minutes=minutes))
    events = Survey(Home.from_environment(assist.environment())).events
    assert [subject for _, subject in events.occurrences("wp-merged", "", 0)] == ["a.md", "b", "a.lock", "a"]
    expected = [(from_text(later(minutes=2)), "a.lock"), (from_text(later(minutes=3)), "a")]
    assert events.occurrences("wp-merged", "a", from_text(NOW)) == expected


@pytest.mark.parametrize(
    ("setting", "verdict", "cause"),
    [
        ("watch = added\npath = tasks/*.{a,b}", "unknown", "braces"),
        ("command = ./nope.sh | sort", "unknown", "nope.sh"),
        ("command = cat mistyped | sort", "unknown", "mistyped: No such file"),
        ("command = ls nothing-yet* 2>/dev/null | sort", "waiting", ""),
        ("command = echo looking >&2", "waiting", ""),
        ("command = cat not-yet || true", "waiting", ""),
    ],
)
def test_a_source_that_can_never_fire_is_not_quiet(assist, setting, verdict, cause):
    assist.write("config.ini", "[event e]\nwatch = emit\n")
    task = assist.add("x", "--on", "e")
    assist.write("config.ini", f"[event e]\n{setting}\n")
    row = assist.verdicts(expect=None)[task]
    assert row["verdict"] == verdict and cause in (row["reason"] or "")


def test_check_failed_takes_the_id_of_a_check_in_either_case(assist):
    check, plain = assist.add("disk", "--kind", "check", "--command", "false"), assist.add("plain")
    for subject, advice in (("disk", f"check-failed:{check}"), (plain, "with a command"), ("0123abcd", "the ids")):
        assert advice in assist("tasks", "add", "x", "--on", f"check-failed:{subject}", expect="invalid").err
    task = assist.add("x", "--on", f"check-failed:{check.upper()}")
    assist("patrol", expect="check-failed")
    assert assist.verdict(task) == "due"
    assist.path(task).write_text(assist.path(task).read_text().replace(f"failed:{check}", "failed:disk"))
    assert assist.verdicts(expect="partial")[task]["verdict"] == "unknown"


def test_a_subject_that_looks_like_a_pattern_gets_a_warning(assist):
    assert "literal" in assist("tasks", "add", "x", "--on", "stage-changed:api-*").err


def test_a_pipeline_whose_first_part_fails_does_not_fire_old_lines_again(assist):
    assist.write("config.ini", "[event e]\ncommand = cat finished | sort\n")
    finished = assist.write("finished", "a\n")
    task = assist.add("x", "--on", "e")
    finished.unlink()
    row = assist.verdicts(expect="partial")[task]
    assert (row["verdict"], "finished: No such file" in row["reason"]) == ("unknown", True)
    finished.write_text("a\nb\n")
    assert fired(assist) == [("e", "b")]


@pytest.mark.parametrize("command", ["cat finished 2>/dev/null | sort", "echo slow today >&2; cat finished || echo c"])
def test_a_source_may_run_empty_in_silence_and_may_warn_beside_its_lines(assist, command):
    assist.write("config.ini", f"[event e]\ncommand = {command}\n")
    finished = assist.write("finished", "a\n")
    fired(assist)
    finished.unlink()
    fired(assist)
    finished.write_text("a\n")
    assert fired(assist) == [("e", "a")]


@pytest.mark.parametrize("path", ["$USER.log", "${USER}.log", "$HOME/errors.log", "logs/$USER/errors.log"])
def test_a_variable_in_a_path_is_refused_unless_it_is_the_real_name(assist, path):
    assist.write("config.ini", f"[event e]\nwatch = grew\npath = {path}\n")
    assert "has a variable" in assist("tasks", "add", "x", "--on", "e", expect="invalid").err
    log = assist.write(path, "one\n")
    task = assist.add("x", "--on", "e")
    append(log, "two\n")
    assert assist.verdict(task) == "due"
