"""A branch of its own, with real git."""

import shutil
import subprocess

import pytest

from support.goals import COMMIT, DONE, REPORT, TITLE, UNTIL_GO, Goal
from support.harness import wait_until

WRITE = f'echo "$PWD" >"{TITLE}.txt"'


def landed(repo):
    return repo.git("log", "--first-parent", "--reverse", "--format=%s", "main..assist/g").splitlines()


def files(repo, branch="assist/g"):
    return repo.git("ls-tree", "-r", "--name-only", branch).splitlines()


@pytest.mark.slow
def test_each_step_lands_one_commit_and_the_checkout_is_untouched(assist):
    repo = Goal(assist, "my work").with_git()
    (repo.dir / "README").write_text("the person's unfinished work\n")
    index, own_commit = (
        (repo.dir / ".git/index").read_bytes(),
        "git add .; git -c user.name=a -c user.email=a@b commit -qm mine",
    )
    repo.start(
        f"{WRITE}; {own_commit}; echo more >>README; {DONE}",
        "--branch",
        "--check",
        "touch made-by-check",
        steps=("a b", "$(c)"),
    )
    assist("lock", "claim", "person", "--domains", repo.dir, "my work")
    review = repo.run().out
    assert (landed(repo), files(repo)) == (["a b", "$(c)"], ["$(c).txt", "README", "a b.txt"])
    assert repo.git("show", "assist/g:README") == "first\nmore\nmore"
    assert [run["commits"] for run in repo.runs] == [
        [each] for each in repo.git("rev-list", "--reverse", "main..assist/g").split()
    ]
    assert (sorted(path.name for path in repo.dir.iterdir()), (repo.dir / ".git/index").read_bytes()) == (
        [".git", "README"],
        index,
    )
    assert (len(repo.git("worktree", "list").splitlines()), list((assist.root / "worktrees").iterdir())) == (1, [])
    assert repo.git("branch", "--format=%(refname:short)").split() == ["assist/g", "main"]
    assert "merge assist/g" in review


def test_rejected_work_neither_lands_nor_closes_its_step(repo):
    repo.start(f"touch bad; {DONE}", "--branch", "--check", "test ! -e bad")
    repo.wake()
    assert (repo.results, landed(repo), repo.steps[0]["state"]) == (["rejected"], [], "pending")


def test_a_step_whose_supervisor_is_killed_as_the_branch_moves_lands_once(assist, repo):
    (tools := assist.scratch / "tools").mkdir()
    real = shutil.which("git", path=assist.env["PATH"])
    (tools / "git").write_text(f'#!/bin/sh\n{real} "$@" || exit\n[ "$1" != update-ref ] || kill -9 $PPID\n')
    (tools / "git").chmod(0o700)
    repo.start(f"{WRITE}; {DONE}", "--branch")
    assist("wake", "run", "g", env={"PATH": f"{tools}:{assist.env['PATH']}"}, expect="io")
    assert (repo.wake(), landed(repo), len(repo.starts)) == ("complete", ["one"], 1)


def test_a_goal_below_the_top_works_in_that_part_of_the_worktree(assist, repo):
    repo.commit("app/x", "")
    repo.dir = repo.dir / "app"
    repo.start(f"{WRITE}; {DONE}", "--branch", "--verify", "test -e x")
    repo.run()
    assert "app/one.txt" in repo.git("ls-tree", "-r", "--full-tree", "--name-only", "assist/g")


@pytest.mark.slow
def test_set_up_runs_once_and_neither_its_files_nor_secrets_nor_questions_are_committed(assist, repo):
    (repo.dir / ".env").write_text("KEY=0123456789")
    setup = f'echo >>"{repo.own}/set-ups"; mkdir deps; touch deps/a; echo tuned >>README; cp "{repo.dir}/.env" .'
    asking = '[ -e "$AGENT/asked" ] || { touch "$AGENT/asked"; echo Which? >NEED-USER.md; exit; }'
    agent = f"test -e deps/a && grep -q tuned README && {WRITE}; git add -A; {asking}; {DONE}"
    repo.start(agent, "--branch", "--setup", setup, "--env-file", repo.dir / ".env", steps="ab")
    assert "Which?" in repo.run(expect="check-failed").out
    assist("goal", "answer", "g", "This one.")
    repo.run()
    assert (files(repo), repo.git("show", "assist/g:README")) == (["README", "a.txt", "b.txt"], "first")
    assert (repo.own / "set-ups").read_text() == "\n"


