"""Usage limits, caps, timeouts, and what is kept of a run's output."""

import os
import signal
import subprocess
import time

import pytest

from assist.goals.sessions import recorder, secrets
from assist.goals.sessions.secrets import Mask
from assist.goals.wake import job as wake
from assist.home import Home
from assist.jobs import Job
from assist.timing.instants import from_text
from support.goals import DONE, REPORT, UNTIL_GO, result
from support.harness import NOW, is_alive, later, lines_of, wait_until

LIMIT = 'echo "You\'ve hit your 5-hour limit · resets 2pm (UTC)"; exit 1'
KEY = "sk-very-secret-0123456789"


@pytest.mark.slow
def test_a_limit_is_outlasted_and_is_no_failure(goal):
    goal.start(LIMIT, "--max-runs", 1)
    goal.tick()
    goal.script(DONE)
    goal.tick(now=later(hours=4, minutes=59))
    assert (goal.results, goal.status["next_wake"], goal.status["runs"]) == (["deferred"], later(hours=5), 0)
    goal.tick(now=later(hours=5))
    assert (goal.results, goal.status["state"]) == (["deferred", "done"], "done")


@pytest.mark.parametrize(
    "agent", ["echo 'expected 200, got 429'; exit 1", "echo 401; exit 1", LIMIT.replace("exit 1", ":")]
)
def test_what_a_test_may_print_is_no_limit(goal, agent):
    goal.start(agent)
    goal.wake()
    assert (goal.results, goal.status["state"]) == (["fruitless"], "active")


@pytest.mark.slow
def test_forty_eight_deferrals_in_a_row_block(goal):
    goal.start("exit 75", "--max-runs", 2)
    assert [goal.wake() for _ in range(49)] == ["dispatched"] * 48 + ["blocked"]


def test_a_limit_rests_the_goals_that_share_its_account(assist, goal):
    goal.start(LIMIT, as_claude=True)
    goal.tick()
    assist.write("other.env", "ANTHROPIC_API_KEY=another-account")
    for name, flags in {"same": (), "other": ("--env-file", assist.root / "other.env")}.items():
        (assist.scratch / name).mkdir()
        assist("goal", "start", name, "--dir", name, "--agent", "claude", "--step", "x", *flags)
    assert [row[1] for row in assist("tick", now=later(minutes=1)).rows] == ["other"]


def test_a_limit_that_names_no_reset_does_not_shorten_a_known_one(assist, goal):
    goal.start(LIMIT, as_claude=True)
    goal.tick()
    goal.script(LIMIT.replace(" · resets 2pm (UTC)", ""))
    goal.wake()
    (assist.scratch / "same").mkdir()
    assist("goal", "start", "same", "--dir", "same", "--agent", "claude", "--step", "x")
    assert goal.results == ["deferred", "deferred"]
    assert assist("goal", "status", "same", "--json").json["next_wake"] == later(hours=5)


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("echo 'Not logged in · Please run /login'; exit 1", "Not logged in"),
        ("echo 'Credit balance is too low'; exit 1", "Credit balance"),
        ("no-such-agent", "no-such-agent"),
    ],
)
def test_what_waiting_cannot_mend_blocks_at_once(goal, agent, cause):
    goal.start(agent)
    goal.wake()
    assert (goal.results, goal.status["state"]) == (["blocked"], "blocked")
    assert cause in goal.status["need"]


@pytest.mark.slow
def test_an_agent_that_cannot_be_launched_blocks_with_that_cause(assist, goal):
    goal.start(DONE, "--env-file", assist.write("env", f"BIG={'x' * 200_000}"))
    assert (goal.wake(), goal.results) == ("blocked", [])
    assert "Argument list too long" in goal.status["need"]


@pytest.mark.parametrize(
    ("work", "flags", "outcome"),
    [
        (":", (), "blocked"),
        (":", ("--check", "true"), "blocked"),
        (":", ("--verify", "true"), "done"),
        ("touch new", (), "done"),
    ],
)
def test_a_denied_run_that_changed_nothing_blocks_with_what_to_allow(repo, work, flags, outcome):
    denial = {"tool_name": "Bash", "tool_input": {"command": "npm install"}}
    repo.start(f"{work}; {result(permission_denials=[denial])}", *flags, as_claude=True)
    repo.wake()
    assert repo.results == [outcome]
    assert outcome == "done" or "--allow 'npm install'" in repo.status["need"]
    assert outcome == "done" or "assist goal start g --allow 'npm install'" in repo.assist("status", "--json").out


@pytest.mark.slow
def test_the_cost_cap_counts_an_unknown_cost_as_the_dearest(goal):
    agent = f'echo "$@" >>arguments; if [ $(wc -l <starts) = 2 ]; then {result()}; else {result(total_cost_usd=2)}; fi'
    goal.start(agent, "--max-cost", "$5", steps="abcde", as_claude=True)
    goal.tick()
    assert ([run["cost"] for run in goal.runs], goal.status["cost"]) == ([2, None, 2], 4)
    assert "$5.00" in goal.status["need"]
    budgets = [
        line.partition("--max-budget-usd")[2].lstrip("= ").split()[0] for line in lines_of(goal.dir / "arguments")
    ]
    assert list(map(float, budgets)) == [5, 3, 1]


