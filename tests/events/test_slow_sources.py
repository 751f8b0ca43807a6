"""A slow source holds up nothing but other source commands."""

from types import SimpleNamespace

import pytest

from assist.due.survey import Survey
from assist.home import Home
from assist.timer import sources
from support.harness import lines_of, wait_until

HELD = "[event analysis-done]\ncommand = echo >>polls; while [ -e hold ]; do sleep 0.02; done; cat list\n"


@pytest.fixture
def task(assist):
    assist.write("config.ini", HELD)
    assist.write("list", "a\n")
    return assist.add("x", "--on", "analysis-done:b")


def test_a_look_at_files_passes_a_slow_command_and_keeps_what_is_known_of_it(assist, task):
    home, lock = Home.from_environment(assist.environment()), assist.write("state/wp/a")
    (assist.root / "list").unlink()
    assist("due", "events", expect="partial")
    hold = assist.write("hold")
    slow = assist.start("due", "events")
    wait_until(lambda: len(lines_of(assist.root / "polls")) == 3)
    lock.unlink()
    events = Survey.after_detection(home, commands=False).events
    assert ([each[1:] for each in events.fired], list(events.ledger.errors)) == (
        [("wp-merged", "a")],
        ["analysis-done"],
    )
    assist.write("list", "a\nb\n")
    hold.unlink()
    assert slow.communicate()[0].split()[1:] == [b"analysis-done", b"b"]


def test_a_slow_round_keeps_the_snapshot_of_an_event_declared_meanwhile(assist, task):
    hold, lock = assist.write("hold"), assist.write("locks/a")
    slow = assist.start("due", "events")
    wait_until(lambda: len(lines_of(assist.root / "polls")) == 2)
    assist.write("config.ini", f"{HELD}[event gone]\nwatch = removed\npath = locks/*\n")
    newer = assist.add("y", "--on", "gone")
    hold.unlink()
    slow.communicate()
    lock.unlink()
    assert assist.verdict(newer) == "due"


def test_the_job_polls_the_commands(assist, task):
    assist.write("list", "a\nb\n")
    sources.work(SimpleNamespace(home=Home.from_environment(assist.environment())))
    assert assist("due", "why", task).out.startswith("due")


def test_ticks_neither_wait_for_a_slow_source_nor_pile_up(assist, task):
    hold = assist.write("hold")
    assist.write("list", "a\nb\n")
    assist("tick")
    wait_until(lambda: len(lines_of(assist.root / "polls")) == 2)
    assist.add("check", "--command", f"touch {assist.root}/ran")
    for _ in range(3):
        assist("tick")
    wait_until((assist.root / "ran").exists)
    assert assist("due", "why", task).out.startswith("waiting")
    assert len(lines_of(assist.root / "polls")) == 2
    hold.unlink()
    wait_until(lambda: assist("due", "why", task).out.startswith("due"))
