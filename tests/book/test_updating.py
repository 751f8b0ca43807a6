import pytest

from support.harness import later

WORDS = [
    ("--at", "9:00", "--every", "1d"),
    ("--at", "tomorrow 9:00", "--every", "1w", "--tz", "asia/taipei"),
    ("--trigger", "at:+2h", "--due", "fri"),
    ("--at", "next mon", "--due", "+3d"),
    ("--rrule", "FREQ=DAILY;UNTIL=20270105"),
]


@pytest.mark.parametrize("first", [(), ("--update",)], ids=["added plainly", "added so"])
@pytest.mark.parametrize("words", WORDS, ids=" ".join)
def test_the_same_words_change_nothing(assist, words, first):
    task = assist.add("x", *words, *first)
    before = assist.files("tasks")
    assert assist.add("x", *words, "--update", now=later(days=9, hours=1)) == task
    assert assist.files("tasks") == before


def test_other_words_change_it_once(assist):
    task = assist.add("x", "--at", "10:00", "--due", "fri", "--update")
    for days in (7, 15):
        assist.add("x", "--at", "today 10:00", "--due", "fri", "--update", now=later(days=days))
        assert assist.record(task)["trigger"] == "at:2027-01-11T10:00:00Z"
        assert assist.record(task)["due"] == "2027-01-08T23:59:59Z"
    assist.add("x", "--at", "today 10:00", "--tz", "Asia/Taipei", "--update", now=later(days=7))
    assert assist.record(task)["trigger"] == "at:2027-01-11T02:00:00Z"


def test_a_time_that_was_edited_since_is_set_anew(assist):
    task = assist.add("x", "--at", "10:00", "--update")
    assist("tasks", "edit", task, "--at", "11:00")
    assist.add("x", "--at", "10:00", "--update")
    assert assist.record(task)["trigger"] == "at:2027-01-04T10:00:00Z"


@pytest.mark.parametrize("time", [("--at", "2027-01-04 8:00"), ("--at", "now"), ()], ids=str)
def test_a_finished_command_runs_again_only_for_other_words(assist, time):
    words = ("--command", f"echo ran >> {assist.scratch}/log", "--update")
    ids = []
    for days, at in ((0, time), (1, time), (2, ("--at", "yesterday 8:00"))):
        ids.append(assist.add("x", *words, *at, now=later(days=days)))
        assist("patrol", now=later(days=days))
    assert ids[0] == ids[1] != ids[2]
    assert (assist.scratch / "log").read_text() == "ran\nran\n"


def test_a_duplicate_is_json_when_that_was_asked_for(assist):
    task = assist.add("x")
    assert assist("tasks", "add", "x", "--json", expect="duplicate").json["id"] == task


def test_edit_moves_a_task_into_a_goal_and_out(assist):
    assist("goal", "start", "g", "--dir", ".", "--step", "first", "--runner", "true")
    task = assist.add("x")
    assist("tasks", "edit", task, "--goal", "g", "--due", "someday", expect="invalid")
    assert "goal" not in assist.record(task)
    assist("tasks", "edit", task, "--goal", "g")
    assert assist.record(task)["goal"] == "g"
    assist("tasks", "edit", task, "--goal", "")
    assert "goal" not in assist.record(task)


@pytest.mark.parametrize("recur", ["every:1d", "once"])
def test_another_spelling_of_the_time_changes_nothing(assist, recur):
    assist.add("pills", "--at", "10:00", "--recur", recur, "--due", "fri", "--update")
    before = assist.files("tasks")
    for at in ("10am", "10:00:00"):
        assist.add("pills", "--at", at, "--recur", recur, "--due", "Friday", "--update", now=later(days=9, hours=2))
        assert assist.files("tasks") == before


def test_only_another_time_or_command_follows_a_closed_task(assist):
    line = ("tasks", "add", "mail", "--update", "--command")
    task = assist(*line, "true").out
    assist("patrol")
    for more in (("--tag", "a"), ("--timeout", "20m"), ("--due", "fri")):
        again = assist(*line, "true", *more, now=later(hours=1))
        assert again.out == task and "closed already" in again.err
    assert assist(*line, "false", now=later(hours=1)).out != task
