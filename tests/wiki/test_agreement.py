"""The page says what `status` says."""

import pytest

from support.harness import later


def shown(assist, book, **options):
    """The page's health, and its section and details by title."""
    book.sync(**options)
    (machine,) = assist("status", "--machines", "--json").json["machines"]
    lines = [(line["section"], *line["text"].partition(" — ")) for line in machine["lines"]]
    return machine["health"], {title: (section, details) for section, title, _, details in lines}


@pytest.mark.slow
def test_a_snoozed_task_is_neither_overdue_nor_failing_until_it_wakes(assist, book):
    late, check = (
        assist.add("Late", "--due", "2027-01-01"),
        assist.add("Check", "--kind", "check", "--command", "false"),
    )
    assist("tasks", "fail", check)
    for task in (late, check):
        assist("tasks", "snooze", task, later(hours=2))
    assert assist("status", "--json").json["needs_person"] == []
    health, lines = shown(assist, book)
    assert (health, lines["Late"][0], lines["Check"]) == ("ok, no timer", "Later", ("Checks", "snoozed"))
    health, lines = shown(assist, book, now=later(hours=3))
    assert (health, lines["Late"][0]) == ("1 task overdue, 1 task failed, no timer", "Overdue")


@pytest.mark.slow
def test_what_needs_a_person_is_listed_as_such(assist, book):
    assist.add("Late", "--command", "true", "--due", "2027-01-01")
    assist.add("Deaf", "--command", "true", "--on", "wp-merged")
    assist.add("Manual", "--kind", "check", "--every", "1d")
    assist.path(assist.add("Open", "--command", "true")).chmod(0o666)
    assist.write("tasks/0123abcd", b"\xff")
    assist.write("goals/night.json", "{")
    kinds = {
        item["title"] or item["id"]: item["kind"]
        for item in assist("status", "--json", expect=None).json["needs_person"]
    }
    assert kinds == {
        "Late": "overdue",
        "Deaf": "unwired",
        "Open": "untrusted",
        "0123abcd": "unknown",
        "night": "unsure",
    }
    assert shown(assist, book, expect="partial")[1] == {
        "Late": ("Overdue", "not run yet, deadline 2027-01-01 23:59 UTC"),
        "Deaf": ("Cannot tell", "without an event source"),
        "Manual": ("Due", "since 2027-01-04 09:00 UTC"),
        "Open": ("Checks", "not trusted"),
        "0123abcd": ("Cannot tell", "its file cannot be read"),
        "night": ("Goals", "stuck"),
    }
    assert book.sync(expect="partial").rows == [["unchanged", book.page]]


def test_the_page_says_how_to_tick_a_box_that_cannot_be_clicked(book):
    book.sync()
    assert "change `[ ]` to `[x]`" in book.text


def test_the_backlog_stands_apart_from_what_has_come_due(assist, book):
    assist.add("Alarm", "--at", later(hours=-1))
    first = assist.add("Plain")
    assist.add("Second", "--after", first)
    assist("tasks", "claim", assist.add("Held", "-p", "0"), "--as", "ann")
    assert list(shown(assist, book)[1].items()) == [
        ("Alarm", ("Due", "")),
        ("Held", ("To do", "in progress")),
        ("Plain", ("To do", "")),
        ("Second", ("Later", "waits for another task")),
    ]
