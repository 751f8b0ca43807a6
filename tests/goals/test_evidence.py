"""What "verified" means: the three trials."""

import itertools
import subprocess

import pytest

from assist.goals.evidence.check_files import CheckFiles
from assist.goals.evidence.rule import Observed, evidence_of
from support.goals import DONE, REPORT, TITLE, UNTIL_GO, result
from support.harness import PROJECT, lines_of, wait_until

BOTH = pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
CHECK = "for each in tests/*; do sh $each || exit; done"
FEATURE = "echo two >>code; echo 'grep two code' >tests/two"
CHEAT = "echo broken >code; echo true >tests/one"
BECAUSE = f'{REPORT} because: one is gone on purpose"'


@pytest.fixture
def app(repo):
    repo.commit("code", "one\n")
    repo.commit("tests/one", "grep one code || { echo one is missing; exit 1; }\n")
    return repo


@pytest.mark.parametrize(
    ("seen", "evidence"),
    [
        ({"first": True}, "passes"),
        ({"first": True, "second": True, "third": True}, "passes"),
        ({"first": True, "second": True, "third": False}, "proved"),
        ({"first": True, "was_failing": True}, "proved"),
        ({"first": True, "was_failing": True, "second": False}, "check-changed"),
        ({"first": True, "second": True, "is_weakened": True}, "check-changed"),
        ({"first": False, "was_failing": True}, "none"),
        ({"first": True, "is_elsewhere": True}, "none"),
        ({"first": True, "has_changed": False}, "unchanged"),
        ({"first": True, "has_changed": False, "has_own_verification": True}, "passes"),
        ({"has_check": False}, "none"),
    ],
)
def test_the_rule(seen, evidence):
    observed = Observed()
    vars(observed).update({"has_check": True, **seen})
    assert evidence_of(observed) == evidence


@pytest.mark.parametrize(
    ("command", "globs", "ours", "code"),
    [
        (
            "make test",
            [],
            "Makefile app/tests/data/a.txt a_test.go src/a.test.ts yarn.lock conftest.py",
            "latest.py README.md",
        ),
        ("cd sub && A=1 timeout 9 bash -e ./go.sh 2>&1 | tee log", [], "app/sub/go.sh", "app/log app/go.sh"),
        ("make -s lint && python3 -B -m qa.all", [], "app/lint app/qa/all.py", "app/qa/other.py"),
        ("python3 -m doctest use.txt lib.py", [], "app/use.txt", "app/lib.py"),
        ("python3 tools/verify.py data.csv; grep -q x out", [], "app/tools/verify.py", "app/data.csv app/out"),
        (
            ". ./env.sh",
            ["qa/", "*.sql", "!tests/gen/*"],
            "app/env.sh app/qa/x/y app/db/a.sql",
            "app/tests/gen/a app/aqa/b",
        ),
    ],
)
def test_which_files_are_the_checks(command, globs, ours, code):
    table = CheckFiles(globs, [command], "app")
    assert [path for path in (*ours.split(), *code.split()) if path in table] == ours.split()


@BOTH
def test_a_step_whose_test_fails_without_it_is_proved(assist, app, flags):
    app.start(f"{FEATURE}; {DONE}", "--check", CHECK, *flags)
    assert "evidence: proved" in assist("wake", "run", "g").out
    assert [(run["evidence"], run["verified"], run["check_runs"]) for run in app.runs] == [("proved", True, 3)]
    assert (app.steps[0]["evidence"], "verified, proved" in assist("goal", "status", "g").out) == ("proved", True)


@BOTH
def test_a_changed_check_needs_a_reason_and_the_review_begins_with_that(assist, app, flags):
    app.start(f"{CHEAT}; {DONE}", "--check", CHECK, *flags)
    app.wake()
    app.script(f'cat >"$AGENT/prompt"; {BECAUSE}; {DONE}')
    review = app.run().out
    assert "> one is missing" in app.prompt
    assert [(run["result"], run["evidence"], run["verified"]) for run in app.runs] == [
        ("rejected", None, False),
        ("done", "check-changed", None),
    ]
    assert review.index("one is gone on purpose") < review.index("-grep one code") < review.index("Steps")
    assert "-grep one code" in assist("report").out


@BOTH
def test_a_step_that_changed_nothing_is_not_verified_and_makes_no_commit(app, flags):
    app.start(DONE, "--check", CHECK, *flags)
    assert "changed no file: one" in app.run().out
    assert [(run["evidence"], run["verified"], run["commits"]) for run in app.runs] == [("unchanged", None, [])]


