"""An event that may have come while nobody could see it never reads as `waiting`."""

import json
import shlex
import shutil

import pytest

from support.harness import PROJECT, later

UNATTENDED = {"ASSIST_UNATTENDED": "1"}


def verdicts(assist, *tasks, **options):
    rows = assist.verdicts(**options)
    return [rows[task]["verdict"] for task in tasks]


def append(path, text):
    with path.open("a") as log:
        log.write(text)


def test_add_takes_the_snapshot(assist):
    lock = assist.write("state/wp/parser.lock")
    task = assist.add("x", "--on", "wp-merged:parser")
    lock.unlink()
    assert assist.verdict(task) == "due"


@pytest.mark.parametrize("setting", ["watch = grew\npath = log", "command = cat log"])
def test_a_change_before_an_add_counts_only_for_older_tasks(assist, setting):
    assist.write("config.ini", f"[event e]\n{setting}\n")
    log = assist.write("log", "one\n")
    older = assist.add("older", "--on", "e")
    append(log, "two\n")
    newer = assist.add("newer", "--on", "e")
    assert verdicts(assist, older, newer) == ["due", "waiting"]
    append(log, "three\n")
    assert assist.verdict(newer) == "due"


def test_a_command_that_fails_until_its_first_match_leaves_a_doubt(assist):
    assist.write("config.ini", "[event analysis-done]\ncommand = grep finished jobs.log\n")
    log = assist.write("jobs.log", "started a\n")
    tasks = [assist.add(f"x{about}", "--on", f"analysis-done{about}") for about in ("", ":finished a", ":finished b")]
    append(log, "finished a\n")
    assert verdicts(assist, *tasks) == ["unwired", "unwired", "waiting"]
    append(log, "finished b\n")
    assert verdicts(assist, *tasks) == ["due", "unwired", "due"]


@pytest.mark.parametrize(
    ("event", "path", "text", "verdict"),
    [
        ("error-logged", "errors.log", "boom\n", "unwired"),
        ("error-logged", "errors.log", "", "waiting"),
        ("stage-changed:x", "stage/x", "two", "unwired"),
        ("stage-changed:x", "stage/y", "two", "waiting"),
        ("session-end", "sessions/s.end", "", "unwired"),
        ("wp-merged:parser", "wp/parser.lock", "", "waiting"),
    ],
)
def test_first_content_that_would_have_fired_leaves_a_doubt(assist, event, path, text, verdict):
    older = assist.add("older", "--on", event)
    assist.write(f"state/{path}", text)
    newer = assist.add("newer", "--on", event)
    assert verdicts(assist, older, newer) == [verdict, "waiting"]


@pytest.mark.parametrize("how", ["comes back", "is repointed"])
def test_a_folder_that_goes_with_its_last_lock_leaves_a_doubt(assist, how):
    lock = assist.write("state/wp/parser.lock")
    tasks = [assist.add(subject, "--on", f"wp-merged:{subject}") for subject in ("parser", "docs")]
    shutil.rmtree(lock.parent)
    if how == "comes back":
        assist("due", "events")
        assist.write("state/wp/docs.lock")
    else:
        assist.write("config.ini", "[event wp-merged]\npath = locks/*\n")
        assist.write("locks/docs.lock")
    assert verdicts(assist, *tasks) == ["unwired", "waiting"]


@pytest.mark.parametrize(("answer", "verdict"), [(1, "due"), (3, "waiting")])
def test_the_reason_names_the_two_commands_that_settle_it(assist, answer, verdict):
    task = assist.add("x", "--on", "stage-changed:-it's")
    assist.write("state/stage/-it's", "two")
    reason = assist.verdicts()[task]["reason"]
    assist("due", "dismiss", "stage-changed", expect="refused", env=UNATTENDED)
    assist("due", "dismiss", "stage-changed", "typo", expect="invalid")
    assist(*shlex.split(reason.split("`")[answer])[1:])
    assert assist.verdict(task) == verdict


def test_a_doubt_outlasts_a_wrong_clock_and_ends_with_a_run(assist):
    task = assist.add("x", "--on", "error-logged", "--every", "1m")
    assist.write("state/errors.log", "boom\n")
    assert [assist.verdict(task, now=later(days=days)) for days in (-400, 1)] == ["unwired", "unwired"]
    assist("tasks", "done", task, now=later(days=1))
    assert assist.verdict(task, now=later(days=2)) == "waiting"


def test_a_task_that_is_damaged_during_the_gap_is_in_doubt_once_mended(assist):
    task = assist.add("x", "--on", "error-logged")
    sound = assist.path(task).read_text()
    assist.path(task).write_text("nonsense")
    assist.write("state/errors.log", "boom\n")
    assist("due", "events")
    assist.path(task).write_text(sound)
    assert assist.verdict(task) == "unwired"


