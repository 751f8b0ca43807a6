"""A lane's own repository, and git as people really have it."""

import itertools
import os
import shutil
import subprocess

import pytest

from support.goals import COMMIT, DONE, REPORT, TITLE
from support.harness import NOBODY

pytestmark = pytest.mark.slow


def files(repo, branch="assist/g"):
    return repo.git("ls-tree", "-r", "--name-only", branch).splitlines()


def git_version(repo):
    return tuple(map(int, repo.git("--version").split()[2].split(".")[:2]))


def test_a_lane_cannot_touch_the_persons_branches_or_stash(repo):
    repo.git("branch", "topic")
    repo.git("tag", "v1")
    repo.write({"README": "stashed\n"})
    repo.git("stash", "-q")
    before = repo.git("for-each-ref", "refs/heads/main", "refs/heads/topic", "refs/tags", "refs/stash")
    agent = "git describe --tags >tag; git stash -q; git stash pop -q; git stash clear; git branch -qD topic main; git tag -d v1"
    repo.start(f"{agent}; {DONE}", "--branch")
    repo.run()
    assert repo.git("for-each-ref", "refs/heads/main", "refs/heads/topic", "refs/tags", "refs/stash") == before
    assert (repo.git("show", "assist/g:README", "assist/g:tag"), len(repo.git("worktree", "list").splitlines())) == (
        "first\nv1",
        1,
    )


@pytest.mark.parametrize(
    ("agent", "kept"),
    [
        ("echo work >>README; git -c user.name=a -c user.email=a@b stash -q", ".git/refs/stash"),
        (f"git switch -qc side; touch work; {COMMIT}; git switch -q --detach HEAD~", ".git/refs/heads/side"),
        (f"git switch -qc side; touch work; {COMMIT}; mkdir __pycache__; touch __pycache__/a", ""),
    ],
)
def test_a_lane_stays_for_work_that_an_agent_has_put_aside_but_not_for_a_cache(assist, repo, agent, kept):
    repo.commit(".gitignore", "__pycache__/\n")
    repo.start(f"{agent}; {DONE}", "--branch")
    assert kept in repo.run().out
    assert (assist.root / "worktrees/g.1").exists() == bool(kept)


def test_a_repository_that_an_agent_makes_outlasts_goal_drop(assist, repo):
    repo.start(f"git init -q web; cd web; echo page >index.html; {COMMIT}; {DONE}", "--branch")
    repo.wake()
    assist("goal", "drop", "g")
    assert (repo.results, repo.git("show", f"{repo.steps[0]['kept_on']}:web/index.html")) == (["rejected"], "page")
    assert repo.git("-C", assist.root / "worktrees/g.1/web", "log", "--format=%s") == "mine"


FILL = "git -c protocol.file.allow=always submodule -q update --init"


@pytest.mark.parametrize("by", ["set-up", "agent"])
def test_filling_a_submodule_changes_nothing(repo, by):
    repo.add_submodule("lib")
    flags = ("--setup", FILL) if by == "set-up" else ()
    repo.start(f"{FILL}; cp lib/code {TITLE}; {DONE}", "--branch", "--verify", "test -s lib/code", *flags, steps="ab")
    repo.run()
    assert (repo.results, repo.git("diff", "--name-only", "main", "assist/g").split()) == (["done"] * 2, ["a", "b"])


def test_edits_inside_a_submodule_are_rejected_and_kept(assist, repo):
    repo.add_submodule("lib")
    repo.start(f"echo mended >lib/code; {DONE}", "--branch", "--setup", FILL)
    repo.wake()
    repo.script(f'cp lib/code "$AGENT/saw"; {DONE}')
    review = repo.run().out
    assert (repo.results, (repo.own / "saw").read_text()) == (["rejected", "done"], "code\n")
    repo.paste(review)
    assert (repo.dir / "lib/code").read_text() == "mended\n"


