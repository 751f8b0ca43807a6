import random
import re

import pytest

from assist.actions import register
from assist.book import store
from assist.home import Home

CLEAN = """\
id=0123abcd
created=2027-01-04T08:00:00Z
kind=check
title=Tests = green 綠
action=
trigger=at:2027-01-04T08:30:00Z
recur=every:2h
repo=
due=2027-01-09T23:59:59Z
state=pending
last_run=
next_run=
fail_count=0
origin=user
"""

SAME_AS_CLEAN = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "no last newline": CLEAN.rstrip(),
    "blank lines and indentation": CLEAN.replace("\n", " \n\n\t"),
    "spaces around =": re.sub(r"(?m)^(\w+)=", r"\1 = ", CLEAN),
    "upper-case keys": re.sub(r"(?m)^\w+=", lambda key: key[0].upper(), CLEAN),
    "upper-case keywords": re.sub(r"pending|check|every:2h|at:", lambda word: word[0].upper(), CLEAN),
    "other spellings": CLEAN.replace("2027-01-04T08:30:00Z", " 2027/1/4 16:30 +08:00")
    .replace("2027-01-09T23:59:59Z", "2027-01-09")
    .replace("every:2h", "every: 2 hours"),
    "left-out keys": re.sub(r"(?m)^(\w+=|id=.*|fail_count=0|origin=user)\n", "", CLEAN),
    "reordered": "".join(reversed(CLEAN.splitlines(keepends=True))),
    "copied from another task": CLEAN.replace("0123abcd", "ffffffff"),
}

DAMAGED = {
    "is empty": b"",
    "NUL": b"\0" * 200,
    "not UTF-8": CLEAN.encode("big5"),
    "no time": CLEAN.replace("01-09", "13-45").encode(),
    "ambiguous": CLEAN.replace("2027-01-09T23:59:59Z", "01/09/2027").encode(),
    "move with the clock": CLEAN.replace("2027-01-09T23:59:59Z", "tomorrow").encode(),
    "state is missing": CLEAN.replace("state=", "stat=").encode(),
    "none of pending": CLEAN.replace("=pending", "=pendng").encode(),
    "stands twice": (CLEAN + "state=done\n").encode(),
    "neither key=value": (CLEAN + "<<<<<<< HEAD\n").encode(),
    "has no unit": CLEAN.replace("2h", "30").encode(),
    "larger than 1 MiB": CLEAN.encode() + b"#" * (1 << 20),
}


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_as_the_clean_one(assist, text):
    assist.write("tasks/0123abcd", text)
    assert assist("tasks", "show", "0123abcd").out == CLEAN


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_file_is_named_and_untouched_and_stops_nothing(assist, cause):
    good, path = assist.add("good", "--command", "true"), assist.write("tasks/0123abcd", DAMAGED[cause])
    listed = assist("tasks", "list", expect="partial")
    assert [row[0] for row in listed.rows] == [good]
    assert re.search(f"0123abcd.*{cause}", listed.err)
    assert [row[:2] for row in assist("due", "run", expect="partial").rows] == [["due", good], ["unknown", "0123abcd"]]
    report = assist("patrol", "--json").json
    assert ([c["result"] for c in report["checks"]], report["needs_person"][0]["id"]) == (["passed"], "0123abcd")
    assert cause in assist("tasks", "done", "0123abcd", expect="invalid").err
    assert path.read_bytes() == DAMAGED[cause]


def test_comments_and_unknown_keys_survive_rewrites_in_place(assist):
    text = "# mine\n" + CLEAN.replace("recur=", "# why two hours\nrecur=") + "Ticket = 12\n"
    path = assist.write("tasks/0123abcd", text)
    assist("tasks", "pause", "0123abcd")
    assert path.read_bytes().decode() == text.replace("pending", "paused")
    assert assist("tasks", "show", "0123abcd", "--json").json["ticket"] == "12"


