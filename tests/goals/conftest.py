import pytest

from support.goals import Goal


@pytest.fixture
def goal(assist):
    goal = Goal(assist)
    yield goal
    if goal.own.exists():
        (goal.own / "go").touch()  # no stand-in agent outlives its test


@pytest.fixture
def repo(goal):
    """The same goal, in a git repository."""
    return goal.with_git()
