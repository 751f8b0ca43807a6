"""Steps side by side, and goals that stand by."""

import contextlib
import os
import random
import signal

import pytest

from assist.system import processes
from support.goals import DONE, REPORT, TITLE, UNTIL_GO, Goal, result
from support.harness import later, lines_of, wait_until

pytestmark = pytest.mark.slow

WRITE = f'echo x >"{TITLE}.txt"'
BOTH_BEGUN = 'until [ $(wc -l <"$AGENT/starts") -ge 2 ]; do sleep 0.01; done'


def start(repo, agent, plan, *flags, lanes=2, **options):
    """`plan` has a group of independent steps in each word, a letter for each."""
    text = "".join("# Part\n" + "".join(f"- [ ] {title}\n" for title in group) for group in plan.split())
    (repo.own / "PLAN.md").write_text(text)
    repo.start(agent, "--parallel", lanes, "--plan", repo.own / "PLAN.md", *flags, steps=(), **options)
    return {step["title"]: step["id"] for step in repo.steps}


def commits(repo):
    return repo.git("rev-list", "--first-parent", "--reverse", "main..assist/g").split()


def test_the_items_of_a_heading_run_at_once_and_the_next_heading_waits(assist, repo):
    ids = start(repo, f'{WRITE}; ls >"$AGENT/saw-{TITLE}"; {UNTIL_GO}; {DONE}', "abc d", lanes=4)
    assist("tick")
    wait_until(lambda: len(repo.starts) == 3)
    assert sorted(agent["lane"] for agent in repo.status["agents"]) == [1, 2, 3]
    assert (assist("tick").out, sorted(repo.starts)) == ("", sorted(ids[title] for title in "abc"))
    (repo.own / "go").touch()
    assert "lane 3" in repo.run().out
    assert lines_of(repo.own / "saw-d") == ["README", "a.txt", "b.txt", "c.txt", "d.txt"]
    assert (len(commits(repo)), "Lane 3" in assist("report").out) == (4, True)


def test_two_steps_that_pass_alone_and_fail_together(repo):
    check = "! { [ -e a.txt ] && [ -e b.txt ]; } || [ -e peace ] || { echo they clash; false; }"
    start(repo, f"{WRITE}; {BOTH_BEGUN}; grep -q '> they clash' && touch peace; {DONE}", "ab", "--check", check)
    repo.run()
    assert sorted(repo.results) == ["done", "done", "rejected"]
    trees = [repo.git("ls-tree", "--name-only", commit).split() for commit in commits(repo)]
    assert (len(trees[0]), trees[1]) == (2, ["README", "a.txt", "b.txt", "peace"])


def test_two_steps_that_conflict(repo):
    start(
        repo,
        f'cat >"$AGENT/prompt"; echo "{TITLE}" >>README; [ -e "{TITLE}.txt" ] && touch kept; {WRITE}; {BOTH_BEGUN}; {DONE}',
        "ab",
    )
    repo.run()
    assert sorted(repo.results) == ["done", "done", "rejected"]
    assert "> Merge conflict in: README" in repo.prompt
    assert sorted(repo.git("show", "assist/g:README").split()) == ["a", "b", "first"]
    assert repo.git("ls-tree", "--name-only", "assist/g").split() == ["README", "a.txt", "b.txt", "kept"]


@pytest.mark.parametrize(("plan", "lanes", "most_runs"), [("abcdef", 6, 11), ("abcdefghijklmnop", 3, 24)])
def test_steps_that_all_change_one_file_take_turns_and_all_land(repo, plan, lanes, most_runs):
    all_begun = f'until [ $(wc -l <"$AGENT/starts") -ge {lanes} ]; do sleep 0.01; done'
    start(repo, f'echo "{TITLE}" >>README; {all_begun}; {DONE}', plan, lanes=lanes)
    repo.run()
    assert sorted(repo.git("show", "assist/g:README").split()) == sorted([*plan, "first"])
    assert len(repo.results) <= most_runs


