import os
import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha1

import pytest

from assist.actions import register
from assist.book import notes
from assist.home import Home
from assist.timing.instants import from_text
from support.harness import NOW, later

AGENT = {"ASSIST_UNATTENDED": "1"}


def titles(assist, *args, **options):
    return assist("tasks", *args, "--columns", "title", **options).out.splitlines()


def claim(assist, *args, **options):
    return assist("tasks", "claim", *args, **options).out.strip()


def test_tasks_of_one_second_list_in_the_order_of_adding(tmp_path, assist):
    home, added = Home(str(assist.root), lambda: from_text(NOW)), [f"task {number}" for number in range(12)]
    for title in added:
        task = register.add(home, {"title": title})[0]
        register.add(home, {"title": f"old {title}", "created": "2020-01-01"})
        assert (len(assist.record(task.id)) == 14) == (title == "task 0")
    assert titles(assist, "list") == titles(assist, "ready") == [*(f"old {title}" for title in added), *added]


def test_a_new_title_keeps_the_id_and_what_it_was_made_from(assist):
    task = assist.add("first")
    for title in ("second", "third"):
        assist("tasks", "edit", task, "--title", title)
    record = assist.record(task)
    assert (record["title"], sha1(f"{NOW}\n{record['first_title']}".encode()).hexdigest()[:8]) == ("third", task)
    assert assist.add("first", expect="duplicate") == task
    assist("tasks", "edit", task, "--title", " ", expect="invalid")
    one, _ = (assist.add(title, "--command", "true") for title in ("one", "two"))
    assist("tasks", "edit", one, "--title", "two", expect="duplicate")


@pytest.mark.slow
def test_ready_is_by_priority_then_deadline_then_age(assist):
    assist.add("low", "-p", "low", "--due", "+1h")
    first = assist.add("old")
    assist.add("young", "--priority", "2")
    assist.add("deadline", "--due", "+9d")
    assist.add("urgent", "-p0", "--tag", "bug")
    for flags in (["--after", first], ["--at", "+1h"], ["--kind", "check"], ["--command", "true"]):
        assist.add(f"not ready {flags[0]}", "-p", "0", *flags)
    assert titles(assist, "ready") == ["urgent", "deadline", "old", "young", "low"]
    assert claim(assist, "--as", "a", "--tag", "BUG") == assist("tasks", "list", "--owner", "a").rows[0][0]
    assist("tasks", "done", first)
    assert titles(assist, "ready") == ["not ready --after", "deadline", "young", "low"]
    assist("tasks", "add", "x", "-p", "5", expect="invalid")


@pytest.mark.slow
def test_only_its_holder_or_a_person_ends_a_claim(assist):
    task = assist.add("x")
    assert claim(assist, env={"ASSIST_LOCK_OWNER": "ann"}) == task
    for owner in ("ann", "bob"):
        claim(assist, task, "--as", owner, expect="busy")
    claim(assist, expect="not-found")
    for verb in ("done", "fail", "release", "close"):
        assist("tasks", verb, task, env={"ASSIST_LOCK_OWNER": "bob"}, expect="refused")
    assist("tasks", "done", task, env=AGENT, expect="refused")
    assist("tasks", "done", task, "--as", "ann", env={**AGENT, "ASSIST_LOCK_OWNER": "bob"}, expect="refused")
    assist("tasks", "fail", task, "--as", "ann", env=AGENT)
    for verb in ("release", "close"):
        assert claim(assist, "--as", "bob", env=AGENT) == task
        assist("tasks", verb, task)
        assert not {"owner", "claimed"} & set(assist.record(task))
    claim(assist, task, expect="closed")


@pytest.mark.slow
def test_a_task_whose_turn_it_is_not_cannot_be_claimed(assist):
    daily, paused = assist.add("daily", "--every", "1d"), assist.add("paused")
    assist("tasks", "done", claim(assist, daily))
    assist("tasks", "pause", paused)
    for task in (daily, assist.add("second", "--after", paused)):
        claim(assist, task, expect="busy")
    for task in (paused, assist.add("job", "--command", "true")):
        claim(assist, task, expect="refused")
    assert claim(assist, now=later(days=1)) == daily


@pytest.mark.parametrize("lines", ["owner=someone\n", "owner=someone\nclaimed=2026-12-01\n", f"claimed={NOW}\n"])
def test_keys_added_by_hand_are_no_claim_and_outlast_one(assist, lines):
    task = assist.add("x")
    before = assist.path(task).read_text() + lines + "priority=H\nafter=lunch\narrival=by train\n"
    assist.path(task).write_text(before)
    assert claim(assist, "--as", "someone") == task
    claim(assist, task, expect="busy")
    assist("tasks", "release", task)
    assert assist.path(task).read_text() == before
    assist("tasks", "done", task, "--as", "another")


