import os
import random
import shutil
import time
from types import SimpleNamespace

import pytest

from assist.actions import changes, register
from assist.due.survey import Survey
from assist.home import Home
from assist.system import fingerprints
from assist.timing.instants import HOUR, from_text
from support.harness import NOW, later, wait_until


def warm(assist):
    """Waits until every task is old enough to be cached, and is."""
    newest = max(path.stat().st_ctime for path in (assist.root / "tasks").iterdir())
    wait_until(lambda: time.time() > newest + 2.1)
    assist("tasks", "list")
    return assist.root / "var/cache/tasks"


@pytest.mark.slow
def test_the_cache_changes_no_output_and_sees_every_edit(assist):
    edited, deleted = assist.add("aaaa", "--at", "+1d"), assist.add("deleted")
    floating = assist.add("floating", "--at", "+1d")
    assist.write(f"tasks/{floating}", assist.path(floating).read_text().replace(later(days=1), "2027-01-04 12:00"))
    cache = warm(assist)
    assert b"aaaa" in cache.read_bytes()
    assert [row[1] for row in assist("due", "run").rows] == [deleted]
    assert floating in assist("due", "run", env={"TZ": "Asia/Taipei"}).out

    path, before = assist.path(edited), assist.path(edited).stat()
    with path.open("r+") as file:
        file.write(path.read_text().replace("aaaa", "bbbb").replace(later(days=1), NOW))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assist.path(deleted).unlink()
    assert assist("due", "run", "--columns", "title").out == "bbbb\n"

    listed, whole = assist("tasks", "list").out, cache.read_bytes()
    for damage in (b"", whole[:-9], whole[:200] + bytes(500), None):
        cache.unlink() if damage is None else cache.write_bytes(damage)
        assert assist("tasks", "list").out == listed


@pytest.mark.slow
def test_a_large_book_sees_an_edit_in_either_half_and_a_new_file(assist):
    text = assist.path(assist.add("x", "--at", "+1d")).read_text()
    paths = [assist.write(f"tasks/{number:08}", text) for number in range(4000)]
    warm(assist)
    assert assist("due", "run").out == ""
    for path in (paths[0], paths[-1], assist.path("00004000")):
        path.write_text(text.replace(later(days=1), NOW))
    paths[-2].unlink()
    assert assist("due", "run", "--columns", "id").out.split() == ["00000000", "00003999", "00004000"]


@pytest.mark.slow
def test_what_a_second_process_reads_is_not_lost(assist):
    text = assist.path(assist.add("x", "--at", "+1d")).read_text()
    for number in range(600):
        assist.write(f"tasks/{number:08}", text)
    assist.write("tasks/fffffffe", text.replace(later(days=1), "2027-01-04 12:00") + "colour=red\n")
    assist.write("tasks/ffffffff", "junk")
    wait_until(lambda: time.time() > assist.path("ffffffff").stat().st_ctime + 2.1)
    listed = assist("tasks", "list", "--columns", "id,colour", expect="partial")
    assert (len(listed.rows), ["fffffffe", "red"] in listed.rows, "ffffffff" in listed.err) == (602, True, True)
    assert "fffffffe" in assist("due", "run", env={"TZ": "Asia/Taipei"}, expect="partial").out


def test_an_edit_within_one_step_of_a_coarse_clock_is_seen(tmp_path, monkeypatch):
    real_stat = os.stat

    def coarse(*args, **options):
        status = real_stat(*args, **options)
        times = {
            name: getattr(status, name) // 2_000_000_000 * 2_000_000_000 for name in ("st_mtime_ns", "st_ctime_ns")
        }
        return SimpleNamespace(st_ino=status.st_ino, st_size=status.st_size, st_mode=status.st_mode, **times)

    home = Home(str(tmp_path), lambda: from_text(NOW))
    register.add(home, {"title": "old"})
    path = tmp_path / "tasks" / register.add(home, {"title": "n000"})[0].id
    monkeypatch.setattr(fingerprints, "os", SimpleNamespace(**{**vars(os), "stat": coarse}))
    for number in range(1, 100):
        index = Survey(home).index
        index._cache.save(NOW)  # as if older files had made it worth writing
        path.write_text(path.read_text().replace(f"n{number - 1:03}", f"n{number:03}"))
        assert f"n{number:03}" in [task.title for task in Survey(home).index.open_tasks()]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_skipping_quiet_tasks_hides_no_verdict(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(fingerprints, "_SETTLING_NS", 0)
    rng, now = random.Random(seed), [from_text(NOW)]
    home, ids = Home(str(tmp_path), lambda: now[0]), []
    for number in range(120):
        recur = rng.choice(["once", "every:5h", "every:1d", "cron:0 9 * * 1-5", "rrule:FREQ=DAILY;COUNT=2"])
        typed = {"title": f"t{number}", "at": f"+{rng.randint(1, 40)}h", "recur": recur, "tz": "Europe/Berlin"}
        ids.append(register.add(home, {**typed, "due": rng.choice(["", "+9h"])})[0].id)
        if recur != "once":
            rng.choice([changes.done, changes.fail, changes.pause, lambda *_: None])(home, ids[-1])
        now[0] += rng.randint(-6, 8) * HOUR
        if number % 40 == 39:
            shutil.rmtree(tmp_path / "var/cache")
        survey = Survey(home)
        everything = list(survey.verdicts(survey.index.open_tasks()))
        assert [each.task.id for each in everything] == [e.task.id for e in sorted(everything, key=age)]
        assert sorted(each.task.id for each in everything) == sorted(ids)
        candidates = set(map(facts, survey.may_be_due))
        assert {facts(each) for each in everything if each.status == "due"} <= candidates


def facts(verdict):
    return verdict.task.id, verdict.status, verdict.reason, verdict.cause, verdict.next_run


def age(verdict):
    return verdict.task.created, int(verdict.task.arrival or 0), verdict.task.id
