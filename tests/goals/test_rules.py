"""The pure rules, as tables: what a wake does, what result a run gets, and what counts as erased."""

import ast
import string

import pytest

from assist.book.task import Task
from assist.goals.causes import cause
from assist.goals.goal import Goal, Rest, StepState
from assist.goals.runs import result
from assist.goals.runs.run import Findings, Run, Spending
from assist.goals.sessions.recorder import Summary
from assist.goals.views import wording
from assist.goals.wake.table import Facts, decide
from assist.goals.work import erasure
from assist.goals.work.journal import Entry
from support.harness import PROJECT

NOW = 10**15
FAILED = cause("failed", command="make", code=2)


class Due:
    task, status, reason, next_run = Task.of({"id": "a", "title": "one", "state": "pending"}), "due", "clock", None


@pytest.mark.parametrize(
    ("goal", "facts", "outcome", "kind"),
    [
        ({"state": "paused"}, {"held": FAILED}, "inactive", "inactive"),
        ({}, {"held": cause("restarted"), "doubt": FAILED}, "busy", "restarted"),
        ({}, {"doubt": cause("told"), "need": FAILED}, "unsure", "told"),
        ({}, {"need": cause("question")}, "blocked", "question"),
        ({}, {}, "dispatched", "due"),
        ({}, {"green_again": ["a"]}, "skip", "due"),
        ({"check": "c"}, {}, "first check", "due"),
        ({"check": "c", "verification": "v"}, {}, "dispatched", "due"),
        ({"check": "c", "check_state": "failing"}, {}, "dispatched", "due"),
        ({"spent": Spending(runs=48)}, {}, "blocked", "cap-reached"),
        ({"spent": Spending(runs=48)}, {"stands_by": True}, "dispatched", "due"),
        ({"until": NOW}, {}, "blocked", "cap-reached"),
        ({"deferrals": 48}, {}, "blocked", "deferrals"),
        ({"rests": [Rest(until=NOW + 1)]}, {}, "idle", "resting"),
        ({"rests": [Rest(until=NOW + 1, step="b")]}, {}, "dispatched", "due"),
        ({"steps": {"a": StepState(results=["rejected"] * 3)}}, {}, "blocked", "rejected-too-often"),
        ({"steps": {"a": StepState(results=["progress"] * 5)}}, {}, "dispatched", "due"),
        ({"steps": {"a": StepState(results=["progress"] * 6)}}, {}, "blocked", "too-many-runs"),
        ({"runs": [Run(step="b")]}, {}, "idle", "lanes-at-work"),
        ({"runs": [Run(step="b")], "parallel": 2}, {}, "dispatched", "due"),
        ({"runs": [Run(step="b")], "parallel": 2}, {"is_lane_taken": True}, "idle", "lanes-at-work"),
        ({}, {"in_turn": []}, "complete", "complete-unchecked"),
        ({}, {"in_turn": [], "stands_by": True}, "idle", "no-step-yet"),
        ({"check": "c", "check_is_current": True}, {"in_turn": []}, "last check", "no-step-left"),
        ({"check": "c"}, {"in_turn": [], "has_checked": True}, "last check", "no-step-left"),
        ({"check": "c", "check_is_current": True}, {"in_turn": [], "has_checked": True}, "complete", "complete"),
        (
            {"check": "c", "check_is_current": True, "check_failure": FAILED},
            {"in_turn": [], "has_checked": True},
            "repair",
            "no-step-left",
        ),
        (
            {"check": "c", "check_is_current": True, "check_failure": FAILED},
            {"in_turn": [], "has_checked": True, "has_repaired": True},
            "blocked",
            "check-fails",
        ),
    ],
)
def test_what_a_wake_does(goal, facts, outcome, kind):
    known = Facts(NOW)
    vars(known).update({"in_turn": [Due], **facts})
    decision = decide(Goal.new("g").but(**goal), known, by_timer=True)
    assert (decision.outcome, decision.why.kind) == (outcome, kind)


CHANGED, UNCHANGED, REJECTED = Findings(has_changed=True), Findings(has_changed=False), Findings(rejection=FAILED)
ASKS = {"report": [["blocked", "Why?"]]}


