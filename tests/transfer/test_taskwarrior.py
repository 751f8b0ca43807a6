import json
import shutil
import subprocess
from datetime import datetime, timedelta, timezone

import pytest

from support.transfers import bring, by_title, lines_of_json, listed, notes_of


@pytest.fixture
def task(assist):
    if not (program := shutil.which("task")):
        pytest.skip("Taskwarrior is not installed")
    rc = assist.scratch / "taskrc"
    rc.write_text("confirmation=off\nrecurrence.confirmation=no\nverbose=nothing\nuda.size.type=numeric\n")
    env = {"HOME": str(assist.home), "TASKRC": str(rc), "TASKDATA": str(assist.scratch / "data"), "TZ": "UTC"}
    return lambda *words: subprocess.run([program, *words], env=env, check=True, capture_output=True, text=True).stdout


def test_a_real_export(assist, task):
    assist.now = None
    first = (datetime.now(timezone.utc) - timedelta(days=10)).replace(microsecond=0, tzinfo=None)
    task("add", "project:home", "+a", "priority:H", "due:2090-02-01", "size:3", "--", 'Say "ü" $(x)')
    task("1", "annotate", "call first")
    task("add", "gone")
    task("add", "made")
    task("add", "second", "depends:1,2,3")
    task("add", "later", "wait:2090-03-01")
    task("add", "water", "recur:weekly", f"due:{first.isoformat()}")
    task("2", "delete")
    task("/made/", "done")
    task("list")  # makes the children
    exported = task("export")
    children = sum("parent" in each for each in json.loads(exported))
    assert "2 tasks with a note" in bring(assist, "export.json", exported).err

    tasks = by_title(assist)
    said, second = tasks['Say "ü" $(x)'], tasks["second"]
    assert (said["priority"], said["tags"], said["due"]) == ("1", "home a", "2090-02-01T00:00:00Z")
    assert "call first" in notes_of(assist, said)
    assert "size: 3" in notes_of(assist, said)
    assert (tasks["gone"]["closed_as"], tasks["made"]["closed_as"]) == ("dropped", "finished")
    assert set(second["after"].split()) == {said["id"], tasks["made"]["id"]}
    reasons = {each["title"]: each["reason"] for each in assist.verdicts().values()}
    assert (reasons["second"], reasons["later"]) == ("after", "snoozed")
    (series,) = [each for each in listed(assist) if each["recur"] != "once"]
    assert children == 3
    assert (series["recur"], series["trigger"]) == ("every:1w", f"at:{(first + timedelta(weeks=3)).isoformat()}Z")

    task("rc.recurrence.limit=3", "list")  # more children, which the series has too
    task("add", "new", "depends:1")
    assert [row[2] for row in bring(assist, "export.json", task("export")).rows] == ["new"]
    assert by_title(assist)["new"]["after"] == said["id"]


@pytest.mark.parametrize(
    ("given", "recur", "start"),
    [
        ({"recur": "P2W"}, "every:2w", "01-31"),
        ({"recur": "weekdays", "mask": "+-"}, "rrule:FREQ=DAILY;BYDAY=MO,TU,WE,TH,FR", "02-03"),
        ({"recur": "1m", "mask": "+"}, "rrule:FREQ=MONTHLY;INTERVAL=1;BYMONTHDAY=28,29,30,31;BYSETPOS=-1", "02-28"),
        ({"recur": "3d", "until": "20270301T000000Z"}, "rrule:FREQ=DAILY;INTERVAL=3;UNTIL=20270301T000000Z", "01-31"),
        ({"recur": "P1DT2H"}, "once", "01-04"),
    ],
)
def test_recurrences(assist, given, recur, start):
    template = {"uuid": "u", "description": "x", "status": "recurring", "due": "20270131T090000Z", **given}
    bring(assist, "tasks.json", lines_of_json(template))
    (ours,) = listed(assist)
    assert (ours["recur"], ours["trigger"]) == (recur, f"at:2027-{start}T09:00:00Z")
    assert ("recur: " in notes_of(assist, ours)) == (recur == "once")


def test_a_long_chain_in_an_older_export(assist):
    chain = [{"uuid": f"u{n}", "description": f"t{n}", "depends": f"u{n + 1},lost"} for n in range(1200)]
    bring(assist, "tasks.json", ",\n".join(map(json.dumps, chain)))
    tasks = listed(assist)
    assert [each.get("after") for each in tasks] == [*(each["id"] for each in tasks[1:]), None]
    assert "depended on: taskwarrior:lost" in notes_of(assist, tasks[0])


def test_a_later_child_with_words_of_its_own_is_named(assist):
    series = {"uuid": "u", "description": "Rent", "status": "recurring", "due": "20270131T090000Z", "recur": "weekly"}
    bring(assist, "tasks.json", lines_of_json(series))
    child = {**series, "status": "pending", "parent": "u"}
    children = [
        {**child, "uuid": "plain"},
        {**child, "uuid": "noted", "annotations": [{"description": "pay cash"}]},
        {**child, "uuid": "reworded", "description": "Rent, in cash"},
    ]
    said = bring(assist, "tasks.json", lines_of_json(series, *children)).err
    assert [f"line {number}," in said for number in (2, 3, 4)] == [False, True, True]
    assert len(listed(assist)) == 1
