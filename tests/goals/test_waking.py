import fcntl
import os
import random
import shutil
import signal

import pytest

from assist import lock_names
from assist.system import processes
from support.goals import DONE, REPORT, UNTIL_GO
from support.harness import is_alive, later, lines_of, wait_until


@pytest.mark.slow
def test_ticks_hand_over_at_once_until_the_check_passes(assist, goal):
    assist.write("config.ini", "[patrol]\nnotify = cat >>told\n")
    goal.start(DONE, "--check", "test $(wc -l <starts) -eq 3", steps="abc")
    for _ in range(4):
        goal.tick()
    assert (goal.status["state"], goal.starts) == ("done", [step["id"] for step in goal.steps])
    assert assist("patrol", "--json").json["finished_goals"][0]["id"] == "g"
    assist("patrol")
    assert len(wait_until(lambda: lines_of(assist.root / "told"))) == 1


def test_the_agent_reads_its_prompt_to_the_end_and_task_text_is_never_run(assist, goal):
    (assist.scratch / "secrets").write_text("# keys\r\nexport KEY='a $b' # it's ours\r\nASSIST_UNATTENDED=0\r\n")
    agent = 'cat >prompt; echo "$ASSIST_HOME $ASSIST_GOAL $ASSIST_UNATTENDED $KEY" >env; echo tried a thing'
    goal.start(agent, "--objective", "the aim", "--env-file", "secrets", steps=["$(touch pwned)"])
    assert goal.wake() == goal.wake() == "dispatched"
    prompt = (goal.dir / "prompt").read_text()
    for part in ("the aim", "$(touch pwned)", "tried a thing", "already held", "this step only", "daemons"):
        assert part in prompt
    assert lines_of(goal.dir / "env") == [f"{assist.root} g 1 a $b"]
    assert not (goal.dir / "pwned").exists()
    assert not any(b"a $b" in content for content in assist.files().values())
    (assist.scratch / "secrets").unlink()
    assert (goal.wake(), len(goal.starts)) == ("blocked", 2)


def test_a_prompt_larger_than_a_pipe_arrives_whole(assist, goal):
    text = '"' * 16_000
    goal.start("cat >prompt", "--objective", text, steps=[text])
    assist("tasks", "edit", goal.steps[0]["id"], "--action", text)
    goal.wake()
    assert "token is" in lines_of(goal.dir / "prompt")[-1]
    assert (goal.dir / "prompt").stat().st_size > 96_000


@pytest.mark.slow
def test_report_lines_add_steps_finish_and_block(assist, goal):
    goal.start(f'{REPORT} before: x"; {REPORT} before: y"; ' * 2, steps=("a", "b"))
    goal.wake()
    goal.script(
        'echo "- **ASSIST $ASSIST_RUN_TOKEN after: run \\`make\\`**"; echo "\\`ASSIST $ASSIST_RUN_TOKEN done\\`"'
    )
    goal.wake()
    assert [step["title"] for step in goal.steps] == ["x", "run `make`", "y", "a", "b"]
    goal.script(f'{REPORT} blocked: Give me the key."')
    goal.wake()
    assert (goal.results, goal.status["need"], goal.wake()) == (
        ["split", "done", "blocked"],
        "Give me the key.",
        "inactive",
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "result"),
    [
        ("assist tasks done $ASSIST_TASK_ID; exit 1", "done"),
        ("assist tasks add first --goal g --before $ASSIST_TASK_ID", "split"),
        ("assist goal block g --need help", "blocked"),
        (r"printf '\033[32m> ASSIST %s done\033[0m\r\n' $ASSIST_RUN_TOKEN", "done"),
        ('echo "1. ASSIST $ASSIST_RUN_TOKEN: **done**: it works"', "done"),
        (f'{REPORT} done is what I will print once the tests pass"', "fruitless"),
        ("exit 75", "deferred"),
        ("echo All done, everything works", "fruitless"),
        ("cat", "fruitless"),
        ("echo ASSIST 0123456789ab done", "fruitless"),
        (f'{REPORT} after: later"', "fruitless"),
        ("assist tasks fail $ASSIST_TASK_ID", "fruitless"),
        ("assist tasks close $ASSIST_TASK_ID; assist lock release", "fruitless"),
    ],
)
def test_a_run_is_judged_by_what_changed(assist, goal, agent, result):
    goal.start(agent)
    goal.wake()
    assert goal.results == [result]
    assert assist.record(goal.starts[0])["fail_count"] == ("1" if result == "fruitless" else "0")


@pytest.mark.slow
def test_an_agent_that_gets_nowhere_is_braked_after_three_slots_and_reported_once(assist, goal):
    assist.write("config.ini", "[patrol]\nnotify = cat >>told\n")
    goal.start("echo the book is read-only")
    for minutes, starts in [(0, 1), (1, 1), (29, 1), (30, 2), (31, 2), (60, 3), (61, 3), (90, 3), (120, 3)]:
        goal.tick(now=later(minutes=minutes))
        assert len(goal.starts) == starts
    assist("patrol", now=later(minutes=121))
    assert goal.status["state"] == "blocked"
    assert ["the book is read-only" in line for line in wait_until(lambda: lines_of(assist.root / "told"))] == [True]
    assist("goal", "start", "g")
    assert goal.wake() == "dispatched"