def test_a_question_holds_up_only_what_waits_for_it(assist, repo):
    agent = f'case {TITLE} in a|b) grep -q Answer || {{ {REPORT} blocked: Why {TITLE}?"; exit; }};; c) {UNTIL_GO};; esac; {DONE}'
    ids = start(repo, agent, "abc d", lanes=3)
    assist("tick")
    wait_until(lambda: len(assist("status", "--json").json["needs_person"]) == 2)
    assert repo.status["state"] == "active"
    (repo.own / "go").touch()
    assert f"--step {ids['b']}" in repo.run(expect="check-failed").out
    assist("goal", "answer", "g", "Because.", expect="usage")
    assist("goal", "answer", "g", "Because.", "--step", ids["b"])
    repo.run(expect="check-failed")
    assert [step["state"] for step in repo.steps] == ["pending", "done", "done", "pending"]
    assist("goal", "answer", "g", "Because.")
    repo.run()


def test_steps_that_a_run_adds_take_their_place_among_the_dependencies(repo):
    adding = f'[ {TITLE} = a ] && mkdir "$AGENT/added" && {{ {REPORT} before: x"; {REPORT} after: y"; exit; }}'
    start(repo, f"{adding}; {WRITE}; {DONE}", "a b")
    repo.run()
    assert (repo.git("log", "--reverse", "--format=%s", "main..assist/g").split(), repo.results[0]) == (
        list("xayb"),
        "split",
    )


def test_a_dependency_that_was_given_up_needs_a_person(assist, repo):
    ids = start(repo, DONE, "a b")
    assist("tasks", "close", ids["a"])
    assert (repo.wake(), repo.starts) == ("unsure", [])
    assert "given up" in assist("status", "--json").json["needs_person"][0]["why"]


def test_caps_count_all_lanes_together(repo):
    agent = f'echo "$@" >>"$AGENT/arguments"; {BOTH_BEGUN}; {result(total_cost_usd=2)}'
    start(repo, agent, "abcdef", "--max-cost", 4, as_claude=True)
    repo.run(expect="check-failed")
    assert (len(repo.starts), repo.status["cost"]) == (2, 4)
    assert [
        float(line.partition("--max-budget-usd")[2].lstrip("= ").split()[0])
        for line in lines_of(repo.own / "arguments")
    ] == [2, 2]


def test_a_limit_rests_all_lanes_though_another_run_ends_well(assist, repo):
    limit = """echo "You've hit your limit · resets 2pm (UTC)"; exit 1"""
    start(repo, f"{BOTH_BEGUN}; if [ {TITLE} = a ]; then {limit}; fi; {UNTIL_GO}; {DONE}", "abc")
    assist("tick")
    wait_until(lambda: "deferred" in repo.results)
    (repo.own / "go").touch()
    wait_until(lambda: not assist("lock", "list").out)
    assert (sorted(repo.results), repo.status["next_wake"]) == (["deferred", "done"], later(hours=5))


def test_max_agents_bounds_the_machine_and_goals_take_turns(assist):
    assist.write("config.ini", "[goals]\nmax-agents = 1\n")
    gate = "until [ $(ls var/queue | wc -l) = 2 ] || [ -s turns ]; do sleep 0.01; done"
    agent = f'cd "$ASSIST_HOME"; mkdir inside || echo overlap >>turns; {gate}; echo $ASSIST_GOAL >>turns; rmdir inside; {DONE}'
    for name in "abc":
        assist("goal", "start", name, "--dir", Goal(assist, name).dir, "--runner", agent, *["--step", "x"] * 3)
    assist("tick")
    wait_until(lambda: assist("goal", "status", "--columns", "state").out.split() == ["done"] * 3)
    turns = lines_of(assist.root / "turns")
    assert (sorted(turns[:3]), turns) == (list("abc"), turns[:3] * 3)