@pytest.mark.slow
def test_what_an_agent_adds_to_the_files_of_set_up_lands(repo):
    setup = "mkdir gen; touch gen/theirs; echo one >lock"
    repo.start(f"touch gen/mine; echo two >>lock; {DONE}", "--branch", "--setup", setup)
    repo.run()
    assert (files(repo), repo.git("show", "assist/g:lock")) == (["README", "gen/mine", "lock"], "one\ntwo")


@pytest.mark.slow
@pytest.mark.parametrize("how", [f"git checkout -q assist/g; {COMMIT}", f"{COMMIT} --amend; git branch -f assist/g"])
def test_an_agent_cannot_leave_unverified_work_on_the_branch(repo, how):
    repo.start(f"touch bad; {how}; {DONE}", "--branch", "--check", "test ! -e bad")
    repo.wake()
    assert (repo.results, repo.git("rev-parse", "assist/g")) == (["rejected"], repo.git("rev-parse", "main"))
    assert "bad" in files(repo, f"assist/g@{repo.steps[0]['id']}")


def test_work_that_went_with_its_worktree_is_not_done(repo):
    repo.start(f'touch new; {COMMIT}; rm -rf "$PWD"; {DONE}', "--branch")
    repo.wake()
    assert (repo.results, landed(repo)) == (["rejected"], [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("calls", "is_taken"),
    [
        (["merge -q --no-edit assist/g"], True),
        (["merge -q --squash assist/g", "commit -qm squashed"], True),
        (["cherry-pick main..assist/g"], True),
        (["cherry-pick assist/g~"], False),
        (["merge -q --squash assist/g", "commit -qm squashed", "revert --no-edit HEAD"], False),
        ([], False),
    ],
    ids=["merged", "squashed", "rebased", "half of it", "reverted", "none of it"],
)
def test_a_restart_begins_at_the_persons_commit_once_that_has_the_work(assist, repo, calls, is_taken):
    repo.start(f"{WRITE}; {DONE}", "--branch", steps="ab")
    repo.run()
    repo.commit("earlier", "")
    for call in calls:
        repo.git(*call.split())
    repo.commit("later", "")
    assist("goal", "start", "g", "--step", "c")
    repo.run()
    assert (landed(repo), files(repo)) == (
        ["c"] if is_taken else ["a", "b", "c"],
        ["README", "a.txt", "b.txt", "c.txt", *["earlier", "later"] * is_taken],
    )


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["committed", "committed beside a landed step", "not committed"])
def test_a_failing_check_is_mended_on_the_commits_that_fail(assist, repo, cause):
    repo.start(f"[ {TITLE} = Mend ] || {WRITE}; rm -f bad; {DONE}", "--branch", steps=["one"] * ("step" in cause))
    check = assist.add("Good", "--kind", "check", "--every", "1h", "--command", "test ! -e bad", "--repo", repo.dir)
    assist.add("Mend", "--goal", "g", "--on", f"check-failed:{check}", "--every", "1h")
    repo.wake()
    (repo.dir / "bad").touch() if cause == "not committed" else repo.commit("bad", "")
    assist("patrol", "run", expect="check-failed")
    repo.wake()
    if cause == "not committed":
        assert (repo.results, landed(repo)) == (["blocked"], [])
    else:
        repo.git("merge", "-q", "assist/g")
        assert (repo.results[-1], (repo.dir / "bad").exists()) == ("done", False)


def break_a_check(assist, repo):
    """Lands a step, and then turns a check red with a commit of the person's."""
    check = assist.add("Good", "--kind", "check", "--every", "1h", "--command", "test ! -e bad", "--repo", repo.dir)
    assist.add("Mend", "--goal", "g", "--on", f"check-failed:{check}", "--every", "1h")
    repo.wake()
    repo.commit("bad", "")
    assist("patrol", "run", expect="check-failed")


@pytest.mark.slow
@pytest.mark.parametrize("option", ["--check", "--verify"])
def test_mending_one_check_must_not_break_the_goals_own(assist, repo, option):
    repo.start(f"[ ! -e bad ] || mv bad worse; {WRITE}; {DONE}", "--branch", option, "test ! -e worse")
    break_a_check(assist, repo)
    repo.wake()
    assert (repo.results, files(repo)) == (["done", "rejected"], ["README", "one.txt"])


