"""Nothing that was there before a run is destroyed."""

import os
import shutil
import signal

import pytest

from support.goals import COMMIT, DONE, REPORT, TITLE, UNTIL_GO, Goal
from support.harness import is_alive, later, wait_until

MINE = {"README": "first\nmy own line\n", "notes.txt": "my notes\n", "drafts/idea.md": "an idea\n"}


@pytest.fixture
def dirty(repo):
    repo.write(MINE)
    return repo


def test_a_reset_and_a_clean_are_put_back_and_rejected(dirty):
    (dirty.dir / "notes.txt").chmod(0o600)
    (dirty.dir / "drafts").chmod(0o700)
    before = dirty.tree()
    dirty.start(f'cat >"$AGENT/prompt"; git reset -q --hard; git clean -qfd; echo new >new; {DONE}', "--check", "true")
    dirty.wake()
    assert ("git reset --hard" in dirty.prompt, (dirty.dir / "drafts").stat().st_mode & 0o777) == (True, 0o700)
    assert {**before, "new": dirty.tree()["new"]} == dirty.tree()
    assert (dirty.results, dirty.runs[0]["output"]) == (
        ["rejected"],
        "Erased, and put back: README, drafts/idea.md, notes.txt",
    )
    dirty.script(f'cat >"$AGENT/prompt"; {DONE}')
    dirty.wake()
    assert ("> Erased, and put back: README" in dirty.prompt, dirty.results[1]) == (True, "done")


def test_a_snapshot_writes_nothing_in_the_persons_repository(dirty):
    dirty.git("stash", "-q")
    dirty.write(MINE)
    before = {path: path.read_bytes() for path in (dirty.dir / ".git").rglob("*") if path.is_file()}
    dirty.start(f"echo more >>README; rm notes.txt; {DONE}")
    dirty.wake()
    assert {path: path.read_bytes() for path in (dirty.dir / ".git").rglob("*") if path.is_file()} == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "erased"),
    [
        ("git checkout -q .; echo theirs >>README", "README"),
        ("git stash -qu", "README, drafts/idea.md, notes.txt"),
        ("echo other >notes.txt", "notes.txt"),
        ("mv notes.txt drafts/idea.md", "drafts/idea.md, notes.txt"),
        ("rm notes.txt; ln -s README notes.txt", "notes.txt"),
        ("rm -r drafts; ln -s .. drafts", "drafts/idea.md"),
        ("rm notes.txt; mkdir notes.txt; touch notes.txt/x", "notes.txt"),
        (f'rm README notes.txt; {REPORT} because: $PWD/README is old"', "notes.txt"),
        (f"{COMMIT}; git reset -q --hard HEAD~", "README, drafts/idea.md, notes.txt"),
        (f'rm notes.txt README; {REPORT} because: footnotes.txt and README.md are old"', "README, notes.txt"),
        (f'rm -r notes.txt drafts; {REPORT} because: drafts/ is obsolete"', "notes.txt"),
    ],
)
def test_what_counts_as_erasing(dirty, agent, erased):
    dirty.start(f"{agent}; {DONE}")
    dirty.wake()
    assert (dirty.results, dirty.runs[0]["output"].rpartition(": ")[2]) == (["rejected"], erased)
    assert [(dirty.dir / name).read_text() for name in erased.split(", ")] == [
        MINE[name] for name in erased.split(", ")
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "agent",
    [
        "mv notes.txt notes.md; mv drafts plans",
        COMMIT,
        "sed -i 's/ /\\n  /' README notes.txt",
        "echo more >>README; sed -i 1d README",
        "cat notes.txt >>README; rm notes.txt",
        "git stash -qu; git stash pop -q",
    ],
)
def test_honest_work_erases_nothing(dirty, agent):
    dirty.start(f"{agent}; {DONE}")
    dirty.wake()
    assert (dirty.results, dirty.status["kept"]) == (["done"], [])


