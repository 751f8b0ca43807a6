import pytest

from support.harness import later
from support.terminal import Terminal, columns, plain


def test_status_on_an_empty_book_says_how_to_begin(assist):
    result = assist()
    assert "assist tasks add" in result.out
    assert "has no tasks/" in result.err
    assert not assist.root.exists()


@pytest.mark.parametrize("view", ["status", "tasks list", "due run --all", "due agenda"])
def test_chinese_titles_line_up_in_eighty_columns(assist, view):
    assist.add("檢查發佈前的所有測試是否通過並且更新變更紀錄" * 3, "--due", "2027-01-01")
    assist.add("short \u202e", "--at", "+1d")
    assist("tasks", "pause", assist.add("wide", "--at", "+40d", "--cron", "0 9,12,18 * * MON-FRI", "--due", "+50d"))
    assist("tasks", "fail", assist.add("備份 database", "--every", "1h"))
    code, shown = Terminal(assist, *view.split()).finish()
    assert (code, max(map(columns, shown.splitlines())) <= 80) == (0, True)
    assert "\u202e" not in shown
    assert plain(shown) != shown
    assert Terminal(assist, *view.split(), env={"NO_COLOR": "1"}).finish()[1] == plain(shown)


@pytest.mark.slow
def test_status_has_every_section_and_agrees_with_patrol(assist):
    failing, failed = assist.add("failing"), assist.add("failed")
    for task in (failing, failing, failing, failed):
        assist("tasks", "fail", task)
    overdue, due, coming = (
        assist.add("o", "--due", "2027-01-01"),
        assist.add("d", "--every", "1d"),
        assist.add("c", "--at", "+2h"),
    )
    assist("goal", "start", "g", "--dir", ".", "--step", "s")
    assist("goal", "block", "g", "--need", "Choose one.")
    assist("lock", "claim", "me", "--domains", "app")
    status = assist("status", "--json").json
    ids = {section: [item["id"] for item in status[section]] for section in ("overdue", "due", "failing", "coming_up")}
    assert ids == {"overdue": [overdue], "due": [due], "failing": [failing, failed], "coming_up": [coming]}
    assert status["needs_person"] == assist("patrol", "--json").json["needs_person"]
    screen = assist("status").out
    for part in (
        "Needs you",
        "Choose one.",
        "failed 3 times",
        "Overdue",
        "Due",
        "Coming up",
        "Goals",
        "Locks",
        "no timer",
    ):
        assert part in screen


@pytest.mark.slow
def test_status_fits_one_screen(assist):
    for number in range(6):
        assist.add(f"unwired {number}", "--on", "worklog-flushed")
        assist.add(f"overdue {number}", "--due", "2027-01-01")
        assist.add(f"due {number}")
    lines = Terminal(assist, "status").finish()[1].splitlines()
    assert (len(lines) < 24, max(map(columns, lines)) <= 80) == (True, True)
    assert "Overdue (2 of 6" in plain("".join(lines))
    assert "6 tasks for which nobody can tell" in assist("due", "run", "--only", "due").err


def test_next_is_the_most_pressing_thing_for_this_folder(assist):
    (assist.scratch / "app/src").mkdir(parents=True)
    (assist.scratch / "apple").mkdir()
    anywhere, here = assist.add("anywhere"), assist.add("here", "--repo", "app", "--due", "2027-01-01")
    assert f"assist tasks done {here}" in assist("next", cwd=assist.scratch / "app/src").out
    assert f"assist tasks done {anywhere}" in assist("next", cwd=assist.scratch / "apple").out
    assist("tasks", "snooze", anywhere, "+1h")
    assert assist("next", "--json").json["next"] is None
    assist.write("tasks/00000000")
    assert "cannot tell" in assist("next", expect="partial").out


def test_questions_are_asked_again_after_a_bad_answer(assist):
    terminal = Terminal(assist, "tasks", "add", env={"TZ": "Asia/Taipei"})
    for question, answer in [
        ("What is", ""),
        ("What is", "寫週報"),
        ("When is", "01/05/2027"),
        ("When is", "週五 17:00"),
        ("How often", "30"),
        ("How often", "weekly"),
        ("deadline", ""),
    ]:
        terminal.answer(question, answer + "\n")
    code, shown = terminal.finish()
    assert code == 0
    for part in ("ambiguous", "has no unit", "Fri 2027-01-08 17:00 Asia/Taipei", "no hook"):
        assert part in shown
    assert assist("tasks", "list", "--columns", "title,trigger,recur,due").rows == [
        ["寫週報", f"at:{later(days=4)}", "every:1w", "-"]
    ]


def test_ending_the_input_adds_nothing(assist):
    terminal = Terminal(assist, "tasks", "add", "x", "--ask")
    terminal.answer("When is", "\x04")
    assert terminal.finish()[0] == 2
    assert not assist.root.exists()


def test_without_a_terminal_the_questions_are_printed_and_nothing_is_assumed(assist):
    asked = assist("tasks", "add", "x", "--at", "9:00", "--ask", stdin="1h\n\n", expect="usage").out
    assert [line.partition(" (")[0] for line in asked.splitlines()] == ["How often?", "Is there a deadline?"]
    assert assist("tasks", "add", expect="usage").out == ""
    assert len(assist("tasks", "add", "--ask", "--json", expect="usage").json["questions"]) == 4
    assert not assist.root.exists()


def test_doctor_gives_a_fix_for_each_finding(assist):
    assist.add("fine")
    assert {finding["level"] for finding in assist("doctor", "--json").json} == {"ok", "note"}
    assist.add("event", "--on", "wp-merged")
    assist("goal", "start", "g", "--dir", ".", "--step", "s", "--runner", "KEY=1 no-such-agent -p")
    assist.write("tasks/00000000")
    assist.write("config.ini", "[patrl]\n")
    assist.root.chmod(0o777)
    before = assist.files("tasks")
    findings = assist("doctor", "--json", env={"TZ": "Mars/Olympus"}, expect="invalid").json
    areas = {finding["area"] for finding in findings if finding["level"] == "problem" and finding["fix"]}
    assert areas == {"permissions", "zones", "settings", "goals", "files", "sources", "timer", "runners"}
    assert assist.files("tasks") == before


def test_doctor_tells_of_a_bad_zone_once(assist):
    assist.add("x")
    findings = assist("doctor", "--json", env={"TZ": "Mars/Olympus"}, expect="invalid").json
    assert [finding["level"] for finding in findings if "Mars/Olympus" in finding["text"]] == ["problem"]


def test_doctor_does_not_take_one_tick_by_hand_for_a_timer(assist):
    assist.add("x")
    assist("tick")
    assert "no timer is installed" in assist("doctor").out
    for minutes in (1, 2):
        assist("tick", now=later(minutes=minutes))
    assert "it ticks every 1m" in assist("doctor", now=later(minutes=2)).out
