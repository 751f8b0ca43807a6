import re
import shlex
import subprocess

import pytest

from support.terminal import Terminal

HOSTILE = 'it\'s $(touch bad) `x` "y" 買'


def told(assist, call, task=""):
    code, shown = Terminal(assist, *shlex.split(call.replace("ID", task))).finish()
    assert code == 0, shown
    return shown


def take_back(assist, shown):
    (command,) = re.findall("to take it back: (.*)", shown)
    env = assist.environment(env={"PATH": f"{assist.bin}:/usr/bin:/bin"})
    subprocess.run(["sh", "-c", command], env=env, cwd=assist.scratch, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("options", "earlier", "call", "did"),
    [
        ("", ["claim ID --as alice", "snooze ID +1h"], "done ID", "finished"),
        ("--every 1h", ["done ID --last-run 2027-01-04T08:00Z"], "tasks done ID", "recorded a run of"),
        ("--every 1h", ["done ID", "pause ID"], "tasks reopen ID", "reopened"),
        ("", ["pause ID"], "tasks close ID", "closed"),
        ("", ["done ID"], "tasks reopen ID", "reopened"),
        ("", ["close ID"], "tasks reopen ID", "reopened"),
        ("", [], "tasks pause ID", "paused"),
        ("", ["pause ID"], "tasks resume ID", "resumed"),
        ("", [], "tasks snooze ID +2h", "snoozed"),
        ("", [], "claim", "claimed"),
        ("", ["claim ID --as alice"], "tasks release ID", "released"),
        ("--tag a --tag b", [], "tasks edit ID --title x --tag c --cron '0 9 * * *' -p 0", "changed title, .* of"),
        ("--action ssh://git@host/x", [], "tasks edit ID --action y", "changed action of"),
        ("--due fri", [], f"add {shlex.quote(HOSTILE)} --update --due ''", "changed due of"),
    ],
)
def test_the_command_that_is_offered_takes_the_change_back(assist, options, earlier, call, did):
    def state():
        record = assist.record(task)
        ignored = ("first_title", "as_typed", *["last_run"] * (record["recur"] == "once"))
        return {key: value for key, value in record.items() if key not in ignored}

    task = assist.add(HOSTILE, *options.split())
    for each in earlier:
        assist("tasks", *each.replace("ID", task).split())
    before = state()
    shown = told(assist, call, task)
    assert re.search(f'assist: {did} {task} "', shown)
    assert state() != before
    take_back(assist, shown)
    assert state() == before
    assert not (assist.scratch / "bad").exists()


def test_an_added_task_is_taken_back_by_closing_it(assist):
    take_back(assist, told(assist, "add Call the bank"))
    assert assist("list", "--all", "--columns", "state,title").rows == [["done", "Call the bank"]]


def test_what_no_command_takes_back_names_the_file(assist):
    task = assist.add("x")
    assert "why" in (assist.root / re.search(r"end of (.*)", told(assist, "note ID why", task))[1]).read_text()
    assert f"fail_count=0 in {assist.path(task)}" in told(assist, "tasks fail ID", task)


def test_no_change_offers_nothing_to_take_back(assist):
    task = assist.add("x")
    assert assist("tasks", "pause", task).err == ""
    assert told(assist, "tasks pause ID", task) == f'assist: {task} "x" was so already; nothing changed\n'


def test_a_deadline_does_not_make_the_backlog_sound_like_an_alarm(assist):
    task, _, *said, _ = told(assist, "add Call the bank --due fri").splitlines()
    assert said == ["assist: deadline Fri 2027-01-08 23:59 UTC, in 5d"]
    assert assist.record(task)["due"] == "2027-01-08T23:59:59Z"


def test_an_alarm_is_told_its_time_and_that_nothing_will_deliver_it(assist):
    shown = told(assist, "add Call the bank --at 10:30 --due fri")
    assert re.search("due Mon 2027-01-04 10:30 .*\n.*deadline Fri .*\n.*nothing will remind you", shown)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--due fri", ["assist: deadline Fri 2027-01-08 23:59 UTC, in 5d"]),
        ("--at 'tue 9:00'", ["assist: due Tue 2027-01-05 09:00 UTC, in 24h"]),
        ("--due ''", []),
        ("--tag x", []),
    ],
)
def test_an_edit_says_how_a_new_time_was_understood(assist, options, said):
    assert told(assist, f"tasks edit ID {options}", assist.add("x", "--due", "sat")).splitlines()[1:-1] == said


def test_an_edit_of_a_task_that_has_run_names_its_next_slot(assist):
    assist("tasks", "done", task := assist.add("x", "--every", "1h"))
    assert "every:2h, next Mon 2027-01-04 11:00 UTC, in 2h" in told(assist, "tasks edit ID --every 2h", task)
