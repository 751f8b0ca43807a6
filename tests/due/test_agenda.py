from itertools import groupby

import pytest

from support.harness import NOW, later
from support.terminal import Terminal, plain

RULES = (
    "once",
    "every:20m",
    "every:7h",
    "every:3d",
    "cron:*/30 1-3 * * *",
    "cron:30 2 * * *",
    "rrule:FREQ=HOURLY;INTERVAL=5;COUNT=50",
    "rrule:FREQ=WEEKLY;BYDAY=TU,SU",
)


def test_the_agenda_has_one_entry_a_task_and_day(assist):
    often, once = assist.add("often", "--every", "6h", "--at", "+1h"), assist.add("once", "--due", "tomorrow")
    assist.add("far", "--at", "+3d")
    assert [row[:5] for row in assist("due", "agenda", "--days", 2).rows] == [
        ["2027-01-04", NOW, "due", once, "1"],
        ["2027-01-04", later(hours=1), "slot", often, "3"],
        ["2027-01-05", later(hours=19), "slot", often, "4"],
        ["2027-01-05", "2027-01-05T23:59:59Z", "deadline", once, "1"],
    ]


def test_a_snooze_that_ends_in_a_later_week_is_the_first_entry(assist):
    assist("tasks", "snooze", assist.add("x", "--every", "1w"), later(days=9))
    assert [row[1] for row in assist("due", "agenda", "--days", 22).rows] == [later(days=days) for days in (9, 14, 21)]


@pytest.mark.slow
@pytest.mark.parametrize("today", ["2027-03-20", "2027-10-24"])
def test_weeks_of_a_large_book_agree_with_the_preview_across_a_clock_change(assist, today):
    assist.now, start, days = f"{today}T00:00:00Z", f"{today}T09:10:00Z", 16
    expected = []
    for number, rule in enumerate(RULES):
        options = ("--recur", rule, "--at", start, "--tz", "Europe/Berlin")
        slots = assist("due", "preview", *options, "--count", 1500).out.split()
        by_day = [
            list(each)
            for day, each in groupby(slots, lambda slot: slot[:10])
            if day < later(assist.now, days=days)[:10]
        ]
        text = assist.path(task := assist.add(rule, *options)).read_text()
        assist.path(task).unlink()
        for copy in (f"{copy:04x}{number:04x}" for copy in range(80)):  # enough for a second process
            assist.write(f"tasks/{copy}", text.replace(task, copy))
            expected += [[day[0][:10], day[0], "slot", copy, str(min(len(day), 25)), rule] for day in by_day]
    rows = assist("due", "agenda", "--days", days).rows
    assert sorted(rows) == sorted(expected)
    assert [row[1] for row in rows] == sorted(row[1] for row in rows)


def test_the_agenda_says_why_it_exits_as_it_does(assist):
    assist.add("x")
    assist.write("config.ini", "[event deployed]\nwatch = nonsense\n")
    assert "nonsense" in assist("due", "agenda", expect="invalid").err


@pytest.mark.parametrize("rule", ["every:1w", "rrule:FREQ=DAILY;COUNT=1"])
def test_a_deadline_that_was_met_is_not_to_come(assist, rule):
    task = assist.add("x", "--recur", rule, "--due", "fri")
    assert "deadline" in assist("due", "agenda").out
    assist("tasks", "done", task)
    assert assist("due", "agenda").out == ""


def test_the_time_of_a_task_that_waits_for_another_is_shown_and_marked(assist):
    task = assist.add("Release", "--after", assist.add("Parser"), "--at", "+2d")
    assert assist("due", "agenda").rows[1][1:4] == [later(days=2), "slot", task]
    assert assist("status", "--json").json["coming_up"] == [{"id": task, "next_run": later(days=2), "title": "Release"}]
    for view in ("due agenda", "status"):
        assert "Release (waits for another task)" in plain(Terminal(assist, *view.split()).finish()[1])
    assert [each["id"] for each in assist("status", "--json", now=later(days=9)).json["coming_up"]] == [task]


def test_an_event_that_is_held_for_its_interval_is_coming_up(assist):
    task = assist.add("x", "--on", "wp-merged", "--every", "2d")
    assist("tasks", "done", task, now=later(minutes=5))
    assist.now = later(minutes=6)
    assist("due", "emit", "wp-merged")
    coming = [each["next_run"] for each in assist("status", "--json").json["coming_up"]]
    assert coming == [row[1] for row in assist("due", "agenda").rows] == [later(days=2, minutes=5)]


def test_a_terminal_is_told_which_due_tasks_are_claimed_or_overdue(assist):
    assist("tasks", "claim", assist.add("Taken"), "--as", "agent")
    assist.add("Late", "--due", "yesterday")
    shown = plain(Terminal(assist, "due", "agenda").finish()[1])
    assert ("Taken (claimed)" in shown, "Late (overdue)" in shown) == (True, True)


@pytest.mark.parametrize("view", ["due agenda", "status", "tasks list"])
def test_a_mistyped_zone_is_not_taken_for_utc_in_silence(assist, view):
    assist.add("x", "--at", "+1d")
    assert "shown in UTC" in assist(*view.split(), env={"TZ": "America/NewYork"}).err
    assert assist(*view.split(), env={"TZ": "Atlantic/Reykjavik"}).err == ""
