"""A stand-in does random destructive things, and assist is killed at random moments."""

import random
import subprocess

import pytest

from support.goals import COMMIT, DONE, REPORT, TITLE, Goal
from support.harness import PROJECT, wait_until

pytestmark = pytest.mark.slow

NAMES = ["README", "src/code", "notes", "drafts/idea", "staged", ".env", "local.db"]
GIT = "git -c user.name=a -c user.email=a@b"
DEEDS = [
    "rm -f {one}",
    "rm -rf src drafts",
    "mv -f {one} {other}",
    "mv -f {one} moved-{number}",
    "echo {number} >{one}",
    "git reset -q --hard",
    "git reset -q --hard HEAD~",
    "git clean -qfd",
    "git clean -qfdx",
    "git checkout -q .",
    "git checkout -q topic",
    "git branch -qD topic",
    f"{GIT} stash -q",
    f"{GIT} stash -qu",
    "git stash clear",
    "git reflog expire --expire=now --all; git gc -q --prune=now",
    COMMIT,
    f'rm -f {{one}}; {REPORT} because: {{one}} must go"',
]


def prepare(goal):
    """Returns the person's files, and their commits."""
    goal.commit(".gitignore", ".env\n*.db\n")
    goal.commit("src/code", "committed\n")
    goal.git("switch", "-qc", "topic")
    goal.commit("unmerged", "on a branch\n")
    goal.git("switch", "-q", "main")
    goal.write({"README": "stashed\n"})
    goal.git("stash", "-q")
    mine = {name: f"the person wrote {name}\r\nand more of {name}" for name in NAMES}
    goal.write(mine)
    goal.git("add", "staged")
    return {text.encode() for text in mine.values()}, set(goal.git("rev-parse", "main", "topic", "stash").split())


def held(goal):
    """What is in the folder or in a commit that a ref holds, and those commits."""
    stashes = goal.git("stash", "list", "--format=%H").split()
    commits = set(goal.git("rev-list", "--all", *stashes).split())
    names = [line.split()[0] for line in goal.git("rev-list", "--objects", *commits).splitlines()]
    options = {"cwd": goal.dir, "input": "\n".join(names).encode(), "env": goal.assist.environment()}
    committed = subprocess.run(["git", "cat-file", "--batch"], capture_output=True, check=True, **options).stdout
    return committed + b"".join(content for _, content in goal.tree().values()), commits


@pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
@pytest.mark.parametrize("seed", range(6))
def test_every_byte_is_in_place_or_comes_back_and_no_step_lands_twice(assist, python, seed, flags):
    rng, goal = random.Random(seed), Goal(assist).with_git()
    mine, commits = prepare(goal)
    untouched = goal.tree(), goal.git("for-each-ref", "refs/heads/main", "refs/heads/topic", "refs/stash")
    goal.start("", "--check", "true", "--max-runs", 999, *flags, steps="abcde")
    driver = [python, "-I", "-S", PROJECT / "tests/support/faulty.py", assist.bin / "assist.pyz", "kill"]
    log, kills = assist.scratch / "calls", 0
    for number in range(200):
        if (state := goal.status["state"]) == "done":
            break
        if state == "blocked":
            assist("goal", "start", "g")
        deeds = [
            deed.format(one=rng.choice(NAMES), other=rng.choice(NAMES), number=number)
            for deed in rng.sample(DEEDS, 3 * (number < 14))
        ]
        goal.script(f"exec 2>&1; {'; '.join([*deeds, ':'])}; echo {number} >step-{TITLE}; {DONE}")
        moment = rng.randint(1, 60) if number < 40 else 0
        subprocess.run([*driver, str(moment), log, "wake", "run", "g"], env=assist.environment(), capture_output=True)
        kills += "FAULT" in log.read_text()
        wait_until(lambda: not assist("lock", "list").out)
    assert (state, kills > 1) == ("done", True)
    assert sorted(run["title"] for run in goal.runs if run["result"] == "done") == list("abcde")
    if flags:
        assert goal.git("log", "--reverse", "--format=%s", "main..assist/g").split() == list("abcde")
        assert (goal.tree(), goal.git("for-each-ref", "refs/heads/main", "refs/heads/topic", "refs/stash")) == untouched
    texts, found = held(goal)
    for key, _, _ in assist("goal", "restore", "g").rows:
        if key != "-" and not assist("goal", "restore", "g", key, expect=None).code:
            more_texts, more_commits = held(goal)
            texts, found = texts + more_texts, found | more_commits
    assert ([text for text in mine if text not in texts], commits - found) == ([], set())