@pytest.mark.parametrize("seed", range(2))
def test_random_kills_through_a_graph_of_forty_steps(assist, repo, seed):
    rng, needs, kills = random.Random(seed), {}, 0
    # However fast the machine, each third step waits for one more kill.
    paced = f'name={TITLE}; until [ -e "$AGENT/kills.$((${{name#s}} / 3))" ]; do sleep 0.02; done'
    agent = f"{paced}; sleep 0.0$(($$ % 9)); {WRITE}; {DONE}"
    repo.start(agent, "--parallel", 4, "--check", "sleep 0.01", "--max-runs", 9999, steps=())
    for number in range(40):
        after = rng.sample(sorted(needs), min(len(needs), rng.randint(0, 2)))
        needs[
            assist.add(f"s{number}", "--goal", "g", *(word for each in after or ["none"] for word in ("--after", each)))
        ] = after
    for minutes in range(0, 10**6, 30):
        if (state := repo.status["state"]) == "done":
            break
        if state == "blocked":
            assert "in a row" in repo.status["need"] or "6 runs" in repo.status["need"]
            assist("goal", "start", "g", now=later(minutes=minutes))
        (repo.own / f"kills.{kills}").touch()
        assist("tick", now=later(minutes=minutes))
        assist("lock", "list")
        kills += rng.random() < 0.7 and kill_one(assist, rng)
    order = repo.git("log", "--reverse", "--format=%(trailers:key=Assist-Step,valueonly)", "main..assist/g").split()
    assert (sorted(order), kills > 10) == (sorted(needs), True)
    assert all(order.index(first) < order.index(step) for step, after in needs.items() for first in after)
    assert len(repo.git("ls-tree", "--name-only", "assist/g").split()) == 41
    wait_until(lambda: not assist("lock", "list").out)
    assert (len(repo.git("worktree", "list").splitlines()), list((assist.root / "worktrees").iterdir())) == (1, [])
    assert (repo.git("branch", "--format=%(refname:short)").split(), list(repo.dir.rglob("*.lock"))) == (
        ["assist/g", "main"],
        [],
    )


def kill_one(assist, rng):
    """A supervisor or its command, of those that this root's leases name."""
    with contextlib.suppress(OSError, IndexError, ValueError):
        pid, _, birth, _ = rng.choice(
            rng.choice(list(assist.root.glob("locks/*.lease"))).read_text().splitlines()
        ).split()
        if processes.birth(int(pid)) == birth:
            os.kill(int(pid), signal.SIGKILL)
            return True
    return False


def test_a_recurring_step_costs_nothing_between_slots_and_keeps_to_a_daily_budget(assist, goal):
    goal.start(DONE, "--max-runs", 2, "--check", "false", steps=())
    assert (goal.wake(), assist("tick").out) == ("idle", "")
    assist.add("triage", "--goal", "g", "--every", "6h")
    for hours, starts in [(0, 1), (1, 1), (6, 2), (12, 2), (18, 2), (24, 3), (25, 3)]:
        goal.tick(now=later(hours=hours))
        assert len(goal.starts) == starts
    assert (goal.status["state"], len(goal.steps)) == ("active", 1)


@pytest.fixture
def upkeep(assist, goal):
    check = assist.add(
        "Tests", "--kind", "check", "--every", "1h", "--repo", goal.dir, "--command", "! grep FAIL result"
    )
    goal.start(f'cat >prompt; rm result; {REPORT} because: result is the fault"; {DONE}', steps=())
    assist.add("Mend", "--goal", "g", "--on", f"check-failed:{check}", "--every", "1m")

    def after(minutes):
        assist.now = later(minutes=minutes)
        assist("patrol", expect=None)
        goal.tick()
        return len(goal.starts)

    return after


def test_a_check_that_fails_is_mended_and_fails_again_starts_one_agent_each_time(goal, upkeep):
    assert upkeep(0) == 0
    for times, minutes in enumerate((60, 180), 1):
        (goal.dir / "result").write_text(f"FAIL {times}\n")
        assert [upkeep(minutes + more) for more in (0, 1, 5, 60)] == [times] * 4
        assert f"> FAIL {times}" in goal.prompt
    assert [run["verified"] for run in goal.runs] == [True, True]


