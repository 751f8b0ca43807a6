"""Watching, stopping and answering a goal, and its review."""

import os
import re
import signal
import subprocess

import pytest

from support.goals import DONE, REPORT, UNTIL_GO, result
from support.harness import is_alive, later, lines_of, wait_until
from support.terminal import Terminal, columns, plain


def test_run_drives_a_goal_with_no_timer_and_ends_with_the_review(repo):
    commit = "git add .; git -c user.name=a -c user.email=a@example.invalid commit -qm work"
    agent = f'echo x >"$ASSIST_TASK_ID.py"; [ $(wc -l <"$AGENT/starts") = 2 ] || {{ {commit}; }}; {result(total_cost_usd=0.4)}'
    repo.start(agent, "--check", "true", steps=("first", "second"), as_claude=True)
    shown = repo.run().out
    first, second = (step["id"] for step in repo.steps)
    for part in (
        "2/2 steps done",
        "$0.80",
        f"[x] {first}  first  verified",
        repo.git("rev-parse", "HEAD")[:8],
        "`true` passes",
    ):
        assert part in shown
    assert f"Not committed: {second}.py" in shown


@pytest.mark.slow
def test_run_sleeps_through_a_limit(assist, goal):
    assist.now = None
    goal.start(f"[ -e once ] || {{ touch once; exit 75; }}; {DONE}", "--every", "1s")
    goal.run()
    assert goal.results == ["deferred", "done"]


