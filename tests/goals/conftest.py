import pytest

from support.goals import Goal


@pytest.fixture
def goal(assist):
    goal = Goal(assist)
    yield goal
    if goal.dir.exists():
        (goal.dir / "go").touch()  # no stand-in agent outlives its test
