"""A step is done when it is verified."""

import os
import signal

import pytest

from support.goals import DONE, REPORT, UNTIL_GO
from support.harness import lines_of, wait_until

WORK = f"echo more >>work; {DONE}"
MEND = f'rm broken && {REPORT} because: broken is the fault"'
SAVE = 'cat >"$AGENT/prompt"'
CHECK = "if [ -e broken ]; then echo '2 tests fail'; exit 1; fi"


@pytest.mark.slow
@pytest.mark.parametrize(
    "claim",
    [DONE, "assist tasks done $ASSIST_TASK_ID", 'sed -i s/=pending/=done/ "$ASSIST_HOME/tasks/$ASSIST_TASK_ID"'],
    ids=["report line", "tasks done", "by hand"],
)
def test_a_false_done_is_rejected_and_its_failure_fed_back(goal, claim):
    goal.start(
        f"{SAVE}; if [ -e broken ]; then mv broken mended; else touch broken; fi; {claim}", "--check", CHECK, steps="ab"
    )
    goal.wake()
    assert (goal.results, goal.steps[0]["state"]) == (["rejected"], "pending")
    goal.wake()
    assert "> 2 tests fail" in goal.prompt
    assert "Never weaken" in goal.prompt
    assert [(run["title"], run["result"], run["verified"]) for run in goal.runs] == [
        ("a", "rejected", False),
        ("a", "done", True),
    ]


@pytest.mark.slow
def test_three_rejections_in_a_row_block_without_a_pause(goal):
    goal.start(f"touch broken; {DONE}", "--check", CHECK)
    goal.tick()
    assert goal.results == ["rejected"] * 3
    assert "2 tests fail" in goal.status["need"]


@pytest.mark.slow
def test_a_check_binds_only_once_it_has_passed(goal):
    (goal.dir / "broken").write_text("x\n")
    goal.start(
        f"[ $(wc -l <starts) = 2 ] && {MEND} || echo $ASSIST_TASK_ID >>broken; {DONE}", "--check", CHECK, steps="abc"
    )
    assert [goal.wake() for _ in range(3)] == ["dispatched"] * 3
    assert [(run["result"], run["verified"]) for run in goal.runs] == [
        ("done", None),
        ("done", True),
        ("rejected", False),
    ]


@pytest.mark.slow
def test_a_steps_verify_comes_before_the_goals_and_none_exempts_it(assist, goal):
    goal.start(WORK, "--check", "false", "--verify", "echo goal >>ran")
    assist.add("own", "--goal", "g", "--verify", "echo own >>ran")
    exempt = assist.add("exempt", "--goal", "g", "--verify", "false")
    assist("tasks", "edit", exempt, "--verify", "none")
    assert [goal.wake() for _ in range(3)] == ["dispatched"] * 3
    assert (lines_of(goal.dir / "ran"), [run["verified"] for run in goal.runs]) == (["goal", "own"], [True, True, None])
    assert not any(b"echo own" in text for text in assist.files("tasks").values())


def test_only_a_person_sets_a_verification(assist, goal):
    goal.start(
        "assist tasks add x --goal g --verify true; echo $? >codes; assist tasks edit $ASSIST_TASK_ID --verify none; echo $? >>codes"
    )
    goal.wake()
    assert lines_of(goal.dir / "codes") == ["18", "18"]


def test_a_pass_at_the_second_try_is_accepted_as_flaky(assist, goal):
    goal.start(WORK, "--verify", "test -e tried || { touch tried; false; }")
    goal.wake()
    assert [(run["result"], run["verified"], run["flaky"]) for run in goal.runs] == [("done", True, True)]
    assert "verified, flaky" in assist("goal", "status", "g").out