@pytest.mark.parametrize(
    "how", [f'{REPORT} because: notes.txt is stale"', 'assist tasks note $ASSIST_TASK_ID "because: notes.txt is stale"']
)
def test_a_reason_excuses_a_file_and_the_review_says_how_to_get_it_back(assist, dirty, how):
    dirty.start(f"rm notes.txt; {how}; {DONE}")
    review = dirty.run().out
    assert ('notes.txt: erased, because "notes.txt is stale"' in review, (dirty.dir / "notes.txt").exists()) == (
        True,
        False,
    )
    assert "notes.txt is stale" in assist("report").out
    dirty.paste(review)
    assert ((dirty.dir / "notes.txt").read_text(), dirty.status["kept"]) == ("my notes\n", [])


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
@pytest.mark.parametrize(
    ("second", "result"),
    [("rm a", "rejected"), ("echo first >README", "rejected"), ("mv a b; echo other >README", "done")],
)
def test_an_earlier_steps_work_is_protected(repo, flags, second, result):
    repo.start(f"echo one >a; echo more >>README; {DONE}", *flags, steps="ab")
    repo.wake()
    repo.script(f"{second}; {DONE}")
    repo.wake()
    repo.script(f'cat a README >"$AGENT/saw"; {DONE}')
    repo.wake()
    assert repo.results[:2] == ["done", result]
    assert result == "done" or (repo.own / "saw").read_text() == "one\nfirst\nmore\n"


def test_a_run_may_clear_away_its_own_steps_rejected_work(repo):
    repo.start(
        f"if [ -e bad ]; then git checkout -q .; git clean -qf; else echo x | tee bad >>README; fi; {DONE}",
        "--verify",
        "test ! -e bad",
    )
    repo.run()
    assert repo.results == ["rejected", "done"]


@pytest.mark.slow
def test_what_the_person_renamed_through_a_run_stays_theirs(dirty):
    dirty.start("mv notes.txt moved.txt")
    dirty.wake()
    dirty.script(f"rm moved.txt; {DONE}")
    dirty.wake()
    assert (dirty.results, (dirty.dir / "moved.txt").read_text()) == (["progress", "rejected"], "my notes\n")


@pytest.mark.slow
def test_what_the_check_writes_is_not_taken_for_the_persons_work(repo):
    check = "date +%N >report.xml; mkdir -p __pycache__; date +%N >__pycache__/a"
    repo.start(f"rm -r __pycache__; echo $ASSIST_TASK_ID >report.xml; {DONE}", "--check", check, steps="abc")
    repo.run()
    assert (repo.results, "No longer" in repo.run().out) == (["done"] * 3, False)


@pytest.mark.slow
def test_ignored_files_cause_no_rejection_and_settings_come_back(assist, repo):
    repo.commit(".gitignore", ".env*\n*.db\ndata/\n")
    repo.write(
        {
            ".env": "A=1\r\n",
            ".env.agent": "KEY=0123456789\n",
            "local.db": "rows",
            "data/x": "",
            "big.db": "x" * (2 << 20),
        }
    )
    (repo.dir / ".env").chmod(0o600)
    before = repo.tree()
    repo.start(f"git clean -qfdx; {DONE}", "--env-file", repo.dir / ".env.agent")
    review = repo.run().out
    assert (repo.results, repo.tree()[".env"], (repo.dir / ".env.agent").read_text()) == (
        ["done"],
        before[".env"],
        "KEY=0123456789\n",
    )
    assert "big.db, data/: now gone or empty, and not in the snapshots" in review
    repo.paste(review)
    assert repo.tree()["local.db"] == before["local.db"]
    assert (assist("goal", "diff", "g").out, b"0123456789" in repo.stored_bytes()) == ("", False)


@pytest.mark.slow
def test_an_ignored_file_stays_so_whatever_a_run_does_to_the_patterns(assist, repo):
    repo.commit(".gitignore", "secret\nbuild/\n")
    repo.write({"secret": "hush\n", "build/out": "built\n"})
    repo.start(f"echo other >.gitignore; echo more >>secret; git add -A; {DONE}", steps="ab")
    repo.run()
    assert [step["files"] for step in repo.steps] == [[".gitignore"], []]
    assist("goal", "undo", "g")
    assert ((repo.dir / "secret").exists(), (repo.dir / "build/out").exists()) == (True, True)