def test_the_token_cap(goal):
    goal.start(
        result(usage={"input_tokens": 900, "output_tokens": 100}), "--max-tokens", 1500, steps="abc", as_claude=True
    )
    goal.tick()
    assert (goal.status["tokens"], goal.status["cost"], goal.status["state"]) == (2000, None, "blocked")


def test_start_refuses_what_cannot_work_and_warns_of_a_key_that_the_timer_lacks(assist, goal):
    start = ("goal", "start", "g", "--dir", goal.dir, "--step", "x")
    (assist.home / "codex").touch(0o700)
    assist.env["PATH"] = f"{assist.home}:{assist.env['PATH']}"
    for flags, cause in [
        (("--agent", "gemini"), "not installed"),
        (("--agent", "codex", "--max-cost", 1), "does not tell a run's cost"),
        (("--runner", "x", "--max-tokens", 1), "only an --agent"),
        (("--runner", "x", "--agent", "codex"), "one of them"),
        (("--runner", "x", "--allow", "make"), "need --agent"),
    ]:
        assert cause in assist(*start, *flags, expect="invalid", env={"PATH": assist.home}).err
    warnings = assist(*start, "--agent", "codex", "--check", "true", env={"CODEX_API_KEY": KEY}).err
    assert "CODEX_API_KEY is set in this shell" in warnings


def test_what_a_run_leaves_running_is_ended(assist, goal):
    goal.start(f"sleep 99 & echo $! >left; {DONE}")
    goal.wake()
    assert not is_alive(lines_of(goal.dir / "left")[0])
    assert "ended what it had left running" in goal.runs[0]["output"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "limit", "outcome"),
    [
        (result(), "LINGERING", "done"),
        (":", "SILENCE", "fruitless"),
        (LIMIT.replace("exit 1", ":"), "SILENCE", "deferred"),
    ],
)
def test_an_agent_that_lingers_or_falls_silent_is_ended(assist, goal, monkeypatch, agent, limit, outcome):
    goal.start(f"{agent}; sleep 99", as_claude=True)
    monkeypatch.setattr(recorder, limit, 0.2)
    monkeypatch.setenv("PATH", assist.env["PATH"])
    wake.work(Job(Home(str(assist.root), lambda: from_text(NOW)), "wake", "g"), wake.BY_PERSON)
    assert goal.results == [outcome]
    assert "assist ended it" in goal.runs[0]["output"]


def test_a_run_has_two_hours_unless_it_is_told_otherwise(assist, goal):
    goal.start(
        f'until [ $(cat "$ASSIST_HOME"/locks/*.lease | wc -l) = 2 ]; do :; done; cp "$ASSIST_HOME"/locks/*.lease lease; {DONE}',
        steps="ab",
    )
    goal.wake()
    assert 7100 < float((goal.dir / "lease").read_text().split()[-1]) - time.monotonic() <= 7200
    assist("goal", "pause", "g")
    assist("goal", "start", "g", "--timeout", "none")
    goal.wake()
    assert (goal.dir / "lease").read_text().split()[-1] == "inf"


@pytest.mark.slow
def test_a_flood_is_capped_while_it_comes_and_loses_no_report_though_its_supervisor_dies(assist, goal):
    flood = "yes 'a line of output' | head -n 400000"
    goal.start(f'echo first; {flood}; {REPORT} after: two"; {UNTIL_GO}; {flood}; {DONE}; {flood}; echo last')
    assist("tick")
    _, supervisor = goal.agent_and_supervisor()
    assert sum(map(len, assist.files("var").values())) < 1 << 20
    os.kill(supervisor, signal.SIGKILL)
    goal.script("exit 1")
    (goal.dir / "go").touch()
    wait_until(lambda: goal.wake(expect=None) == "dispatched")
    assert ([step["title"] for step in goal.steps], goal.results[0]) == (["one", "two"], "done")
    transcript = assist("goal", "log", "g", "--run", 1).out
    assert (transcript[:6], transcript[-5:], transcript.count("left out"), len(transcript) < 1 << 20) == (
        "first\n",
        "last\n",
        1,
        True,
    )


@pytest.mark.slow
def test_no_secret_is_stored_or_shown_and_masking_changes_no_result(assist, goal):
    assist.write("config.ini", "[patrol]\nnotify = cat >>told\n")
    (env := assist.scratch / "env").write_text(f"KEY={KEY}\nWORD=blocked:\n")
    printing = 'echo "$KEY $ANTHROPIC_API_KEY"; printf %s "${KEY%-*}" >&2; echo "-${KEY##*-}" >&2'
    agent = f'cat >prompt; {printing}; assist tasks note $ASSIST_TASK_ID "$KEY"; {REPORT} after: use $KEY"; {DONE}'
    goal.start(agent, "--env-file", env, "--verify", 'echo "$KEY"; false')
    assist.env["ANTHROPIC_API_KEY"] = f"{KEY}-own"
    goal.wake()
    goal.script(f'cat >prompt; {REPORT} blocked: is $KEY right?"')
    goal.wake()
    assert (goal.results, goal.status["need"]) == (["rejected", "blocked"], "is *** right?")
    shown = [
        assist(*call.split(), expect=None).out for call in ("patrol", "report", "hook run plain", "goal log g --run 1")
    ]
    assert [text for text in (*shown, goal.prompt, *map(repr, assist.files().values())) if "very-secret" in text] == []


