"""Kills a wake at every write of a run, and lets the next wakes carry on."""

import itertools
import subprocess

import pytest

from support.goals import Goal, result
from support.harness import PROJECT, lines_of, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.exhaustive]


@pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
@pytest.mark.parametrize(
    "claim",
    [result(total_cost_usd=1), f"assist tasks done $ASSIST_TASK_ID; {result('', total_cost_usd=1)}"],
    ids=["line", "command"],
)
def test_no_kill_leaves_an_unverified_step_closed_or_a_paid_run_uncounted(assist, python, flags, claim):
    goal = Goal(assist).with_git()
    agent = f"if [ -e lie ]; then rm lie; touch truth; else touch lie; fi; {claim}"
    goal.start(agent, "--verify", "test -e truth", "--writable", assist.scratch, *flags, as_claude=True)
    log = assist.scratch / "calls"
    driver = [python, "-I", "-S", PROJECT / "tests/support/faulty.py", assist.bin / "assist.pyz", "kill"]
    for is_true in (False, True):  # first a run that is rejected, then one that is accepted
        with goal.rewinding() as rewind:
            for number in itertools.count(1):
                rewind()
                subprocess.run(
                    [*driver, str(number), log, "wake", "run", "g"], env=assist.environment(), capture_output=True
                )
                if "FAULT" not in log.read_text():
                    break
                wait_until(lambda: not assist("lock", "list").out)
                assert is_true or goal.steps[0]["state"] == "pending", number
                assert goal.status["runs"] >= len(goal.starts), number
                wait_until(lambda: goal.wake() in ("complete", "inactive"))
                assert (goal.runs[-1]["verified"], goal.results.count("done")) == (True, 1), number
                assert goal.status["runs"] >= len(goal.starts) >= (goal.status["cost"] or 0), number
                assert len(lines_of(goal.own / "starts")) <= 4
                assert not flags or goal.git("rev-list", "--count", "main..assist/g") == "1", number
        assert number > 10