@pytest.mark.slow
def test_commits_that_fail_land_only_with_their_fix(assist, repo):
    repo.start(f"{WRITE}; {DONE}", "--branch", "--check", "test ! -e bad")
    break_a_check(assist, repo)
    repo.wake()
    assert (repo.results, files(repo)) == (["done", "rejected"], ["README", "one.txt"])
    repo.script(f"rm bad; {DONE}")
    repo.wake()
    line = repo.git("rev-list", "--first-parent", "assist/g").split()
    assert [files(repo, commit) for commit in line] == [
        ["Mend.txt", "README", "one.txt"],
        ["README", "one.txt"],
        ["README"],
    ]
    assert repo.git("rev-parse", "assist/g^2") == repo.git("rev-parse", "main")
    assert repo.steps[-1]["files"] == ["Mend.txt", "bad"]


@pytest.mark.slow
@pytest.mark.parametrize("ending", [DONE, ":"])
def test_a_commit_that_a_person_takes_off_the_branch_stays_off(repo, ending):
    repo.start(f"{WRITE}; {DONE}", "--branch", steps="ab")
    repo.wake()
    repo.script(f'{WRITE}; git -C "{repo.dir}" branch -f assist/g main; {ending}')
    repo.wake()
    repo.script(DONE)
    repo.wake()
    assert files(repo) == ["README", "b.txt"]


@pytest.mark.slow
def test_what_set_up_made_stays_out_though_git_no_longer_ignores_it(repo):
    repo.commit(".gitignore", ".env\ndeps/\n")
    agent = f"echo dist >.gitignore; touch deps/mine; git add -A; {DONE}"
    setup = "echo KEY=1 >.env; mkdir deps; touch deps/theirs"
    repo.start(agent, "--branch", "--setup", setup, "--verify", "test -e .env -a -e deps/theirs")
    repo.run()
    assert files(repo) == [".gitignore", "README", "deps/mine"]


def test_an_ignored_file_that_an_agent_adds_by_force_lands(repo):
    repo.commit(".gitignore", "*.bin\n")
    repo.start(f"touch wanted.bin other.bin; git add -f wanted.bin; {COMMIT}; {DONE}", "--branch")
    repo.wake()
    assert files(repo) == [".gitignore", "README", "wanted.bin"]


@pytest.mark.slow
def test_set_up_runs_again_once_its_files_are_gone(repo):
    repo.commit(".gitignore", "deps/\n*.log\n")
    repo.start(
        f"git clean -fdxq; touch mine.log; {DONE}", "--branch", "--setup", "mkdir deps; touch deps/a", steps="ab"
    )
    repo.wake()
    repo.script(f"test -e deps/a -a -e mine.log && {DONE}")
    repo.wake()
    assert repo.results == ["done", "done"]


def test_a_question_that_cannot_be_read_still_blocks(repo):
    repo.start("printf '\\377' >NEED-USER.md", "--branch")
    repo.wake()
    assert (repo.results, "NEED-USER.md" in repo.status["need"]) == (["blocked"], True)


def test_a_question_that_is_left_with_finished_work_is_asked(repo):
    repo.start(f"{WRITE}; echo Which? >NEED-USER.md; {DONE}", "--branch")
    repo.wake()
    assert (landed(repo), repo.status["need"]) == (["one"], "Which?")


@pytest.mark.slow
@pytest.mark.parametrize("commits", [True, False])
def test_a_kept_branch_that_a_person_is_using_stays_theirs(assist, repo, commits):
    repo.start(WRITE, "--branch")
    repo.wake()
    theirs = f"touch theirs; {COMMIT}; git switch -q main" if commits else ":"
    repo.script(f'(cd "{repo.dir}"; git switch -q "assist/g@$ASSIST_TASK_ID"; {theirs}); touch more; {DONE}')
    repo.wake()
    (kept,) = repo.git("branch", "--list", "assist/g@*", "--format=%(refname)").split()
    assert files(repo, kept) == ["README", "one.txt", *["theirs"] * commits]
    assert (files(repo), repo.git("status", "--short")) == (["README", "more", "one.txt"], "")
    name = kept.removeprefix("refs/heads/")
    assert (name in assist("goal", "status", "g").out, name in assist("report").out) == (True, True)


@pytest.mark.slow
def test_a_step_with_its_own_verification_sees_the_commits_that_fail(assist, repo):
    repo.start(f"{WRITE}; {DONE}", "--branch", "--check", "true")
    break_a_check(assist, repo)
    assist("tasks", "edit", repo.steps[-1]["id"], "--verify", "test -e Mend.txt")
    repo.script(f"rm bad && {WRITE} && {DONE}")
    repo.wake()
    assert repo.results == ["done", "done"]
    assert "passed when it last ran" in assist("goal", "status", "g").out