@pytest.mark.parametrize("in_place", [False, True], ids=["copied", "restored"])
def test_a_copy_of_the_root_keeps_its_snapshots(assist, in_place):
    assist.write("state/errors.log", "old\n")
    assist.write("state/wp/parser.lock")
    tasks = [assist.add(event, "--on", event) for event in ("wp-merged:parser", "error-logged")]
    assist("due", "events")
    copy = shutil.copytree(assist.root, assist.scratch / "copy")
    shutil.rmtree(assist.root)
    assist.root = assist.env["ASSIST_HOME"] = copy.rename(assist.root) if in_place else copy
    (assist.root / "state/wp/parser.lock").unlink()
    assert verdicts(assist, *tasks) == ["due", "waiting"]
    append(assist.root / "state/errors.log", "new\n")
    assert verdicts(assist, *tasks) == ["due", "due"]


def test_a_copy_of_a_root_of_0_1_0_keeps_its_snapshots(assist):
    shutil.copytree(PROJECT / "tests/stored/0.1.0-home/.assist", assist.root)
    (assist.root / "state/wp/docs.lock").unlink()
    assert assist("due", "events", "--columns", "name,subject").rows == [["wp-merged", "docs.lock"]]


def test_a_path_that_only_ends_alike_is_another_source(assist):
    (assist.home / "state/wp").mkdir(parents=True)
    (assist.home / "state/wp/a").touch()
    config = assist.write("config.ini", "[event wp-merged]\npath = ~/state/wp/*\n")
    assist.write("state/wp/b")
    assist("due", "events")
    config.unlink()
    assert assist("due", "events").out == ""
    assert json.loads((assist.root / "var/events.json").read_text())["snapshots"]["wp-merged"]["seen"] == ["b"]


def test_edit_and_a_given_created_take_the_snapshot_too(assist):
    lock, stage = assist.write("state/wp/a"), assist.write("state/stage/x", "one")
    edited, dated = assist.add("e"), assist.add("d", "--on", "wp-merged", "--created", later(days=-1))
    assist("due", "emit", "stage-changed", "x")
    assist("tasks", "edit", edited, "--on", "stage-changed")
    assert assist("due", "why", edited).out.startswith("waiting")
    lock.unlink()
    stage.write_text("two")
    assert verdicts(assist, edited, dated) == ["due", "due"]


def test_status_offers_both_answers(assist):
    assist.add("x", "--on", "error-logged")
    assist.write("state/errors.log", "boom\n")
    assist("due", "events")
    fix = assist("status", "--json", expect=None).json["needs_person"][0]["fix"]
    assert fix == "if it did not come, `assist due dismiss error-logged`; if it did: assist due emit error-logged"


@pytest.mark.parametrize("lost", ["var/events.json", "var"])
def test_a_lost_ledger_leaves_a_doubt_for_those_that_waited(assist, lost):
    assist.write("config.ini", "[event e]\nwatch = emit\n")
    came, other = assist.add("came", "--on", "e:a"), assist.add("other", "--on", "e:b")
    assist("due", "emit", "e", "a")
    (assist.root / lost).rename(assist.scratch / "away")
    assert assist("due", "why", came).out.startswith("unwired")
    newer = assist.add("newer", "--on", "e:a")
    assert verdicts(assist, came, other, newer) == ["unwired", "unwired", "waiting"]
    assist("due", "dismiss", "e", "b")
    assist("due", "emit", "e", "a")
    assert verdicts(assist, came, other) == ["due", "waiting"]


def test_a_damaged_ledger_of_an_older_root_leaves_a_doubt_but_a_first_use_does_not(assist):
    assist.write("config.ini", "[event e]\nwatch = emit\n")
    task = assist.add("x", "--on", "e")
    assert assist.verdict(task) == "waiting"
    ledger = assist.write("var/events.json", "{")
    assist("due", "run", expect="io")
    ledger.unlink()
    assert assist.verdict(task) == "unwired"


@pytest.mark.parametrize("watch", ["grew", "changed"])
def test_a_source_that_vanishes_behind_a_link_is_unwired(assist, watch):
    assist.write("config.ini", f"[event e]\nwatch = {watch}\npath = link\n")
    source = assist.write("mount/source", "one\n")
    (assist.root / "link").symlink_to(source)
    task = assist.add("x", "--on", "e")
    source.parent.rename(assist.root / "elsewhere")
    assert assist.verdict(task) == "unwired"


@pytest.mark.parametrize("fate", ["deleted", "closed", "left with no command"])
def test_a_task_does_not_wait_for_a_check_that_cannot_fail(assist, fate):
    check = assist.add("c", "--every", "1h", "--command", "true")
    task = assist.add("x", "--on", f"check-failed:{check}")
    if fate == "deleted":
        assist.path(check).unlink()
    else:
        assist("tasks", *(("close", check) if fate == "closed" else ("edit", check, "--command", "")))
    verdict = assist.verdicts(expect="partial")[task]
    assert (verdict["verdict"], check in verdict["reason"]) == ("unknown", True)
