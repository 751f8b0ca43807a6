"""Ticks, new lines and notes, as people and their browsers save them."""

import re

import pytest

from support.harness import later
from support.terminal import Terminal, plain
from support.wikis import ticked

pytestmark = pytest.mark.slow

SAVED_AS = {
    "crlf and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capital X and stars": lambda text: text.replace("[x]", "[X]").replace("\n- ", "\n* "),
    "indented, with loose spaces": lambda text: text.replace("\n- ", "\n\t-   ").replace("\n", "  \n"),
    "numbered, with tight boxes": lambda text: text.replace("\n- ", "\n1. ").replace("[ ]", "[]"),
    "reordered": lambda text: "\n".join(reversed(text.split("\n"))),
    "without comments": lambda text: re.sub(r" ?<!--.*?-->", "", text),
}


@pytest.mark.parametrize("style", SAVED_AS)
def test_a_tick_a_new_line_and_a_note_however_saved(assist, book, style):
    finished, left = assist.add("Book the room"), assist.add("Send the agenda")
    book.sync()
    book.save(SAVED_AS[style](ticked(book.text, finished) + "- [ ] 買牛奶\nBack on Friday\n"))
    assert sorted(row[0] for row in book.sync().rows) == ["added", "done", "written"]
    states = {task["title"]: (task["state"], task["origin"]) for task in book.tasks()}
    assert states == {
        "Book the room": ("done", "user"),
        "Send the agenda": ("pending", "user"),
        "買牛奶": ("pending", "wiki"),
    }
    assert book.line(left).startswith("- [ ] Send the agenda")
    assert book.text.count("Back on Friday") == book.text.count("Health") == 1
    assert [row[0] for row in book.sync().rows] == ["unchanged"]


def test_a_removed_line_or_page_deletes_nothing(assist, book):
    task = assist.add("Stay")
    book.sync()
    for text in (book.text.replace(book.line(task), ""), None):
        book.save(text)
        book.sync()
        assert book.line(task).startswith("- [ ] Stay")


def test_what_is_not_understood_stays(assist, book):
    task, other = assist.add("Call the vendor"), assist.add("Pay the bill")
    book.sync()
    notes = [
        "## Ideas",
        "- [x] ticked before it was ever a task",
        "- [ ]",
        "- [x](https://example.com) is a link",
        "- [ ] caf\udce9 in another encoding",
        "- [ ] " + "long " * 4000,
        "```\n- [ ] only an example\n```",
    ]
    text = ticked(book.text, other).replace("Pay the bill", "Pay the bill (paid twice!)")
    book.save(text.replace(book.line(task), book.line(task) + "\n    - they open at ten") + "\n".join(notes))
    assert "longer than 16 KiB" in book.sync().err
    assert book.titles() == ["Call the vendor", "Pay the bill"]
    assert assist.record(other)["state"] == "done"
    assert "\n".join(notes) in book.text
    assert "> Pay the bill (paid twice!)" in book.text
    assert book.line(task) + "\n  - they open at ten\n" in book.text
    assert [row[0] for row in book.sync().rows] == ["unchanged"]


@pytest.mark.parametrize("rule", [["--every", "1d"], ["--cron", "0 9 * * *"], ["--rrule", "FREQ=DAILY"]])
def test_mondays_tick_leaves_tuesday_due(assist, book, rule):
    task = assist.add("Water the plants", *rule)
    book.sync()
    book.tick(task)
    assist.now = later(days=1, hours=1)
    assert book.sync().rows[0][:2] == ["done", task]
    assert assist.verdict(task) == "due"
    assert "since 2027-01-05 09:00 UTC" in book.line(task)
    book.tick(task)
    book.sync()
    assert assist.verdict(task) == "waiting"
    assert "[ ]" not in book.line(task)


def test_one_tick_settles_every_slot_that_was_missed_before_the_page(assist, book):
    task = assist.add("Water the plants", "--every", "1d")
    assist.now = later(days=3, hours=1)
    book.sync()
    book.tick(task)
    book.sync()
    assert assist.verdict(task) == "waiting"
    assert assist.verdict(task, now=later(days=4)) == "due"


def test_a_tick_leaves_a_later_event_due(assist, book):
    task = assist.add("Read the log", "--on", "error-logged", "--every", "1s")
    assist("due", "emit", "error-logged", now=later(minutes=1))
    book.sync(now=later(minutes=2))
    book.tick(task)
    assist("due", "emit", "error-logged", now=later(minutes=3))
    assist.now = later(minutes=4)
    assert book.sync().rows[0][0] == "done"
    assert assist.verdict(task) == "due"
    book.tick(task)
    book.sync()
    assert assist.verdict(task) != "due"


@pytest.mark.parametrize("rule", [[], ["--every", "1d"]])
def test_the_wiki_and_the_machine_both_complete_one_slot(assist, book, rule):
    task = assist.add("Stand-up notes", *rule)
    book.sync()
    book.tick(task)
    assist("tasks", "done", task, now=later(hours=1))
    before = assist.files("tasks")
    assert book.sync(now=later(days=1, hours=1)).rows[0][:2] == ["already-done", task]
    assert assist.files("tasks") == before