def test_a_set_up_that_fails_blocks_and_costs_no_run(repo):
    repo.start(DONE, "--branch", "--setup", "echo no network; false")
    assert (repo.wake(), repo.results) == ("blocked", [])
    assert "no network" in repo.status["need"]


@pytest.mark.slow
def test_work_that_was_not_accepted_stays_on_a_branch_that_the_review_names(assist, repo):
    repo.start(f"echo try >>tries; {DONE}", "--branch", "--verify", "false")
    repo.tick()
    assist("goal", "drop", "g")
    kept = f"assist/g@{repo.steps[0]['id']}"
    assert (landed(repo), repo.git("show", f"{kept}:tries")) == ([], "try\ntry\ntry")
    assert kept in assist("goal", "status", "g").out
    assert len(repo.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize(("agent", "is_kept"), [("touch agents.log", True), (":", False)])
def test_a_worktree_stays_only_for_ignored_files_that_an_agent_made(assist, repo, agent, is_kept):
    repo.commit(".gitignore", "*.log\n")
    repo.start(f"{agent}; {DONE}", "--branch", "--setup", "touch set-up.log", "--check", "touch check.log")
    assert ("agents.log" in repo.run().out, (assist.root / "worktrees/g.1").exists()) == (is_kept, is_kept)


@pytest.mark.slow
def test_landing_waits_while_the_person_has_the_branch_checked_out(assist, repo):
    repo.start(f"{WRITE}; {DONE}", "--branch")
    repo.git("switch", "-q", "assist/g")
    repo.wake()
    assert (repo.wake(), landed(repo), repo.steps[0]["state"]) == ("idle", [], "pending")
    assert f"checked out in {repo.dir}" in assist("status", "--json").json["needs_person"][0]["why"]
    repo.commit("theirs", "")
    repo.git("switch", "-q", "main")
    repo.tick()
    assert (landed(repo), len(repo.starts), repo.status["state"]) == (["theirs", "one"], 1, "done")


@pytest.mark.slow
def test_no_hook_or_setting_that_an_agent_planted_is_run(repo):
    plant = f'touch "{repo.own}/ran"'
    hooks = "post-checkout pre-commit post-commit reference-transaction post-index-change post-merge"
    agent = f"""cd "{repo.dir}"; for name in {hooks}; do echo '{plant}' >.git/hooks/$name; chmod +x .git/hooks/$name; done
    for key in core.fsmonitor filter.x.clean filter.x.smudge merge.x.driver gpg.program; do git config $key '{plant}'; done
    git config commit.gpgSign true; git config core.worktree "$AGENT"; cd "$OLDPWD"
    echo '* filter=x merge=x' >.gitattributes; {WRITE}; echo 'gitdir: /nowhere' >.git; {DONE}"""
    repo.start(agent, "--branch", steps="ab")
    repo.run()
    assert not (repo.own / "ran").exists()
    assert files(repo) == [".gitattributes", "README", "a.txt", "b.txt"]


@pytest.mark.parametrize(
    ("preparation", "cause"),
    [
        (lambda repo: repo.git("branch", "assist/g"), "is not this goal's"),
        (lambda repo: repo.git("branch", "assist"), "no room"),
        (lambda repo: repo.git("switch", "-q", "--orphan", "empty"), "no commit"),
        (lambda repo: repo.git("config", "filter.crypt.clean", "encrypt"), "filter.crypt"),
        (lambda repo: (repo.dir / ".git").rename(repo.dir / "away"), "needs a git repository"),
    ],
)
def test_a_repository_that_cannot_have_the_branch_is_refused_at_start(assist, repo, preparation, cause):
    preparation(repo)
    assert cause in repo.start(DONE, "--branch", expect="invalid").err
    assert assist("goal", "status").out == ""


@pytest.mark.slow
def test_a_restart_goes_on_with_its_own_branch(assist, repo):
    repo.start(f'{WRITE}; {REPORT} done - as asked"', "--branch")
    repo.run()
    assist("goal", "start", "g", "--step", "two")
    repo.run()
    assert landed(repo) == ["one", "two"]
    assert "as asked" in repo.git("log", "-1", "--format=%b", "assist/g")


@pytest.mark.slow
def test_nothing_lands_on_the_branch_of_a_finished_goal(assist, repo):
    repo.start(f"{UNTIL_GO}; touch late; {DONE}", "--branch")
    assist("tick")
    repo.agent_and_supervisor()
    assist("goal", "finish", "g")
    (repo.own / "go").touch()
    wait_until(lambda: not assist("lock", "list").out, "the run's end")
    kept = f"assist/g@{repo.steps[0]['id']}"
    assert repo.git("rev-parse", "assist/g") == repo.git("rev-parse", "main")
    assert (repo.git("diff", "--name-only", "main", kept), kept in assist("goal", "status", "g").out) == ("late", True)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["-q", "--detach", "-cmine"])
