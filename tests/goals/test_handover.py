"""What an agent says it has left undone or assumed reaches every reader."""

import pytest

from assist.goals.sessions.report import Report, ReportLines
from support.goals import DONE, REPORT, TITLE


@pytest.mark.parametrize(
    ("lines", "notes", "left", "assumed"),
    [
        (["left: the CLI", "**left:** the CLI", "assumed: UTF-8"], [], ["the CLI"], ["UTF-8"]),
        (["left: nothing.", "left:", "assumed: N/A"], [], [], []),
        (["left: none of the docs"], [], ["none of the docs"], []),
        (["note: left: the CLI"], ["Assumed: UTF-8", "I left: early"], ["the CLI"], ["UTF-8"]),
    ],
)
def test_how_it_is_read(lines, notes, left, assumed):
    report = Report(list(ReportLines("t").found_in("\n".join(f"ASSIST t {line}" for line in lines))), notes)
    assert (report.left, report.assumed) == (left, assumed)


def test_the_review_the_page_the_commit_and_the_next_agent_are_told(assist, repo):
    said = f'{REPORT} left: the <b>CLI"; {REPORT} assumed: UTF-8"'
    agent = f'cat >"$AGENT/prompt"; touch {TITLE}; [ {TITLE} = b ] || {{ {said}; }}; {DONE}'
    repo.start(agent, "--branch", "--verify", "test -e a", steps="ab")
    review = repo.run().out
    assert [(step["left"], step["assumed"]) for step in repo.steps] == [(["the <b>CLI"], ["UTF-8"]), ([], [])]
    assert review.index("Left: the <b>CLI") < review.index("Steps") < review.rindex("verified, part left")
    assert "Left: the &lt;b&gt;CLI" in assist("report").out
    assert "Left: the <b>CLI\n\nAssumed: UTF-8" in repo.git("log", "-1", "--format=%b", "assist/g~")
    assert "> Assumed: UTF-8" in repo.prompt


def test_what_a_later_run_finishes_is_no_longer_left_but_its_assumptions_stay(repo):
    repo.start(f'touch half; {REPORT} left: the rest"; {REPORT} assumed: UTF-8"')
    repo.wake()
    assert repo.steps[0]["left"] == ["the rest"]
    repo.script(f"touch rest; {DONE}")
    repo.wake()
    assert (repo.steps[0]["left"], repo.steps[0]["assumed"]) == ([], ["UTF-8"])
