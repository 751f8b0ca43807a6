import pytest

from support.harness import NOW, later


def test_a_once_task_is_due_from_its_time_until_it_is_done(assist):
    task = assist.add("x", "--at", "+1h", "--due", "+2h")
    assert assist("due", "run", now=later(minutes=59)).out == ""
    assert assist("due", "run", now=later(hours=1)).rows == [["due", task, "clock", "-", "-", "0", later(hours=1), "x"]]
    assert [assist.verdicts(now=later(hours=hours))[task]["overdue"] for hours in (2, 3)] == [False, True]
    assist("tasks", "done", task)
    assert assist.verdicts(now=later(hours=4)) == {}


def test_reading_after_the_due_time_changes_no_task(assist):
    task = assist.add("x", "--every", "1h", "--command", "touch ran")
    before = assist.files("tasks")
    assist.now = later(hours=5)
    for call in ("tasks list", "status", "next", "due run", "due agenda", f"due why {task}", "patrol --dry-run"):
        assert task in assist(*call.split()).out or call == f"due why {task}"
    assert (assist.files("tasks"), assist.verdict(task)) == (before, "due")
    assert not (assist.root / "ran").exists()


def test_a_long_sleep_gives_one_run_and_keeps_the_grid(assist):
    task = assist.add("x", "--every", "30m")
    assist("tasks", "done", task)
    assist.now = later(hours=26, minutes=7)
    row = assist.verdicts()[task]
    assert (row["verdict"], row["next_run"]) == ("due", later(hours=26, minutes=30))
    assist("tasks", "done", task, "--last-run", row["as_of"])
    assert assist.verdict(task) == "waiting"
    assert assist("due", "next", task).out == later(hours=26, minutes=30) + "\n"


@pytest.mark.parametrize("recur", ["every:1d", "cron:0 9 * * *", "rrule:FREQ=DAILY"])
def test_a_task_added_in_taipei_has_the_same_instants_under_utc(assist, recur):
    task = assist.add("x", "--at", "9:00", "--recur", recur, env={"TZ": "Asia/Taipei"})
    assert assist.verdicts()[task]["next_run"] == "2027-01-05T01:00:00Z"
    assert assist("due", "next", task, now="2027-01-05T01:00:00Z").out == "2027-01-06T01:00:00Z\n"


@pytest.mark.parametrize("zone", ["America/New_York", "EST5EDT,M3.2.0,M11.1.0"])
def test_a_weekly_task_keeps_its_wall_time_across_daylight_saving(assist, zone):
    slots = assist("due", "preview", "--recur", "every:1w", "--at", "2027-03-08 9:00", "--count", 2, env={"TZ": zone})
    assert slots.out.split() == ["2027-03-08T14:00:00Z", "2027-03-15T13:00:00Z"]


def test_a_failure_is_due_whatever_the_trigger_unless_snoozed(assist):
    task = assist.add("x", "--at", "+5d", "--every", "1w")
    assist("tasks", "fail", task)
    assert assist.verdicts()[task]["reason"] == "retry"
    assist("tasks", "snooze", task, "+2h")
    assert [assist.verdict(task, now=later(hours=hours)) for hours in (1, 2)] == ["waiting", "due"]
    assist("tasks", "done", task)
    assert "not_before" not in assist.record(task)


def test_paused_and_finished_show_only_when_asked_for(assist):
    paused, finished = assist.add("p"), assist.add("f", "--rrule", "FREQ=DAILY;COUNT=1")
    assist("tasks", "pause", paused)
    assist("tasks", "done", finished)
    assert assist("due", "run").out == assist("due", "next", finished).out == ""
    for verdict, task in (("paused", paused), ("finished", finished)):
        assert assist("due", "run", "--only", verdict, "--columns", "id,verdict").rows == [[task, verdict]]


def test_a_last_run_from_a_wrong_clock_is_reported_and_costs_one_run(assist):
    task = assist.add("x", "--every", "1h")
    assist("tasks", "done", task, now=later(days=900))
    assist("due", "run", now=later(days=900))
    result = assist("due", "run", "--json", now=later(minutes=5)).json
    assert (result["as_of"], result["tasks"][0]["verdict"]) == (later(minutes=5), "due")
    assert "in the future" in result["warnings"][0]
    assist("tasks", "done", task, "--last-run", result["as_of"])
    assert assist.verdict(task, now=later(minutes=6)) == "waiting"


def test_a_zone_that_cannot_be_loaded_is_unknown(assist):
    task = assist.add("x", "--every", "1d")
    assist.write(f"tasks/{task}", assist.path(task).read_text().replace("tz=UTC", "tz=Mars/Olympus"))
    row = assist.verdicts(expect="partial")[task]
    assert row["verdict"] == "unknown"
    assert "Mars/Olympus" in row["reason"]


def test_preview_starts_at_its_start_or_strictly_after(assist):
    preview = ("due", "preview", "--recur", "cron:0 * * * *", "--count", 2)
    assert assist(*preview).out.split() == [NOW, later(hours=1)]
    assert assist(*preview, "--after", NOW, "--json").json == [later(hours=1), later(hours=2)]
    assert assist(*preview, "--after", later(days=-9)).out.split()[0] == later(days=-9, hours=1)
    assert assist("due", "preview", "--rrule", "FREQ=DAILY;COUNT=2").out.split() == [NOW, later(days=1)]
    assist("due", "preview", "--recur", "cron:0 24 * * *", expect="invalid")


def test_why_names_the_slot_the_event_or_the_failure(assist):
    slot, event, failed = assist.add("s", "--every", "1h"), assist.add("e", "--on", "wp-merged:a"), assist.add("f")
    assert "Nobody can tell" in assist("due", "why", event).out
    assist("due", "emit", "wp-merged", "a")
    assist("tasks", "fail", failed)
    assert f"a slot came at {NOW}" in assist("due", "why", slot).out
    assert f'wp-merged for "a" occurred at {NOW}' in assist("due", "why", event).out
    assert "failed once" in assist("due", "why", failed, "--json").json["why"]