def test_a_step_for_a_check_that_fails_already_says_how_to_start_it(assist, goal):
    check = assist.add("Tests", "--kind", "check", "--every", "1h", "--command", "false")
    assist("patrol", expect="check-failed")
    goal.start(DONE, steps=())
    said = assist("tasks", "add", "Mend", "--goal", "g", "--on", f"check-failed:{check}").err
    assert (f"`assist due emit check-failed {check}`" in said, goal.wake()) == (True, "idle")
    assist("due", "emit", "check-failed", check)
    assert goal.wake() == "dispatched"


def test_a_check_that_is_green_again_starts_no_agent(assist, goal, upkeep):
    (goal.dir / "result").write_text("FAIL\n")
    assist("patrol", expect="check-failed")
    (goal.dir / "result").unlink()
    assist("patrol", now=later(minutes=1))
    assert goal.wake(now=later(minutes=1)) == "idle"
    assert goal.starts == []


def test_a_check_that_no_agent_can_mend_stops_costing_money_and_needs_a_person(assist, goal, upkeep):
    assist.add("triage", "--goal", "g", "--every", "30d", "--at", "+20d")
    (goal.dir / "result").write_text("FAIL\n")
    goal.script(DONE)
    assert [upkeep(minutes) for minutes in (0, 60, 1500, 3000)] == [3] * 4
    assert "rejected 3 times" in assist("status", "--json").json["needs_person"][0]["why"]
    assert goal.status["state"] == "active"


def test_a_step_that_got_nowhere_is_not_said_to_have_met_a_limit(repo):
    start(repo, f'[ "{TITLE}" = b ] || {{ echo oops; exit 3; }}; {WRITE}; {DONE}', "ab")
    repo.tick()
    wait_until(lambda: repo.results == ["fruitless", "done"] and "next try" in repo.status["message"])
    assert repo.status["message"].startswith("the last run got nowhere (exit 3: oops)")


def test_stop_ends_every_lane_while_the_first_waits_for_its_turn_to_land(assist, repo):
    # The first lane's agent ends only once the second's work is being verified, which never ends by itself.
    wait = 'case $PWD in *.1) until [ -e "$AGENT/pids" ]; do sleep 0.02; done;; esac'
    start(repo, f"{BOTH_BEGUN}; {wait}; {WRITE}; {DONE}", "ab", "--verify", f'AGENT="{repo.own}"; {UNTIL_GO}')
    assist("tick")
    wait_until(lambda: [run["exit"] for run in repo.runs] == [0, 0], "both agents to end")
    assert "not ended" not in assist("goal", "stop", "g").err
    assert (repo.results, commits(repo)) == (["stopped"] * 2, [])


@pytest.mark.parametrize(("ending", "state"), [("true", "done"), ("false", "active")])
def test_a_second_lane_does_not_run_the_last_check_again(assist, repo, ending, state):
    check = f'AGENT="{repo.own}"; echo check >>"$AGENT/calls"; {UNTIL_GO}; {ending}'
    start(repo, "true", "a", "--check", check, "--setup", f'echo set-up >>"{repo.own}/calls"')
    assist("tasks", "close", repo.steps[0]["id"])
    first = assist.start("wake", "run", "g")
    repo.agent_and_supervisor()
    second = assist.start("wake", "run", "g")
    wait_until(lambda: len(assist("lock", "list").rows) == 2, "the second lane")
    (repo.own / "go").touch()
    first.communicate(), second.communicate()
    calls = lines_of(repo.own / "calls")
    assert (calls.count("check"), repo.status["state"]) == (1 if state == "done" else 2, state)
    assert state != "done" or (calls, list((assist.root / "worktrees").iterdir())) == (["set-up", "check"], [])


@pytest.mark.parametrize("lanes", [1, 2])
def test_agents_side_by_side_are_told_not_to_tick_the_plan(repo, lanes):
    start(repo, f'cat >"$AGENT/prompt"; {DONE}', "a", lanes=lanes)
    repo.wake()
    assert ("Do not tick" in repo.prompt) == (lanes > 1)
