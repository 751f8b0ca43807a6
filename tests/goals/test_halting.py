"""Halting a goal at awkward moments."""

import pytest

from support.goals import DONE, REPORT, UNTIL_GO
from support.harness import is_alive

pytestmark = pytest.mark.slow


def finish_during_a_wake(assist, goal):
    wake = assist.start("wake", "run", "g")
    goal.agent_and_supervisor()
    assist("goal", "finish", "g")
    (goal.own / "go").touch()
    wake.communicate()


@pytest.mark.parametrize("calls", [["pause"], ["finish"], ["block --need wait"], ["pause", "start --model="]], ids=str)
@pytest.mark.parametrize("has_check", [False, True])
def test_nothing_starts_in_a_goal_that_was_halted_during_its_set_up(assist, repo, calls, has_check):
    flags = ("--check", f'echo check >>"{repo.own}/starts"') * has_check
    repo.start(DONE, "--branch", "--setup", f'AGENT="{repo.own}"; {UNTIL_GO}', *flags)
    wake = assist.start("wake", "run", "g")
    repo.agent_and_supervisor()
    for call in calls:
        assist("goal", *call.split(), "g")
    (repo.own / "go").touch()
    wake.communicate()
    assert (repo.starts, repo.runs) == ([], [])


@pytest.mark.parametrize("flags", [(), ("--check", f'AGENT="$PWD"; {UNTIL_GO}')], ids=["agent", "check"])
def test_stop_ends_what_a_finished_goal_still_has_at_work(assist, goal, flags):
    goal.start(f"{UNTIL_GO}; {DONE}", *flags)
    assist("tick")
    at_work, _ = goal.agent_and_supervisor()
    assist("goal", "finish", "g")
    assist("goal", "stop", "g")
    assert (is_alive(at_work), goal.status["state"], goal.results) == (False, "done", [] if flags else ["stopped"])
    assist("goal", "stop", "g", expect="closed")


def test_dropping_a_finished_goal_names_the_way_to_end_its_agent(assist, goal):
    goal.start(f"{UNTIL_GO}; {DONE}")
    assist("tick")
    agent, _ = goal.agent_and_supervisor()
    assist("goal", "finish", "g")
    assert "assist goal stop g" in assist("goal", "drop", "g", expect="closed").err
    assert is_alive(agent)
    assist("goal", "stop", "g")


def test_a_person_who_blocks_a_goal_with_lanes_blocks_all_of_it(assist, repo):
    repo.start(DONE, "--parallel", "2")
    assist("goal", "block", "g", "--need", "wait")
    assert repo.status["state"] == "blocked"


@pytest.mark.parametrize("asking", [f'{REPORT} blocked: Which database?"', "echo 'Which database?' >NEED-USER.md"])
def test_the_review_of_a_finished_goal_shows_a_question_that_came_too_late(assist, goal, asking):
    goal.start(f"{UNTIL_GO}; {asking}")
    finish_during_a_wake(assist, goal)
    assert "Which database?" in assist("goal", "status", "g").out
    assert "Which database?" in assist("report").out


def test_a_check_that_was_overtaken_by_finish_is_not_said_to_be_yet_to_run(assist, goal):
    goal.start(DONE, "--check", f'AGENT="$PWD"; {UNTIL_GO}')
    finish_during_a_wake(assist, goal)
    assert "had given no result when the goal ended" in assist("goal", "status", "g").out
