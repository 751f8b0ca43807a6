"""Random commands, clock jumps and source changes, against a small model that knows order but no event times."""

import json
import random
import shutil
from types import SimpleNamespace

import pytest

from assist.cli.main import run
from assist.errors import AssistError
from assist.system import fingerprints
from support.harness import later

pytestmark = pytest.mark.slow

ILLEGAL = {
    ("paused", "done"): "done-while-paused",
    ("paused", "fail"): "fail-while-paused",
    ("pending", "resume"): "resume-while-pending",
    **{("done", verb): f"{verb}-after-close" for verb in ("done", "fail", "pause", "resume")},
    **{("done", verb): "closed" for verb in ("close", "snooze")},
}


class Model:
    """Times are minutes."""

    def __init__(self, watch):
        self.watch = watch
        self.now = 0
        self.tasks = {}
        self.files = None  # the watched folder, while it exists
        self.snapshot = None
        self.was_emitted = False

    def occur(self, subject):
        for task in self.tasks.values():
            if task.subject in ("", subject):
                task.fired = task.ever_fired = True

    def round(self):
        old, new = self.snapshot or set(), self.files or set()
        differing = new - old if self.watch == "added" else old - new
        if self.files is None:
            self.doubt(old)
        elif self.snapshot is None:
            self.doubt(differing)
        else:
            for subject in differing:
                self.occur(subject)
        self.snapshot = None if self.files is None else set(self.files)

    def doubt(self, subjects):
        for subject in subjects:
            tasks = [task for task in self.tasks.values() if task.subject in ("", subject)]
            for task in tasks if any(task.state != "done" for task in tasks) else ():
                task.doubts.add(subject)
                task.all_doubts.add(subject)

    def dismiss(self, subject):
        subjects = set(subject or "abc")
        is_in_doubt = any(task.all_doubts & subjects for task in self.tasks.values())
        for task in self.tasks.values():
            task.doubts -= subjects
            task.all_doubts -= subjects
        return "ok" if is_in_doubt else "invalid"

    def change(self, task, verb):
        if (task.state, verb) in ILLEGAL:
            return ILLEGAL[task.state, verb]
        if verb in ("done", "fail"):
            task.last_run, task.failures = self.now, (task.failures + 1) * (verb == "fail")
            task.fired, task.doubts = (False, set()) if task.every else (task.fired, task.doubts)
        if verb == "done":
            task.snoozed_until, task.state = None, "pending" if task.every else "done"
        if verb == "snooze":
            task.snoozed_until = self.now + 45
        if verb == "reopen" and task.state != "done" and task.every and not task.failures:
            task.last_run, task.fired, task.doubts = None, task.ever_fired, set(task.all_doubts)
        if verb != "reopen" or task.state == "done":
            task.state = {"pause": "paused", "resume": "pending", "close": "done", "reopen": "pending"}.get(
                verb, task.state
            )
        return "ok"

    def verdict(self, task):
        if task.state == "paused":
            return "paused"
        if task.snoozed_until is not None and self.now < task.snoozed_until:
            return "waiting"
        if task.failures:
            return "due"
        if task.doubts and not task.fired:
            return "unwired"
        if task.subject is not None:
            return "due" if task.fired and self.is_rearmed(task) else "waiting" if self.is_wired() else "unwired"
        slots = range(task.at, self.now + 1, task.every or 10**9)
        is_doubted = task.last_run is None or not task.every or task.last_run > self.now + 60
        return "due" if any(is_doubted or slot > task.last_run for slot in slots) else "waiting"

    def is_rearmed(self, task):
        return not task.every or task.last_run is None or task.last_run + task.every <= self.now

    def is_wired(self):
        return self.was_emitted or self.files is not None


