"""`stored/` has what releases wrote. It must keep opening, so it is never edited.

`0.1.0` is a root. `0.1.0-home` is a whole home folder, /srv/example, in the middle of a night: a supervisor was killed
after its agent had reported, and a host's agent holds its claim.

`0.2.0-home.tar.gz` is such a home with four goals and their repositories. In `plain`, a checkout, and in `working`, on
a branch, the supervisor was killed during the second run on the second step. In `verifying` it was killed during that
run's check, and `asking` waits for an answer with its worktree in place.
"""

import json
import shutil
import subprocess

import pytest

from support.harness import NOW, PROJECT, Assist, later, lines_of, wait_until


@pytest.mark.slow
def test_a_root_of_0_1_0_opens_whole(assist):
    shutil.copytree(PROJECT / "tests/stored/0.1.0", assist.root)
    verdicts = {row["title"]: (row["verdict"], row["reason"]) for row in assist.verdicts().values()}
    assert verdicts == {"On an event": ("due", "event"), "A check": ("due", "retry")}
    assert assist("patrol", "log", "--columns", "result,exit,output").rows == [["failed", "1", "no"]]
    assert assist("lock", "list").rows == [["me", "claim", NOW, "docs"]]
    assert assist("goal", "log", "g", "--columns", "title,result").rows == [["one", "done"]]
    assert [assist("wake", "run", "g").rows[0][0] for _ in range(2)] == ["dispatched", "complete"]


@pytest.fixture
def upgraded(tmp_path, archive, python):
    """The old home with the new archive copied in, and nothing else installed again."""
    assist = Assist(tmp_path / "home/bin", tmp_path)
    shutil.copytree(PROJECT / "tests/stored/0.1.0-home", assist.home, dirs_exist_ok=True)
    for path in filter(lambda path: path.is_file(), assist.home.rglob("*")):
        text = path.read_text("utf-8").replace("/srv/example", str(assist.home))
        path.write_text(text.replace("/usr/bin/python3", python), "utf-8")
        path.chmod(0o700)
    shutil.copy(archive, assist.bin)
    assist.root, assist.env["ASSIST_HOME"] = assist.home / ".assist", None
    return assist


def test_its_tasks_events_and_histories_are_as_they_were(upgraded):
    before = upgraded.files("tasks")
    verdicts = {row["title"]: row["reason"] or row["verdict"] for row in upgraded.verdicts().values()}
    assert verdicts == {
        "Merged": "event",
        "Not merged": "waiting",
        "Errors": "waiting",
        "寫週報": "waiting",
        "Edited by hand": "clock",
        "Passes": "waiting",
        "Fails": "retry",
    }
    runs = upgraded("patrol", "log", "--columns", "result,exit,output").rows
    assert sorted(runs) == [["failed", "3", "broken"], ["passed", "0", "fine"]]
    assert upgraded.files("tasks") == before
    (upgraded.root / "state/wp/docs.lock").unlink()
    assert upgraded("due", "events", "--columns", "name,subject").rows == [["wp-merged", "docs.lock"]]


def test_keys_added_by_hand_survive_a_change(upgraded):
    (task,) = (row[0] for row in upgraded("tasks", "list", "--columns", "id,title").rows if row[1] == "Edited by hand")
    upgraded("tasks", "fail", task)
    assert "# ask first\npriority=H\nafter=lunch\ntags=a b\nowner=someone\n" in upgraded.path(task).read_text()


def test_its_claims_still_hold(upgraded):
    assert sorted(upgraded("lock", "list", "--columns", "owner").out.split()) == ["goal:hosted", "team/a.b"]
    upgraded("lock", "claim", "other", "--domains", "docs", expect="busy")
    upgraded("lock", "release", "team/a.b")
    upgraded("tasks", "done", upgraded("goal", "status", "hosted", "--json").json["steps"][0]["id"])
    assert upgraded("wake", "end", "hosted", "d138b3fa83e2").rows[0][0] == "done"
    assert upgraded("lock", "list").out == ""


def test_its_goal_goes_on_from_the_report_that_was_not_yet_read(upgraded):
    assert [upgraded("wake", "run", "night").rows[0][0] for _ in range(3)] == ["dispatched", "dispatched", "complete"]
    titles = ["One", "Two", "Reported in flight", "Three"]
    assert upgraded("goal", "log", "night", "--columns", "title,result").rows == [[each, "done"] for each in titles]


