import json

import pytest

from assist.checklist import Checklist
from support.goals import DONE

PLAN = """\
# Plan

- [x] Already done
  - [ ] Left over
- [ ] Write the parser
  Use the grammar:

      a := b
  - [ ] a detail
* [ ] Test
<!--
- [ ] Commented out
-->
```
- [ ] An example
```

Later
-----
1. [ ] Test
- [link](https://example.com)
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_checklist_as_people_write_it(newline):
    assert [
        (item.title, item.is_open, item.section, item.notes) for item in Checklist(PLAN.replace("\n", newline)).items
    ] == [
        ("Already done", False, 1, ""),
        ("Left over", True, 1, ""),
        ("Write the parser", True, 1, "Use the grammar:\n\n    a := b\n- [ ] a detail"),
        ("Test", True, 1, ""),
        ("Test", True, 2, ""),
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("- [ ] A\n  ```sh\n  make\n- [ ] B", [("A", "```sh\nmake"), ("B", "")]),
        ("- [ ] A\n - [ ] B", [("A", ""), ("B", "")]),
        ("- [ ] A\nsecond half\n\nProse\n- [ ] B", [("A", "second half"), ("B", "")]),
        ("- [ ] A\n- plain\n### [ ] B", [("A", ""), ("B", "")]),
    ],
)
def test_a_slip_loses_no_item_and_no_text(text, found):
    assert [(item.title, item.notes) for item in Checklist(text).items] == found


def test_a_plan_gives_steps_with_notes_and_again_only_what_is_new(assist, goal):
    (plan := assist.scratch / "PLAN.md").write_text("\ufeff" + PLAN)
    goal.start(f"cat >prompt; {DONE}", "--plan", plan, steps=())
    assert [goal.wake(), goal.wake()] == ["dispatched"] * 2
    assert "> Use the grammar:\n>\n>     a := b" in goal.prompt
    assert plan.read_text() == "\ufeff" + PLAN
    assist("goal", "pause", "g")
    plan.write_text(PLAN.replace("* [ ] Test", "* [x] Test") + "- [ ] Ship\n")
    assist("goal", "start", "g", "--plan", plan)
    assert [step["title"] for step in goal.steps] == ["Left over", "Write the parser", "Test", "Test", "Ship"]


def test_the_open_stories_of_a_prd_are_steps(assist, goal):
    story = {
        "id": "US-2",
        "title": "Log in",
        "description": "As a user",
        "acceptanceCriteria": ["It works"],
        "passes": False,
    }
    (assist.scratch / "prd.json").write_text(json.dumps({"userStories": [{"title": "Old", "passes": True}, story]}))
    goal.start("cat >prompt", "--plan", "prd.json", steps=())
    goal.wake()
    assert [step["title"] for step in goal.steps] == ["Log in"]
    assert "> As a user\n>\n> Acceptance criteria:\n> - It works" in goal.prompt


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("p.md", "- just a list", "no item"),
        ("p.md", "- [x] done", "nothing to do"),
        ("p.md", "- [ ] x\n" * 1001, "may have 1000"),
        ("prd.json", "{", "not valid JSON"),
        ("prd.json", '{"userStories": [{"id": 1}]}', "story 1"),
    ],
    ids=range(5),
)
def test_a_bad_plan_starts_nothing(assist, goal, name, text, cause):
    (assist.scratch / name).write_text(text)
    assert cause in goal.start(DONE, "--plan", name, steps=(), expect="invalid").err
    assert assist("goal", "status").out == ""


def test_an_agent_is_told_its_heading_and_what_else_the_plan_says(assist, goal):
    text = (
        "# Plan\nNever touch the schema.\n<!-- aside -->\n## Backend\n- [ ] Add tests\n## Frontend\n- [ ] Add tests\n"
    )
    (assist.scratch / "PLAN.md").write_text(text)
    goal.start(f"cat >prompt; {DONE}", "--plan", "PLAN.md", steps=())
    for heading in ("Backend", "Frontend"):
        goal.wake()
        assert f'it stands under "{heading}"' in goal.prompt
        assert ("> Never touch the schema." in goal.prompt, "aside" in goal.prompt) == (True, False)


@pytest.mark.parametrize("rest", ["- [~] b", "> - [ ] b", "```\n- [ ] b", "<!--\n- [ ] b"])
def test_an_open_box_that_gives_no_step_is_named(assist, goal, rest):
    (assist.scratch / "PLAN.md").write_text(f"- [ ] a\n- [ ] ~~given up~~ (not needed)\n\n{rest}\n")
    said = goal.start(DONE, "--plan", "PLAN.md", steps=()).err
    assert f"no step for line {4 + rest.count(chr(10))}, since" in said
    assert [step["title"] for step in goal.steps] == ["a"]


def test_a_plan_that_is_given_again_says_which_edits_it_leaves(assist, goal):
    (plan := assist.scratch / "PLAN.md").write_text("- [ ] A\n- [ ] B\n")
    goal.start(DONE, "--plan", plan, steps=())
    assist("goal", "pause", "g")
    plan.write_text("- [ ] First\n- [ ] A\n- [x] B\n")
    said = assist("goal", "start", "g", "--plan", plan).err
    assert "adds 1 step at the end" in said
    assert f"`assist tasks close {goal.steps[1]['id']}`" in said


@pytest.mark.parametrize(
    ("text", "open_ones"),
    [
        ("- [ ] ~~a~~\n  - [ ] b\n  - [ ] c\n- [ ] d", ["d"]),
        ("## ~~Cancelled~~\n- [ ] a\n## Next\n- [ ] b", ["b"]),
        ("- ~~Later~~\n  - [ ] a\n- Now\n  - [ ] b", ["b"]),
        ("- [ ] ~~YAML~~ TOML support", ["~~YAML~~ TOML support"]),
    ],
)
def test_what_lies_under_struck_out_text_is_given_up_too(text, open_ones):
    assert [item.title for item in Checklist(text).items if item.is_open] == open_ones


def given_again(assist, goal, first, second, name="PLAN.md", wakes=0):
    """What the second start says."""
    (assist.scratch / "PLAN.md").write_text(first)
    goal.start(f"cat >prompt; {DONE}", "--plan", "PLAN.md", steps=())
    for _ in range(wakes):
        goal.wake()
    assist("goal", "pause", "g")
    (assist.scratch / name).write_text(second)
    return assist("goal", "start", "g", "--plan", name).err


@pytest.mark.parametrize(
    ("second", "steps"),
    [
        ("# UI\n- [ ] Test\n# API\n- [x] Test", 2),
        ("# API\n- Server\n  - [ ] Test\n- Client\n  - [ ] Test", 2),
        ("# Renamed\n- [ ] Test", 1),
    ],
)
def test_an_item_is_known_by_its_place_unless_it_was_moved(assist, goal, second, steps):
    given_again(assist, goal, "# API\n- [ ] Test", second, wakes=1)
    assert len(goal.steps) == steps


def test_new_text_under_an_item_reaches_its_agent_or_is_said_not_to(assist, goal):
    said = given_again(assist, goal, "- [ ] A\n- [ ] B", "- [ ] A\n  - [ ] GET\n- [ ] B\n  - [ ] DELETE", wakes=1)
    goal.wake()
    assert ('"A" is closed, so its new text' in said, "> - [ ] DELETE" in goal.prompt) == (True, True)


def test_each_step_is_told_what_its_own_plan_says(assist, goal):
    given_again(assist, goal, "Rule one.\n\n- [ ] a", "Rule two.\n\n- Part\n  - [ ] b", name="OTHER.md")
    for told, untold in (("Rule one", "Rule two"), ('under "Part"', "Rule one")):
        goal.wake()
        assert (told in goal.prompt, untold in goal.prompt) == (True, False)


def test_all_that_a_prd_says_of_the_work_reaches_the_agent(assist, goal):
    story = {"title": "Log in", "acceptanceCriteria": [{"text": "It works"}], "technicalNotes": "Use OAuth"}
    (assist.scratch / "prd.json").write_text(json.dumps({"description": "A shop", "userStories": [story]}))
    goal.start("cat >prompt", "--plan", "prd.json", steps=())
    goal.wake()
    for said in ("> A shop", '> - {"text": "It works"}', "> technicalNotes: Use OAuth"):
        assert said in goal.prompt


def test_a_box_that_gives_no_step_is_named(assist, goal):
    (plan := assist.scratch / "PLAN.md").write_text("- [ ] a\n- [ ]\n  b\n- [!] c\n- [>] d\n- [1](link)\n")
    assert "no step for line 2, 4, 5, since" in goal.start(":", "--plan", plan, steps=()).err


@pytest.mark.slow
def test_a_secret_in_what_a_person_gives_is_stored_nowhere(assist, repo):
    (env := repo.own / "env").write_text("KEY=sesame-1234\n")
    text = "Log in with sesame-1234.\n# {}\n- [ ] Try sesame-1234\n  The key is sesame-1234.\n"
    (plan := repo.own / "PLAN.md").write_text(text.format("About sesame-1234"))
    flags = ("--branch", "--plan", plan, "--env-file", env, "--objective", "Retire sesame-1234")
    assert "is masked" in repo.start(f"date +%N >made; {DONE}", *flags, steps=["Revoke sesame-1234"]).err
    repo.wake()
    assist("goal", "pause", "g")
    plan.write_text(text.format("Moved"))
    assist("goal", "start", "g", "--plan", plan)
    assert [step["title"] for step in repo.steps] == ["Try ***", "Revoke ***"]
    assert repo.git("log", "-1", "--format=%s", "assist/g") == "Try ***"
    assert [name for name, content in assist.files().items() if "sesame" in repr(content)] == []


@pytest.mark.slow
def test_an_objective_is_not_done_again_because_it_is_masked_now(assist, goal):
    goal.start(DONE, "--objective", "Retire sesame-1234", steps=())
    goal.run()
    assist("goal", "start", "g", "--env-file", assist.write("env", "KEY=sesame-1234\n"))
    goal.run()
    assert goal.results == ["done"]


@pytest.mark.slow
@pytest.mark.parametrize("item", ["Use sesame-1234", "Log in\n  with sesame-1234"])
def test_a_secret_that_was_stored_before_it_was_known_is_named_and_spreads_no_further(assist, repo, item):
    (plan := repo.own / "PLAN.md").write_text(f"# About sesame-1234\n- [ ] {item}\n")
    repo.start(f"touch made; {DONE}", "--branch", "--plan", plan, steps=())
    assist("goal", "pause", "g")
    said = assist("goal", "start", "g", "--env-file", assist.write("env", "KEY=sesame-1234\n")).err
    assert f"step {repo.steps[0]['id']} was stored with a value that is masked now" in said
    repo.wake()
    assert "sesame" not in repo.git("log", "assist/g") + (assist.root / "goals/g.json").read_text()


def test_a_new_key_is_no_change_of_the_plan(assist, goal):
    (plan := goal.own / "PLAN.md").write_text("# About sesame-1234\n- [ ] one\n")
    goal.start(DONE, "--plan", plan, "--env-file", assist.write("env", "KEY=sesame-1234\n"), steps=())
    goal.run()
    assist.write("env", "KEY=barley-5678\n")
    assert "counts for nothing" not in assist("goal", "start", "g", "--plan", plan).err


@pytest.mark.slow
def test_an_item_that_differs_from_an_old_one_only_in_a_secret_is_new(assist, goal):
    env = assist.write("env", "A=sesame-1001\nB=sesame-1002\n")
    goal.start(DONE, "--plan", assist.write("PLAN.md", "- [ ] Revoke sesame-1001\n"), "--env-file", env, steps=())
    goal.run()
    assist("goal", "start", "g", "--plan", assist.write("PLAN.md", "- [ ] Revoke sesame-1002\n"))
    assert [step["title"] for step in goal.steps] == ["Revoke ***"] * 2


@pytest.mark.parametrize(("line", "heading"), [("# Learn C#", "Learn C#"), ("## Learn C# ##", "Learn C#"), ("# #", "")])
def test_only_hashes_that_stand_apart_close_a_heading(line, heading):
    assert Checklist(f"{line}\n- [ ] a\n").items[0].heading == heading


@pytest.mark.slow
def test_a_dropped_goal_says_how_to_get_its_steps_back(assist, goal):
    goal.start(DONE, "--plan", plan := assist.write("PLAN.md", "- [ ] a\n"), steps=())
    assist("goal", "drop", "g")
    assert "assist tasks reopen" in assist("goal", "start", "g", "--plan", plan, expect="invalid").err
    assist("tasks", "reopen", goal.steps[0]["id"])
    assist("goal", "start", "g")
    assert goal.wake() == "dispatched"