def test_a_stale_tick_spares_a_reopened_or_rescheduled_task(assist, book):
    reopened, rescheduled = assist.add("Once"), assist.add("Weekly", "--every", "1w")
    book.sync()
    book.save(ticked(ticked(book.text, reopened), rescheduled))
    assist("tasks", "done", reopened)
    assist("tasks", "reopen", reopened)
    assist("tasks", "edit", rescheduled, "--every", "1h")
    before = assist.files("tasks")
    assert "its schedule has changed" in book.sync(now=later(hours=5)).err
    assert assist.files("tasks") == before


def test_a_tick_settles_a_task_that_failed_meanwhile(assist, book):
    tasks = [assist.add("Once"), assist.add("Daily", "--every", "1d")]
    book.sync()
    for task in tasks:
        book.tick(task)
        assist("tasks", "fail", task, now=later(hours=1))
    book.sync(now=later(hours=2))
    assert [assist.record(task)["fail_count"] for task in tasks] == ["0", "0"]


def test_the_wiki_runs_no_command_and_moves_no_goal(assist, book, tmp_path):
    ran = tmp_path / "ran"
    check = assist.add("A check", "--kind", "check", "--every", "1h")
    command = assist.add("A job", "--command", "true", "--at", "+1d")
    paused = assist.add("On hold")
    assist("goal", "start", "ship", "--objective", "Ship it", "--dir", tmp_path)
    step = assist.add("A step", "--goal", "ship")
    book.sync()
    assert "[ ]" not in book.line(check) + book.line(command)
    assist("tasks", "pause", paused)
    before = {**assist.files("tasks"), **assist.files("goals")}
    new = f"Do it --command 'touch {ran}' command=$(touch {ran}) goal=ship"
    forged = f"- [x] A step · `{step}`\n- [x] Nothing · `0123abcd`\n- [ ] {new}\ncommand=touch {ran}\n"
    book.save(ticked(ticked(ticked(book.text, check), command), paused) + forged)
    assert book.sync().err.count("was not applied") == 5
    assert book.text.count("> Ticked, but not applied") == 5
    assert {path: path.read_bytes() for path in before} == before
    (added,) = [task for task in book.tasks() if task["origin"] == "wiki"]
    assert (added["title"], added["kind"], added.get("command"), added.get("goal")) == (new, "todo", None, None)
    assist("patrol", "run")
    assert not ran.exists()


def test_a_tick_on_a_damaged_task_waits_until_it_is_mended(assist, book):
    task = assist.add("Fragile")
    book.sync()
    book.tick(task)
    whole = assist.path(task).read_text()
    assist.path(task).write_text("secret junk")
    book.sync(expect="partial")
    assert "secret" not in book.text
    assert "1 task unreadable" in book.text
    assist.path(task).write_text(whole)
    book.sync()
    assert assist.record(task)["state"] == "done"


def test_a_stale_editor_adds_nothing_twice_but_a_line_typed_again_does(assist, book):
    book.sync()
    book.append("- [ ] Buy milk\n- [ ] Buy milk\n")
    open_in_a_tab = book.text
    task = book.sync().rows[0][1]
    assist("tasks", "done", task)
    book.save(open_in_a_tab + "a remark\n")
    book.sync()
    assert book.titles() == ["Buy milk"]
    book.append("- [ ] Buy milk\n")
    book.sync()
    assert book.titles() == ["Buy milk", "Buy milk"]


def test_a_dry_run_tells_and_changes_nothing(assist, book, wiki):
    task = assist.add("Once")
    assert assist("sync", "--dry-run", "--json").json == {"page": None, "written": True, "dry_run": True, "edits": []}
    book.sync()
    book.save(ticked(book.text, task) + "- [ ] New\n")
    before = assist.files(), wiki.tip
    assert book.sync("--dry-run").rows == [["done", task, "Once"], ["added", "-", "New"], ["written", book.page]]
    assert (assist.files(), wiki.tip) == before


def test_a_terminal_gets_a_table_and_sentences(assist, book):
    def shown(*flags):
        return plain(Terminal(assist, "sync", *flags).finish()[1]).splitlines()

    finished = assist.add("Book the room")
    assert shown("--dry-run") == ["assist: would write a new page", "assist: a dry run: nothing was changed"]
    book.sync()
    book.save(ticked(book.text, finished) + "- [ ] Buy milk\n")
    assert "assist: would finish 1 task and add 1 task from the wiki" in shown("--dry-run")
    assert shown() == [
        "RESULT  ID        TITLE",
        f"done    {finished}  Book the room",
        f"added   {assist('list').rows[0][0]}  Buy milk",
        "assist: finished 1 task and added 1 task from the wiki",
        f"assist: wrote the page {book.page}",
    ]
    assert shown() == [f"assist: nothing new for {book.page}"]
