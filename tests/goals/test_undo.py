"""`goal diff` and `goal undo`."""

import subprocess
import sys

import pytest

from support.goals import COMMIT, DONE, REPORT, TITLE, UNTIL_GO
from support.harness import PROJECT
from support.terminal import Terminal, plain

HISTORY = PROJECT.parent / "shared/cases/history/parse.bundle"
LINES = "".join(f"line {number}\n" for number in range(20))
BOTH = pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])


def text_of(repo, flags, name):
    return repo.git("show", f"assist/g:{name}") + "\n" if flags else (repo.dir / name).read_text()


def ids(repo):
    return [step["id"] for step in repo.steps]


@BOTH
def test_one_step_is_taken_out_and_put_in_again(assist, repo, flags):
    repo.commit("code", LINES)
    repo.start(f'sed -i "s/^line {TITLE}$/step {TITLE}/" code; {DONE}', *flags, steps=("2", "12"))
    repo.run()
    first = ids(repo)[0]
    assert "+step 2\n" in (patch := assist("goal", "diff", "g", first[:3]).out) and "step 12" not in patch
    undone = assist("goal", "undo", "g", first)
    assert (undone.rows, text_of(repo, flags, "code")) == ([["changed", "code"]], LINES.replace("line 12", "step 12"))
    assert [(step["state"], step["verified"], step["files"]) for step in repo.steps] == [
        ("pending", None, []),
        ("done", None, ["code"]),
    ]
    assert (repo.status["state"], "step 2" in assist("goal", "diff", "g").out) == ("paused", False)
    assist("goal", "undo", "g", first, expect="not-found")
    repo.paste(undone.err)
    assert ("step 2\n" in text_of(repo, flags, "code"), repo.status["progress"]) == (True, "2/2")
    assert "step 2" in assist("goal", "diff", "g").out


@pytest.mark.slow
@BOTH
def test_an_undone_step_is_done_again(assist, repo, flags):
    repo.start(f"echo more >>README; {COMMIT}; {DONE}", *flags)
    repo.run()
    assist("goal", "undo", "g")
    assist("goal", "start", "g")
    repo.run()
    assert (repo.results, text_of(repo, flags, "README")) == (["done"] * 2, "first\nmore\n")


@pytest.mark.slow
def test_the_persons_edits_are_in_no_diff_and_outlast_an_undo(assist, repo):
    repo.commit("code", LINES)
    code = repo.dir / "code"
    repo.write({"code": LINES.replace("line 0", "before"), "theirs": "x"})
    repo.start(f'sed -i "s/^line {TITLE}$/step {TITLE}/" code; {DONE}', steps=("5", "15"))
    repo.wake()
    code.write_text(code.read_text().replace("line 10", "between"))
    repo.run()
    code.write_text(code.read_text().replace("line 19", "since"))
    patch = assist("goal", "diff", "g").out
    assert [line for line in patch.splitlines() if line[0] in "+-"][2:] == [
        "-line 5",
        "+step 5",
        "-line 15",
        "+step 15",
    ]
    assert "while an agent was at work" in assist("goal", "undo", "g").err
    assert code.read_text() == LINES.replace("line 0", "before").replace("line 10", "between").replace(
        "line 19", "since"
    )


@pytest.mark.slow
@BOTH
def test_a_change_that_cannot_be_taken_out_cleanly_changes_nothing(assist, repo, flags):
    repo.start(f"echo {TITLE} >README; touch {TITLE}; {DONE}", *flags, steps="ab")
    repo.run()
    before, (first, second) = (repo.tree(), repo.git("for-each-ref"), repo.status), ids(repo)
    said = assist("goal", "undo", "g", first, expect="refused").err
    assert ("README" in said, second in said, (repo.tree(), repo.git("for-each-ref"), repo.status)) == (
        True,
        True,
        before,
    )


@pytest.mark.slow
@BOTH
def test_rejected_work_is_shown_and_undone_to_the_last_state_that_passed(assist, repo, flags):
    repo.start(
        f'echo "{TITLE} $(wc -l <"$AGENT/starts")" >file; {DONE}', "--check", "! grep -s b file", *flags, steps="ab"
    )
    repo.run(expect="check-failed")
    assert "-a 1\n+b 4\n" in assist("goal", "diff", "g", ids(repo)[1]).out
    assist("goal", "undo", "g", ids(repo)[1])
    assert (text_of(repo, flags, "file"), repo.status["progress"], repo.steps[1]["kept_on"]) == ("a 1\n", "1/2", None)
    repo.script(DONE)
    assist("goal", "start", "g")
    repo.run()


