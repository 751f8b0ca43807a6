import hashlib
import itertools
import os
import stat

import pytest

from support.harness import NOW, later

KEYS = "id created kind title action trigger recur repo due state last_run next_run fail_count origin"


def digest(created, title):
    return hashlib.sha1(f"{created}\n{title}".encode()).hexdigest()


def colliding_titles():
    seen, titles = {}, (f"task {number}" for number in itertools.count())
    pairs = ((seen.setdefault(digest(NOW, title)[:8], title), title) for title in titles)
    return next((first, second) for first, second in pairs if first != second)


def test_a_task_is_a_private_file_of_fourteen_keys(assist):
    task = assist("tasks", "add", "買牛奶 = milk").out
    assert task == digest(NOW, "買牛奶 = milk")[:8] + "\n"
    values = [
        task.strip(),
        NOW,
        "todo",
        "買牛奶 = milk",
        "",
        f"at:{NOW}",
        "once",
        "",
        "",
        "pending",
        "",
        "",
        "0",
        "user",
    ]
    path = assist.path(task.strip())
    assert path.read_bytes().decode() == "".join(f"{key}={value}\n" for key, value in zip(KEYS.split(), values))
    assert {stat.S_IMODE(each.stat().st_mode) for each in [assist.root, *assist.root.rglob("*")]} == {0o700, 0o600}


def test_a_real_collision_extends_the_id_and_both_stay_duplicates(assist):
    first, second = colliding_titles()
    assert (assist.add(first), assist.add(second)) == (digest(NOW, first)[:8], digest(NOW, second)[:10])
    assert assist.add(first, expect="duplicate") == digest(NOW, first)[:8]
    assist.path(digest(NOW, first)[:8]).unlink()
    assert assist.add(second, expect="duplicate") == digest(NOW, second)[:10]


def test_the_same_title_in_another_repo_is_another_task(assist):
    ids = [assist.add("same", "--repo", assist.scratch / name) for name in "abc"]
    assert ids == [digest(NOW, "same")[:length] for length in (8, 10, 12)]


def test_a_duplicate_writes_nothing_and_names_what_differs(assist):
    task = assist.add("report", "--action", "old")
    before = assist.files("tasks")
    result = assist("tasks", "add", "report", "--action", "new", expect="duplicate")
    assert (result.out, assist.files("tasks")) == (f"{task}\n", before)
    assert 'action differs: registered "old", given "new"' in result.err


@pytest.mark.parametrize("flags", [("--kind", "check"), ("--command", "true")])
def test_a_check_is_registered_once_whenever_it_was_created(assist, flags):
    task = assist.add("lint", *flags)
    assert assist.add("lint", *flags, now=later(days=3), expect="duplicate") == task
    assist("tasks", "close", task)
    again = assist.add("lint", *flags, now=later(days=3))
    assert assist("tasks", "reopen", task, expect="duplicate").out.strip() == again


def test_parallel_registrations_of_one_check_have_one_winner(assist):
    calls = [("tasks", "add", "lint", "--kind", "check", "--created", later(seconds=n)) for n in range(12)]
    results = assist.race(*calls)
    assert sorted(result.code for result in results) == [0] + [5] * 11
    assert {result.out.strip() for result in results} == set(os.listdir(assist.root / "tasks"))


def test_update_keeps_the_id_the_history_the_pause_and_the_start(assist):
    task = assist.add("lint", "--every", "1h", "--command", "old", "--update")
    assist("tasks", "fail", task)
    assist("tasks", "pause", task)
    before = assist.record(task)
    assert assist.add("lint", "--every", "2h", "--command", "new", "--update", now=later(days=1)) == task
    assert assist.record(task) == {**before, "recur": "every:2h", "command": "new"}


def test_a_hostile_title_is_one_inert_line(assist):
    result = assist("tasks", "add", "x\nstate=done\t$(touch pwned) `id`\x1b[2J\u2028y", "--action", "touch pwned")
    record = assist.record(result.out.strip())
    assert (record["title"], record["state"]) == ("x state=done $(touch pwned) `id` [2J y", "pending")
    assert list(record) == KEYS.split()
    assert "folded" in result.err
    assert "\x1b" not in assist("patrol").out
    assert not list(assist.scratch.rglob("pwned"))


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--every", "30"], "30m for minutes"),
        (["--every", "0m"], "out of range"),
        (["--every", "1.5h"], "whole number"),
        (["--at", "01/05/2027"], "ambiguous"),
        (["--on", "no-such"], "there is no event"),
        (["--on", "wp-merged", "--cron", "* * * * *"], "cannot follow a calendar"),
        (["--cron", "0 0 30 2 *"], "30"),
        (["--cron", "5/15 * * * *"], "minute"),
        (["--rrule", "FREQ=MINUTELY;BYMONTH=2;BYMONTHDAY=30"], "recur"),
        (["--rrule", "FREQ=DAILY;UNTIL=20200101"], "no slot"),
        (["--rrule", "FREQ=YEARLY;BYWEEKNO=3"], "BYWEEKNO"),
        (["--tz", "Mars/Olympus"], "Mars/Olympus"),
        (["--command", "a\nb"], "line break"),
        (["--action", "x" * 16385], "16 KiB"),
        (["--action", b"\xff"], "not text"),
        (["--kind", "chore"], "todo, check"),
        (["--at", "now", "--on", "wp-merged"], "keep one"),
    ],
)
def test_what_could_never_work_is_refused_with_its_cause(assist, flags, named):
    assert named in assist("tasks", "add", "x", *flags, expect="invalid").err
    assert not assist.root.exists()


@pytest.mark.parametrize("text", ["-h", "-rf", "--force", "--kind=check"])
def test_a_value_may_begin_with_a_dash(assist, text):
    record = assist.record(assist.add(text, "--action", text))
    assert (record["title"], record["action"], record["kind"]) == (text, text, "todo")


def test_all_problems_of_a_call_are_reported_together(assist):
    errors = assist("tasks", "add", " ", "--every", "30", "--due", "someday", "--kind", "x", expect="invalid").err
    assert sorted(line.split(": ")[1] for line in errors.splitlines()) == ["due", "kind", "recur", "title"]


def test_a_local_zone_that_cannot_be_loaded_is_never_utc(assist):
    assert "Mars" in assist("tasks", "add", "x", "--at", "9:00", env={"TZ": "Mars/Olympus"}, expect="invalid").err


def test_only_a_calendar_stores_the_local_zone(assist):
    taipei = {"TZ": "Asia/Taipei"}
    assert assist.record(assist.add("daily", "--every", "1d", env=taipei))["tz"] == "Asia/Taipei"
    assert "tz" not in assist.record(assist.add("hourly", "--every", "1h", env=taipei))
    assert "tz" not in assist.record(assist.add("unnamed", "--every", "1d", env={"TZ": "CST-8"}))


@pytest.mark.parametrize(("option", "field"), [("at", "trigger"), ("on", "trigger"), ("every", "recur")])
def test_an_empty_short_form_is_refused_with_the_way_to_clear_it(assist, option, field):
    task = assist.add("x", "--at", "+1d", "--every", "1d")
    assert f"an empty `{field}`" in assist("tasks", "edit", task, f"--{option}", "", expect="invalid").err
    assist("tasks", "edit", task, f"--{field}", "")
