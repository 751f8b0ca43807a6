import json

import pytest

from assist import checklist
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
        (item.title, item.is_open, item.section, item.notes) for item in checklist.items(PLAN.replace("\n", newline))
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
    assert [(item.title, item.notes) for item in checklist.items(text)] == found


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