@pytest.mark.slow
def test_a_quota_waits_for_the_slot_and_counts_towards_the_cap_if_work_was_done(goal):
    goal.start(f'{REPORT} note: half-way"; exit 75', "--max-runs", 4)
    for minutes in (0, 1, 30, 60, 90, 120):
        goal.tick(now=later(minutes=minutes))
    assert len(goal.starts) == 4
    assert "cap of 4 runs" in goal.status["need"]


@pytest.mark.slow
def test_a_day_with_nothing_to_do_starts_no_agent_and_an_event_starts_one_at_once(assist, goal):
    goal.start(DONE)
    lock = assist.write("state/wp/a")
    assist("tasks", "edit", goal.steps[0]["id"], "--on", "wp-merged")
    for hours in range(24):
        goal.tick(now=later(hours=hours))
    assert (goal.wake(), goal.starts) == ("idle", [])
    lock.unlink()
    goal.tick(now=later(hours=24, minutes=1))
    assert len(goal.starts) == 1


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["file", "paused", "until", "folder"])
def test_what_blocks_a_goal_says_what_the_person_must_do(assist, goal, cause):
    goal.start(DONE, "--until", "+1h", "--check", "echo 2 tests fail; false")
    step = goal.steps[0]["id"]
    make, need = {
        "file": (lambda: (goal.dir / "NEED-USER.md").write_text("Which\r\ndatabase?\r\n"), "Which database?"),
        "paused": (lambda: assist("tasks", "pause", step), f"assist tasks resume {step}"),
        "until": (lambda: setattr(assist, "now", later(hours=1)), "--until"),
        "folder": (lambda: shutil.rmtree(goal.dir), "is missing"),
    }[cause]
    make()
    assert (goal.wake(), goal.status["state"], goal.starts) == ("blocked", "blocked", [])
    assert need in goal.status["need"]
    assert need in assist("patrol", "--json").json["needs_person"][0]["why"]


def test_a_goal_with_no_check_says_so_when_it_completes(assist, goal):
    goal.start(DONE)
    goal.wake()
    assert "no acceptance check" in assist("wake", "run", "g").out


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["emptied", "bad value", "goal line lost", "deleted", "stranger", "unwired"])
def test_a_step_in_doubt_neither_starts_an_agent_nor_completes(assist, goal, damage):
    goal.start(DONE)
    step = goal.steps[0]["id"]
    text = assist.path(step).read_text()
    {
        "emptied": lambda: assist.path(step).write_text(""),
        "bad value": lambda: assist.path(step).write_text(text.replace("pending", "?")),
        "goal line lost": lambda: assist.path(step).write_text(text.partition("goal=")[0]),
        "deleted": lambda: assist.path(step).unlink(),
        "stranger": lambda: assist.write("tasks/00000000", b"\0" * 99),
        "unwired": lambda: assist("tasks", "edit", step, "--on", "wp-merged"),
    }[damage]()
    goal.tick()
    assert (goal.wake(), goal.status["state"], goal.starts) == ("unsure", "active", [])
    assert "unsure" in [item["kind"] for item in assist("patrol", "--json").json["needs_person"]]


def test_a_damaged_task_that_is_plainly_no_step_stops_no_goal(assist, goal):
    goal.start(DONE)
    other = assist.path(assist.add("other"))
    other.write_text(other.read_text().replace("pending", "?"))
    assert goal.wake() == "dispatched"


@pytest.mark.parametrize(("path", "outcome"), [("goals/g.json", "invalid"), ("locks/x.json", "io")])
def test_a_damaged_goal_or_lock_starts_no_agent(assist, goal, path, outcome):
    goal.start(DONE)
    damaged = assist.write(path, '{"state": "active"}')
    assert assist("tick").out == ""
    assist("wake", "run", "g", expect=outcome)
    assert (goal.starts, damaged.read_text()) == ([], '{"state": "active"}')
    assert path in assist("patrol").out


@pytest.mark.slow
def test_a_held_domain_is_busy_by_path_or_by_label(assist, goal):
    goal.start(DONE)
    for domain in ("work/api", goal.dir / "sub"):
        assist("lock", "claim", "someone", "--domains", domain)
        assert (assist("tick").out, goal.wake(expect="busy")) == ("", "busy")
        assist("lock", "release", "someone")
    assert goal.starts == []


