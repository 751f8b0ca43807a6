"""Whole goals with each real CLI, through the installed `assist`."""

import re
import shlex
import threading

import pytest

from assist import agents
from support.harness import PROJECT, later
from support.lab.protocols import TOKENS
from support.lab.scripts import calls, folder_in, refuses, runs, works, writes
from support.lab.setups import KEY


def start(lab, *flags):
    return lab.assist("goal", "start", "g", "--dir", lab.app, "--agent", lab.cli, *flags)


def wake(lab, **options):
    return lab.assist("wake", "run", "g", "--json", **options).json["outcome"]


def status(lab, name="g"):
    return lab.assist("goal", "status", name, "--json").json


def log(lab, name="g"):
    return lab.assist("goal", "log", name, "--json").json


def results(lab, name="g"):
    return [(run["result"], run["verified"]) for run in log(lab, name)]


def commit_a_check(lab, recipe):
    lab.write("Makefile", f"test:\n\t@{recipe}\n")
    lab.sh("git add . && git commit -qm Check")


def test_a_goal_edits_checks_and_finishes(lab):
    cli = agents.named(lab.cli)
    commit_a_check(lab, "sed s/hello/checked/ out.txt")
    lab.play(works(writes("out.txt", "hello"), runs("make test"), says="It is written.\nASSIST {token} done"))
    start(lab, "--step", "Write out.txt", "--check", "make test")
    lab.assist("goal", "run", "g")

    goal = status(lab)
    assert (goal["state"], goal["check"], results(lab)) == ("done", "passing", [("done", True)])
    assert goal["tokens"] == (3 * TOKENS if cli.reports_tokens else None)
    assert goal["cost"] > 0 if cli.reports_cost else goal["cost"] is None
    transcript = lab.assist("goal", "log", "g", "--run", "1").out
    # What a CLI prints on stderr may come between any two lines.
    assert re.search(
        r"edit .*out\.txt\n(?s:.*)\$ make test\n(?:\S.*\n)* +checked\n(?s:.*)It is written\.", transcript
    ), transcript
    assert '{"' not in transcript


def test_a_limit_is_outlasted(lab):
    lab.play(refuses("quota"), works(writes("out.txt", "hello")))
    start(lab, "--step", "Write out.txt", "--verify", "test -e out.txt", "--max-runs", "1")
    wake(lab)
    goal = status(lab)
    assert (goal["state"], goal["runs"], results(lab)) == ("active", 0, [("deferred", None)])
    tells_reset = lab.cli in ("claude", "codex")
    assert (goal["next_wake"] > later(goal["started"], hours=2)) == tells_reset
    assert "wake" not in lab.assist("tick", now=later(goal["next_wake"], minutes=-1)).out

    lab.assist("goal", "run", "g", now=goal["next_wake"])
    assert (status(lab)["runs"], results(lab)) == (1, [("deferred", None), ("done", True)])


def test_a_missing_login_blocks_at_once_and_a_rehearsal_says_so(lab):
    lab.log_out()
    start(lab, "--step", "Write out.txt", "--env-file", lab.env_file())
    rehearsal = lab.assist("goal", "rehearse", "g", "--json", expect="check-failed").json
    assert (rehearsal["start"], rehearsal["login"]) == (True, False), rehearsal

    lab.assist("goal", "run", "g", expect="check-failed")
    goal = status(lab)
    assert (goal["state"], results(lab)) == ("blocked", [("blocked", None)])
    assert goal["need"].startswith("The agent is not logged in: ")
    assert rehearsal["cause"][:20] in goal["need"]


def test_a_rehearsal_passes(lab):
    lab.play(works(writes("rehearsal.txt", "ready")))
    start(lab, "--step", "Write out.txt", "--env-file", lab.env_file())
    assert lab.assist("goal", "rehearse", "g").out.count("yes") == 4
    assert (lab.sh("git status --short"), log(lab)) == ("", [])


@pytest.mark.parametrize("lab", [name for name in agents.NAMES if name != "codex"], indirect=True)  # it has a sandbox
def test_a_denial_says_what_to_allow(lab):
    short, long = "install -m 644 README 'a copy'", f'python3 -c \'open("made", "w").write("{"word " * 30}")\''
    lab.play(works(runs(short), runs(long)))
    start(lab, "--step", "Copy the README")
    lab.assist("goal", "run", "g", expect="check-failed")
    need = status(lab)["need"]
    advice = shlex.split(re.search(r"again with (.*)\.$", need)[1])
    assert advice == ["--allow", short, "--allow", "python3 -c"]
    assert lab.sh("git status --short") == ""

    lab.assist("goal", "start", "g", *advice)
    lab.assist("goal", "run", "g")
    assert results(lab) == [("blocked", None), ("done", None)]
    assert lab.sh("git ls-files --others").splitlines() == ["a copy", "made"]


def test_a_step_closed_through_mcp_is_verified_and_the_key_is_masked(lab):
    lab.write("../key", f"the key is {KEY}\n")
    commit_a_check(lab, "cat ../key out.txt")
    lab.assist("mcp", "install", lab.cli)
    start(lab, "--step", "Write out.txt", "--verify", "make test", "--writable", lab.assist.root.parent)
    step = status(lab)["steps"][0]["id"]
    closes, says = calls("complete_task", id=step), f"I saw {KEY}.\nASSIST {{token}} note: it was {KEY}"
    lab.play(works(runs("make test"), closes, says=says), works(writes("out.txt", "hello"), closes, says="Bye"))
    wake(lab)
    assert (results(lab), lab.assist.record(step)["state"]) == ([("rejected", False)], "pending")
    lab.assist("goal", "run", "g")
    assert results(lab) == [("rejected", False), ("done", True)]

    assert "the key is ***" in lab.assist("goal", "log", "g", "--run", "1").out
    assert "it was ***" in lab.assist("tasks", "show", step).out
    assert [path for path, content in lab.assist.files().items() if KEY.encode() in content] == []