@pytest.mark.slow
def test_words_are_found_in_any_script_and_case_and_in_notes(assist):
    assist.add("Straße sperren", "--tag", "Été,ops")
    assist.add("ΟΔΟΣ İstanbul", "--action", "檢查ＡＰＩ")
    assist("tasks", "note", assist.add("plain"), "-", stdin="first line\nПривет")
    found = {
        "STRASSE e\u0301te\u0301": "Straße sperren",
        "οδος istanbul 檢查api": "ΟΔΟΣ İstanbul",
        "пРИВЕТ PLAIN": "plain",
    }
    for words, title in found.items():
        assert titles(assist, "list", *words.split()) == [title]
    assert titles(assist, "list", "api") == titles(assist, "list", "ISTANBUL") == ["ΟΔΟΣ İstanbul"]
    assert titles(assist, "ready", "--tag", "ÉTÉ", "--tag", "ops") == ["Straße sperren"]
    assert titles(assist, "list", "user") == titles(assist, "list", "--tag", "op") == []
    next((assist.root / "notes").glob("[0-9a-f]*")).write_bytes(b"\xff")
    assert "not searched" in assist("tasks", "list", "line", expect="partial").err


@pytest.mark.slow
def test_since_shows_what_was_finished_and_looks_back(assist):
    for title, verb, hours in (("early", "done", 0), ("late", "done", 48), ("given up", "close", 48)):
        assist("tasks", verb, assist.add(title), now=later(hours=hours))
    for since in ("yesterday", "tue", "1d", "2 hours ago", "10:30", "2027-01-05"):
        assert titles(assist, "list", "--since", since, now=later(hours=49)) == ["late"], since
    assert titles(assist, "list", "--since", "mon", now=later(hours=49)) == ["early", "late"]
    assist("tasks", "list", "--since", "whenever", expect="invalid")


def git(assist, folder, *commands):
    settings = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]
    for words in commands:
        argv = ["git", *settings, *words]
        subprocess.run(argv, cwd=folder, env=assist.environment(), check=True, capture_output=True)


def repository(assist, name):
    top = assist.scratch / name
    (top / "docs").mkdir(parents=True)
    (top / "docs/a").write_text("a")
    git(assist, top, ["init"], ["add", "."], ["commit", "-m", "a"])
    return top


@pytest.mark.slow
def test_a_submodule_in_a_worktree_is_the_main_checkouts(assist):
    main, tree, own_tree = repository(assist, "app"), assist.scratch / "tree", assist.scratch / "lib-tree"
    adding = ["submodule", "add", repository(assist, "lib"), "docs/lib"]
    git(assist, main, adding, ["commit", "-m", "b"], ["worktree", "add", tree])
    git(assist, tree, ["submodule", "update", "--init"])
    git(assist, main / "docs/lib", ["worktree", "add", own_tree])
    for folder in (tree / "docs/lib", own_tree):
        task = assist.add(folder.name, "--repo", folder)
        assert assist.record(task)["repo"] == str(main / "docs/lib")
        assert claim(assist, cwd=folder) == task
    above = assist.add("above", "--repo", main / "docs")
    assert claim(assist, cwd=tree / "docs/lib") == above


@pytest.mark.parametrize("bare", ["app.git", "project/.bare"])
def test_a_todo_outlasts_the_worktree_of_a_bare_repository(assist, bare):
    git(assist, assist.scratch, ["clone", "--bare", repository(assist, "app"), bare])
    if bare.endswith(".bare"):
        (assist.scratch / "project/.git").write_text("gitdir: ./.bare\n")
    one, two = assist.scratch / "one", assist.scratch / "two"
    git(assist, assist.scratch / bare, ["worktree", "add", one], ["worktree", "add", two])
    task = assist.add("x", "--repo", one)
    git(assist, two, ["worktree", "remove", one])
    assert claim(assist, cwd=two) == task


def test_a_current_folder_that_is_gone_is_named(assist):
    assist.add("x")
    (gone := assist.scratch / "gone").mkdir()
    argv = ["sh", "-c", 'rmdir "$PWD"; "$0" claim', assist.bin / "assist"]
    assert b"the current folder" in subprocess.run(argv, cwd=gone, env=assist.environment(), capture_output=True).stderr


def test_a_time_that_is_now_makes_an_alarm(assist):
    assist.add("backlog")
    alarm = assist.add("alarm", "--at", "now")

    def backlog():
        return [each["title"] for each in assist("status", "--json").json["due"] if each["backlog"]]

    assert backlog() == ["backlog"]
    assist("tasks", "edit", alarm, "--trigger", "")
    assert backlog() == ["backlog", "alarm"]