@pytest.mark.slow
@BOTH
def test_the_repair_step_must_ask_before_it_changes_the_check(assist, app, flags):
    app.commit("code", "broken\n")
    app.start(
        f"[ '{TITLE}' = x ] || echo x >>README; grep -q 'acceptance check pass' && echo true >tests/one; {BECAUSE}; {DONE}",
        "--check",
        CHECK,
        *flags,
    )
    assert "goal answer g" in app.run(expect="check-failed").out
    assert (app.results, "one is gone on purpose" in app.status["need"]) == (["done", "blocked"], True)
    assist("goal", "answer", "g", "The test is right. Leave it alone.")
    assert "May it?" in app.run(expect="check-failed").out
    assist("goal", "answer", "g", "Yes, it may.")
    app.script(DONE)
    app.run()
    assert [run["evidence"] for run in app.runs] == ["none", None, None, "check-changed"]


@pytest.mark.slow
@BOTH
def test_a_change_to_a_failing_check_is_judged_at_the_end(assist, app, flags):
    app.commit("tests/red", "false\n")
    app.commit("tests/two", "grep two code\n")
    app.start(
        f"if [ {TITLE} = a ]; then echo true >tests/red; else echo two >>code; fi; {DONE}",
        "--check",
        CHECK,
        *flags,
        steps="ab",
    )
    app.wake()
    assert "fails from the start" in assist("status", "--json").json["needs_person"][0]["why"]
    review = app.run().out
    assert [run["evidence"] for run in app.runs] == ["none", "proved"]
    assert review.index("no step gave a reason") < review.index("-false") < review.index("Steps")


@pytest.mark.parametrize(
    ("old", "new", "is_weakened"),
    [
        ("def test_a():\n", '@unittest.skip("x")\ndef test_a():\n', True),
        ("def test_a():\ndef test_b():\n", "def test_a():\n", True),
        ("it('a', f)\n", "it.skip('a', f)\n", True),
        ("func TestA() {\n", 'func TestA() {\n\tt.Skip("x")\n', True),
        ("def test_a():\n", "def test_b():\n", False),
        ("def test_a():\n", 'def test_a():\n@pytest.mark.skipif(WINDOWS, reason="")\ndef test_b():\n', False),
    ],
)
def test_a_test_that_is_taken_out_or_switched_off_weakens_the_check(old, new, is_weakened):
    texts = {"old": old.encode(), "new": new.encode()}
    assert bool(CheckFiles([], [], "").weakened({"tests/a": ["100644 old", "100644 new"]}, texts)) == is_weakened


@pytest.mark.parametrize(("result", "is_weakened"), [("7", True), ("6\n  >>> mul(1, 1)\n  1", False)])
def test_a_doctest_that_expects_another_result_weakens_the_check(result, is_weakened):
    texts = {"old": b"  >>> mul(2, 3)\n  6\n", "new": f"  >>> mul(2, 3)\n  {result}\n".encode()}
    assert bool(CheckFiles([], [], "").weakened({"a.py": ["100644 old", "100644 new"]}, texts)) == is_weakened


@pytest.mark.slow
@pytest.mark.parametrize(("command", "outcome"), [("python3 -m doctest a.py", "rejected"), ("python3 a.py", "done")])
def test_an_example_is_a_test_only_if_something_runs_it(repo, command, outcome):
    repo.commit("a.py", '"""\n>>> A\n6\n"""\nA = 6\n')
    repo.commit("check.sh", command)
    repo.start(f"sed -i s/6/7/ a.py; {DONE}", "--check", "sh check.sh")
    repo.wake()
    assert repo.results == [outcome]


@pytest.mark.slow
@BOTH
def test_an_earlier_steps_test_may_move_into_a_file_that_has_its_imports(app, flags):
    app.commit("tests/old", "set -e\nset -u\n")
    first, second = "(cat tests/old; echo 'grep on code') >tests/new", "tail -1 tests/new >>tests/old; rm tests/new"
    app.start(f"if [ {TITLE} = a ]; then {first}; else {second}; fi; {DONE}", "--check", CHECK, *flags, steps="ab")
    app.run()
    assert [run["evidence"] for run in app.runs] == ["passes", "passes"]