@pytest.mark.slow
@pytest.mark.parametrize(("option", "runs"), [("--check", 0), ("--verify", 1)])
def test_a_command_that_cannot_start_blocks_and_costs_no_run(assist, goal, option, runs):
    goal.start(WORK, option, "./tests.sh")
    goal.wake()
    assert (goal.status["state"], len(goal.starts), goal.steps[0]["state"]) == ("blocked", runs, "pending")
    assert "./tests.sh" in goal.status["need"]
    (goal.dir / "tests.sh").write_text("true")
    (goal.dir / "tests.sh").chmod(0o700)
    assist("goal", "start", "g")
    goal.run()
    assert [run["verified"] for run in goal.runs] == [True]


def test_a_kill_during_verification_leaves_the_step_open_and_pays_no_second_run(assist, goal):
    goal.start(WORK, "--verify", f"AGENT=.; {UNTIL_GO}")
    assist("tick")
    _, supervisor = goal.agent_and_supervisor()
    os.kill(supervisor, signal.SIGKILL)
    assert (goal.steps[0]["state"], goal.status["runs"]) == ("pending", 1)
    (goal.dir / "go").touch()
    wait_until(lambda: goal.wake(expect=None) == "complete")
    assert [(run["result"], run["verified"]) for run in goal.runs] == [("done", True)]


def test_a_hosts_agent_is_verified_too(assist, goal):
    assist("goal", "start", "g", "--dir", goal.dir, "--step", "one", "--check", CHECK)
    token = assist("wake", "begin", "g", "--json").json["token"]
    (goal.dir / "broken").touch()
    agent = {"ASSIST_UNATTENDED": "1", "ASSIST_LOCK_OWNER": "goal:g"}
    assist("tasks", "done", goal.steps[0]["id"], env=agent)
    assert goal.steps[0]["state"] == "pending"
    assert assist("wake", "end", "g", token, env=agent).rows[0][0] == "rejected"
    assert "2 tests fail" in assist("wake", "begin", "g", env=agent).out


@pytest.mark.slow
@pytest.mark.parametrize(("repair", "results", "state"), [(MEND, ["done"], "done"), (":", ["rejected"] * 3, "blocked")])
def test_a_failing_acceptance_check_gets_up_to_three_repair_runs(assist, goal, repair, results, state):
    (goal.dir / "broken").touch()
    goal.start(f"{SAVE}; grep -q '> 2 tests fail' prompt && {repair}; {DONE}", "--check", CHECK)
    review = goal.run(expect=None).out
    assert (goal.results, goal.status["state"]) == (["done", *results], state)
    assert [step["repair"] for step in goal.steps] == [False, True]
    assert "added by assist" in review


@pytest.mark.slow
def test_six_runs_on_one_step_block_whatever_their_results(repo):
    repo.start('date +%N >>notes.txt; cat "$AGENT/starts" >>notes.txt')
    repo.tick()
    assert (repo.results, repo.status["state"]) == (["progress"] * 6, "blocked")


@pytest.mark.parametrize(
    ("agent", "result"),
    [
        ("echo more >>README", "progress"),
        ("echo again >>dirty", "progress"),
        ("git -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m x", "progress"),
        ("touch README dirty; echo x >ignored", "fruitless"),
        (f'{REPORT} note: thought about it"', "fruitless"),
    ],
)
def test_progress_is_a_change_of_head_or_of_content(repo, agent, result):
    repo.commit(".gitignore", "ignored\n")
    (repo.dir / "dirty").write_text("the person's\n")
    repo.start(agent)
    repo.wake()
    assert [(run["result"], len(run["commits"])) for run in repo.runs] == [(result, int("commit" in agent))]


def test_reading_git_runs_nothing_that_an_agent_planted_and_writes_nothing(assist, repo):
    plant = 'touch "$AGENT/ran"'
    agent = f"""git config core.fsmonitor '{plant}'; git config 'filter.a=b.clean' '{plant}; cat'
    git config 'filter.a=b.required' true; git config diff.external '{plant}'; echo '* filter=a=b' >.gitattributes
    echo '{plant}' >.git/hooks/post-index-change; chmod +x .git/hooks/*; echo other >README; {DONE}"""
    repo.start(agent.replace("$AGENT", str(repo.own)))
    index = (repo.dir / ".git/index").read_bytes()
    repo.wake()
    assert "Not committed: .gitattributes, README" in assist("goal", "status", "g").out
    assert (not (repo.own / "ran").exists(), (repo.dir / ".git/index").read_bytes()) == (True, index)