@pytest.mark.parametrize(
    ("run", "summary", "meanwhile", "wanted"),
    [
        ({"claims_done": True}, {}, {}, "done"),
        ({"claims_done": True, "is_stopped": True}, ASKS, {}, "done"),
        ({"claims_done": True, "found": REJECTED}, {}, {}, "rejected"),
        ({"claims_done": True, "found": REJECTED}, {"exit": 75}, {"is_split": True}, "rejected"),
        ({"claims_done": True, "found": REJECTED}, ASKS, {}, "blocked"),
        ({"claims_done": True, "found": REJECTED, "is_stopped": True}, ASKS, {}, "stopped"),
        ({"found": CHANGED}, {}, {"is_dropped": True}, "stopped"),
        ({"found": CHANGED}, {}, {"is_blocked": True}, "blocked"),
        ({"found": Findings(obstacle=cause("other-branch"))}, {}, {}, "blocked"),
        ({}, {"trouble": "login"}, {}, "blocked"),
        ({"exit": 127}, {}, {}, "blocked"),
        ({"exit": 127, "found": CHANGED}, {}, {}, "progress"),
        ({"denied": ["x"], "found": UNCHANGED}, {}, {}, "blocked"),
        ({"denied": ["x"], "found": UNCHANGED}, {"exit": 75}, {}, "deferred"),
        ({"denied": ["x"]}, {}, {}, "fruitless"),
        ({"found": CHANGED}, {"exit": 75}, {"is_split": True}, "split"),
        ({"found": CHANGED}, {"exit": 75}, {}, "deferred"),
        ({"found": REJECTED}, {}, {}, "fruitless"),
    ],
)
def test_what_result_a_run_gets(run, summary, meanwhile, wanted):
    assert result.decide(Run(step="a", **run), Summary(**summary), result.Meanwhile(**meanwhile), True).result == wanted


def version(text):
    return "" if text is None else f"100644 <{text}>"


@pytest.mark.parametrize(
    ("committed", "past", "before", "after", "fate"),
    [
        ("a", [], "a", None, None),
        ("a", [], "a|mine", "a", "erased"),
        ("a", [], "a|mine", "a|theirs", "erased"),
        ("a", [], "a|mine", "b|mine", None),
        ("a|b", [], "a", "a|b", "erased"),
        ("a|b", [], "a", "c", None),
        ("x < 1", [], "x <= 1", "x < 1|y", "erased"),
        (None, [], "", None, "erased"),
        (None, [], "", "filled", None),
        (None, [], "f('a',b)", 'f(|  "a",|  b,|)', None),
        (None, [], "one {|}", "other {|}", "erased"),
        (None, [], "one|two|three", "one|four", "rewritten"),
        ("a", [("run", "own", "a", "a|b")], "a|b", "a", None),
        ("a", [("run", "own", "a|mine", "a|mine|b")], "a|mine|b", "a", "erased"),
        ("a", [("run", "own", "a", "a|b")], "a|b|mine", "a|b", "erased"),
        ("a", [("run", "other", "a", "b")], "b", "a", "erased"),
        ("a", [("run", "other", "a", "b")], "b", "c", None),
        ("b", [("run", "other", "a", "b")], "b", None, "erased"),
        ("a", [("run", "other", "a", None)], None, "a", "erased"),
        ("a", [("run", "other", "a", None), ("run", "own", None, "b")], "b", None, None),
        (None, [("check", "", None, "a")], "a", None, "rewritten"),
        (None, [("check", "", None, "a"), ("check", "", "a", "b")], "b", None, None),
    ],
)
def test_what_counts_as_erased(committed, past, before, after, fate):
    entries = [
        Entry(id="", by=by, step=step, changes={"f": [version(old), version(new)]}) for by, step, old, new in past
    ]
    file = erasure.File("f", [version(before), version(after)], version(committed), entries)

    def read(versions):
        return {each[7:]: each[8:-1].replace("|", "\n").encode() for each in versions if each}

    assert erasure.judge([file], "own", set(), read)[0].get("f") == fate


@pytest.mark.parametrize(
    ("reason", "excused"),
    [
        ("a.txt is old.", ["a.txt"]),
        ("I removed `./a.txt`, and old/b.py.", ["a.txt", "app/old/b.py"]),
        ("data.txt, a.txt.bak and x/a.txt are old", []),
        ("b.py is old", []),
        ("app/old/ is unused", ["app/old/b.py", "app/old/c d"]),
        ("old is unused", []),
        ("c d不再需要", ["app/old/c d"]),
    ],
)
def test_a_reason_excuses_the_files_that_it_names(reason, excused):
    assert list(erasure.excuses(["a.txt", "app/old/b.py", "app/old/c d", "lib/b.py"], [reason], "app")) == excused


@pytest.mark.slow
def test_each_cause_has_a_sentence_that_asks_only_for_its_facts():
    calls = [
        node
        for path in PROJECT.glob("src/assist/goals/**/*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", "") == "cause"
        and isinstance(node.args[0], ast.Constant)
    ]
    assert len(calls) > 50
    for call in calls:
        given = {each.arg for each in call.keywords} | {
            "names",
            "all_names",
            "behind",
            "ending",
            "allow",
            "flags",
            "text",
        }
        asked = {name for _, name, _, _ in string.Formatter().parse(wording._SENTENCES[call.args[0].value]) if name}
        assert None in given or asked <= given, call.args[0].value