def test_ctrl_c_stops_the_goal_and_its_agent(assist, goal):
    goal.start(UNTIL_GO)
    run = assist.start("goal", "run", "g", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    agent, _ = goal.agent_and_supervisor()
    run.send_signal(signal.SIGINT)
    assert b"assist goal start g" in run.communicate()[0]
    assert (run.returncode, is_alive(agent), goal.results, goal.status["state"]) == (19, False, ["stopped"], "paused")


@pytest.mark.slow
@pytest.mark.parametrize("is_orphan", [False, True])
@pytest.mark.parametrize(("verb", "state", "box"), [("stop", "paused", "[ ]"), ("drop", "dropped", "[-]")])
def test_stop_and_drop_end_the_agent_now(assist, goal, verb, state, box, is_orphan):
    goal.start(f"echo thinking; {UNTIL_GO}", steps="ab")
    assist("tick")
    agent, supervisor = goal.agent_and_supervisor()
    seen = wait_until(lambda: [each for each in goal.status["agents"] if each["last_said"] and each["pid"]])
    assert (seen[0]["pid"], seen[0]["last_said"]) == (agent, "thinking")
    assert f"pid {agent}" in assist("status").out
    if is_orphan:
        os.kill(supervisor, signal.SIGKILL)
    assist("goal", verb, "g")
    assert (is_alive(agent), goal.results, goal.status["state"], goal.status["progress"]) == (
        False,
        ["stopped"],
        state,
        "0/2",
    )
    assert assist("goal", "status", "g").out.count(box) == 2


@pytest.mark.slow
@pytest.mark.parametrize("asking", [f'{REPORT} blocked: Which database?"', "echo 'Which database?' >NEED-USER.md"])
def test_an_answer_reaches_the_next_run_with_the_same_budget(assist, goal, asking):
    goal.start(asking, "--max-runs", 2, steps="ab")
    assert "assist goal answer g" in goal.run(expect="check-failed").out
    assist("goal", "pause", "g")
    assert (goal.status["need"], goal.results) == ("Which database?", ["blocked"])
    assist("goal", "answer", "g", "x", env={"ASSIST_UNATTENDED": "1", "ASSIST_GOAL": "g"}, expect="refused")
    assist("goal", "answer", "g", "Use", "SQLite.")
    goal.script(f"cat >prompt; {DONE}")
    goal.tick()
    assert "> Question: Which database?\n> Answer: Use SQLite." in goal.prompt
    assert "cap of 2 runs" in goal.status["need"]
    assert not (goal.dir / "NEED-USER.md").exists()


def test_the_review_says_how_a_fruitless_run_ended(assist, goal):
    goal.start("echo 'fatal: bad config' >&2; exit 2")
    goal.wake()
    assert "exit 2: fatal: bad config" in assist("goal", "status", "g").out


def test_there_must_be_a_question_to_answer(assist, goal):
    goal.start(DONE)
    assist("goal", "answer", "g", "yes", expect="invalid")
    assist("goal", "log", "g", "--run", 1, expect="not-found")


def test_log_follows_from_run_to_run_until_the_goal_stops(assist, goal):
    goal.start(f"printf 'early \\033[31m\\a\\n'; {UNTIL_GO}; {result('late')}; {DONE}", steps="ab")
    assist("tick")
    follower = assist.start("goal", "log", "g", "-f")
    assert [follower.stdout.readline().decode().strip() for _ in range(2)] == ["── run 1: a", "early"]
    (goal.dir / "go").touch()
    rest = follower.communicate()[0].decode()
    assert (rest.count("late"), "── run 2: b" in rest, '"type"' in rest) == (2, True, False)


@pytest.mark.parametrize(
    ("agent", "found"),
    [
        (f'echo "[$SHELL_ONLY]" >"$AGENT/seen"; touch rehearsal.txt; {DONE}', [True, True, True, True]),
        (DONE, [True, True, False, True]),
        ("echo 'Not logged in'; exit 1", [True, False, False, False]),
    ],
)
def test_a_rehearsal_runs_in_a_scratch_folder_with_the_timers_environment(assist, goal, agent, found):
    goal.start(agent, as_claude=True)
    before = assist.files()
    report = assist("goal", "rehearse", "g", "--json", env={"SHELL_ONLY": "x"}, expect="ok" if all(found) else 19).json
    assert [report[ability] for ability in ("start", "login", "write", "report")] == found
    assert (assist.files(), (goal.dir / "rehearsal.txt").exists()) == (before, False)
    assert lines_of(goal.dir / "seen") == ["[]"] * all(found)


def test_the_review_fits_a_terminal_and_users_text_stays_text(assist, goal):
    title = "寫\x1b[2J解析器 <b>" + "long " * 40
    goal.start(f'{REPORT} blocked: {"why " * 60}"', "--objective", title, steps=[title])
    goal.wake()
    shown = Terminal(assist, "goal", "status", "g").finish()[1]
    assert max(map(columns, shown.splitlines())) <= 80
    assert "\x1b" not in plain(shown)
    assert "<b>long" not in assist("report").out


@pytest.mark.parametrize("how", ["reopened", "finished early"])
def test_an_open_step_of_a_finished_goal_needs_a_person(assist, goal, how):
    goal.start(DONE)
    if how == "reopened":
        goal.tick()
        assist("tasks", "reopen", goal.steps[0]["id"])
    else:
        assist("goal", "finish", "g")
    assert "1 open step" in assist("status", "--json", now=later(days=9)).json["needs_person"][-1]["why"]


@pytest.mark.slow
def test_an_agent_changes_only_its_own_goal_and_closes_only_its_own_step(assist, goal):
    assist("goal", "start", "other", "--dir", assist.home, "--step", "theirs")
    calls = [
        "goal pause other",
        "goal block other --need x",
        "tasks add x --goal other",
        "tasks add x --goal g --every 1h",
    ]
    calls += [f"tasks {verb} $(cat later)" for verb in ("done", "fail")]
    goal.start("".join(f"assist {call}; echo $? >>codes; " for call in calls), steps="ab")
    (goal.dir / "later").write_text(goal.steps[1]["id"])
    goal.wake()
    assert lines_of(goal.dir / "codes") == ["18"] * 6


def test_goals_in_folders_of_one_name_are_not_in_each_others_way(assist, goal):
    goal.start(UNTIL_GO)
    (other := assist.home / "work").mkdir()
    assist("goal", "start", "h", "--dir", other, "--runner", DONE, "--step", "x")
    assist("lock", "claim", "me", "--domains", "work")
    assert assist("tick").out == ""
    assist("lock", "release", "me")
    assist.start("wake", "run", "g")
    goal.agent_and_supervisor()
    assert assist("wake", "run", "h").rows[0][0] == "dispatched"
    assist("lock", "claim", "me", "--domains", "work", expect="busy")


def test_the_review_compares_the_cap_with_what_counts_towards_it(assist, goal):
    goal.start(result(total_cost_usd=3), "--max-cost", 2, steps="ab", as_claude=True)
    assert "$3.00 of $2.00" in goal.run(expect="check-failed").out
    assist("goal", "start", "g")
    assert "$3.00 in all · $0.00 of $2.00 since its last start" in assist("goal", "status", "g").out


def chart_of(assist, **options):
    """Its track and its axis in the terminal, and each bar's left edge and width on the page."""
    track, axis = assist("goal", "status", "g", **options).out.partition("\nRuns\n")[2].splitlines()[:2]
    bars = re.findall(r'<rect x="([\d.]+)%" width="([\d.]+)%"', assist("report", **options).out)
    return track.strip(), axis.strip(), [(float(left), float(width)) for left, width in bars]


def test_very_short_runs_share_the_chart_evenly(assist, goal):
    goal.start(DONE, steps="ab")
    goal.run()
    track, axis, bars = chart_of(assist)
    assert (track.split(), bars) == (["█" * 43] * 2, [(0, 50), (50, 50)])
    assert axis.endswith("not to scale")


def test_short_runs_at_the_end_of_a_long_night_hide_none_of_each_other(assist, goal):
    goal.start(DONE, steps="abc")
    goal.wake()
    goal.run(now=later(hours=5))
    track, axis, bars = chart_of(assist, now=later(hours=5))
    assert (track, axis.split()) == ("█" + "·" * 85 + "██", ["09:00", "14:00"])
    assert bars == [(0, 0.6), (98.8, 0.6), (99.4, 0.6)]


def test_a_run_with_no_process_shows_no_pid(assist, goal):
    assist("goal", "start", "g", "--dir", goal.dir, "--step", "one")
    assist("wake", "begin", "g")
    for shown in (assist("goal", "status", "g").out, assist("report").out):
        assert ("lane 1 · 0s" in shown, "nothing printed yet" in shown, "pid" in shown) == (True, True, False)


def test_steps_with_long_ids_fit_a_terminal(assist, goal):
    goal.start(DONE, steps=["same"] * 3)
    goal.run()
    assert max(len(step["id"]) for step in goal.steps) == 12
    assert max(map(columns, Terminal(assist, "goal", "status", "g").finish()[1].splitlines())) <= 80


@pytest.mark.parametrize(
    ("agent", "as_claude", "advice"),
    [
        ("no-such-agent", False, "PATH"),
        ("echo 'error: unknown option' >&2; exit 1", True, "--model"),
        ("echo 'Not logged in'; exit 1", True, "--env-file"),
        ("echo 'Credit balance is too low'; exit 1", True, "add credit"),
        ("exit 75", False, "once the limit"),
        ("exit 3", False, "mend what it complains of"),
        (DONE, False, "may write files"),
        ("touch rehearsal.txt", False, "prints the agent's answer"),
    ],
)
def test_a_failed_rehearsal_says_what_to_do(assist, goal, agent, as_claude, advice):
    goal.start(agent, as_claude=as_claude)
    said = assist("goal", "rehearse", "g", expect="check-failed").err
    assert (advice in said, "`assist goal rehearse g`" in said) == (True, True)
    assert advice in assist("goal", "rehearse", "g", "--json", expect="check-failed").json["advice"]


@pytest.mark.parametrize(("has_git", "slow"), [(False, set()), (True, {"subprocess"})])
def test_the_review_imports_only_what_its_goal_needs(assist, goal, python, has_git, slow):
    (goal.with_git() if has_git else goal).start(DONE)
    argv = [python, "-I", "-S", "-X", "importtime", assist.bin / "assist.pyz", "goal", "status", "g"]
    trace = subprocess.run(argv, env=assist.environment(), capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in trace.splitlines()}
    assert (
        imported & {"subprocess", "hashlib", "assist.agents", "assist.goals.worktree", "assist.goals.lane_folders"}
        == slow
    )


@pytest.mark.slow
def test_a_worktree_that_is_still_in_use_is_not_said_to_hold_ignored_files(assist, repo):
    repo.start(UNTIL_GO, "--branch")
    assist("tick")
    repo.agent_and_supervisor()
    assist("goal", "finish", "g")
    shown = assist("goal", "status", "g").out
    assert ("At work" in shown, "ignored files" in shown) == (True, False)


@pytest.mark.parametrize("flags", [(), ("--branch",)])
def test_every_question_that_an_answer_settles_is_shown(assist, repo, flags):
    asking = [f'{REPORT} blocked: Which {thing}?"' for thing in ("database", "port", "port")]
    repo.start("; ".join(["echo 'Drop the table?' >NEED-USER.md", *asking]), *flags)
    repo.wake()
    assert repo.status["need"] == "Which database? Which port? Drop the table?"
    assist("goal", "answer", "g", "No.")
    assert assist("tasks", "show", repo.steps[0]["id"]).out.count("Drop the table?") == 1
    assert not (repo.dir / "NEED-USER.md").exists()


def test_a_question_that_was_not_shown_is_not_answered(assist, goal):
    goal.start(DONE)
    assist("goal", "block", "g", "--need", "Which port?")
    (goal.dir / "NEED-USER.md").write_text("Drop the table?")
    assist("goal", "answer", "g", "80")
    assert (goal.wake(), goal.status["need"]) == ("blocked", "Drop the table?")


def test_a_question_that_comes_with_done_can_be_answered(goal):
    goal.start(f'{DONE}; {REPORT} blocked: Which database for b?"', steps="ab")
    assert "assist goal answer g" in goal.run(expect="check-failed").out


def test_a_question_is_escaped_for_an_agent_but_not_for_a_person(assist, goal):
    goal.start(DONE)
    assist("goal", "block", "g", "--need", 'Is "C:\\app" right?')
    assist("report", "--output", page := assist.scratch / "page.html")
    for shown in (plain(Terminal(assist, "status").finish()[1]), page.read_text()):
        assert ('needs you: Is "C:\\app" right?' in shown, '\\"' in shown) == (True, False)
    for piped in (assist("hook", "run", "plain"), assist("status")):
        assert r'needs you: "Is \"C:\\app\" right?"' in piped.out


def test_a_question_in_a_file_needs_a_person_though_no_wake_follows(assist, goal):
    goal.start("printf 'Which \\033[31mdatabase\\033[0m?' >NEED-USER.md")
    goal.wake()
    (item,) = assist("status", "--json").json["needs_person"]
    assert (item["why"], "goal answer g" in item["fix"]) == ('the goal needs you: "Which database?"', True)
    assist("goal", "answer", "g", "SQLite")
    assert (assist("status", "--json").json["needs_person"], (goal.dir / "NEED-USER.md").exists()) == ([], False)


def test_a_question_that_is_given_by_command_loses_its_colours(assist, goal):
    goal.start(DONE)
    assist("goal", "block", "g", "--need", "Which \033[31mdatabase\033[0m?")
    assert goal.status["need"] == "Which database?"


def test_a_cap_needs_a_person_though_no_wake_follows(assist, goal):
    goal.start(DONE, "--max-runs", "1", steps="ab")
    goal.wake()
    (item,) = assist("status", "--json").json["needs_person"]
    assert "The cap of 1 run is reached" in item["why"]
    assert "assist goal pause g && assist goal start g" in item["fix"]


@pytest.mark.parametrize("runner", ["echo 'Pay \u202eyap?' >NEED-USER.md", f'{REPORT} blocked: Pay \u202eyap?"', ""])
def test_a_question_cannot_turn_the_line_round(assist, goal, runner):
    goal.start(runner or DONE)
    if runner:
        goal.wake()
    else:
        assist("goal", "block", "g", "--need", "Pay \u202eyap?")
    shown = assist("status", "--json").json["needs_person"][0]["why"] + assist("goal", "log", "g").out
    assert ("Pay yap?" in shown, "\u202e" in shown) == (True, False)