def test_a_worktree_is_its_repository(assist):
    main, tree = repository(assist, "app"), assist.scratch / "tree"
    git(assist, main, ["worktree", "add", tree])
    docs, found = assist.add("docs", "--repo", main / "docs"), assist.add("found", "--repo", ".", cwd=tree)
    assert assist.add("found", "--repo", ".", "--update", cwd=tree) == found
    assert assist.record(found)["repo"] == str(main)  # so that it outlasts the worktree
    assert assist.record(assist.add("job", "--repo", tree, "--command", "true", "--at", "+1d"))["repo"] == str(tree)
    assert titles(assist, "list", "--repo", tree) == titles(assist, "list", "--repo", main) == ["found", "job"]
    claim(assist, expect="not-found")
    assert assist("next", "--json", cwd=tree).json["next"]["id"] == found
    assert claim(assist, cwd=tree / "docs") == docs
    (new := tree / "docs/new/sub").mkdir(parents=True)
    assist("tasks", "edit", found, "--repo", ".", cwd=new)
    for task in (found, assist.add("new", "--repo", ".", cwd=new)):
        assert assist.record(task)["repo"] == str(main / "docs")


def test_a_claim_is_its_holders(assist):
    task = assist.add("a", "-p", "P1")
    claim(assist, task, "--as", "ann")
    assert 'already held by "ann"' in assist("tasks", "claim", task, "--as", "ann", expect="busy").err
    for verb, *rest in (["edit", "-p", "0"], ["pause"], ["snooze", "+1d"]):
        assist("tasks", verb, task, *rest, env={"ASSIST_LOCK_OWNER": "bob"}, expect="refused")
    assist("tasks", "pause", task, env={"ASSIST_LOCK_OWNER": "ann"})
    assert assist.record(task)["priority"] == "1"


def test_those_who_claim_at_once_get_a_task_each(assist):
    tasks = [assist.add(f"task {number}") for number in range(4)]
    results = assist.race(*(("tasks", "claim", "--as", number) for number in range(6)))
    assert sorted((each.code, each.out.strip()) for each in results) == [
        *((0, t) for t in sorted(tasks)),
        *[(4, "")] * 2,
    ]


@pytest.mark.slow
def test_32_workers_drain_a_backlog_though_some_are_killed(assist):
    rng, home, needs = random.Random(1), Home(str(assist.root), lambda: from_text(NOW)), {}
    for number in range(500):
        after = rng.sample(list(needs), min(number, rng.randrange(3)))
        typed = {"title": f"task {number}", "after": " ".join(after), "priority": str(rng.randrange(5))}
        needs[register.add(home, typed)[0].id] = after
    at_work, noted, kills, failures = {}, [], [], []

    def run(rng, name, *args):
        """None if it was killed, at any point of its life."""
        process = assist.start("tasks", *args, env={**AGENT, "ASSIST_LOCK_OWNER": name})
        try:
            out, err = process.communicate(timeout=rng.expovariate(3) if rng.random() < 0.1 else 120)
        except subprocess.TimeoutExpired:
            os.kill(process.pid, signal.SIGKILL)
            process.communicate()
            return kills.append(args[0])
        assert process.returncode == 0 or (args[0], process.returncode) == ("claim", 4), err
        return out.decode().strip()

    def work_on_one(rng, name):
        if task := run(rng, name, "claim"):
            assert at_work.setdefault(task, name) == name == assist.record(task)["owner"]
            assert all(assist.record(other)["state"] == "done" for other in needs[task])
            if run(rng, name, "note", task, name) is not None:
                noted.append((task, name))
            if run(rng, name, "note", "--", next(iter(needs)), f"{name} {task}") is not None:
                noted.append((next(iter(needs)), f"{name} {task}"))
            del at_work[task]
            if run(rng, name, "done", task) is not None:
                return True
        elif task is not None:
            return False
        for left in assist("tasks", "list", "--owner", name, "--columns", "id").out.split():
            assist("tasks", "release", left)  # as a person would
        return True

    def work(number):
        rng, life = random.Random(number), 0
        try:
            while not failures and (work_on_one(rng, f"w{number}-{life}") or assist("tasks", "list").out):
                life += 1
        except Exception as error:
            failures.append(error)

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(work, range(32)))
    assert failures == []
    assert {assist.record(task)["closed_as"] for task in needs} == {"finished"}
    assert {"claim", "note", "done"} == set(kills)
    assert set(noted) <= {(task, note.text) for task in needs for note in notes.read(home, task)}
