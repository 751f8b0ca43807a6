import pytest

from assist.book import store
from assist.book.task import LATER_KEYS
from assist.drafts import dependencies
from assist.home import Home
from support.harness import NOW, later

OWN_MEANINGS = {
    "words": [f"{key}=after lunch, or H" for key in LATER_KEYS],
    "twice": [f"{key}={value}" for key in LATER_KEYS for value in ("x", "y")] + ["priority=1", "priority=3"],
    "spelling": ["Priority = High", "RETRIES= 03", "tags=b  a b", "claimed=2027/1/1", "after=", "Owner=A\tB"],
    "too long": ["tags=" + "x" * 20000],
}


def stored(assist, task):
    return store.read(Home(str(assist.root), int), task).task


def append(assist, task, *lines):
    assist.path(task).write_text(assist.path(task).read_text() + "".join(f"{line}\n" for line in lines))


@pytest.mark.parametrize("lines", OWN_MEANINGS.values(), ids=OWN_MEANINGS)
def test_a_key_with_a_meaning_of_its_own_damages_nothing_and_stays(assist, lines):
    task = assist.add("x")
    append(assist, task, *lines)
    assert (assist.verdict(task), stored(assist, task).dependencies) == ("due", [])
    assist("tasks", "edit", task, "--action", "y")
    assist("tasks", "close", task)
    assert not stored(assist, task).is_finished
    assist("tasks", "reopen", task)
    assert assist.path(task).read_text().split("\n")[14:-1] == lines


def test_changing_a_field_replaces_its_lines_alone(assist):
    first, task = assist.add("first"), assist.add("x", now=later(seconds=1))
    append(assist, task, f"After = {first} lunch", "priority=H", "after=tea")
    assert assist("tasks", "show", task, "--json").json["priority"] == "H"
    assist("tasks", "edit", task, "--after", first)
    assert assist.path(task).read_text().split("\n")[14:-1] == ["priority=H", f"after={first}"]


def test_a_closed_task_says_when_and_how(assist):
    task = assist.add("x")
    for verb, how in (("done", "finished"), ("close", "dropped")):
        assist("tasks", verb, task, *(["--last-run", NOW] if verb == "done" else []), now=later(hours=1))
        assert (assist.record(task)["closed"], assist.record(task)["closed_as"]) == (later(hours=1), how)
        assert stored(assist, task).is_finished == (how == "finished")
        assist("tasks", "reopen", task)
        assert len(assist.record(task)) == 14
    assert stored(assist, task).but(state="done").is_finished


def test_after_is_repeated_replaced_and_cleared(assist):
    one, two = assist.add("one"), assist.add("two")
    task = assist.add("x", "--after", one.upper(), "--after", two, "--after", one)
    assert stored(assist, task).dependencies == [one, two]
    assist("tasks", "edit", task, "--after", "none")
    assert (assist.record(task)["after"], stored(assist, task).dependencies) == ("none", [])
    assist("tasks", "edit", task, "--after", "")
    assert "after" not in assist.record(task)


def test_an_after_that_could_never_be_met_is_refused(assist):
    one, weekly = assist.add("one"), assist.add("weekly", "--every", "1w")
    two = assist.add("two", "--after", one)
    before = assist.files("tasks")
    causes = {one: "cycle", two: "cycle", weekly: "recurs", "0123abcd": "no task", f"none {two}": "whole task ids"}
    for after, cause in causes.items():
        assert cause in assist("tasks", "edit", one, "--after", after, expect="invalid").err
    assert two in assist("tasks", "edit", one, "--every", "1d", expect="invalid").err
    assert assist.files("tasks") == before


def test_a_cycle_is_found_at_any_depth(assist):
    first = stored(assist, assist.add("x"))
    text, last = assist.path(first.id).read_text(), first.id
    for number in range(1500):
        assist.write(f"tasks/{number:012x}", f"{text}after={last}\n")
        last = f"{number:012x}"
    assert "cycle" in dependencies.problems(Home(str(assist.root), int), first.but(after=last), first)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        *((text, "waiting") for text in ("{0}, {1}", "{0},{1}", "{1}  # first that", "{0}\nafter={1}")),
        *((text, "unknown") for text in ("{1:.7}", "{0} and {1}", "#{1}", "{1:.7}x", "../tasks/{0}")),
        *((text, "due") for text in ("lunch", "5pm", "1400", "2027-01-04", "{0} # not {1}")),
    ],
)
def test_a_hand_edited_after_that_is_like_an_id_is_never_ignored(assist, text, verdict):
    finished, unfinished, task = assist.add("a"), assist.add("b"), assist.add("x", "--command", "true")
    assist("tasks", "done", finished)
    append(assist, task, "after=" + text.format(finished, unfinished))
    row = assist.verdicts(expect=None)[task]
    assert (row["verdict"], "no whole task id" in row["reason"]) == (verdict, verdict == "unknown")
