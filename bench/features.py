"""The figures that belong to one feature: calendars, wiki sync, and an archive from another Python."""

import itertools
import shutil
import subprocess
import sys
import timeit

from setting import PROJECT, install
from stopwatch import Job, against, measure, table


def calendars():
    sys.path.insert(0, str(PROJECT / "src"))
    from assist.book.task import Task
    from assist.due.verdict import judge
    from assist.timing.instants import DAY, MINUTE, from_text, to_text

    now, rows = from_text("2027-01-04T09:00:30Z"), []
    moments = itertools.count(now)  # never the same twice, so that no memo answers

    def microseconds(recur, age):
        fields = {"trigger": f"at:{to_text(now - age)}", "recur": recur, "state": "pending", "fail_count": "0"}
        tasks = [
            (Task.of({**fields, "tz": "America/New_York", "last_run": to_text(moment - 5 * MINUTE)}), None, moment)
            for moment in itertools.islice(moments, 2500)
        ]
        return min(timeit.repeat(lambda: judge(*tasks.pop()), number=500, repeat=5)) / 500 * 1e6

    for recur in ("every:1m", "cron:* * * * *", "rrule:FREQ=MINUTELY", "rrule:FREQ=MINUTELY;COUNT=9000000"):
        young, old = microseconds(recur, DAY), microseconds(recur, 3653 * DAY)
        rows.append([f"`{recur}`", f"{young:.0f}", f"{old:.0f}", against(old / young, 2)])
    table("One verdict, in µs", ["Rule", "Begun yesterday", "Ten years ago", "Ratio (target)"], rows)


def sync(setting, runs):
    git, wiki, clone = shutil.which("git"), setting.scratch / "wiki.git", setting.scratch / "clone"
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for words in (
        ["init", "--bare", wiki],
        ["clone", wiki, clone],
        ["-C", clone, *author, "commit", "--allow-empty", "-m", "First page"],
        ["-C", clone, "push", "origin", "HEAD"],
    ):
        subprocess.run([git, *words], env=setting.environment, check=True, capture_output=True)
    jobs = {
        "sync": Job([setting.bin / "assist", "sync", "--remote", wiki]),
        "fetch": Job([git, "-C", clone, "fetch"]),
        "list": Job([setting.bin / "tasks.sh", "list"]),
    }
    unchanged, fetch, listing = (job.ms for job in measure(jobs, setting.environment, runs).values())
    row = [*(f"{ms:.1f}" for ms in (unchanged, fetch, listing)), against(unchanged / (fetch + listing), 3)]
    table(
        "A sync of 1,000 tasks with no change, in ms",
        ["`sync`", "`git fetch`", "`tasks list`", "Ratio (target)"],
        [row],
    )


def foreign_archive(setting, other_python, runs):
    foreign = install(setting.scratch / "foreign", built_by=other_python)
    jobs = {
        "native": Job([setting.bin / "tasks.sh", "list"]),
        "installed": Job([foreign / "tasks.sh", "list"]),
        "copied": Job([sys.executable, foreign.with_suffix(".pyz"), "tasks", "list"]),
    }
    native, installed, copied = (job.ms for job in measure(jobs, setting.environment, runs).values())
    version = subprocess.run([other_python, "-V"], check=True, capture_output=True, text=True).stdout.strip()
    row = [*(f"{ms:.1f}" for ms in (native, installed, copied)), against(installed / native, 1.2)]
    columns = ["Native build", "After `install`", "Only copied", "Ratio (target)"]
    table(f"`tasks list` on 100 tasks from an archive built by {version}, in ms", columns, [row])