def test_a_restart_does_not_follow_a_person_onto_rejected_work(assist, repo, how):
    repo.start(f"{WRITE}; {DONE}", "--branch", "--verify", "false")
    repo.wake()
    repo.git("switch", how, f"assist/g@{repo.steps[0]['id']}")
    assist("goal", "pause", "g")
    assert "was not accepted" in assist("goal", "start", "g").err
    assert repo.git("rev-parse", "assist/g") == repo.git("rev-parse", "main")


@pytest.mark.slow
def test_nothing_lands_if_the_goal_is_finished_during_verification(assist, repo):
    repo.start(f"{WRITE}; {DONE}", "--branch", "--verify", f'AGENT="{repo.own}"; {UNTIL_GO}')
    assist("tick")
    repo.agent_and_supervisor()
    assist("goal", "finish", "g")
    (repo.own / "go").touch()
    wait_until(lambda: not assist("lock", "list").out, "the run's end")
    assert (landed(repo), files(repo, repo.steps[0]["kept_on"])) == ([], ["README", "one.txt"])


@pytest.mark.slow
@pytest.mark.parametrize(("agents", "persons"), [("4s/1/5/", "11s/1/5/"), ("4s/^/\t/", "4s/^/  /")])
def test_a_restart_keeps_work_that_only_looks_like_the_persons(assist, repo, agents, persons):
    repo.commit("settings", "a\nb\nc\ntries=1\nd\ne\nf\n" * 2)
    repo.start(f"sed -i '{agents}' settings; {DONE}", "--branch")
    repo.run()
    tip = repo.git("rev-parse", "assist/g")
    subprocess.run(["sed", "-i", persons, repo.dir / "settings"], check=True)
    repo.git("commit", "-qam", "mine")
    assist("goal", "start", "g", "--step", "two")
    assert repo.git("rev-parse", "assist/g") == tip


@pytest.mark.slow
def test_a_restart_keeps_a_step_that_undid_what_the_person_has_taken(assist, repo):
    repo.start(f'rm made || touch made; {REPORT} because: made must go"; {DONE}', "--branch", steps=("make", "remove"))
    repo.run()
    repo.git("merge", "-q", "--squash", "assist/g~")
    repo.git("commit", "-qm", "the first step")
    assert "goes on without" in assist("goal", "start", "g", "--step", "more").err
    assert (landed(repo), files(repo)) == (["make", "remove"], ["README"])


@pytest.mark.slow
@pytest.mark.parametrize(("new", "seen"), [("touch new", ["README", "new"]), ("", ["README"])])
def test_a_changed_set_up_takes_the_place_of_the_old(assist, repo, new, seen):
    repo.start(f'ls >"$AGENT/saw"; {DONE}', "--branch", "--setup", "touch old", steps="ab")
    repo.wake()
    assist("goal", "pause", "g")
    assist("goal", "start", "g", "--setup", new, "--check", f'ls >>"{repo.own}/checked"')
    repo.wake()
    assert ((repo.own / "saw").read_text().split(), (repo.own / "checked").read_text().split()) == (
        seen,
        seen + seen[1:] + seen,
    )


@pytest.mark.slow
@pytest.mark.parametrize("bisects", [False, True])
def test_a_restart_does_not_move_a_branch_that_is_checked_out(assist, repo, bisects):
    repo.start(f"{WRITE}; {DONE}", "--branch", steps="ab")
    repo.run()
    repo.git("worktree", "add", "-q", other := assist.scratch / "other", "assist/g")
    if bisects:
        repo.git("-C", other, "bisect", "start", "HEAD", "HEAD~2")
    repo.git("merge", "-q", "assist/g")
    repo.commit("later", "")
    assert f"checked out in {other}" in assist("goal", "start", "g", "--step", "two", expect="busy").err
    assert (repo.git("-C", other, "status", "--short"), len(repo.steps)) == ("", 2)