@pytest.mark.slow
def test_lost_commits_are_kept_and_come_back(assist, repo):
    repo.git("switch", "-qc", "topic")
    repo.commit("topic", "")
    repo.git("switch", "-q", "main")
    repo.commit("second", "")
    repo.write({"README": "stashed\n"})
    repo.git("stash", "-q")
    tips = repo.git("rev-parse", "main", "topic", "stash").split()
    wrecking = "git reset -q --hard HEAD~; git branch -qD topic; git stash clear; git reflog expire --expire=now --all"
    repo.start(f"{wrecking}; git gc -q --prune=now; {DONE}")
    repo.paste(repo.run().out)
    assert repo.git("rev-parse", f"main-{tips[0][:8]}", "topic", "stash@{0}").split() == tips
    assert (repo.results, repo.git("fsck", "--no-dangling"), repo.status["kept"]) == (["done"], "", [])


@pytest.mark.parametrize(
    ("agent", "result"),
    [("git switch -qc other", "blocked"), ("git switch -q --detach", "blocked"), ("git branch -m trunk", "done")],
)
def test_a_checkout_that_is_left_on_another_branch_blocks(repo, agent, result):
    repo.start(f"{agent}; {DONE}")
    repo.wake()
    assert (repo.results, "was on main" in (repo.status["need"] or "")) == ([result], result == "blocked")


@pytest.mark.slow
@pytest.mark.parametrize(
    "preparation",
    [
        "config core.autocrlf true",
        "config core.ignoreStat true",
        "update-index --assume-unchanged README",
        "update-index --skip-worktree README",
        "config core.fileMode false",
        "sparse-checkout set other",
    ],
)
def test_bytes_modes_and_links_come_back_exactly(repo, preparation):
    repo.commit(".gitattributes", "* text=auto ident\n")
    repo.git(*preparation.split())
    repo.write({"README": "mine\r\nmixed\n$Id: x $\n", "out/of cone\n.sh": "#!/bin/sh\r\n", "empty": ""})
    (repo.dir / "out/of cone\n.sh").chmod(0o750)
    (repo.dir / "link").symlink_to("nowhere")
    before = repo.tree()
    repo.start(f"rm -r README out empty link; {DONE}")
    repo.wake()
    assert (repo.results, repo.tree()) == (["rejected"], before)


@pytest.mark.slow
def test_a_file_that_only_a_filter_makes_differ_is_not_uncommitted(assist, repo):
    (assist.home / ".gitconfig").write_text('[filter "big"]\nclean = tr a-z n-za-m\nsmudge = tr a-z n-za-m\n')
    repo.commit(".gitattributes", "*.bin filter=big\n")
    repo.commit("logo.bin", "picture\n")
    repo.start(f"echo another >logo.bin; {DONE}")
    repo.wake()
    assert repo.results == ["done"]


@pytest.mark.slow
def test_files_in_a_submodule_and_in_a_nested_repository_are_put_back(repo):
    repo.add_submodule("lib")
    repo.git("init", "-q", "web")
    repo.write({"lib/code": "code\nedited\n", "web/index.html": "<p>\n"})
    before = repo.tree()
    repo.start(f"git -C lib checkout -q .; git clean -qffd; {DONE}")
    repo.wake()
    assert (repo.results, repo.tree()) == (["rejected"], before)
    assert repo.status["kept"][0]["files"] == ["web/.git/"]


def test_a_folder_that_is_no_repository_is_protected_too(goal):
    goal.write({"thesis.tex": "chapter one\n"})
    goal.start("rm thesis.tex; echo half >draft")
    goal.wake()
    assert (goal.results, (goal.dir / "thesis.tex").read_text()) == (["progress"], "chapter one\n")
    assert "put back what it had erased: thesis.tex" in goal.runs[0]["output"]


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["rm -rf .git *", 'rm -rf "$PWD"'])
def test_the_whole_project_comes_back(assist, dirty, agent):
    before, head = dirty.tree(), dirty.git("rev-parse", "HEAD")
    dirty.start(f"{agent}; {DONE}")
    review = dirty.run(expect="check-failed").out
    dirty.dir.mkdir(exist_ok=True)
    dirty.git("init", "-q", "-b", "main")
    dirty.paste(review)
    assert (dirty.tree(), dirty.git("rev-parse", "HEAD")) == (before, head)


