from itertools import groupby

import pytest

from support.harness import NOW, later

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
