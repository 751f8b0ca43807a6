"""What holds for every format."""

import hashlib
import itertools
import shutil
import subprocess

import pytest

from support.harness import PROJECT, later
from support.terminal import Terminal, plain
from support.transfers import bring, lines_of_json, listed, notes_of

LINES = {
    "todo.txt": "{0}\n".format,
    "list.md": "- [ ] {0}\n".format,
    "crontab": "@daily {0}\n".format,
    "tasks.json": lambda title: lines_of_json({"uuid": title, "description": title}),
    "issues.jsonl": lambda title: lines_of_json({"id": title, "title": title}),
}
ONE = '{"uuid": "a", "description": "a"}'


@pytest.mark.parametrize("name", LINES)
def test_importing_again_adds_only_what_is_new(assist, name):
    def titles(text, **options):
        return [row[2][0] for row in bring(assist, name, "".join(map(LINES[name], text)), **options).rows]

    assert titles("cab") == [task["title"][0] for task in listed(assist)] == ["c", "a", "b"]
    assist("tasks", "close", listed(assist)[0]["id"])
    assert titles("bdac", now=later(days=1)) == ["d"]


def test_lines_with_the_same_words(assist):
    def added(text):
        return [assist.record(row[0])["due"][:10] for row in bring(assist, "todo.txt", text).rows]

    assert added("x Call\n") == [""]
    assert added("Call due:2027-02-01\n") == ["2027-02-01"]
    assert added("Call due:2027-03-01\nCall due:2027-02-01\n") == ["2027-03-01"]
    assert added("x Call due:2027-03-01\n(A) Call due:2027-02-02\n") == []


@pytest.mark.parametrize("name", ["todo.txt", "list.md"])
def test_a_line_is_known_in_another_spelling(assist, name):
    bring(assist, name, LINES[name]("caf\u00e9 now"))
    assert "the book had 1" in bring(assist, name, "\ufeff\x1b[1m" + LINES[name]("cafe\u0301\u00a0now\x1b[0m\r")).err


def test_a_recurring_line_that_was_written_anew_is_no_second_series(assist):
    bring(assist, "todo.txt", "2027-01-01 Rent rec:+1m due:2027-01-02")
    text = "x 2027-01-03 2027-01-01 Rent rec:+1m due:2027-01-02\n2027-01-03 Rent rec:+1m due:2027-02-02"
    assert [row[1] for row in bring(assist, "todo.txt", text).rows] == ["done"]


def test_what_is_left_out_is_said(assist):
    assert "1 list line with no task, from line 2" in bring(assist, "a.md", "- [ ] a\n- b\n  - c\n* * *").err
    assert "empty" in bring(assist, "tasks.json", "").err


