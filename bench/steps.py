"""What a goal's steps cost beside their agent, and how well they run side by side."""

import shutil
import statistics
import subprocess
import time

from setting import BARE, Setting
from stopwatch import Job, against, measure, table

DONE = 'echo "$ASSIST_TASK_ID" >"$ASSIST_TASK_ID.txt"; echo "ASSIST $ASSIST_RUN_TOKEN done"'
FIRST_COMMIT = (
    "git init -q && git add . && "
    "git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.invalid commit -qm first"
)
FEW, MANY = 2, 42


TARGETS = {"In a checkout": 7, "With `--branch`": 14}


class Night:
    """A goal in a new root and a new repository, which is a copy of `project` if that is given."""

    def __init__(self, installed, scratch, count, runner=DONE, *flags, project=None):
        self.setting = setting = Setting(installed, scratch)
        self.folder = scratch / "app"
        if project:
            subprocess.run(["cp", "-a", project, self.folder], check=True)
            self.sh("git status --short")
        else:
            self.folder.mkdir()
            self.sh(f"echo first >README; {FIRST_COMMIT}")
        (plan := scratch / "PLAN.md").write_text("".join(f"- [ ] Step {number}\n" for number in range(count)))
        setting.assist(
            "goal", "start", "g", "--dir", self.folder, "--runner", runner, "--plan", plan, "--max-runs", 9999, *flags
        )

    def sh(self, script):
        subprocess.run(script, shell=True, cwd=self.folder, env=self.setting.environment, check=True)

    def seconds(self):
        began = time.perf_counter()
        self.setting.assist("goal", "run", "g")
        return time.perf_counter() - began

    def stored_bytes(self):
        """On the disk, without the files that the store shares with the person's repository."""
        found = (path.lstat() for path in (self.setting.root / "snapshots").rglob("*") if path.is_file())
        return sum(each.st_blocks * 512 for each in found if each.st_nlink == 1)


def steps(installed, scratch, runs):
    def night(name, count, runner=DONE, *flags):
        return Night(installed, scratch / name, count, runner, *flags).seconds()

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
        rows.append(
            [name, f"{whole - agent:.1f}", against(ratio, TARGETS[name]) if name in TARGETS else f"{ratio:.2f}"]
        )
    table(
        "assist's own cost for a step, with an instant agent in a git repository",
        ["Goal", "ms", "Bare start-ups"],
        rows,
    )

    slow = f"sleep 2; {DONE}"
    one, four = night("one", 12, slow, "--branch"), night("four", 12, slow, "--parallel", 4)
    row = [f"{one:.1f}", f"{four:.1f}", against(one / four, 3.3, at_least=True)]
    table("Twelve independent steps of two seconds, in s", ["One lane", "Four lanes", "Times as fast"], [row])


def large_repository(installed, scratch):
    """The agent notes when it starts, so a step's cost is the time from one start to the next."""
    for number in range(50_000):
        (path := scratch / f"large/{number // 1000}/{number // 50}/{number}.c").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(f"int value = {number};\n" * 20)
    subprocess.run(f"{FIRST_COMMIT} && git gc -q", shell=True, cwd=scratch / "large", check=True)
    rows = []
    for name, flags, target in (("In a checkout", (), 4), ("With `--branch`", ("--branch",), 8)):
        for check in ((), ("--check", "true")):
            runner = f'date +%s.%N >>"$HOME/starts"; {DONE}'
            night = Night(
                installed, scratch / f"large-{len(rows)}", 40, runner, *flags, *check, project=scratch / "large"
            )
            time.sleep(1.1)  # git reads each file that is as new as its index
            night.sh("git status --short")
            status = measure(
                {"status": Job([shutil.which("git"), "-C", str(night.folder), "status"])}, night.setting.environment, 11
            )["status"].ms
            began = time.time()
            night.seconds()
            starts = list(map(float, (night.setting.scratch / "starts").read_text().split()))
            step = statistics.median(later - earlier for earlier, later in zip(starts, starts[1:])) * 1000
            rows.append(
                [
                    name + " and a check" * bool(check),
                    f"{starts[0] - began:.1f}",
                    f"{step:.0f}",
                    f"{status:.0f}",
                    against(step / status, target),
                ]
            )
    table(
        "Among 50,000 files",
        ["Goal", "First start, s", "A step, ms", "`git status`, ms", "A step, in runs of that"],
        rows,
    )


def long_goals(installed, scratch):
    """Each step adds a file, and a line to one of 100 KB."""
    runner, rows = f"[ -e log ] || seq 18000 >log; echo $ASSIST_TASK_ID >>log; {DONE}", []
    for name, flags in (("In a checkout", ()), ("With `--branch`", ("--branch",))):
        nights = {
            count: Night(installed, scratch / f"long-{len(rows)}-{count}", count, runner, *flags) for count in (50, 500)
        }
        short, long = (night.seconds() / count * 1000 for count, night in nights.items())
        sizes = [f"{night.stored_bytes() / 2**20:.1f}" for night in nights.values()]
        rows.append([name, *sizes, f"{short:.0f}", f"{long:.0f}", against(long / short, 1.3)])
    columns = ["Goal", "Store after 50 steps, MiB", "After 500", "A step of 50, ms", "Of 500", "Times as long"]
    table("Long goals", columns, rows)
