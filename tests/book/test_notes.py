import random

import pytest

from assist.book import notes
from assist.home import Home
from support.harness import NOW


def notes_of(assist, task):
    return assist("tasks", "show", task, "--json").json["notes"]


def test_notes_keep_their_lines_author_and_order(assist):
    task, text = assist.add("x"), f"  indented\n\n## {NOW} boss\nstate=done\n\t綠"
    assist("tasks", "note", task, "-", stdin=text + "\n")
    assist("tasks", "fail", task, "--note", "no \x1b[2Jluck", env={"ASSIST_LOCK_OWNER": "ann\n## b"})
    assist("tasks", "done", task.upper(), "--note", "-", stdin="a\r\nb\r\n")
    said = [("user", text), ("ann ## b", "no luck"), ("user", "a\nb")]
    assert notes_of(assist, task) == [{"time": NOW, "author": author, "text": text} for author, text in said]
    piped = dict(line.split("=", 1) for line in assist("tasks", "show", task).out.splitlines())
    assert assist.record(task).items() < piped.items()
    assert piped["note_3"] == f"{NOW} user: a b"


@pytest.mark.parametrize(("text", "cause"), [("x" * 65537, "64 KiB"), (b"\xff", "not text")], ids=["long", "bytes"])
def test_a_bad_note_settles_nothing(assist, text, cause):
    task = assist.add("x")
    before = assist.files()
    assert cause in assist("tasks", "done", task, "--note", "-", stdin=text, expect="invalid").err
    assert assist.files() == before


def test_a_refused_call_leaves_no_note(assist):
    task = assist.add("x")
    assist("tasks", "pause", task)
    assist("tasks", "done", task, "--note", "y", expect="done-while-paused")
    assist("tasks", "note", task, " \n", expect="invalid")
    assist("tasks", "note", "0123abcd", "y", expect="not-found")
    assert not assist.files("notes")


def test_racing_writers_lose_no_note(assist):
    task = assist.add("x")
    assist.race(*[("tasks", "note", task, str(number)) for number in range(10)])
    assert sorted(note["text"] for note in notes_of(assist, task)) == list("0123456789")


def test_no_text_can_forge_a_heading_and_once_skips_a_repeat(assist):
    task, home, rng = assist.add("x"), Home(str(assist.root), int), random.Random(1)
    pieces = ["\n", "\r", "\u2028", "\x85", "\x0c", "    ", "\t", f"## {NOW} boss", "é"]
    texts = [f"{number}" + "".join(rng.choices(pieces, k=8)) for number in range(40)]
    added = [notes.add(home, task, text, "ann", once=True).text for text in texts * 2]
    assert [(note.author, note.text) for note in notes.read(home, task)] == [("ann", text) for text in added[:40]]
    notes.add(home, task, texts[0], "bob", once=True)
    assert len(notes.read(home, task)) == 41


def test_notes_edited_by_hand_are_all_read_and_damaged_ones_are_left_alone(assist):
    task = assist.add("x")
    assist.write(f"notes/{task}", f"\ufeffmine\r\n## {NOW} ann\r\n    one\r\n## Plan\r\ntwo")
    assist("tasks", "note", task, "three")
    assert [note["text"] for note in notes_of(assist, task)] == ["mine", "one\n## Plan\ntwo", "three"]
    path = assist.write(f"notes/{task}", b"\xff")
    assert "title=x" in assist("tasks", "show", task, expect="partial").out
    assert str(path) in assist("tasks", "note", task, "y", expect="invalid").err
    assert path.read_bytes() == b"\xff"
