import random
import shutil

import pytest

from assist.book.task import Task
from assist.due.dependencies import Dependencies
from assist.due.survey import Survey
from assist.due.verdict import Verdict
from assist.home import Home
from assist.system import fingerprints
from assist.timing.instants import HOUR, from_text
from support.harness import NOW, later


def text(**fields):
    usual = {"created": NOW, "title": "x", "trigger": f"at:{NOW}", "recur": "once", "state": "pending"}
    return "".join(f"{key}={value}\n" for key, value in {**usual, **fields}.items())


def test_a_task_waits_until_its_dependency_is_finished(assist):
    first = assist.add("first")
    second = assist.add("second", "--after", first, "--command", "touch ran")
    assert assist.verdicts()[second]["reason"] == "after"
    assert first in assist("due", "why", second).out
    assist("patrol")
    assert not (assist.root / "ran").exists()
    assist("tasks", "done", first)
    assist("patrol")
    assert (assist.root / "ran").exists()


TROUBLES = {
    "is missing or damaged": "junk",
    "was given up": text(state="done", closed_as="dropped"),
    "recurs": text(recur="every:1d"),
    "waits for it in turn": text(after="aaaaaaaa"),
}


@pytest.mark.parametrize("fault", TROUBLES)
def test_a_dependency_that_cannot_be_met_needs_a_person_once(assist, fault):
    assist.write("tasks/aaaaaaaa", text(after="bbbbbbbb", trigger=f"at:{later(days=9)}"))
    assist.write("tasks/BBBBBBBB" if fault == "was given up" else "tasks/bbbbbbbb", TROUBLES[fault])
    assist.write("tasks/cccccccc", text(after="aaaaaaaa"))
    verdicts = assist.verdicts(expect="partial")
    assert verdicts["cccccccc"]["reason"].startswith("it waits for aaaaaaaa, and that is after bbbbbbbb")
    assert fault in assist("due", "why", "cccccccc", expect="partial").out
    assert fault in assist("tasks", "ready", expect="partial").err
    (item,) = [each for each in assist("status", "--json", expect="partial").json["needs_person"] if each["title"]]
    assert (item["id"], fault in item["why"], "holds up" in item["why"]) == ("aaaaaaaa", True, True)
    assist(*item["fix"].partition(": assist ")[2].split())
    assert assist.verdicts(expect=None)["cccccccc"]["reason"] == "after"


def facts(verdict):
    return verdict.task.id, verdict.status, verdict.reason, verdict.cause, verdict.next_run


def is_stuck(tasks, name, way=()):
    """By trying every path."""
    task = tasks.get(name)
    if task and task.is_finished:
        return False
    if not task or not task.is_open or name in way or (way and task.recur != "once"):
        return True
    return any(is_stuck(tasks, each, (*way, name)) for each in task.dependencies)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_cache_changes_no_verdict_whichever_file_is_edited(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(fingerprints, "_SETTLING_NS", 0)
    rng, now, names = random.Random(seed), [from_text(NOW)], [f"{number:08}" for number in range(10)]
    home, cold = Home(str(tmp_path / "warm"), lambda: now[0]), Home(str(tmp_path / "cold"), lambda: now[0])
    (tmp_path / "warm/tasks").mkdir(parents=True)
    (tmp_path / "cold").mkdir()
    (tmp_path / "cold/tasks").symlink_to(tmp_path / "warm/tasks")
    for step in range(80):
        path = tmp_path / "warm/tasks" / (names[step] if step < 10 else rng.choice(names))
        written = text(
            title="x" * (step + 1),
            after=" ".join(rng.sample(names, rng.choice([0, 0, 1, 2]))),
            trigger=f"at:{later(hours=rng.randrange(-50, 100))}",
            recur=rng.choice([*["once"] * 4, "cron:0 9 * * *"]),
            state=rng.choice(["pending", "pending", "paused", "done"]),
            closed_as=rng.choice(["", "", "dropped"]),
            tz="UTC",
        )
        path.write_text(written if rng.random() < 0.95 else "junk")
        if rng.random() < 0.05:
            path.unlink()
        now[0] += HOUR
        shutil.rmtree(tmp_path / "cold/var", ignore_errors=True)
        tasks = {task.id: task for task in Survey(cold).index.select(True)}
        alone = [Survey(cold).judge(task) for task in tasks.values() if task.state == "pending"]
        assert all((each.status == "unknown") == is_stuck(tasks, each.task.id) for each in alone)
        listed = [facts(each) for each in Survey(home).may_be_due if each.status != "waiting"]
        assert listed == [facts(each) for each in alone if each.status != "waiting"]


@pytest.mark.parametrize(("end", "status"), [("none", "waiting"), ("ffffffff", "unknown"), ("00009999", "unknown")])
def test_a_long_chain_is_walked_once(monkeypatch, end, status):
    fields = {"state": "pending", "recur": "once"}
    chain = [Task.of({**fields, "id": f"{at:08}", "after": f"{at - 1:08}" if at else end}) for at in range(10_000)]
    looks, unmet = [], Dependencies.unmet
    monkeypatch.setattr(Dependencies, "unmet", lambda self, task: looks.append(task) or unmet(self, task))
    for order in (chain[1:], chain[:0:-1]):
        dependencies = Dependencies({task.id: task for task in chain}.get)
        assert {dependencies.applied_to(Verdict(task, "due")).status for task in order} == {status}
    assert len(looks) < 8 * len(chain)


@pytest.mark.slow
@pytest.mark.parametrize("outcome", ["ok", "partial"])
def test_every_command_copes_with_a_chain_of_10000(assist, outcome):
    for at in range(10_000):
        after = f"{at - 1:08}" if at else "none" if outcome == "ok" else "00009999"
        assist.write(f"tasks/{at:08}", text(after=after))
    for call in ("status", "next", "due run --all", "due why 00009999", "due agenda", "tasks ready", "report"):
        assist(*call.split(), expect=outcome)
    for call in ("patrol", "tick", "tasks list", "tasks add y --after 00009999"):
        assist(*call.split())
    assert len(assist("hook", "run", "plain").out.splitlines()) < 6
    assist("tasks", "claim", "00009999", expect="busy")
    assert "cycle" in assist("tasks", "edit", "00000000", "--after", "00009998", expect="invalid").err
    assist("tasks", "claim", expect="ok" if outcome == "ok" else "not-found")