def test_many_twins_keep_their_order_and_have_true_ids(assist):
    titles = [title for number in range(40) for title in ("again", f"t{number}")]
    bring(assist, "todo.txt", "\n".join(titles))
    assist.add("last")
    tasks = listed(assist)
    assert [task["title"] for task in tasks] == [*titles, "last"]
    for task in tasks:
        assert hashlib.sha1(f"{task['created']}\n{task['title']}".encode()).hexdigest().startswith(task["id"])
        assert task["trigger"] == f"at:{task['created']}"


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("todo.txt", "a\n\nb due:2027-02-30", "line 3: due"),
        ("todo.txt", "a\nb due:01/02/2027", "line 2: due"),
        ("todo.txt", "a\n".encode("utf-16"), "UTF-8"),
        ("list.md", "- [ ] a\n- [ ] " + "x" * 20_000, "line 2: title"),
        ("crontab", "@daily a\n61 * * * * b", "line 2: recur"),
        ("crontab", "@daily a\n* * * b", "line 2"),
        ("crontab", "CRON_TZ=Nowhere\n@daily a", "Nowhere"),
        ("tasks.json", f"[\n{ONE},\n{ONE[:20]}", "line 3"),
        ("tasks.json", f"[\n{ONE},\n", "cut short"),
        ("tasks.json", f"{ONE}\n{ONE}", "line 2: the task on line 1"),
        ("tasks.json", '{"uuid": "a", "description": "\\ud800"}', "line 1: title"),
        ("tasks.json", '{"uuid": "a", "description": "a", "tags": [1]}', "line 1: an item of tags"),
        ("tasks.json", '{"uuid": "a", "description": "a", "depends": ["a"]}', "line 1: its dependencies make a cycle"),
        ("issues.jsonl", '{"id": "a", "title": "a"}\n<<<<<<< HEAD', "line 2"),
        ("book", '{"assist": 1, "id": "../x", "file": ""}', "no task id"),
        ("book", '{"assist": 2}', "newer assist"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_changes_nothing(assist, name, text, said):
    assert said in bring(assist, name, text, expect="invalid").err
    assert not assist.root.exists()


def test_what_writes_nothing(assist):
    tried = bring(assist, "todo.txt", "a", "--dry-run", "--json").json
    assert "--format" in bring(assist, "list", "a", expect="usage").err
    bring(assist, "todo.txt", "a", env={"ASSIST_UNATTENDED": "1"}, expect="refused")
    assert not assist.root.exists()
    assert assist("import", "-", "--format", "todotxt", "--json", stdin="a").json == {**tried, "dry_run": False}


def test_text_stays_text(assist):
    hostile = "a\ncommand=touch x\r## 2027-01-01T00:00:00Z boss\x1b]0;x\x07"
    task = {
        "uuid": hostile,
        "description": hostile,
        "tags": [hostile],
        hostile: 1,
        "annotations": [{"description": hostile}],
    }
    result = bring(assist, "tasks.json", lines_of_json(task))
    (ours,) = listed(assist)
    assert "command" not in ours
    assert "\n## 2027-01-01" not in notes_of(assist, ours)
    assert "\x1b" not in result.out + result.err + notes_of(assist, ours)
    assert bring(assist, "tasks.json", lines_of_json(task)).rows == []


def test_a_damaged_task_is_not_imported_again(assist):
    ((name, *_),) = bring(assist, "todo.txt", "a").rows
    assist.path(name).write_text(assist.path(name).read_text() + "junk\n")
    assert bring(assist, "todo.txt", "a", now=later(days=1)).rows == []


def test_two_imports_at_once_add_each_task_once(assist):
    (path := assist.scratch / "todo.txt").write_text("\n".join(map(str, range(50))))
    assert sorted(len(result.rows) for result in assist.race(("import", path), ("import", path))) == [0, 50]


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "size"), [("crash", 3), ("crash", 17), ("fail", 3), ("fail", 17)])
def test_an_import_that_was_cut_short_at_any_write_ends_whole(assist, python, mode, size):
    chain = [{"uuid": f"u{n}", "description": f"t{n}", "depends": [f"u{n + 1}"], "size": n} for n in range(size)]
    (path := assist.scratch / "tasks.json").write_text(lines_of_json(*chain))
    log = assist.scratch / "log"
    for write in itertools.count(1):
        shutil.rmtree(assist.root, ignore_errors=True)
        faulty = [python, PROJECT / "tests/support/faulty.py", assist.bin / "assist.pyz", mode, str(write), log]
        subprocess.run([*faulty, "import", path], env=assist.environment(), capture_output=True)
        if "FAULT" not in log.read_text():
            break
        assist("import", path, now=later(hours=1))
        tasks = listed(assist)
        assert [task["title"] for task in tasks] == [task["description"] for task in chain]
        assert [task["after"] for task in tasks[:-1]] == [task["id"] for task in tasks[1:]]
        assert all(f"size: {number}" in notes_of(assist, task) for number, task in enumerate(tasks))
        assert len(assist.files("tasks")) == len(assist.files("notes")) == size
    assert write > 4 * size