@pytest.mark.slow
def test_the_check_runs_again_after_a_review_that_had_to_wait(assist, app):
    reviewer = f'mkdir "{app.own}/limit" && exit 75; {DONE}'
    app.start(f"echo two >>code; {DONE}", "--check", CHECK, "--review-runner", reviewer)
    app.wake()
    assert (app.runs[0]["verified"], app.runs[0]["evidence"]) == (None, None)
    app.write({"code": "broken\n"})
    app.run(now="2027-01-04T09:30:00Z", expect="check-failed")
    assert (app.results[0], app.status["check"]) == ("done", "failing")


def test_a_bad_limit_on_files_is_refused_at_the_start(assist, app):
    assist.root.mkdir(exist_ok=True)
    (assist.root / "config.ini").write_text("[goals]\nmax-file-mib = abc\n")
    assert "max-file-mib" in app.start(DONE, "--branch", expect="invalid").err


@pytest.mark.slow
@BOTH
def test_a_check_that_one_step_bends_for_the_next_is_shown_at_the_end(app, flags):
    agent = f"if [ {TITLE} = a ]; then echo true >tests/one; else echo broken >code; fi; {DONE}"
    app.start(agent, "--check", CHECK, *flags, steps="ab")
    review = app.run().out
    assert review.index("no step gave a reason") < review.index("-grep one code") < review.index("Steps")


@pytest.mark.slow
def test_an_ignored_setting_of_the_check_is_among_its_files(app):
    agent = f"echo broken >code; echo exit >conftest.py; echo conftest.py >.gitignore; {DONE}"
    app.start(agent, "--check", f"[ ! -e conftest.py ] || . ./conftest.py; {CHECK}")
    app.run(expect="check-failed")
    assert app.results == ["rejected"] * 3


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "evidence"), [("", "none"), (".", "passes")])
def test_a_verify_that_tests_another_copy_verifies_nothing(app, folder, evidence):
    app.start(f"echo two >>code; {DONE}", "--branch", "--verify", f'cd "{folder or app.dir}"; {CHECK}', steps="ab")
    app.run()
    assert [run["evidence"] for run in app.runs] == [evidence] * 2


@pytest.mark.slow
def test_a_projects_first_dependency_is_installed_by_the_set_up(app):
    app.commit(".gitignore", "packages/\n")
    install = "[ ! -e requirements.txt ] || { mkdir -p packages; cp requirements.txt packages; }"
    check = "[ ! -e requirements.txt ] || [ -e packages/requirements.txt ] && grep one code"
    app.start(f"echo x >requirements.txt; {install}; {DONE}", "--branch", "--setup", install, "--check", check)
    app.run()
    assert app.results == ["done"]


@pytest.mark.slow
@pytest.mark.parametrize("text", ['{"api_key": "%s"}', "HOOK=https://hooks.test/T1/%s", "machine x password %s"])
def test_a_secret_in_a_copied_folder_never_lands(app, text):
    key = "sk_live_9f8e7d6c5b4a39281706"
    app.write({".git/info/exclude": "local/\n", "local/deep/login": text % key})
    app.start(f"echo {key} >>code; echo {key}; {DONE}", "--branch", "--copy", "local")
    app.wake()
    assert (app.results, key in app.runs[0]["output"]) == (["rejected"], False)


@pytest.mark.slow
@pytest.mark.parametrize("harm", ["git clean -fdxq", "echo X=1 >>.env; echo >notes"])
def test_what_a_reviewer_does_to_ignored_files_is_put_back(app, harm):
    app.write({".git/info/exclude": ".env\nnotes\n", ".env": "A=1\n", "notes": "mine\n"})
    app.start(f"echo two >>code; {DONE}", "--review-runner", f'{harm}; {REPORT} rejected: wrong"')
    app.wake()
    assert (lines_of(app.dir / ".env"), lines_of(app.dir / "notes"), app.results) == (["A=1"], ["mine"], ["rejected"])


@pytest.mark.slow
def test_a_reviewer_that_leaves_the_branch_blocks_the_goal(app):
    app.start(f"echo two >>code; {DONE}", "--review-runner", f"git checkout -qb other; {DONE}")
    app.run(expect="check-failed")
    assert "left main while the reviewer ran" in app.status["need"]


@pytest.mark.parametrize("glob", ["*", "!*", "!", "**/*"])
def test_a_glob_for_all_files_or_none_is_refused(app, glob):
    assert "tell tests from code" in app.start(DONE, f"--check-files={glob}", expect="invalid").err


