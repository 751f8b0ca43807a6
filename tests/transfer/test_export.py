import pytest

from support.harness import later
from support.transfers import bring, listed


def _contents(assist):
    return {
        path.relative_to(assist.root): data
        for folder in ("tasks", "notes")
        for path, data in assist.files(folder).items()
    }


def _move_to_an_empty_root(assist):
    assist.root = assist.scratch / "second"
    assist.env["ASSIST_HOME"] = str(assist.root)


@pytest.mark.slow
def test_a_book_comes_back_letter_for_letter(assist):
    first = assist.add("檢查\u00a0it", "--tag", "a", "--on", "wp-merged")
    second = assist.add("second", "--after", first)
    assist("tasks", "note", first, "one\n\n  two\n## 2027-01-01T00:00:00Z boss")
    assist("tasks", "note", first, "again", env={"ASSIST_LOCK_OWNER": "ann"})
    assist("tasks", "done", assist.add("third"))
    assist.path(second).write_text("# why\u2028\r\n\n" + assist.path(second).read_text() + "Colour = red\n")
    before, tasks, everything = _contents(assist), listed(assist), assist.files()
    exported = assist("export").out
    assert assist.files() == everything

    _move_to_an_empty_root(assist)
    bring(assist, "backup", exported, now=later(days=1))
    assert (_contents(assist), listed(assist)) == (before, tasks)
    assist("tasks", "edit", second, "--title", "reworded")
    assert bring(assist, "backup", exported).rows == []


def test_commands_and_steps_come_in_paused(assist):
    assist.add("job", "--command", "true")
    assist("goal", "start", "g", "--dir", ".", "--step", "one", "--runner", "true")
    exported = assist("export").out
    _move_to_an_empty_root(assist)
    assert [row[1] for row in bring(assist, "backup", exported).rows] == ["paused", "paused"]
    assert [task["state"] for task in listed(assist)] == ["paused", "paused"]


def test_an_id_that_another_task_has_grows(assist):
    first = assist.add("first")
    assist.add("second", "--after", first)
    exported = assist("export").out
    _move_to_an_empty_root(assist)
    assist.path(assist.add("other", now=later(days=1))).rename(assist.path(first))
    bring(assist, "backup", exported)
    grown, second, other = listed(assist)
    assert (grown["id"][:-2], second["after"], other["id"]) == (first, grown["id"], first)
    assert bring(assist, "backup", exported).rows == []


def test_a_deleted_task_comes_back_with_its_newer_notes(assist):
    task = assist.add("x")
    assist("tasks", "note", task, "old")
    exported = assist("export").out
    assist("tasks", "note", task, "new")
    before = _contents(assist)
    assist.path(task).unlink()
    bring(assist, "backup", exported)
    assert _contents(assist) == before


def test_what_is_damaged_is_named(assist):
    good, noted, bad = map(assist.add, "abc")
    assist.path(bad).write_text("junk")
    assist.write(f"notes/{noted}", b"\xff")
    result = assist("export", expect="partial")
    assert [task["id"] for task in result.json] == [good, noted]
    assert bad in result.err
    assert f"notes of task {noted}" in result.err


def test_another_task_with_the_same_words_and_day_is_not_taken_for_it(assist):
    bring(assist, "todo.txt", "2027-01-02 Write report +work\n")
    exported = assist("export").out
    _move_to_an_empty_root(assist)
    bring(assist, "todo.txt", "2027-01-02 Write report +school\n")
    bring(assist, "backup", exported)
    assert sorted(task["tags"] for task in listed(assist)) == ["school", "work"]
    assert bring(assist, "backup", exported).rows == []