@pytest.mark.parametrize("how", ["ignoreStat", "assume-unchanged", "sparse", "partial", "shallow", "sha256"])
def test_an_edit_lands_however_the_repository_is_set_up(assist, repo, how):
    if how == "sha256":
        shutil.rmtree(repo.dir / ".git")
        repo.git("init", "-q", "-b", "main", "--object-format=sha256")
        repo.commit("README", "first\n")
    repo.commit("in/a", "a\n")
    repo.commit("out/b", "b\n")
    if how in ("partial", "shallow"):
        repo.git("config", "uploadpack.allowFilter", "true")
        options = ("--filter=blob:none", "--sparse") if how == "partial" else ("--depth=1",)
        repo.git("clone", "-q", *options, f"file://{repo.dir}", clone := assist.scratch / "clone")
        repo.dir = clone
    if how == "ignoreStat":
        repo.git("config", "core.ignoreStat", "true")
    if how == "sparse":
        repo.git("sparse-checkout", "set", "in")
    setup = "git update-index --assume-unchanged README" if how == "assume-unchanged" else ""
    agent = f"git log -q >/dev/null && echo more >>README; mkdir -p out; touch out/new; {DONE}"
    repo.start(agent, "--branch", "--setup", setup, "--verify", "test -e out/new")
    repo.run()
    assert repo.git("diff", "--name-only", "--no-renames", "main", "assist/g").split() == ["README", "out/new"]
    assert (repo.dir / "out").exists() == (how not in ("sparse", "partial"))


def test_a_lane_converts_line_ends_as_a_checkout_would(repo):
    repo.commit(".gitattributes", "* text=auto\n*.bat eol=crlf\n")
    repo.commit("run.bat", "a\n")
    repo.start(f"""cp run.bat "$AGENT/saw"; printf 'x\\r\\n' >new; {DONE}""", "--branch")
    repo.run()
    assert ((repo.own / "saw").read_bytes(), repo.git("cat-file", "-s", "assist/g:new")) == (b"a\r\n", "2")


@pytest.mark.parametrize("lanes", [1, 2])
def test_a_new_step_begins_from_the_half_that_was_done(repo, lanes):
    first = f'echo half >file; {REPORT} before: x"; {REPORT} before: y"; exit'
    repo.start(f"[ -e file ] || {{ {first}; }}; echo {TITLE} >>file; {DONE}", "--parallel", lanes, "--branch", steps=())
    repo.assist.add("one", "--goal", "g", "--after", "none")
    repo.run()
    assert (repo.results, repo.git("show", "assist/g:file").split()) == (
        ["split"] + ["done"] * 3,
        ["half", "x", "y", "one"],
    )
    assert repo.git("branch", "--list", "assist/g@*") == ""


def test_set_up_runs_again_once_one_of_its_folders_is_gone(repo):
    repo.commit(".gitignore", "node_modules/\nvenv/\n")
    setup = "mkdir node_modules venv; touch node_modules/a venv/b"
    repo.start(f"test -e node_modules/a && rm -r node_modules && {DONE}", "--branch", "--setup", setup, steps="ab")
    repo.run()
    assert repo.results == ["done"] * 2


@pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
@pytest.mark.parametrize("fault", ["real $@; kill -9 $$", "exit 128"], ids=["killed after", "fails"])
@pytest.mark.exhaustive
def test_any_one_git_may_fail(assist, repo, flags, fault):
    """The first run erases a file, and the second is accepted."""
    (tools := assist.scratch / "tools").mkdir()
    real, count = shutil.which("git", path=assist.env["PATH"]), assist.scratch / "count"
    sabotage = fault.replace("real $@", f'{real} "$@"')
    (tools / "git").write_text(
        f'#!/bin/sh\nread left <{count}; echo $((left - 1)) >{count}\n[ $left != 1 ] || {{ {sabotage}; }}\nexec {real} "$@"\n'
    )
    (tools / "git").chmod(0o700)
    repo.write({"mine": "mine\n"})
    repo.start(
        f"if [ -e lie ]; then rm lie; touch truth; else touch lie; rm -f mine; fi; {DONE}",
        "--verify",
        "test -e truth",
        *flags,
    )
    faulty = {"PATH": f"{tools}:{assist.env['PATH']}"}
    with repo.rewinding() as rewind:
        for number in itertools.count(1):
            rewind()
            count.write_text(f"{number}\n")
            outcomes = [repo.wake(env=faulty)]
            while outcomes[-1] != "complete":
                outcomes.append(repo.wake(env=faulty))
                assert len(outcomes) < 6, (number, outcomes, repo.status["need"])
            assert (repo.results, (repo.dir / "mine").exists()) == (["rejected", "done"], True), number
            assert not flags or (repo.git("rev-list", "--count", "main..assist/g"), files(repo)) == (
                "1",
                ["README", "truth"],
            ), number
            if int(count.read_text()) > 0:
                break
    assert number > 20