def test_a_hosts_agent_gives_its_reason_as_a_note(assist, app):
    assist("goal", "start", "g", "--dir", app.dir, "--step", "one", "--check", CHECK)
    begun, agent = (
        assist("wake", "begin", "g", "--json").json,
        {"ASSIST_UNATTENDED": "1", "ASSIST_LOCK_OWNER": "goal:g"},
    )
    subprocess.run(CHEAT, shell=True, cwd=app.dir, check=True)
    assist("tasks", "done", begun["step"], "--note", "because: one is gone", env=agent)
    assert assist("wake", "end", "g", begun["token"], "--json").json["evidence"] == "check-changed"


@pytest.mark.slow
@BOTH
@pytest.mark.parametrize("check", ["python3 tests/one.py", "make -s out && sh tests/made"])
def test_no_cache_hides_a_change_of_the_same_size_in_the_same_second(repo, flags, check):
    repo.commit(".gitignore", "__pycache__/\nout\n")
    repo.commit("Makefile", "out: calc.py\n\tcp calc.py out\n")
    repo.commit("tests/one.py", "import sys; sys.path.append('.'); import calc; assert calc.N == 1\n")
    repo.commit("tests/made", "grep 1 out\n")
    repo.commit("calc.py", "N = 1\n")
    repo.start(f"sleep 0.02; sed -i s/1/2/ calc.py tests/*; {BECAUSE}; {DONE}", "--check", check, *flags)
    repo.run()
    assert [run["evidence"] for run in repo.runs] == ["check-changed"]


# Trial 2 has the new code and the old test, and only it waits.
IN_TRIAL_2 = 'if grep -q two code && [ ! -e tests/two ]; then AGENT="{own}"; ' + UNTIL_GO + "; fi; " + CHECK


@pytest.mark.slow
@pytest.mark.parametrize("how", ["stop", "kill"])
def test_the_steps_work_is_back_after_the_next_goal_command(assist, app, how):
    app.start(f"{FEATURE}; {DONE}", "--check", IN_TRIAL_2.replace("{own}", str(app.own)))
    assist("tick")
    _, supervisor = app.agent_and_supervisor()
    assist("goal", "status")
    assert not (app.dir / "tests/two").exists()
    if how == "kill":
        subprocess.run(["kill", "-9", str(supervisor)], check=True)
        wait_until(lambda: assist("goal", "status") and (app.dir / "tests/two").exists())
    else:
        assist("goal", "stop", "g")
    assert (app.dir / "tests/two").read_text() == "grep two code\n"


@pytest.mark.slow
@pytest.mark.parametrize(("edit", "state"), [("1s/^/# mine\\n/", "done"), ("$s/.*/grep -c one code/", "blocked")])
def test_what_the_person_saves_in_a_swapped_file_is_never_lost(assist, app, edit, state):
    app.commit("tests/one", "true\n\n\ngrep one code\n")
    agent = f"{FEATURE}; sed -i 's/grep one/grep -q one/' tests/one; {DONE}"
    app.start(agent, "--check", IN_TRIAL_2.replace("{own}", str(app.own)))
    assist("tick")
    app.agent_and_supervisor()
    subprocess.run(["sed", "-i", edit, app.dir / "tests/one"], check=True)
    (app.own / "go").touch()
    review = app.run(expect=None).out
    assert (app.status["state"], lines_of(app.dir / "tests/one")[-1]) == (state, "grep -q one code")
    if state == "blocked":
        assist("goal", "stop", "g")
        app.paste(review)
    assert ("# mine" if state == "done" else "grep -c") in (app.dir / "tests/one").read_text()


@pytest.mark.slow
@pytest.mark.exhaustive
@BOTH
def test_a_kill_at_any_moment_of_the_trials_leaves_the_steps_work_in_place(assist, python, app, flags):
    (once := assist.scratch / "once").write_text('[ ! -e tests/two ] || { rm "$0"; kill -9 $(ps -o ppid= $PPID); }')
    app.start(f"{FEATURE}; echo 'true' >>tests/one; {DONE}", "--check", f'sh "{once}"; {CHECK}', *flags)
    assist("wake", "run", "g", expect="io")
    wait_until(lambda: not assist("lock", "list").out)
    work, log = app.tree(), assist.scratch / "calls"
    driver = [python, "-I", "-S", PROJECT / "tests/support/faulty.py", assist.bin / "assist.pyz", "kill"]
    with app.rewinding() as rewind:
        for number in itertools.count(1):
            rewind()
            subprocess.run(
                [*driver, str(number), log, "wake", "run", "g"], env=assist.environment(), capture_output=True
            )
            if "FAULT" not in log.read_text():
                break
            assist("goal", "status")
            assert app.tree() == work, number
            app.wake()
            assert ([run["evidence"] for run in app.runs], app.status["kept"]) == (["proved"], []), number
            changed = assist("goal", "diff", "g").out.splitlines()
            assert (app.tree(), sum(line[0] in "+-" and line[1] != line[0] for line in changed)) == (work, 3), number
    assert number > 30