@pytest.mark.parametrize("seed", range(8))
def test_the_product_agrees_with_the_model(tmp_path, monkeypatch, capsys, seed):
    watch = "added" if seed > 4 else "removed"
    rng, model, folder, latest = random.Random(seed), Model(watch), tmp_path / "state/wp", 0
    (tmp_path / "config.ini").write_text(f"[event wp-merged]\nwatch = {watch}\n")
    has_events = seed % 4 != 0  # without them, the clock may also jump far back
    monkeypatch.setenv("ASSIST_HOME", str(tmp_path))
    monkeypatch.delenv("ASSIST_UNATTENDED", raising=False)
    monkeypatch.setattr(fingerprints, "_SETTLING_NS", -(10**9) * (seed % 2))  # with the cache in use, and without

    def assist(*argv):
        monkeypatch.setenv("ASSIST_NOW", later(minutes=model.now))
        try:
            return run(list(argv)), capsys.readouterr().out
        except AssistError as error:
            return error.outcome, ""

    for step in range(400):
        action = rng.choices(
            ["add", "change", "jump", "source", "emit", "dismiss", "round"], [1, 6, 3, 4, 0.5, 0.5, 5]
        )[0]
        if action == "add":
            subject = rng.choice([None, None, "", "a", "b"]) if has_events else None
            task = SimpleNamespace(subject=subject, at=model.now + rng.randint(-50, 50), every=rng.choice([0, 20, 90]))
            vars(task).update(
                state="pending", failures=0, last_run=None, snoozed_until=None, fired=False, ever_fired=False
            )
            task.doubts, task.all_doubts = set(), set()
            if subject is not None:
                model.round()
            trigger = f"at:{later(minutes=task.at)}" if subject is None else f"on:wp-merged:{subject}"
            recur = f"every:{task.every}m" if task.every else "once"
            model.tasks[assist("tasks", "add", f"t{step}", "--trigger", trigger, "--recur", recur)[1].strip()] = task
        elif action == "change" and model.tasks:
            name = rng.choice(list(model.tasks))
            verb = rng.choices(["done", "fail", "pause", "resume", "close", "reopen", "snooze"], [8, 2, 1, 3, 1, 3, 1])[
                0
            ]
            task = model.tasks[name]
            assert assist("tasks", verb, name, *["+45m"] * (verb == "snooze"))[0] == model.change(task, verb), step
            if task.subject is not None and task.last_run == model.now and verb in ("done", "fail"):
                task.last_run = stored_last_run(assist, name, task)
        elif action == "jump":
            latest = max(latest, model.now)
            model.now = max(model.now + rng.choice([-300, -20, 1, 7, 30, 200]), latest - 55 if has_events else -9999)
        elif action == "source":
            change_source(rng, model, folder)
        elif action == "emit":
            assist("due", "emit", "wp-merged", subject := rng.choice("abc"))
            model.occur(subject)
            model.was_emitted = True
        elif action == "dismiss":
            subject = rng.choice(["", *"abc"])
            assert assist("due", "dismiss", "wp-merged", subject)[0] == model.dismiss(subject), step
        elif action == "round":
            model.round()
            seen = {
                row["id"]: row["verdict"] for row in json.loads(assist("due", "run", "--all", "--json")[1])["tasks"]
            }
            assert seen == {name: model.verdict(t) for name, t in model.tasks.items() if t.state != "done"}, step
            due = assist("due", "run", "--only", "due", "--columns", "id")[1].split()
            assert due == [name for name in seen if seen[name] == "due"], step


def stored_last_run(assist, name, task):
    """While the clock is behind, the run of an event task is dated after the last event: never before now."""
    stored = json.loads(assist("tasks", "show", name, "--json")[1])["last_run"]
    return next(
        minute for minute in range(task.last_run, task.last_run + 60) if stored[:16] == later(minutes=minute)[:16]
    )


def change_source(rng, model, folder):
    if model.files is None:
        folder.mkdir(parents=True)
        model.files = set()
    elif rng.random() < 0.2:
        shutil.rmtree(folder)
        model.files = None
    else:
        name = rng.choice("abc")
        (folder / f"{name}.lock").unlink() if name in model.files else (folder / f"{name}.lock").touch()
        model.files ^= {name}