def test_the_person_may_prune_while_a_rejected_step_is_at_work_again(assist, repo):
    repo.start(f"echo try >>tries; {DONE}", "--branch", "--verify", "test -e good")
    repo.wake()
    tidying = "git branch -qD assist/g@$ASSIST_TASK_ID; git reflog expire --expire=now --all; git gc -q --prune=now"
    repo.script(f'(cd "{repo.dir}"; {tidying}); git log -p >/dev/null && touch good; {DONE}')
    repo.run()
    assert (files(repo), repo.git("fsck", "--no-dangling")) == (["README", "good", "tries"], "")


@pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
def test_the_person_may_rename_and_rebase_their_repository(assist, repo, flags):
    repo.git("gc", "-q")
    repo.start(f"git log >/dev/null && echo x >{TITLE} && {DONE}", *flags, steps="abc")
    repo.wake()
    assist("goal", "pause", "g")
    repo.git("commit", "-q", "--amend", "-m", "reworded")
    if flags:
        repo.git("rebase", "-q", "--onto", "main", "assist/g~", "assist/g")
        repo.git("switch", "-q", "main")
    repo.git("branch", "-m", "trunk")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    repo.dir = repo.dir.rename(assist.scratch / "renamed")
    assist("goal", "start", "g", "--dir", repo.dir)
    repo.run()
    assert assist("goal", "diff", "g", "--stat").out.count("create mode") == 3
    theirs, ours = (
        sorted(path.name for path in folder.glob("objects/pack/pack-*.pack"))
        for folder in (repo.dir / ".git", assist.root / "snapshots/g")
    )
    assert ours == theirs


@pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
def test_no_hook_from_the_settings_is_run(assist, repo, flags):
    if git_version(repo) < (2, 54):
        pytest.skip("this git has no hooks in its settings")
    hook = f'[hook "x"]\ncommand = touch {repo.own}/ran\nevent = reference-transaction\nevent = post-index-change\n'
    (assist.home / ".gitconfig").write_text(hook.replace('"x"', '"y"'))
    (repo.own / "hook").write_text(hook)
    repo.start(f'cat "$AGENT/hook" >>"{repo.dir}/.git/config"; touch {TITLE}; {DONE}', *flags, steps="ab")
    repo.run()
    assist("goal", "undo", "g")
    assert not (repo.own / "ran").exists()


def test_a_branch_that_is_checked_out_is_not_moved_in_a_reftable_repository(repo):
    if git_version(repo) < (2, 46):
        pytest.skip("this git has no reftable")
    repo.git("refs", "migrate", "--ref-format=reftable")
    repo.start(f"touch new; {DONE}", "--branch")
    repo.git("switch", "-q", "assist/g")
    repo.wake()
    assert (files(repo), "checked out" in repo.status["message"]) == (["README"], True)
    repo.git("switch", "-q", "main")
    repo.run()
    assert files(repo) == ["README", "new"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a folder away")
@pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
def test_a_repository_that_git_refuses_is_refused(assist, repo, flags):
    subprocess.run(["chown", "-R", str(NOBODY), repo.dir], check=True)
    assert "safe.directory" in repo.start(DONE, *flags, expect="invalid").err
    (assist.home / ".gitconfig").write_text(f"[safe]\ndirectory = {repo.dir}\n")
    repo.start(DONE, *flags)
    (assist.home / ".gitconfig").unlink()
    assert (repo.wake(), repo.starts) == ("blocked", [])


@pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
@pytest.mark.exhaustive
def test_the_store_is_packed_as_it_grows_and_loses_nothing(assist, repo, flags):
    repo.start(f"echo {TITLE} >>README; {DONE}", "--max-runs", 99, *flags, steps=map(str, range(51)))
    repo.run()
    assert len(list(assist.root.glob("snapshots/g/objects/??/*"))) < 12
    assert "+7\n" in assist("goal", "diff", "g", repo.steps[7]["id"]).out
