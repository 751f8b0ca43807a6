"""Where a confined goal may write."""

import pytest

from assist.system import landlock
from support.goals import DONE
from support.harness import is_alive, lines_of

pytestmark = pytest.mark.skipif(not landlock.is_available(), reason="needs Landlock")


@pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
def test_a_test_that_the_agent_wrote_cannot_empty_a_file_in_the_home(assist, repo, flags):
    (diary := assist.home / "diary").write_text("dear\n")
    agent = f"rm ~/diary; touch ~/.cache/x $TMPDIR/x && git branch mine && echo 'echo >~/diary' >code; {DONE}"
    repo.start(agent, "--verify", "sh <code", *flags, as_claude=True)
    repo.wake()
    assert (diary.read_text(), repo.results) == ("dear\n", ["rejected"])
    assert f"write {diary}, give --writable {assist.home})" in repo.runs[0]["output"]


@pytest.mark.slow
@pytest.mark.parametrize(("writable", "is_free"), [((), True), ((".",), False), (("/",), True), (("home",), True)])
def test_a_runner_is_confined_once_it_has_any_writable(assist, goal, writable, is_free):
    said = goal.start(f"touch ~/made; {DONE}", *(word for each in writable for word in ("--writable", each))).err
    goal.run()
    assert ((assist.home / "made").exists(), "`--writable .` confines" in said) == (is_free, not writable)


@pytest.mark.slow
def test_confinement_never_switches_the_check_off(assist, goal):
    (data := assist.home / "data").mkdir()
    goal.start(f"touch made; {DONE}", "--writable", ".", "--check", "echo >~/data/x")
    assert f"assist goal start g --writable {data}" in goal.run(expect="check-failed").out
    assert goal.starts == []
    assist("goal", "start", "g", "--writable", data)
    goal.run()
    assert goal.runs[0]["verified"]


def test_a_command_of_ours_gives_the_report_line_to_use(assist, goal):
    goal.start("assist tasks done $ASSIST_TASK_ID", "--writable", ".")
    goal.wake()
    assert "a report line instead" in goal.runs[0]["output"]


@pytest.mark.slow
def test_a_daemon_does_not_outlive_its_confinement(goal):
    daemon = "setsid sh -c 'echo $$ >daemon; exec sleep 99' >/dev/null 2>&1 & until [ -s daemon ]; do :; done"
    goal.start(f"{daemon}; {DONE}", "--writable", ".")
    goal.wake()
    assert not is_alive(lines_of(goal.dir / "daemon")[0])