def test_a_password_is_masked_though_it_is_short_or_part_of_a_url(assist, goal):
    (env := assist.scratch / "env").write_text("PW=hunter2\nDB=postgres://u:S3cret@h/db\nMODE=quick\n")
    goal.start(f'echo "$PW S3cret $MODE"; {DONE}', "--env-file", env)
    goal.wake()
    assert "*** *** quick" in assist("goal", "log", "g", "--run", 1).out


def test_a_secret_is_masked_when_it_is_escaped_or_cut():
    mask = Mask(['pa"ss\\word1', "line-one-1\nline-two-2", "short"])
    assert (
        mask('{"k": "pa\\"ss\\\\word1"} short …\\word1 and line-two-2 line-o…')
        == f'{{"k": "***"}} short …*** and *** {secrets.MASK}…'
    )


def test_a_fruitless_run_under_a_clock_a_year_ahead_rests_nothing(goal):
    goal.start("true", now=later(days=365))
    goal.tick(now=later(days=365))
    goal.assist("tasks", "edit", goal.steps[0]["id"], "--at", "now")
    goal.script(DONE)
    goal.tick()
    assert goal.results == ["fruitless", "done"]


@pytest.mark.slow
def test_a_question_that_is_left_in_a_worktree_is_masked(assist, repo):
    (secrets_file := repo.own / "env").write_text("KEY=sesame-1234\n")
    repo.start('echo "Is $KEY right?" >NEED-USER.md', "--branch", "--env-file", secrets_file)
    repo.wake()
    assert repo.status["need"] == "Is *** right?"
    kept = [path for folder in ("goals", "var") for path in (assist.root / folder).rglob("*") if path.is_file()]
    assert [path for path in kept if b"sesame" in path.read_bytes()] == []


def test_a_plain_setting_is_not_masked_in_the_prompt_but_a_password_is(assist, goal):
    env_file = assist.write(
        "env", "NODE_ENV=production\nDB_PASS=eleph4nts\nURL=pg://me:s3cr%40t@db\nU2=pg://a:test@b\nPW=test\n"
    )
    agent = f"cat >prompt; echo 'production s3cr@t a:test@c PW=test latest'; {DONE}"
    said = goal.start(agent, "--env-file", env_file, steps=["Deploy to production with eleph4nts and test it"]).err
    goal.wake()
    assert ("NODE_ENV has a plain word" in said, "DB_PASS" in said) == (True, False)
    assert '"Deploy to production with *** and test it"' in goal.prompt
    assert goal.runs[0]["output"] == "*** *** a***c *** latest"


@pytest.mark.slow
def test_a_run_whose_recorder_was_killed_is_tried_again_at_once(assist, goal):
    goal.start(f'[ $(wc -l <"$AGENT/starts") = 2 ] || {{ {UNTIL_GO}; }}; {DONE}')
    assist("tick")
    agent, supervisor = goal.agent_and_supervisor()
    children = subprocess.run(["pgrep", "-P", str(supervisor)], capture_output=True, text=True).stdout.split()
    (its_recorder,) = set(map(int, children)) - {agent}
    os.kill(its_recorder, signal.SIGKILL)
    (goal.own / "go").touch()
    wait_until(lambda: goal.results == ["fruitless", "done"])


def test_an_answer_at_a_cap_says_that_the_goal_will_block_again(assist, goal):
    goal.start(f'{REPORT} blocked: Which?"', "--max-runs", 1)
    goal.wake()
    assert "will block it again: The cap of 1 run" in assist("goal", "answer", "g", "This").err


def test_an_empty_number_brings_back_the_default(assist, goal):
    goal.start(DONE, "--max-runs", 1)
    assist("goal", "pause", "g")
    assist("goal", "start", "g", "--max-runs", "", "--every", "", "--parallel", "")
    assert goal.status["max_runs"] == 48


def test_a_secret_is_masked_as_python_prints_it():
    assert Mask([secret := 'p@ss"w\\rd&<9'])(repr(secret)) == "'***'"


def test_a_secret_in_the_name_of_a_file_is_not_stored(assist, repo):
    (env := assist.scratch / "env").write_text(f"KEY={KEY}\n")
    repo.start(f'touch "cache-$KEY"; {DONE}', "--env-file", env, steps="ab")
    repo.run()
    exposed = [path for path, data in assist.files().items() if b"very-secret" in data]
    assert [path for path in exposed if assist.root / "snapshots" not in path.parents] == []  # those must have the file
