"""Alarms stand apart from the backlog in every view."""

import json

import pytest

from support.harness import later, lines_of
from support.terminal import Terminal, plain

EARLIER = later(hours=-1)


@pytest.fixture
def book(assist):
    tasks = {"plain": assist.add("plain"), "urgent": assist.add("urgent", "-p", "0", "--tag", "bug")}
    tasks.update(alarm=assist.add("alarm", "--at", EARLIER), held=assist.add("held"))
    assist("tasks", "claim", tasks["held"], "--as", "ann")
    return tasks


def fill(assist, count):
    text = assist.path(assist.add("bulk")).read_text()
    for number in range(1, count):
        assist.write(f"tasks/{number:08x}", text)


def hook(assist, event="UserPromptSubmit", **options):
    call = json.dumps({"session_id": "0199-abcd-12345678", "hook_event_name": event})
    answer = assist("hook", "run", "codex", stdin=call, **options)
    return answer.json["hookSpecificOutput"]["additionalContext"] if answer.out else ""


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def test_people_see_the_backlog_under_to_do(assist, book):
    assert in_order(assist("status").out, "Due (1)", "alarm", "In progress", "ann,", "To do (2)", "P0 · #bug", "plain")
    page = assist("report").out
    assert in_order(
        page, "1 task is due", ">alarm<", ">To do ", ">urgent<", "#bug", ">P0<", ">plain<", ">held<", "ann,"
    )
    assert in_order(plain(Terminal(assist, "patrol").finish()[1]), "Reminders", "alarm", "To do", "urgent", "plain")
    agenda = Terminal(assist, "due", "agenda").finish()[1]
    assert ("alarm" in agenda, "plain" in agenda, "To do: 2 tasks" in agenda) == (True, False, True)


def test_programs_still_find_the_backlog_among_what_is_due(assist, book):
    status, expected = assist("status", "--json").json, [("alarm", False), ("urgent", True), ("plain", True)]
    for items in (status["due"], assist("patrol", "--json").json["reminders"]):
        assert [(item["title"], item["backlog"]) for item in items if item["kind"] == "due"] == expected
    assert [item["title"] for item in status["todo"]] == ["urgent", "plain"]
    assert [item["owner"] for item in status["claimed"]] == ["ann"]
    assert in_order(assist("patrol").out, "Reminders", f"due  {book['alarm']}", f"due  {book['plain']}")
    assert {row[1] for row in assist("due", "run", "--only", "due").rows} == set(book.values())


def test_next_hands_a_claimed_task_to_its_holder_alone(assist, book):
    def next_for(owner):
        return assist("next", "--json", env={"ASSIST_LOCK_OWNER": owner}).json["next"]["title"]

    assert next_for("bob") == "alarm"
    assist("tasks", "edit", book["alarm"], "--due", EARLIER)
    assist("tasks", "claim", book["alarm"], "--as", "bob")
    assert [next_for(owner) for owner in ("ann", "bob", "cy", None)] == ["held", "alarm", "urgent", "urgent"]


def test_a_claim_never_expires_but_an_old_one_needs_a_person(assist, book):
    assert assist("status", "--json", now=later(hours=3)).json["needs_person"] == []
    (item,) = assist("status", "--json", now=later(hours=4)).json["needs_person"]
    assert (item["kind"], item["fix"].endswith(f"assist tasks release {book['held']}")) == ("claim", True)
    assist("tasks", "claim", book["held"], now=later(days=400), expect="busy")


@pytest.mark.slow
def test_a_backlog_of_2000_costs_a_session_a_few_lines(assist, book):
    fill(assist, 2000)
    newer = assist.add("newer", "--at", later(minutes=-1))
    told = hook(assist, "SessionStart")
    assert in_order(told, newer, book["alarm"], book["urgent"], book["plain"], "1999 more tasks", "claim_task")
    assert len(told.splitlines()) <= 10
    assert book["held"] not in told
    command = told.partition("book. `assist ")[2].partition("`")[0].replace("[ID]", "").split()
    assert assist(*command).out.strip() == book["urgent"]
    assert '"codex-12345678" claimed it' in hook(assist)
    assist("tasks", "done", book["urgent"], *command[-2:])
    assert hook(assist) == ""
    assert assist.add("fire", "-p", "high") in hook(assist)


def test_notify_counts_a_backlog_that_arrives_in_bulk(assist, book):
    assist.write("config.ini", "[patrol]\nnotify = cat >>told\n")
    assist("patrol")
    assert [line.split()[0] for line in lines_of(assist.root / "told")] == ["[due]", "[todo]", "[todo]"]
    fill(assist, 200)
    for _ in range(2):
        assist("patrol")
    *named, rest = lines_of(assist.root / "told")[3:]
    assert (len(named), "197 more tasks" in rest) == (3, True)