def test_the_review_does_not_say_that_a_check_passes_which_cannot_be_run(assist, goal):
    (check := goal.dir / "check").write_text("true\n")
    check.chmod(0o700)
    goal.start(f'rm check; {REPORT} because: check is in the way"; {DONE}', "--check", "./check")
    goal.wake()
    review = assist("goal", "status", "g").out
    assert ("passed when it last ran" in review, "waits to be verified" in review) == (True, True)


def test_a_new_check_is_said_not_to_bind_yet(assist, goal):
    goal.start(f"touch broken; {DONE}", "--check", CHECK)
    goal.wake()
    assist("goal", "pause", "g")
    assert "only once it has passed" in assist("goal", "start", "g", "--check", f"true; {CHECK}").err


def test_a_goal_that_is_finished_by_hand_says_that_its_check_failed(assist, goal):
    goal.start(DONE, "--check", "false")
    goal.wake()
    assist("goal", "finish", "g")
    assert goal.status["message"] == "finished by hand, while its check was failing"


@pytest.mark.slow
def test_a_verification_that_times_out_names_the_option(goal):
    goal.start(DONE, "--verify", "sleep 30", "--timeout", "1s")
    goal.wake()
    assert goal.runs[0]["output"].endswith("timed out after 1s; the goal's --timeout sets that limit")


@pytest.mark.parametrize(("work", "result", "state"), [("fine", "done", "done"), ("broken", "rejected", "pending")])
@pytest.mark.slow
def test_a_run_that_outlasts_goal_finish_is_still_verified(assist, repo, work, result, state):
    repo.start(f'{UNTIL_GO}; touch {work}; {REPORT} note: mind the gap"; {DONE}', "--verify", CHECK)
    assist("tick")
    repo.agent_and_supervisor()
    assist("goal", "finish", "g")
    (repo.own / "go").touch()
    wait_until(lambda: not assist("lock", "list").out, "the run's end")
    step = repo.steps[0]["id"]
    assert (repo.results, assist.record(step)["state"], repo.status["state"]) == ([result], state, "done")
    assert "mind the gap" in assist("tasks", "show", step).out


def test_a_step_that_each_rejected_run_reports_is_added_once(goal):
    goal.start(f'{REPORT} after: tidy up"; {DONE}', "--verify", "false")
    goal.run(expect="check-failed")
    assert (goal.results, [step["title"] for step in goal.steps]) == (["rejected"] * 3, ["one", "tidy up"])


@pytest.mark.slow
def test_a_verification_that_is_stopped_is_neither_tried_again_nor_held_against_the_step(assist, goal):
    goal.start(f"{SAVE}; {DONE}", "--verify", f'AGENT="{goal.own}"; echo try >>tries; {UNTIL_GO}')
    assist("tick")
    goal.agent_and_supervisor()
    assist("goal", "stop", "g")
    tries = lines_of(goal.dir / "tries")
    (goal.own / "go").touch()
    assist("goal", "start", "g")
    goal.wake()
    assert (tries, "and rejected" in goal.prompt, goal.results) == (["try"], False, ["stopped", "done"])


@pytest.mark.slow
def test_a_last_acceptance_check_that_is_stopped_is_not_tried_again(assist, goal):
    check = f'[ -e made ] || exit 1; AGENT="{goal.own}"; echo try >>tries; {UNTIL_GO}'
    goal.start(f"touch made; {DONE}", "--check", check, "--verify", "none")
    assist("tick")
    goal.agent_and_supervisor()
    assist("goal", "stop", "g")
    assert lines_of(goal.dir / "tries") == ["try"]