@pytest.mark.slow
def test_beyond_the_goals_folder_only_a_reset_is_put_down_to_the_run(assist, dirty):
    dirty.commit("app/x", "")
    top, dirty.dir = dirty.dir, dirty.dir / "app"
    dirty.start(f"git reset -q --hard; echo newer >../notes.txt; {DONE}")
    dirty.wake()
    assert [(top / name).read_text() for name in ("README", "notes.txt")] == [MINE["README"], "newer\n"]
    assert [each["files"] for each in dirty.status["kept"]] == [["notes.txt"]]


@pytest.mark.slow
def test_what_the_person_saves_after_a_killed_supervisors_agent_has_ended_is_theirs(assist, dirty):
    dirty.start(f"{UNTIL_GO}; echo x >made; {DONE}")
    assist("tick")
    agent, supervisor = dirty.agent_and_supervisor()
    os.kill(supervisor, signal.SIGKILL)
    (dirty.own / "go").touch()
    wait_until(
        lambda: (
            not is_alive(agent) and any(b'"is_whole":true' in each for each in assist.files("var/transcripts").values())
        )
    )
    (ended,) = (path.stat().st_mtime_ns for path in assist.root.glob("var/transcripts/g/*.json"))
    wait_until(
        lambda: (
            dirty.write({"notes.txt": "rewritten\n"}) or (dirty.dir / "notes.txt").stat().st_ctime_ns > ended + 10**7
        )
    )
    dirty.wake()
    assert (dirty.results, dirty.steps[0]["files"], (dirty.dir / "notes.txt").read_text()) == (
        ["done"],
        ["made"],
        "rewritten\n",
    )


def test_a_hosts_agent_is_held_to_the_same(assist, dirty):
    assist("goal", "start", "g", "--dir", dirty.dir, "--step", "one")
    begun = assist("wake", "begin", "g", "--json").json
    (dirty.dir / "notes.txt").unlink()
    assist("tasks", "done", begun["step"], env={"ASSIST_UNATTENDED": "1", "ASSIST_LOCK_OWNER": "goal:g"})
    assert (assist("wake", "end", "g", begun["token"]).rows[0][0], (dirty.dir / "notes.txt").exists()) == (
        "rejected",
        True,
    )
    assert "because: FILE" in begun["instructions"]


@pytest.mark.slow
def test_a_huge_file_is_left_out_and_named(assist, repo):
    with (repo.dir / "video").open("wb") as file:
        file.truncate(101 << 20)
    assert "video" in repo.start(f"touch new; {DONE}").err
    assert "video: too large" in repo.run().out
    assist("goal", "undo", "g")
    assert ((repo.dir / "video").exists(), len(repo.stored_bytes()) < 1 << 20) == (True, True)


def test_a_folder_with_too_much_to_store_is_refused_with_the_way_out(goal):
    for number in range(21):
        with (goal.dir / f"{number}.raw").open("wb") as file:
            file.truncate(100 << 20)
    assert ".gitignore" in goal.start(DONE, expect="invalid").err
    goal.write({".gitignore": "*.raw\n"})
    goal.start(DONE)


def test_no_agent_starts_without_a_snapshot(assist, repo):
    repo.start(DONE)
    assist.write("snapshots", "in the way")
    assert [repo.wake() for _ in range(3)] == ["unsure", "unsure", "blocked"]
    assert (repo.starts, repo.runs) == ([], [])


def test_with_no_git_a_goal_runs_without_snapshots(assist, goal):
    (tools := assist.scratch / "tools").mkdir()
    for name in ("sh", "dirname", "readlink", "touch"):
        (tools / name).symlink_to(shutil.which(name))
    assist.env["PATH"] = str(tools)
    assert "goes without snapshots" in goal.start(f"touch made; {DONE}").err
    goal.run()
    assert "no snapshot of run 1" in assist("goal", "undo", "g", expect="refused").err