def test_a_pause_between_the_decision_and_the_launch_wins(assist, goal):
    goal.start(DONE)
    with (assist.root / "var/domains.lock").open("w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        assert assist("tick").rows[0][0] == "wake"  # decided, and its supervisor is held up
        waiting = assist.start("wake", "run", "g")
        assist("goal", "pause", "g")
    assert waiting.communicate()[0].split()[0] in (b"inactive", b"busy")
    wait_until(lambda: not assist("lock", "list").out)
    assert (goal.starts, goal.results) == ([], [])


@pytest.mark.slow
def test_the_lock_and_the_report_outlast_a_killed_supervisor(assist, goal):
    daemon = "setsid sh -c 'echo $$ >daemon; exec sleep 99' >/dev/null 2>&1 & until [ -s daemon ]; do :; done"
    goal.start(f"{UNTIL_GO}; {daemon}; {DONE}")
    assist("tick")
    agent, supervisor = goal.agent_and_supervisor()
    wait_until(lambda: len(lines_of(lease_of(assist))) == 2)
    os.kill(supervisor, signal.SIGKILL)
    assert (goal.wake(expect="busy"), goal.results) == ("busy", ["running"])
    (goal.dir / "go").touch()
    wait_until(lambda: not is_alive(agent))
    try:
        assert (goal.wake(), goal.results, len(goal.starts)) == ("complete", ["done"], 1)
    finally:
        os.kill(int(lines_of(goal.dir / "daemon")[0]), signal.SIGKILL)


@pytest.mark.slow
def test_only_a_timeout_ends_an_agent(assist, goal):
    goal.start(UNTIL_GO, "--timeout", "1s")
    goal.wake()
    assert not is_alive(next(goal.agent_and_supervisor()))
    assert "ended it after 1s" in assist("goal", "log", "g").out


@pytest.mark.slow
def test_two_hundred_racing_ticks_with_supervisors_killed_at_random(assist, goal):
    agent = f"mkdir inside || echo >>overlaps; sleep 0.1; rmdir inside; {DONE}"
    goal.start(agent, "--max-runs", 999, steps=[f"step {number}" for number in range(25)])
    rng, kills = random.Random(7), 0
    for batch in range(40):
        for tick in [assist.start("tick", now=later(minutes=30 * batch)) for _ in range(5)]:
            tick.communicate()
            kills += rng.random() < 0.4 and kill_supervisor(assist)
    wait_until(lambda: carry_on(assist, goal) == "done", seconds=90)
    assert kills > 0
    assert not (goal.dir / "overlaps").exists()
    assert goal.starts == [step["id"] for step in goal.steps]


def kill_supervisor(assist):
    """Only the one that this root's lease names."""
    try:
        pid, _, birth, _ = (lease_of(assist)).read_text().split()[:4]
        if processes.birth(int(pid)) != birth:
            return False
        os.kill(int(pid), signal.SIGKILL)
    except (OSError, ValueError):
        return False
    return True


def carry_on(assist, goal):
    """A kill just before a launch counts as a fruitless run, and three in a row rightly block the goal."""
    if goal.status["state"] == "blocked":
        assist("goal", "start", "g")
    assist("wake", "run", "g", expect=None)
    return goal.status["state"]


def test_reported_steps_may_repeat_a_title(goal):
    goal.start("".join(f'{REPORT} after: {title}"; ' for title in ("test", "fix", "test")) + DONE)
    goal.wake()
    assert [step["title"] for step in goal.steps] == ["one", "test", "fix", "test"]


@pytest.mark.slow
def test_a_need_is_kept_if_the_goal_was_paused_and_restarted_meanwhile(assist, goal):
    goal.start(f'{UNTIL_GO}; {REPORT} blocked: Rotate the key."')
    wake = assist.start("wake", "run", "g")
    goal.agent_and_supervisor()
    assist("goal", "pause", "g")
    assist("goal", "start", "g")
    (goal.dir / "go").touch()
    wake.communicate()
    assert (goal.status["need"], goal.results) == ("Rotate the key.", ["blocked"])


@pytest.mark.parametrize("with_supervisor", [False, True])
def test_killing_the_runners_shell_never_gives_two_agents(assist, goal, with_supervisor):
    goal.start(f"echo $PPID >supervisor; sh -c '{UNTIL_GO}'; true")
    assist("tick")
    agent, shell = goal.agent_and_supervisor()
    wait_until(lambda: len(lines_of(lease_of(assist))) == 2)
    for pid in [int(lines_of(goal.dir / "supervisor")[0])] * with_supervisor + [shell]:
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda pid=pid: not is_alive(pid))
    if with_supervisor:
        assert goal.wake(expect="busy") == "busy"
        (goal.dir / "go").touch()
    wait_until(lambda: not assist("lock", "list").out)
    assert not is_alive(agent)


def test_a_runner_that_others_can_rewrite_is_not_run(assist, goal):
    goal.start(DONE)
    (assist.root / "goals/g.json").chmod(0o666)
    assert (goal.wake(), goal.starts) == ("unsure", [])


@pytest.mark.parametrize("cause", ["paused by its agent", "file gone", "no timer"])
def test_a_goal_that_is_stuck_is_never_passed_over(assist, goal, cause):
    goal.start("assist goal pause g")
    assert assist("next", "--json").json["next"] is None
    if cause == "paused by its agent":
        goal.wake()
    elif cause == "file gone":
        (assist.root / "goals/g.json").unlink()
    assert assist("next", "--json", now=later(hours=2)).json["next"]["id"] == "g"


def lease_of(assist):
    return assist.root / f"locks/{lock_names.of('goal:g')}.lease"
