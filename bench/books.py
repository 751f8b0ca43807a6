"""Seeded books for assist, and the same tasks for Taskwarrior."""

import hashlib
import random
import time
import uuid
from datetime import datetime, timezone

WORDS = "review update fix check release parser docs tests backup deploy notes schema 檢查 更新 報告".split()  # noqa: SIM905
ZONES = ("Asia/Taipei", "Europe/Berlin", "America/New_York")
EVENTS = ("wp-merged", "error-logged", "session-start")
DAY = 86400


def iso(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def tasks(size, now, due_share, seed):
    """A fifth are closed. Half of the rest recur or wait for an event; `due_share` of those on a clock are due."""
    rng = random.Random(seed)
    for number in range(size):
        created, is_due = now - rng.randrange(40 * DAY, 700 * DAY), rng.random() < due_share
        when = now - rng.randrange(60, 9 * DAY) if is_due else now + rng.randrange(DAY, 90 * DAY)
        hour, minute = rng.randrange(24), rng.randrange(0, 60, 5)
        recur = rng.choices(
            [
                "once",
                f"every:{rng.choice(['30m', '2h', '6h', '1d', '1w'])}",
                f"cron:{minute} {hour} * * {rng.choice(['*', '1-5', 'MON'])}",
                f"rrule:FREQ={rng.choice(['DAILY', 'WEEKLY;BYDAY=TU,TH', 'MONTHLY;BYDAY=-1FR'])};BYHOUR={hour}",
                "event",
            ],
            [50, 20, 13, 7, 10],
        )[0]
        state = rng.choices(["pending", "paused", "done"], [77, 3, 20])[0]
        task = {
            "id": "",
            "created": iso(created),
            "kind": "todo",
            "title": f"{' '.join(rng.choices(WORDS, k=5))} {number}",
            "action": "",
            "trigger": f"at:{iso(when if recur == 'once' else created)}",
            "recur": recur,
            "repo": "",
            "due": iso(when + 3 * DAY) if recur == "once" and rng.random() < 0.2 else "",
            "state": state,
            "last_run": "" if recur == "once" else iso(now - 35 * DAY if is_due else now),
            "next_run": "",
            "fail_count": "0",
            "origin": "user",
        }
        if recur == "event":
            task.update(trigger=f"on:{rng.choice(EVENTS)}", recur=rng.choice(["once", "every:1h"]))
        elif recur != "once" and recur[-1] not in "mh":
            task["tz"] = rng.choice(ZONES)
        task["id"] = hashlib.sha1(f"{task['created']}\n{task['title']}".encode()).hexdigest()[: 8 + 2 * (number % 2)]
        yield task, when


def write(root, taskwarrior, size, due_share, seed):
    """Returns the time that the book is made for, and some open one-off tasks."""
    now, open_ids = int(time.time()), []
    for folder in (root / "tasks", root / "state/wp", root / "state/sessions", taskwarrior):
        folder.mkdir(parents=True)
    with (taskwarrior / "pending.data").open("w") as pending, (taskwarrior / "completed.data").open("w") as completed:
        for task, when in tasks(size, now, due_share, seed):
            (root / "tasks" / task["id"]).write_text("".join(f"{key}={value}\n" for key, value in task.items()))
            if (task["state"], task["recur"]) == ("pending", "once") and len(open_ids) < 200:
                open_ids.append(task["id"])
            # All plain tasks: Taskwarrior would spend time making a child for each slot of a recurring one.
            due = now + DAY if task["trigger"].startswith("on:") or task["state"] == "paused" else when
            status = f'end:"{now}" status:"completed"' if task["state"] == "done" else 'status:"pending"'
            times = f'due:"{due}" entry:"{now}" modified:"{now}"'
            line = f'[description:"{task["title"]}" {times} {status} uuid:"{uuid.uuid4()}"]\n'
            (completed if task["state"] == "done" else pending).write(line)
    (taskwarrior / "rc").write_text(f"data.location={taskwarrior}\nconfirmation=off\nhooks=off\nnews.version=2.6.0\n")
    return iso(now), open_ids