@pytest.mark.parametrize("lab", ["claude"], indirect=True)
@pytest.mark.parametrize("in_env_file", [True, False])
def test_a_key_is_masked_though_the_cli_keeps_it_from_the_mcp_server(lab, in_env_file):
    lab.assist("mcp", "install", lab.cli)
    lab.play(works(calls("add_task", title=f"Use {KEY}.")))
    start(lab, "--step", "Add a task", "--writable", "/", *(["--env-file", lab.env_file()] if in_env_file else []))
    wake(lab)
    assert "Use ***." in lab.assist("tasks", "list").out


@pytest.mark.parametrize("lab", ["claude"], indirect=True)
def test_the_readmes_goal_runs_as_it_stands(lab):
    (example,) = re.findall(r"^assist goal start parser (?:.*\\\n)*.*", (PROJECT / "README.md").read_text(), re.M)
    lab.write("PLAN.md", "- [x] Choose a grammar\n- [ ] Write the lexer\n  Keep it small.\n- [ ] Write the parser\n")
    commit_a_check(lab, "! grep -s broken lexer parser")
    lab.play(*(works(writes(name, "fine"), runs("make test")) for name in ("lexer", "parser")))
    lab.sh(example)
    lab.assist("goal", "run", "parser")
    assert results(lab, "parser") == [("done", True)] * 2
    assert "Keep it small." in lab.model.turns[0].text
    assert re.search(r"\$0\.\d\d of \$20\.00", lab.assist("goal", "status", "parser").out)


@pytest.mark.parametrize("lab", ["claude", "codex"], indirect=True)
def test_two_steps_run_side_by_side_in_worktrees(lab):
    both, folders = threading.Barrier(2, timeout=30), set()

    def meets_the_other(lab, request):
        folders.add(folder_in(lab, request))
        both.wait()
        return runs("git status")(lab, request)

    lab.write("PLAN.md", "- [ ] One\n- [ ] Two\n")
    commit_a_check(lab, "cat README && echo checked *.txt")
    lab.play(*(works(writes(name, "x"), meets_the_other, runs("make test")) for name in ("a.txt", "b.txt")))
    start(lab, "--plan", lab.app / "PLAN.md", "--check", "make test", "--parallel", "2")
    lab.assist("goal", "run", "g")

    assert results(lab) == [("done", True)] * 2
    assert [lab.assist.root in folder.parents for folder in folders] == [True, True]
    for number in (1, 2):
        transcript = lab.assist("goal", "log", "g", "--run", number).out
        assert re.search(r"Untracked files:(?s:.*)checked [ab]\.txt\n", transcript), transcript
    assert lab.sh("git diff --name-only HEAD assist/g").split() == ["a.txt", "b.txt"]
    assert lab.sh("git status --short") == ""


def test_a_confined_goal_writes_only_in_its_folder(lab):
    commit_a_check(lab, "echo inside >made.log; echo outside >$$HOME/escaped || echo denied")
    lab.write(".gitignore", "*.log\n")
    lab.play(works(writes("out.txt", "hello"), writes("../beside", "x"), runs("make test")))
    start(lab, "--step", "Write out.txt", "--verify", "make test")
    lab.assist("goal", "run", "g")
    assert results(lab) == [("done", True)]
    assert "denied" in lab.assist("goal", "log", "g", "--run", "1").out
    assert [(lab.home / name).exists() for name in ("app/made.log", "escaped", "beside")] == [True, False, False]


def test_a_reviewer_reads_rejects_and_changes_nothing(lab):
    looks = (writes("by-reviewer", "x"), runs("touch by-shell"))
    lab.play(works(*looks, says="ASSIST {token} reject: It lacks a test."), works())
    worker = 'cat >~/prompt; echo line >>out.txt; echo "ASSIST $ASSIST_RUN_TOKEN done"'
    lab.assist("goal", "start", "g", "--dir", lab.app, "--runner", worker, "--reviewer", lab.cli, "--step", "Write")
    lab.assist("goal", "run", "g")
    assert [(run["result"], run["reviewed"]) for run in log(lab)] == [("rejected", False), ("done", True)]
    assert ("It lacks a test." in (lab.home / "prompt").read_text(), "+line" in lab.model.turns[0].text) == (True, True)
    assert (lab.sh("git status --short"), status(lab)["kept"]) == ("?? out.txt\n", [])


@pytest.mark.parametrize("lab", [name for name in agents.NAMES if name != "codex"], indirect=True)  # it is not confined
def test_a_confined_agent_is_told_to_report_by_a_line(lab):
    lab.assist("mcp", "install", lab.cli)
    start(lab, "--step", "Write out.txt")
    lab.play(works(calls("complete_task", id=status(lab)["steps"][0]["id"]), says="Bye"))
    wake(lab)
    assert "a report line instead" in str(lab.model.turns[-1].results)