def test_diff_works_during_the_night_and_undo_waits_for_its_end(assist, repo):
    repo.start(f"echo x >{TITLE}; [ {TITLE} = a ] || {{ {UNTIL_GO}; }}; {DONE}", steps="ab")
    assist("tick")
    repo.agent_and_supervisor()
    agent = {"ASSIST_UNATTENDED": "1"}
    assert assist("goal", "diff", "g", "--stat", env=agent).out.split()[:3] == ["a", "|", "1"]
    assist("goal", "undo", "g", expect="busy")
    assist("goal", "pause", "g")
    assert "goal stop" in assist("goal", "undo", "g", expect="busy").err
    assist("goal", "stop", "g")
    assist("goal", "undo", "g", env=agent, expect="refused")
    assist("goal", "undo", "g", "ffffff", expect="not-found")


@pytest.mark.slow
def test_any_kind_of_change_applies_as_a_patch_and_is_undone_exactly(assist, goal):
    goal.write({"text": "a\r\nb", "becomes a folder": "x", "folder/inner": "y", "tool": "z", "old name": LINES})
    (goal.dir / "tool").chmod(0o640)
    subprocess.run(["cp", "-a", goal.dir, copy := assist.scratch / "copy"], check=True)
    before = goal.tree()
    agent = (
        "printf '\\r\\nc\\377' >>text; printf '\\0\\1' >寫; rm -r 'becomes a folder' folder; mkdir 'becomes a folder'; "
        f"touch 'becomes a folder/x'; ln -s text folder; chmod +x tool; mv 'old name' new; {REPORT} because: becomes a folder, folder/"
    )
    goal.start(f'{agent}"; {DONE}')
    goal.run()
    patch = assist.start("goal", "diff", "g").communicate()[0]
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=copy, check=True, env=assist.environment())
    own = ("agent.sh", "starts")
    assert {name: each[1] for name, each in goal.tree(copy).items()} == {
        name: each[1] for name, each in goal.tree().items() if name not in own
    }
    assist("goal", "undo", "g")
    assert {name: each for name, each in goal.tree().items() if name not in own} == before


def test_undo_overwrites_nothing_that_no_snapshot_has(assist, repo):
    repo.commit("data", "rows\n")
    repo.start(f"rm data; {DONE}")
    repo.run()
    repo.write({"data/mine": "x"})
    assert "data" in assist("goal", "undo", "g", expect="refused").err


def test_a_diff_stays_text_on_a_terminal(assist, repo):
    repo.start(f"printf '\\033[2Jgone\\n' >new; {DONE}")
    repo.run()
    assert "\x1b" not in plain(Terminal(assist, "goal", "diff", "g").finish()[1])


@pytest.mark.slow
@pytest.mark.skipif(not HISTORY.exists(), reason="needs the history of a real project")
@BOTH
@pytest.mark.exhaustive
def test_a_real_history_replayed_as_a_night(assist, repo, flags):
    source = assist.scratch / "source"
    repo.git("clone", "-q", "-b", "replay", HISTORY, source)
    commits = repo.git("-C", source, "rev-list", "--reverse", "HEAD").split()
    repo.git("fetch", "-q", source, f"{commits[0]}")
    repo.git("reset", "-q", "--hard", "FETCH_HEAD")
    first = repo.tree()
    assist.env["PYTHONDONTWRITEBYTECODE"] = "1"
    change = f'git -C "{source}" diff --binary {TITLE}~ {TITLE}'
    repo.start(
        f'{change} | git apply --whitespace=nowarn; {REPORT} because: $({change} --name-only --no-renames | xargs)"; {DONE}',
        *flags,
        "--check",
        f"{sys.executable} -m pytest -q -p no:cacheprovider -o addopts=",
        steps=commits[1:],
    )
    repo.run()
    assert [run["evidence"] for run in repo.runs] == HISTORY.with_suffix(".tsv").read_text().split()[1::2]
    assert sum(run["check_runs"] for run in repo.runs) == 86
    for step in repo.steps:
        real = repo.git("-C", source, "diff-tree", "-r", "-M", "-p", "--binary", f"{step['title']}~", step["title"])
        assert [
            line for line in assist("goal", "diff", "g", step["id"]).out.strip().splitlines() if line[:6] != "index "
        ] == [line for line in real.splitlines() if line[:6] != "index "]
    assist("goal", "undo", "g")
    assert (repo.tree(), repo.git("diff", "main", "assist/g") if flags else "", repo.status["progress"]) == (
        first,
        "",
        "0/40",
    )
