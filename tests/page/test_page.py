"""`report`: what the page says, and where it may be written."""

import html
import os
import pty
import re
import stat

import pytest

from support.harness import later, wait_until


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def headline(page):
    return text_of(re.search(r"<h1.*?</h1>", page)[0])


def section(page, name):
    return text_of(re.search(f'<section id="{name}">.*?</section>', page, re.DOTALL)[0])


def clone(assist, task_id, count):
    record = assist.path(task_id).read_text()
    for number in range(count):
        name = f"{task_id}{number:04x}"
        assist.write(f"tasks/{name}", record.replace(task_id, name)).chmod(0o600)


def test_what_needs_a_person_comes_first_with_its_command(assist):
    late = assist.add("Renew", "--due", later(hours=1))
    due = assist.add("审阅", "--action", "Read it twice", "--at", later(hours=1))
    assist("goal", "start", "parser", "--dir", assist.home, "--step", "Write it")
    assist("goal", "block", "parser", "--need", "Choose a grammar.")
    assist("lock", "claim", "docs-pass", "--domains", "app/docs")
    page = assist("report", now=later(hours=2)).out
    assert headline(page) == "2 things need you"
    assert re.findall(r'<section id="(.*?)"', page)[:2] == ["needs-you", "overdue"]
    assert re.search("Choose a grammar.*assist goal start parser", section(page, "needs-you"))
    assert f"assist tasks done {late}" in section(page, "overdue")
    assert f"Read it twice assist tasks done {due}" in section(page, "due")
    assert "parser blocked" in section(page, "goals")
    assert "app/docs" in section(page, "locks")


def test_the_timeline_has_seven_local_days(assist):
    assist.add("Tag", "--at", later(days=2), "--due", later(days=3))
    assist.add("Far off", "--at", later(days=8))
    assist.add("Poll", "--every", "6h", "--at", later(hours=7), "--command", "true")
    page = assist("report", env={"TZ": "CST-8"}).out
    assert headline(page) == "Nothing needs you"
    week = section(page, "next-seven-days")
    assert week.startswith("Next seven days 2 Today Jan 4 Tue Jan 5")
    assert week.endswith("Sun Jan 10 Tag 17:00 by 17:00 Poll" + " 4×" * 6)


def test_checks_show_their_runs_newest_first_and_the_failing_check_first(assist):
    assist.add("Steady", "--every", "1h", "--command", "true")
    assist.add("Flaky", "--every", "1h", "--command", "echo at $ASSIST_NOW; test ! -e broken")
    assist("patrol", "run")
    assist.write("broken")
    assist("patrol", "run", now=later(hours=1), expect="check-failed")
    checks = section(assist("report", now=later(hours=1)).out, "checks")
    assert re.search(f"Flaky.*failed 10:00.*exit 1 at {later(hours=1)} passed 09:00.* at {later()}.*Steady", checks)


def test_a_history_that_cannot_be_read_is_said_and_spoils_nothing_else(assist):
    check = assist.add("Steady", "--every", "1h", "--command", "true")
    assist("patrol", "run")
    runs = assist.root / f"var/runs/{check}.json"
    runs.write_text(runs.read_text().replace('"time":"2027', '"time":"soon'))
    assert "Its runs cannot be read" in section(assist("report").out, "checks")


def test_a_wrong_root_does_not_look_like_an_empty_book(assist):
    page = assist("report").out
    assert headline(page) == "There is no book here yet"
    assert "ASSIST_HOME" in section(page, "warnings")
    assert not assist.root.exists()
    (assist.root / "tasks").mkdir(parents=True)
    assert headline(assist("report").out) == "No open task"


def test_a_damaged_task_does_not_look_like_nothing_to_do(assist):
    assist.write("tasks/deadbeef", "what")
    page = assist("report", expect="partial").out
    assert "cannot tell" in section(page, "needs-you")
    assert "Nothing" not in text_of(page)


