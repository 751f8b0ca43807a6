"""What a goal's steps cost beside their agent, and how well they run side by side."""

import statistics
import subprocess
import time

from setting import BARE, Setting
from stopwatch import Job, against, measure, table

DONE = 'echo "$ASSIST_TASK_ID" >"$ASSIST_TASK_ID.txt"; echo "ASSIST $ASSIST_RUN_TOKEN done"'
FEW, MANY = 2, 42


def steps(installed, scratch, runs):
    def night(name, count, runner=DONE, *flags):
        """The seconds that `goal run` takes, in a new root and a new repository."""
        setting = Setting(installed, scratch / name)
        (folder := setting.scratch / "app").mkdir()
        (folder / "PLAN.md").write_text("".join(f"- [ ] Step {number}\n" for number in range(count)))
        script = (
            "git init -q && git add . && git -c user.name=bench -c user.email=bench@example.invalid commit -qm first"
        )
        subprocess.run(script, shell=True, cwd=folder, env=setting.environment, check=True)
        setting.assist("goal", "start", "g", "--dir", folder, "--runner", runner, "--plan", folder / "PLAN.md", *flags)
        began = time.perf_counter()
        setting.assist("goal", "run", "g")
        return time.perf_counter() - began

    def step_ms(name, *flags):
        """From the difference between a long night and a short one, so without `goal run`'s own start and end."""
        return (
            (night(f"{name}-many", MANY, DONE, *flags) - night(f"{name}-few", FEW, DONE, *flags)) / (MANY - FEW) * 1000
        )

    rows, kinds = (
        [],
        {"In a checkout": (), "With `--check true`": ("--check", "true"), "With `--branch`": ("--branch",)},
    )
    for kind, (name, flags) in enumerate(kinds.items()):
        whole = statistics.median(step_ms(f"{kind}-{number}", *flags) for number in range(runs))
        jobs = {"bare": Job(BARE), "agent": Job(["/bin/sh", "-c", DONE.replace('"$ASSIST_TASK_ID.txt"', "/dev/null")])}
        bare, agent = (job.ms for job in measure(jobs, {}, 41).values())
        ratio = (whole - agent) / bare
        rows.append([name, f"{whole - agent:.1f}", f"{ratio:.2f}" if flags else against(ratio, 4)])
    table(
        "assist's own cost for a step, with an instant agent in a git repository",
        ["Goal", "ms", "Bare start-ups"],
        rows,
    )

    slow = f"sleep 2; {DONE}"
    one, four = night("one", 12, slow, "--branch"), night("four", 12, slow, "--parallel", 4)
    row = [f"{one:.1f}", f"{four:.1f}", against(one / four, 3.3, at_least=True)]
    table("Twelve independent steps of two seconds, in s", ["One lane", "Four lanes", "Times as fast"], [row])
