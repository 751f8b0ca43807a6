"""todo.txt, Markdown and Beads."""

from support.harness import NOW
from support.transfers import bring, by_title, lines_of_json, listed, notes_of

TODO = """\
(A) 2026-12-01 Call +Family about it @phone due:2027-01-08
x 2027-01-02 2026-12-30 Paid pri:B
X (b) 2+2 at https://example.com:80/a t:shirt
(G) Later t:2027-02-01 due:soon
Rent rec:+1m due:2027-02-01
Plants rec:3d
"""
CHECKLIST = """\
# Release
- [ ] Write *it*
  with care
  - [x] Draft
  - [ ] Polish

  ## 2027-01-01T00:00:00Z boss
- [-] Not this
```
- [ ] An example
```
"""


def test_todo_txt(assist):
    assert "2 tasks with a note" in bring(assist, "todo.txt", TODO, env={"TZ": "Asia/Taipei"}).err
    call, paid, plain, later, rent, plants = listed(assist)
    assert (call["title"], call["priority"], call["tags"]) == ("Call +Family about it", "0", "Family @phone")
    assert (call["created"], call["due"]) == ("2026-11-30T16:00:00Z", "2027-01-08T15:59:59Z")
    assert (paid["title"], paid["priority"], paid["closed"]) == ("Paid", "1", "2027-01-01T16:00:00Z")
    assert (plain["title"], plain["state"]) == ("X (b) 2+2 at https://example.com:80/a t:shirt", "pending")
    assert (later["priority"], later["not_before"]) == ("4", "2027-01-31T16:00:00Z")
    assert "priority: G\n    due: soon" in notes_of(assist, later)
    assert (rent["recur"], rent["tz"], rent["due"]) == ("rrule:FREQ=MONTHLY;INTERVAL=1", "Asia/Taipei", None)
    assert (rent["trigger"], plants["recur"]) == ("at:2027-01-31T16:00:00Z", "every:3d")


def test_markdown(assist):
    bring(assist, "TODO.md", CHECKLIST)
    write, draft, *_ = tasks = listed(assist)
    assert [(each["title"], each.get("closed_as")) for each in tasks] == [
        ("Write *it*", None),
        ("Draft", "finished"),
        ("Polish", None),
        ("Not this", "dropped"),
    ]
    assert "with care" in notes_of(assist, write)
    assert "\n## 2027-01-01" not in notes_of(assist, write)
    assert "heading: Release\n    part of: Write *it*" in notes_of(assist, draft)


def test_two_checklists_may_say_the_same(assist):
    assert [len(bring(assist, name, "- [ ] Test\n").rows) for name in ("a.md", "b.md", "a.md")] == [1, 1, 0]


def test_beads(assist):
    def issue(name, status="open", links=(), **more):
        dependencies = [{"issue_id": name, "depends_on_id": other, "type": how} for how, other in links]
        made = "2026-03-18T15:49:54.444132789+01:00"
        return {"id": name, "title": name, "status": status, "created_at": made, "dependencies": dependencies, **more}

    comment = {"author": "ann", "text": "Seen\ntwice", "created_at": "2026-04-01T00:00:00Z"}
    issues = lines_of_json(
        issue(
            "bug", priority=0, issue_type="bug", labels=["needs review"], description="It\nfails", comments=[comment]
        ),
        issue("epic", links=[("blocks", "bug"), ("blocks", "part")]),
        issue("part", links=[("parent-child", "epic")], external_ref="gh-9"),
        issue("held", "in_progress", assignee="bob", updated_at=NOW),
        issue("iced", "deferred"),
        issue("over", "closed", closed_at="2026-05-01T00:00:00Z", close_reason="Shipped"),
        issue("gone", "tombstone"),
        {"_type": "memory", "key": "k", "value": "v"},
    )
    assert "from line 8 on" in bring(assist, "app/.beads/issues.jsonl", issues).err
    bug, epic, part, held, iced, over, gone = listed(assist)
    assert (bug["priority"], bug["tags"], bug["created"]) == ("0", "needs-review bug", "2026-03-18T14:49:54Z")
    assert bug["repo"] == str(assist.scratch.resolve() / "app")
    assert "It\n    fails\n\n## 2026-04-01T00:00:00Z ann\n    Seen" in notes_of(assist, bug)
    assert (epic["after"], part["after"]) == (f"{bug['id']} {part['id']}", bug["id"])
    assert "parent-child: epic\n    external_ref: gh-9" in notes_of(assist, part)
    assert (held["owner"], held["claimed"], iced["state"]) == ("bob", NOW, "paused")
    assert (over["closed"], gone["closed_as"]) == ("2026-05-01T00:00:00Z", "dropped")

    bring(assist, "issues.jsonl", lines_of_json(issue("bug", title="another project's", created_at=NOW)))
    assert by_title(assist)["another project's"]["repo"] is None


def test_quoted_and_wrapped_items(assist):
    text = "> - [ ] quoted\n> > - [ ] twice\n\n- [ ] a long\n  title\n  > said\n  > - [ ] under\n"
    assert [row[2] for row in bring(assist, "a.md", text).rows] == ["quoted", "twice", "a long", "under"]
    assert "title\n    > said" in notes_of(assist, by_title(assist)["a long"])