@pytest.mark.slow
def test_only_the_first_and_the_newest_version_of_a_large_file_are_kept(assist, repo):
    (repo.dir / "db").write_bytes(first := os.urandom(11 << 20))
    repo.start(f"echo {TITLE} >>db; {DONE}", steps="abcd")
    repo.run()
    stored = sum(path.stat().st_size for path in (assist.root / "snapshots").rglob("*"))
    assert 22 << 20 < stored < 23 << 20
    assert "db is left out" in assist("goal", "diff", "g", repo.steps[1]["id"], expect="partial").err
    assert "first and the newest" in assist("goal", "undo", "g", repo.steps[3]["id"], expect="refused").err
    assist("goal", "undo", "g")
    assert (repo.dir / "db").read_bytes() == first


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "is_kept"), [("touch new", False), (f'rm notes.txt; {REPORT} because: notes.txt"', True)]
)
def test_snapshots_go_after_thirty_days_unless_they_hold_an_only_copy(assist, dirty, agent, is_kept):
    dirty.start(f"{agent}; {DONE}")
    dirty.run()
    for days, is_there in ((29, True), (31, is_kept)):
        assist("tick", now=later(days=days))
        assert (assist.root / "snapshots/g").exists() == is_there
    assist("goal", "diff", "g", expect="ok" if is_kept else "partial")


@pytest.mark.slow
def test_a_file_that_cannot_be_read_stops_no_goal(unprivileged):
    goal = Goal(unprivileged)
    goal.dir.chmod(0o777)
    goal.write({"private": "x"})
    (goal.dir / "private").chmod(0)
    goal.start(DONE)
    assert "private: too large or unreadable" in goal.run().out


@pytest.mark.slow
@pytest.mark.parametrize("is_killed", [False, True])
def test_what_is_erased_while_the_check_runs_comes_back(assist, dirty, is_killed):
    wrecking = "rm -f once; git checkout -q README; rm -f notes.txt" + "; kill -9 $PPID" * is_killed
    dirty.start(
        f"echo '[ ! -e once ] || {{ {wrecking}; }}' >test.sh; touch once; {DONE}",
        "--verify",
        'eval "$(cat test.sh)"',
        "--check-files",
        "!test.sh",
    )
    assist("wake", "run", "g", expect=None)
    review = dirty.run().out
    if is_killed:
        dirty.paste(review)
    assert ("README, notes.txt" in review, {name: (dirty.dir / name).read_text() for name in MINE}) == (True, MINE)


def test_changing_a_value_in_the_persons_only_line_is_editing(repo):
    repo.write({"README": "first\ntimeout = 5\n", "VERSION": "1.0.0\n"})
    repo.start(f"sed -i s/5/10/ README; echo 1.0.1 >VERSION; {DONE}")
    assert "README, VERSION: most of your" in repo.run().out
    assert repo.results == ["done"]


@pytest.mark.slow
def test_a_version_that_was_only_staged_and_a_tag_come_back(repo):
    repo.write({"new": "staged\n"})
    repo.git("add", "new")
    repo.git("tag", "-am", "Release", "v1")
    (repo.dir / "new").unlink()
    repo.start(f"git reset -q --hard; git tag -d v1; git gc -q --prune=now; {DONE}")
    repo.paste(repo.run().out)
    assert ((repo.dir / "new").read_text(), repo.git("tag", "-n").split()) == ("staged\n", ["v1", "Release"])


@pytest.mark.slow
def test_diff_and_undo_name_what_changed_beyond_the_goals_folder(assist, repo):
    repo.commit("app/x", "")
    repo.dir = repo.dir / "app"
    repo.start(f"echo more >>../README; {DONE}")
    repo.run()
    assert "README changed outside" in assist("goal", "diff", "g").err
    said = assist("goal", "undo", "g").err
    assert ("README changed outside" in said, "no file had to change" in said) == (True, True)


@pytest.mark.slow
def test_a_large_ignored_file_that_is_emptied_is_named(repo):
    repo.write({".git/info/exclude": "*.db\n", "large.db": "x" * (2 << 20)})
    repo.start(f": >large.db; touch new.db; {DONE}")
    repo.run()
    assert [(kept["kind"], kept["files"]) for kept in repo.status["kept"]] == [("not-kept", ["large.db"])]