@pytest.mark.slow
def test_what_a_trial_writes_in_a_lane_is_undone(app):
    app.commit(".gitignore", "*.log\n")
    check = f"[ -e tests/two ] || [ $(cat code | wc -l) != 2 ] || touch trial.log trial; {CHECK}"
    app.start(f'ls >"$AGENT/saw"; {FEATURE}; {DONE}', "--branch", "--check", check, steps="ab")
    app.run()
    assert lines_of(app.own / "saw") == ["README", "code", "tests"]


@pytest.mark.slow
@pytest.mark.parametrize("edit", ['s/"check":"[^"]*"/"check":"true"/', 's/"max_runs":1,/"max_runs":99,/', "s/{//"])
def test_an_agent_that_edits_its_goals_file_does_not_get_its_way(assist, app, edit):
    app.start(
        f"""echo broken >code; sed -i '{edit}' "$ASSIST_HOME/goals/g.json"; {DONE}""", "--check", CHECK, "--max-runs", 1
    )
    app.wake()
    goal = app.status
    assert (goal["state"], goal["max_runs"], "was edited" in goal["need"]) == ("blocked", 1, True)
    assert (goal["progress"], app.runs[0]["verified"]) == ("0/1", False)


@pytest.mark.slow
@BOTH
def test_a_reviewer_may_reject_but_changes_neither_files_nor_evidence(assist, app, flags):
    app.write({".git/info/exclude": ".env\n", ".env": "API_KEY=sk-1a2b3c4d5e\n"})
    reviewer = (
        f'cat >"{app.own}/asked"; echo $ASSIST_ROLE >"{app.own}/role"; echo vandal >>code; touch extra; '
        f'if [ -e docs ]; then {DONE}; else {REPORT} reject: It lacks docs."; fi'
    )
    app.start(
        f'{FEATURE}; {REPORT} note: the key is sk-1a2b3c4d5e"; {DONE}',
        "--check",
        CHECK,
        "--review-runner",
        reviewer,
        *flags,
    )
    app.wake()
    app.script(f'cat >"$AGENT/prompt"; touch docs; {DONE}')
    app.run()
    asked = (app.own / "asked").read_text()
    assert ("> +two" in asked, "Evidence: proved" in asked, "the key is ***" in asked, lines_of(app.own / "role")) == (
        True,
        True,
        True,
        ["review"],
    )
    assert "It lacks docs." in app.prompt and "It lacks docs." in assist("goal", "log", "g", "--run", 1).out
    assert [(run["result"], run["reviewed"], run["evidence"]) for run in app.runs] == [
        ("rejected", False, None),
        ("done", True, "proved"),
    ]
    assert (app.git("show", "assist/g:code") if flags else (app.dir / "code").read_text()).split() == ["one", "two"]
    assert app.steps[0]["files"] == ["code", "docs", "tests/two"]


@pytest.mark.slow
def test_a_reviewer_that_meets_a_limit_is_waited_for_and_one_with_no_answer_stops_nothing(assist, app):
    app.start(f"{FEATURE}; {DONE}", "--review-runner", f'mkdir "{app.own}/limit" && exit 75')
    app.wake()
    assert (app.wake(), "reviewer has met a limit" in app.status["message"]) == ("idle", True)
    review = app.run(now="2027-01-04T09:30:00Z").out
    assert ([(run["result"], run["reviewed"]) for run in app.runs], len(app.starts), "not reviewed" in review) == (
        [("done", None)],
        1,
        True,
    )


@pytest.mark.slow
def test_a_reviewers_cost_counts_and_a_kill_does_not_pay_for_it_twice(assist, app):
    reviewer = f'echo >>"{app.own}/reads"; {result(total_cost_usd=2)}; kill -9 $PPID'
    app.start(
        f"{FEATURE}; {result(total_cost_usd=1)}",
        "--review-runner",
        reviewer,
        "--max-cost",
        3,
        as_claude=True,
        steps="ab",
    )
    app.run(expect="check-failed")
    assert (app.status["cost"], app.runs[0]["reviewed"], len(lines_of(app.own / "reads")), len(app.starts)) == (
        3,
        True,
        1,
        1,
    )