def test_an_unreadable_book_replaces_the_good_news(assist):
    assist.add("Later", "--at", later(days=1))
    page = assist.scratch / "page.html"
    assist("report", "--output", page)
    (assist.root / "tasks").rename(assist.root / "moved")
    assist.write("tasks")
    assert "cannot be read" in assist("report", "--output", page, expect="io").err
    assert headline(page.read_text()) == "Cannot tell what needs you"


def test_a_stopped_timer_needs_a_person(assist):
    assist.add("Later", "--at", later(days=1))
    assist("tick")
    assert "assist schedule status" in section(assist("report", now=later(hours=1)).out, "needs-you")


def test_long_lists_are_cut_and_counted(assist):
    clone(assist, assist.add("Now " + "x" * 400, "--at", later(hours=-1)), 999)
    clone(assist, assist.add("Often", "--every", "1m", "--at", later(hours=1), "--command", "true"), 399)
    page = assist("report").out
    assert headline(page) == "1,000 tasks are due"
    assert "and 990 more" in section(page, "due")
    assert "and 375 more" in section(page, "checks")
    assert re.search("and 290 more.*left out: 100", section(page, "next-seven-days"))
    assert len(page) < 60_000


def test_markup_from_users_stays_text(assist):
    markup = "</pre><img src=x>"
    assist.add(markup, "--action", markup, "--every", "1h", "--command", f"echo '{markup}'; false")
    assist("patrol", "run", expect="check-failed")
    page = assist("report").out
    assert "<img" not in page
    assert section(page, "checks").count(markup) == 3


def test_on_a_terminal_it_writes_a_private_file_and_prints_its_path(assist):
    screen, device = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(device, "wb"), assist.start("report", stdout=device) as process:
        assert process.wait(60) == 0
        assert shown.readline().decode().strip() == str(assist.root / "report.html")
    assert stat.S_IMODE((assist.root / "report.html").stat().st_mode) == 0o600


def test_an_earlier_page_is_replaced_whole_and_through_a_link(assist):
    page, link = assist.scratch / "page.html", assist.scratch / "link.html"
    page.touch(0o644)
    link.symlink_to(page)
    assist("report", "--output", "link.html")
    with page.open() as being_read:
        assist.add("New task")
        assist("report", "--output", "link.html")
        assert "New task" not in being_read.read()
    assert link.is_symlink() and stat.S_IMODE(page.stat().st_mode) == 0o600
    assert page.read_text() == assist("report", "--output", "-").out


def test_another_file_is_left_alone(assist):
    theirs = assist.scratch / "index.html"
    theirs.write_text("<!doctype html>\nmine")
    assert "left as it is" in assist("report", "--output", theirs, expect="refused").err
    assert theirs.read_text() == "<!doctype html>\nmine"


@pytest.mark.parametrize("name", ["/dev/stdout", "fifo", "home", "new/", ""])
def test_what_is_no_file_is_refused(assist, name):
    os.mkfifo(assist.scratch / "fifo")
    assert assist("report", "--output", name, expect="invalid").out == ""
    assert (assist.scratch / "fifo").is_fifo()


def test_tick_keeps_the_page_fresh(assist):
    assist.add("Soon", "--at", later(minutes=1))
    assist.write("config.ini", "[tick]\nreport = ~/page.html\n")
    page = assist.home / "page.html"
    assist("tick")
    wait_until(page.exists, "the page")
    assert "The timer should have rewritten it" in page.read_text()
    wait_until(lambda: assist("tick", now=later(minutes=1)) and headline(page.read_text()) == "1 task is due")


def test_writing_the_timers_page_by_hand_settles_its_failures(assist):
    assist.write("config.ini", "[tick]\nreport = page.html\n")
    page = assist.write("page.html", "mine")
    assist("tick")
    wait_until(lambda: "report failed" in assist("status").err, "the failure to show")
    page.unlink()
    assist("report", "--output", page)
    assert "report failed" not in assist("status").err