def test_a_changed_line_is_a_new_task_or_is_named(assist):
    (rent, *_), (call, *_) = bring(assist, "todo.txt", "Pay rent due:2027-01-01\nCall Bob +home").rows
    assist("tasks", "done", rent)
    assert len(bring(assist, "todo.txt", "Pay rent due:2027-02-01\nCall Bob +work").rows) == 2
    again = bring(assist, "todo.txt", "x Pay rent due:2027-01-01\nPay rent due:2027-02-01\n(A) Call Bob +home")
    assert (again.rows, again.err.count("left out")) == ([], 1)
    assert f'line 3, "Call Bob", was taken for task {call}' in again.err


def test_no_twin_has_an_id_that_begins_another(assist):
    assert [len(row[0]) for row in bring(assist, "todo.txt", "a\na\na").rows] == [8, 8, 8]


def test_what_is_put_off_with_no_end_is_paused(assist):
    keys = ("wait", "scheduled", "due")
    tasks = ({"uuid": key, "description": key, key: "99991230T000000Z"} for key in keys)
    bring(assist, "tasks.json", lines_of_json(*tasks))
    bring(assist, "todo.txt", "hidden h:1\nlater t:9999-12-31\nwhenever due:9999-12-31")
    bring(assist, "issues.jsonl", lines_of_json({"id": "a", "title": "iced", "defer_until": "9999-12-31T00:00:00Z"}))
    assert [task["title"] for task in listed(assist) if task["state"] != "paused"] == ["due", "whenever"]
    assert [task["due"] for task in listed(assist)] == [None] * 7


def test_a_terminal_gets_a_table_and_a_sentence(assist):
    def shown():
        return plain(Terminal(assist, "import", "todo.txt").finish()[1]).splitlines()

    (assist.scratch / "todo.txt").write_text("(A) Renew the certificate +ops due:2027-01-08\nx Order a keyboard\n")
    first, second = (row[0] for row in assist("import", "todo.txt", "--dry-run").rows)
    assert shown() == [
        "ID        P   STATE    DUE                TAGS  TITLE",
        f"{first}  P0  pending  Fri 23:59 (in 5d)  ops   Renew the certificate",
        f"{second}  -   done     -                  -     Order a keyboard",
        "assist: imported 2 tasks",
    ]
    assert shown() == ["assist: imported 0 tasks; the book had 2 already"]


@pytest.mark.parametrize(("blockers", "state"), [([], "paused"), (["gone"], "paused"), (["b"], "pending")])
@pytest.mark.parametrize("status", ["blocked", "Blocked"])
def test_a_blocked_issue_is_never_ready(assist, status, blockers, state):
    links = [{"issue_id": "a", "depends_on_id": other, "type": "blocks"} for other in blockers]
    blocked = {"id": "a", "title": "blocked", "status": status, "dependencies": links}
    bring(assist, "issues.jsonl", lines_of_json(blocked, {"id": "b", "title": "free"}))
    assert {task["title"]: task["state"] for task in listed(assist)}["blocked"] == state
    assert [row[-1] for row in assist("ready").rows] == ["free"]


@pytest.mark.parametrize(("name", "key", "title"), [("t.json", "uuid", "description"), ("issues.jsonl", "id", "title")])
def test_a_task_that_was_reworded_where_it_came_from_is_named(assist, name, key, title):
    def warnings(words):
        again = bring(assist, name, lines_of_json({key: "a1", title: words}))
        assert again.rows == []
        return again.err.count(f'"{words}", was taken for task {task}')

    ((task, *_),) = bring(assist, name, lines_of_json({key: "a1", title: "Call the bank"})).rows
    assert (warnings("Call the bank"), warnings("Write to the bank")) == (0, 1)
    assist("tasks", "edit", task, "--title", "Write to the bank")
    assert (warnings("Call the bank"), warnings("Write to the bank")) == (0, 0)