def test_its_wiki_page_keeps_its_name(upgraded):
    wiki, author = upgraded.scratch / "wiki.git", "-c user.name=test -c user.email=test@example.invalid"
    script = f"git init -q --bare {wiki} && git init -q && git {author} commit -q --allow-empty -m first"
    subprocess.run(f"{script} && git push -q {wiki} HEAD", shell=True, cwd=upgraded.home / "hosted", check=True)
    page = json.loads((upgraded.root / "wiki.json").read_text())["page"]
    assert upgraded("sync", "--remote", wiki, "--page", "keep", "--json").json["page"] == page


def test_the_hook_and_the_timer_script_that_it_installed_work(upgraded):
    def run(command, stdin=""):
        options = {"env": upgraded.environment(later(hours=1)), "capture_output": True, "text": True, "check": True}
        return subprocess.run(command, shell=True, input=stdin, **options).stdout

    hooks = json.loads((upgraded.home / ".claude/settings.json").read_text())["hooks"]
    assert "Merged" in run(hooks["SessionStart"][0]["hooks"][0]["command"], '{"hook_event_name": "SessionStart"}')
    upgraded("goal", "pause", "night")
    run(f"sh {upgraded.root}/var/tick.sh")
    wait_until(lambda: upgraded("patrol", "log", "--columns", "result").out.count("passed") == 2)


@pytest.fixture
def home_of_0_2_0(assist):
    subprocess.run(
        ["tar", "-xzmf", PROJECT / "tests/stored/0.2.0-home.tar.gz", "--no-same-owner"], cwd=assist.home, check=True
    )
    for path in filter(lambda path: path.is_file(), assist.home.rglob("*")):
        if b"/srv/example" in (data := path.read_bytes()):
            path.write_bytes(data.replace(b"/srv/example", bytes(assist.home)))
    assist.root, assist.env["ASSIST_HOME"] = assist.home / ".assist", None
    return assist


def git(assist, name, *words):
    return subprocess.run(
        ["git", *words], cwd=assist.home / name, capture_output=True, text=True, check=True
    ).stdout.split()


def test_a_goal_of_0_2_0_opens_whole(home_of_0_2_0):
    assist, before = home_of_0_2_0, home_of_0_2_0.files("goals")
    first, second, _ = assist("goal", "status", "working", "--json").json["steps"]
    assert (first["verified"], first["files"], first["commits"]) == (
        True,
        ["One"],
        git(assist, "working", "rev-parse", "assist/working"),
    )
    assert (second["result"], second["kept_on"]) == ("rejected", f"assist/working@{second['id']}")
    assert assist("goal", "log", "plain", "--columns", "result,output").rows == [
        ["done", "-"],
        ["rejected", "FAILED test_bad"],
        ["unjudged", "-"],
    ]
    review = assist("goal", "status", "asking").out
    assert ("“wrote One”" in review, "Which port?" in review, "goal answer asking" in review) == (True, True, True)
    assert assist.files("goals") == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plain", "working", "verifying", "asking"])
def test_a_goal_of_0_2_0_carries_on_and_runs_nothing_twice(home_of_0_2_0, name):
    assist, titles = home_of_0_2_0, ["One", "Ask"] if name == "asking" else ["One", "Two", "Three"]
    starts, set_ups = (len(lines_of(assist.home / each)) for each in ("starts", "set-ups"))
    if name == "asking":
        assist("goal", "answer", name, "80")
    review = assist("goal", "run", name).out
    assert (lines_of(assist.home / "starts")[starts:], len(lines_of(assist.home / "set-ups"))) == (
        [f"{name} {titles[-1]}"],
        set_ups + (name != "plain"),  # for the last check, in a fresh folder
    )
    goal = assist("goal", "status", name, "--json").json
    assert [(step["verified"], step["files"][:1]) for step in goal["steps"]] == [(True, [title]) for title in titles]
    assert goal["runs"] == len(titles) + 1
    assert f"+{titles[-1]}" in assist("goal", "diff", name, goal["steps"][-1]["id"]).out
    assert "no snapshot" in assist("goal", "diff", name, expect="partial").err
    if name != "plain":
        assert git(assist, name, "log", "--reverse", "--format=%s", f"main..assist/{name}") == titles
        assert git(assist, name, "diff", "--name-only", "main", f"assist/{name}") == sorted(titles)
        assert (len(git(assist, name, "worktree", "list")), git(assist, name, "branch", "--list", "*@*")) == (3, [])
        assert ("agents.log" in review) == (assist.root / f"worktrees/{name}.1").exists() == (name == "working")


def test_dropping_a_goal_of_0_2_0_removes_its_worktree(home_of_0_2_0):
    home_of_0_2_0("goal", "drop", "asking")
    assert (
        len(git(home_of_0_2_0, "asking", "worktree", "list")),
        list(home_of_0_2_0.root.glob("worktrees/asking*")),
    ) == (3, [])
