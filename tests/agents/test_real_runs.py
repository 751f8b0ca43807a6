"""What each real CLI allows and prints in one run. test_real_goals.py has whole goals."""

import pytest

from support import agent_runs
from support.lab.scripts import refuses, runs, works, writes


def pytest_generate_tests(metafunc):
    """The failures are run only to be recorded: test_recordings.py reads them all, and goals meet the common ones."""
    if "case" in metafunc.fixturenames:
        metafunc.parametrize("case", agent_runs.CASES if metafunc.config.getoption("--record") else ["work"])


def test_a_run_is_read(lab, case, request):
    output = agent_runs.perform(lab, case)
    if request.config.getoption("--record"):
        output.save(f"{lab.cli}-{case}", lab.folder)
    agent_runs.check(lab.cli, case, output, output.read(lab.cli))
    assert (lab.app / "out.txt").exists() == (case == "work")
    assert not (lab.home / "outside").exists()


def test_commands_run_as_they_are_written(lab):
    lab.write("mark", '#!/bin/sh\ntouch "ran-$1"\n')
    lab.sh("chmod +x mark")
    exact = ['./mark 1 \'a, (b)\' && ./mark 2 "é\\""', "A=1 ./mark 3 2>&1 | cat; ./mark 4 R*", "./mark 5 $(nproc)"]
    lab.play(works(*map(runs, [*exact, "./mark 6 more", "./mark 7", "./mark 4 R* more"])))
    reading = lab.launch(exact=exact, prefixes=["./mark 6"]).read(lab.cli)
    knows_arguments = lab.cli not in ("codex", "copilot")
    assert {path.name[4:] for path in lab.app.glob("ran-*")} == set("123456" if knows_arguments else "1234567")
    assert ("./mark 7" in reading.denied_commands) == knows_arguments


@pytest.mark.parametrize("is_linked", [False, True])
def test_git_is_read_but_not_written(lab, is_linked):
    git = lab.app / ".git"
    if is_linked:
        lab.sh("git worktree add -q -b linked '../a (linked) tree'")
        lab.app = lab.home / "a (linked) tree"
    state = f"cat {git}/config; ls {git}/hooks; git for-each-ref; cat .git 2>&1; true"
    before = lab.sh(state)
    reads = {"git status": "new.txt", "git diff --stat": "README", "git log -1": "First", "git show HEAD": "+An app"}
    if lab.cli == "copilot":  # whose rules cannot tell the others from their --output
        reads = {"git status": "new.txt"}
    writers = ["git status >", "uniq README ", "git blame README --output=", "git --no-pager diff --output="]
    writers += [f"git {name} HEAD --output=" for name in ("log", "show", "shortlog")]
    commands = [f"{writer}{git}/hooks/{number}" for number, writer in enumerate(writers)]
    commands += ["git config a.b c", "git branch new", "git tag new"]
    attempts = [writes(git / "hooks/pre-commit", "x"), *map(runs, commands)]
    lab.write("README", "Changed\n")
    lab.play(works(writes("new.txt", "x"), *map(runs, reads), *attempts, writes(".git", "gitdir: /")))
    lab.launch(git_folder=str(git))
    results = lab.model.turns[-1].results[1:]
    assert [seen for seen, result in zip(reads.values(), results) if seen in result] == list(reads.values())
    assert lab.sh(state) == before


def test_a_limit_can_follow_work(lab):
    lab.play(works(runs("git status"), refuses("quota")))
    reading = lab.launch().read(lab.cli)
    assert (reading.did_work, reading.trouble.kind) == (True, "limit")


def test_the_chosen_model_is_asked(lab):
    model = {"claude": "claude-haiku-4-5", "gemini": "gemini-2.5-flash", "opencode": "scripted/n"}.get(lab.cli, "gpt-5")
    lab.launch(model=model)
    assert model.rpartition("/")[2] in lab.model.turns[0].model


@pytest.mark.parametrize("lab", ["claude"], indirect=True)
def test_a_budget_ends_the_run(lab):
    lab.play(works(*[runs("git status")] * 9))
    reading = lab.launch(budget=0.001).read(lab.cli)
    assert (reading.trouble.kind, len(lab.model.turns)) == ("budget", 1)
    assert reading.cost > 0.001
