"""How the everyday commands read on a terminal. What they give a pipe is tested with each command."""

from assist.cli.terminal import wrap
from support.terminal import Terminal, columns, plain


def shown(assist, *words):
    code, text = Terminal(assist, *words).finish()
    assert code == 0, text
    return plain(text).splitlines()


def test_list_shows_no_time_for_the_backlog(assist):
    backlog = assist.add("Tidy up")
    assert shown(assist, "list") == ["ID        TITLE", f"{backlog}  Tidy up"]
    alarm = assist.add("Call back", "--at", "10:30")
    assert [line.split()[:2] for line in shown(assist, "list")[1:]] == [[backlog, "-"], [alarm, "10:30"]]
    assert shown(assist, "list", "--columns", "trigger") == ["TRIGGER", "09:00", "10:30"]
    assert assist("list").rows[0][3] == f"at:{assist.now}"


def test_due_run_gives_the_whole_reason_why_nobody_can_tell(assist):
    assist.add("Update the changelog once the parser has been merged", "--on", "wp-merged")
    assist.add("Tidy up")
    reason = assist("due", "run", "--only", "unwired", "--columns", "reason").out
    lines = shown(assist, "due", "run")
    assert "".join(reason.split()) in "".join("".join(lines).split())
    assert "…" not in "".join(lines)
    assert max(map(columns, lines)) <= 80


def test_a_key_added_by_hand_need_not_hold_a_time(assist):
    task = assist.add("Tidy up")
    assist.path(task).write_text(assist.path(task).read_text() + "time=two hours\n")
    assert shown(assist, "list", "--columns", "time") == ["TIME", "two hours"]


def test_a_path_that_fits_a_line_is_not_broken():
    assert wrap("see /var/state/sessions now", 20) == ["see", "/var/state/sessions", "now"]
    assert wrap("see /var/state/sessions now", 12) == ["see /var/sta", "te/sessions", "now"]
    assert wrap("見 檢查發佈前的所有", 16) == ["見 檢查發佈前的", "所有"]


def test_patrol_gives_local_times_and_fits_the_screen(assist):
    check = assist.add("Tests pass", "--kind", "check", "--every", "1h", "--command", "echo 2 tests failed; exit 3")
    alarm = assist.add("Call back", "--at", "2027-01-04T08:00:00Z")
    assist.add("Announce it", "--on", "wp-merged")
    assist("patrol", expect="check-failed")
    code, text = Terminal(assist, "patrol", env={"TZ": "Asia/Taipei"}).finish()
    assert (code, max(map(columns, text.splitlines())) <= 80) == (0, True)
    assert [" ".join(line.split()) for line in plain(text).splitlines()[:10]] == [
        "Patrol Mon 2027-01-04 17:00 Asia/Taipei",
        "",
        "Checks",
        f"paced {check} Tests pass",
        "still due after 1 failure; the next attempt is at 17:00 (in 30s)",
        "",
        "Reminders",
        f"{alarm} Call back due",
        "it came due 60m ago",
        f"→ assist tasks done {alarm}",
    ]
    assert f"  due  {alarm}  Call back\n      it came due 2027-01-04T08:00:00Z\n      -> " in assist("patrol").out


def test_list_shows_a_snooze_and_not_the_time_of_adding(assist):
    task = assist.add("Tidy up", "--cron", "30 2 * * 0")
    assist("tasks", "snooze", task, "+2d")
    assert [line.split() for line in shown(assist, "list")] == [
        ["ID", "RECUR", "SNOOZED", "TITLE"],
        f"{task} cron:30 2 * * 0 Wed 09:00 (in 2d) Tidy up".split(),
    ]


def test_patrol_names_an_overdue_reminder_once(assist):
    task = assist.add("Call back", "--at", "today 8:00", "--due", "today 8:30")
    assert sum(line.startswith(f"  {task}") for line in shown(assist, "patrol")) == 1


def test_preview_says_that_no_slot_is_left(assist):
    assert shown(assist, "due", "preview", "--rrule", "FREQ=DAILY;COUNT=3", "--after", "+1w") == ["No slot is left."]
