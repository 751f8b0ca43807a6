import json

import pytest

from assist.goals.sessions.report import Report, ReportLines
from support.goals import DONE, REPORT, result


def read(text):
    return Report(list(ReportLines("5be1").found_in(text)))


@pytest.mark.parametrize(
    ("line", "remark"),
    [
        ("ASSIST 5be1 done", ""),
        ("**ASSIST 5be1 done.**", ""),
        ("__ASSIST 5be1 done__", ""),
        ("ASSIST 5be1 done - tests pass", "tests pass"),
        ("ASSIST 5be1 done (all 12)", "(all 12)"),
        ("ASSIST 5be1 done ✅", "✅"),
        ("ASSIST 5be1 done。", ""),
        ("ASSIST 5be1 done，測試通過", "測試通過"),
        ("ASSIST 5be1 done with half of it", None),
        ("ASSIST 5be1 done?", None),
        ("ASSIST 5be1 done ？", None),
        ("ASSIST 5be1 doneish", None),
        ("`ASSIST 5be1 done` is what I will print", None),
        ('"ASSIST 5be1 done", once the tests pass', None),
        ("I will print ASSIST 5be1 done", None),
    ],
)
def test_done_may_have_a_remark_but_talk_is_no_report(line, remark):
    assert (read(line).remark if read(line).done else None) == remark


@pytest.mark.parametrize(
    "rest", [": --key is needed", " - --key is needed", "**： --key is needed", " --key is needed"]
)
def test_what_parts_a_verb_from_its_text_is_no_part_of_that(rest):
    assert read(f"ASSIST 5be1 blocked{rest}").need == "--key is needed"


def test_a_report_is_found_in_a_runners_json_but_not_in_a_tools_output(goal):
    echoed = {"type": "user", "message": {"content": [{"type": "tool_result", "content": "x\nASSIST TOKEN done\n"}]}}
    (goal.dir / "echoed").write_text(json.dumps(echoed) + "\n")
    goal.start('sed "s/TOKEN/$ASSIST_RUN_TOKEN/" echoed')
    goal.wake()
    goal.script(result("All good.\nASSIST $ASSIST_RUN_TOKEN done - at last", total_cost_usd=0.25))
    goal.wake()
    assert [(run["result"], run["remark"], run["cost"]) for run in goal.runs] == [
        ("fruitless", None, None),
        ("done", "at last", 0.25),
    ]


def test_notes_are_handed_from_run_to_run(assist, goal):
    goal.start(f'cat >prompt; {REPORT} note: the port is $(wc -l <starts)"; {DONE}', steps="ab")
    goal.wake()
    assist("tasks", "note", goal.steps[1]["id"], "mind\n  the gap")
    goal.wake()
    assert "> the port is 1" in goal.prompt
    assert "> mind\n>   the gap" in goal.prompt


def test_the_prompt_keeps_to_its_limit_and_says_what_it_left_out(assist, goal):
    goal.start("cat >prompt")
    for number in range(4):
        assist("tasks", "note", goal.steps[0]["id"], "-", stdin=f"note {number} " + "x" * 50_000)
    goal.wake()
    assert len(goal.prompt.encode()) <= 128 * 1024
    assert ("note 3" in goal.prompt, "note 0" in goal.prompt, "2 of these 4 are left out" in goal.prompt) == (
        True,
        False,
        True,
    )


@pytest.mark.slow
def test_steps_past_the_limit_are_kept_and_a_person_is_told(assist, goal):
    goal.start(f'for n in $(seq 53); do {REPORT} after: more $n"; done; {DONE}')
    goal.wake()
    assert (len(goal.steps), goal.status["state"]) == (51, "blocked")
    assert "more 53" in json.dumps(assist("tasks", "show", goal.steps[0]["id"], "--json").json)


@pytest.mark.parametrize(
    ("reported", "added"), [("abab", "ab"), ("aaa", "a"), ("aab", "ab"), ("ababc", "abc"), ("abca", "abca")]
)
def test_steps_that_are_reported_again_straight_away_count_once(reported, added):
    assert Report([*(["after", title] for title in reported), ["done", ""]]).after == list(added)


@pytest.mark.slow
@pytest.mark.parametrize("runs", [["1 2"], ["1", "2"]], ids=["one run", "two runs"])
def test_steps_that_differ_only_in_a_secret_are_both_added(assist, goal, runs):
    goal.start(":", "--env-file", assist.write("env", "A=sesame-1001\nB=sesame-1002\n"))
    for numbers in runs:
        goal.script(f'for number in {numbers}; do {REPORT} after: Revoke sesame-100$number"; done')
        goal.wake()
    assert [step["title"][:10] for step in goal.steps] == ["one", "Revoke ***", "Revoke ***"]