def test_backups_are_skipped_and_strays_are_warned_of(assist):
    for name in ("0123ABCD", ".0123abcd.swp", "0123abcd~", "0123abcd.txt"):
        assist.write(f"tasks/{name}", CLEAN)
    listed = assist("tasks", "list")
    assert [row[0] for row in listed.rows] == ["0123ABCD"]
    assert len(listed.err.splitlines()) == 1
    assert "0123abcd.txt" in listed.err
    assist("tasks", "fail", "0123abcd")
    assert assist.record("0123ABCD")["fail_count"] == "1"


@pytest.mark.slow
def test_any_text_survives_add_and_read_as_its_folded_form(tmp_path):
    rng = random.Random(2)
    breaks = [*map(chr, range(32)), *map(chr, range(0x7F, 0xA0)), "\u2028", "\u2029"]
    pieces = [*breaks, *"=#\\'\"%$ ", "state=done", "\ufeff", "\u3000", "\u200d", "é", "漢", "😀"]
    for number in range(300):
        parts = [rng.choice([*pieces, chr(rng.randrange(0xA0, 0xD800))]) for _ in range(rng.randrange(12))]
        parts.insert(rng.randrange(len(parts) + 1), "x")
        folded = "".join(
            part if part not in breaks else "" if before in breaks else " " for before, part in zip(["", *parts], parts)
        )
        home = Home(str(tmp_path), lambda number=number: number * 1_000_000)
        task, _ = register.add(home, dict.fromkeys(("title", "action", "origin"), "".join(parts)))
        stored = store.read(home, task.id).task
        assert (stored.title, stored.action, stored.origin, stored.state) == (*[folded.strip()] * 3, "pending")


@pytest.mark.parametrize(
    "line",
    [
        "trigger=on:wp-merged:parser  # ask Bob",
        "trigger=on:wp-merged:parser\t#ask",
        "repo=/srv/app # the old one",
        "goal=night #maybe",
        "command=# make test",
        "recur=every:2h # or 3",
        "due=2027-01-09 #1",
    ],
)
def test_a_comment_after_a_value_is_named(assist, line):
    key = line.partition("=")[0]
    assist.write("tasks/0123abcd", re.sub(f"(?m)^{key}=.*\n", "", CLEAN) + line)
    assert f"{key}: a # comment needs a line of its own" in assist("tasks", "list", expect="partial").err


@pytest.mark.parametrize(("subject", "keys"), [("fix #12", 14), ("a # b", 15)])
def test_a_typed_hash_is_part_of_the_value(assist, subject, keys):
    task = assist.add("x # y", "--on", f"wp-merged:{subject}")
    assist("due", "emit", "wp-merged", subject)
    assert (assist.verdict(task), len(assist.record(task))) == ("due", keys)


def test_a_folder_with_a_hash_opens_and_a_spoilt_after_is_warned_of(assist):
    (folder := assist.scratch / "a # b").mkdir()
    assist.write("tasks/0123abcd", CLEAN.replace("repo=", f"repo={folder}") + "after=4567abcd # Bob's\n")
    assert "its after does not count" in assist("tasks", "list").err


def test_list_has_the_hand_added_keys(assist):
    assist.write("tasks/0123abcd", CLEAN + "Jira.Id = 12\npriority=H\n")
    other = assist.add("other")
    assert assist("tasks", "list", "--json").json[0] == {
        key: value for key, value in assist("tasks", "show", "0123abcd", "--json").json.items() if key != "notes"
    }
    rows = assist("tasks", "list", "--columns", "id,jira.id,priority").rows
    assert rows == [["0123abcd", "12", "H"], [other, "-", "-"]]


def test_doctor_names_a_key_that_is_one_slip_from_a_known_one(assist):
    task = assist.add("x")
    with assist.path(task).open("a") as file:
        file.write("comand=true\natfer=x\ntimeoutt=1m\npriorety=1\nticket=7\n")
    said = assist("doctor").out
    assert all(f"is it {key}?" in said for key in ("command", "after", "timeout", "priority")) and "ticket" not in said
