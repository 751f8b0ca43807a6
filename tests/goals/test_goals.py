import random
import time

import pytest

from assist.goals import listing
from assist.goals.steps import between
from assist.home import Home
from assist.timing.instants import from_text
from support.goals import DONE
from support.harness import NOW, later, wait_until


def test_repeated_titles_are_separate_steps_in_order(assist, goal):
    goal.start(DONE, steps=("test", "fix", "test"))
    fix = goal.steps[1]["id"]
    assist.add("last", "--goal", "g")
    assist.add("look", "--goal", "g", "--before", fix)
    assert [step["title"] for step in goal.steps] == ["test", "look", "fix", "test", "last"]
    assert assist("due", "run").out == ""
    assert assist("next", "--json", cwd=goal.dir).json["next"] is None


def test_a_restart_says_when_it_repeats_an_open_step(assist, goal):
    assert "already" not in goal.start(DONE, steps=("test", "test")).err
    assist("goal", "pause", "g")
    assert '"test" is an open step already' in assist("goal", "start", "g", "--step", "test", "--step", "new").err
    assert [step["title"] for step in goal.steps] == ["test", "test", "test", "new"]


def test_a_restart_says_so_also_if_the_step_is_masked(assist, goal):
    env_file = assist.write("env", "KEY=secret0123456789\n")
    env_file.chmod(0o600)
    goal.start(DONE, "--env-file", env_file, steps=("Use secret0123456789",))
    assist("goal", "pause", "g")
    said = assist("goal", "start", "g", "--step", "Use secret0123456789").err
    assert ("is an open step already" in said, "secret0123456789" in said) == (True, False)


def test_a_title_may_repeat_more_often_than_an_id_can_grow(goal):
    goal.start(DONE, steps=["test", "fix"] * 20)
    assert [step["title"] for step in goal.steps] == ["test", "fix"] * 20


def test_a_step_can_recur_but_cannot_have_a_command(assist, goal):
    goal.start(DONE)
    assert assist.record(assist.add("again", "--goal", "g", "--every", "1h"))["recur"] == "every:1h"
    flags = ("--command", "true")
    assist.add("x", "--goal", "g", *flags, expect="invalid")
    assist("tasks", "edit", goal.steps[0]["id"], *flags, expect="invalid")


def test_there_is_always_a_number_between_two_steps():
    rng, numbers = random.Random(1), []
    for _ in range(500):
        position = rng.choice([0, len(numbers), rng.randint(0, len(numbers))])
        numbers.insert(position, between(numbers, numbers[position] if position < len(numbers) else None))
        assert numbers == sorted(set(numbers))


def test_the_objective_is_the_first_step_and_start_warns(assist, goal):
    (goal.dir / "NEED-USER.md").write_text("left over")
    warnings = goal.start(DONE, "--objective", "ship it", steps=()).err
    assert [step["title"] for step in goal.steps] == ["ship it"]
    assert "no timer" in warnings
    assert "NEED-USER.md" in warnings
    goal.start(DONE, expect="duplicate")
    assert len(goal.steps) == 1


@pytest.mark.slow
def test_lanes_come_from_the_start_and_only_a_restart_resets_them(assist, goal):
    goal.start(DONE)
    assist.now = later(minutes=70)
    assist.add("more", "--goal", "g")
    assert goal.status["lanes"] == {"A": later(minutes=120), "B": later(minutes=90)}
    assert goal.status["next_wake"] == later(minutes=90)
    assist("goal", "block", "g", "--need", "Pick a name.")
    assert [goal.status[key] for key in ("state", "need", "next_wake")] == ["blocked", "Pick a name.", None]
    assist("goal", "start", "g", "--step", "further")
    assert [goal.status[key] for key in ("state", "need", "next_wake")] == ["active", None, later(minutes=100)]
    assert [step["title"] for step in goal.steps] == ["one", "more", "further"]


@pytest.mark.slow
def test_drop_closes_the_steps_and_the_goal(assist, goal):
    goal.start(DONE, steps=("a", "b"))
    assist("goal", "drop", "g")
    assert (goal.status["state"], assist("tasks", "list").out, goal.wake()) == ("dropped", "", "inactive")
    for call in ("goal pause g", "goal finish g", "goal drop g", "goal block g --need x", "tasks add x --goal g"):
        assist(*call.split(), expect="closed")
    assist("goal", "pause", "other", expect="not-found")


def test_bad_options_are_reported_together_and_write_nothing(assist):
    flags = ["--dir", "missing", "--every", "30", "--max-runs", "0", "--until", "soon", "--env-file", "none"]
    assert len(assist("goal", "start", "g", "--step", "x", *flags, expect="invalid").err.splitlines()) == 5
    assist("goal", "start", "../g", "--dir", ".", "--step", "x", expect="invalid")
    assert assist("goal", "status").out == assist("tasks", "list").out == ""


def test_the_log_is_the_morning_after_view(assist, goal):
    goal.start(f"echo wrote it; {DONE}")
    goal.wake()
    step = goal.steps[0]["id"]
    assert assist("goal", "log", "g").rows == [[NOW, step, "0", "done", "0", "one", "wrote it"]]
    assert f"[x] {step}  one" in assist("goal", "status", "g").out


@pytest.mark.slow
def test_a_restart_never_passes_off_undone_work_as_done(assist, goal):
    goal.start(DONE, "--objective", "v1", steps=())
    assert [goal.wake(), goal.wake()] == ["dispatched", "complete"]
    assist("goal", "start", "g", "--objective", "v2")
    lost = goal.steps[1]["id"]
    assert goal.steps[1]["title"] == "v2"
    assist("goal", "pause", "g")
    assist.path(lost).unlink()
    assert lost in assist("goal", "start", "g", "--step", "more").err
    assist("goal", "drop", "g")
    assist("goal", "start", "g", expect="invalid")


@pytest.mark.slow
def test_a_goal_that_ended_long_ago_is_not_read_again_until_it_changes(assist, goal, monkeypatch):
    goal.start(DONE)
    goal.tick()
    path, home = assist.root / "goals/g.json", Home(str(assist.root), lambda: from_text(NOW))
    wait_until(lambda: time.time() > path.stat().st_ctime + 2.1)
    assist("status", now=later(days=9))
    with monkeypatch.context() as patched:
        patched.delattr(listing.goals, "find")
        assert listing.read_all(home, from_text(later(days=6))) == ([], {})
    path.write_text("{")
    assert list(listing.read_all(home, from_text(later(days=6)))[1]) == ["g"]


def test_a_question_in_another_encoding_is_named_by_answer(assist, goal):
    goal.start("printf '\\377' >NEED-USER.md")
    goal.wake()
    assert "NEED-USER.md: it is not UTF-8" in assist("goal", "answer", "g", "yes", expect="invalid").err
