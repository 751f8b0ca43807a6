"""A night on two lanes for the pictures: the real wake loop, a stand-in for Claude Code, and a clock that it moves."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

PLAN = """\
# Read
- [ ] Write the lexer
- [ ] Collect real config files as fixtures
# Parse
- [ ] Write the grammar
- [ ] Report errors with line and column
# Finish
- [ ] Switch the loader to the new parser
- [ ] Remove the old parser
"""
# For each step, its runs in order: minutes, dollars, the files that it writes, and how it ends.
RUNS = {
    "lexer": [(34, 1.12, "src/lexer.py tests/test_lexer.py", "done - 41 tests pass")],
    "fixtures": [(21, 0.48, "tests/fixtures.py", "done")],
    "grammar": [
        (47, 1.90, "src/grammar.py BUG", "done"),
        (18, 0.71, "tests/test_grammar.py", "done - empty files parse"),
    ],
    "errors": [(3, 0, "", "limit"), (39, 1.35, "src/errors.py src/lexer.py", "done")],
    "loader": [(52, 2.04, "src/loader.py", "done - all 212 tests pass")],
    "old parser": [(9, 0.27, "", "blocked: Two plugins import old_parser. Keep a shim for them, or break them?")],
}
CHECK = "if [ -e BUG ]; then echo 'FAILED test_empty_file'; exit 1; fi"


def prepare(home: Path) -> None:
    (app := home / "app").mkdir()
    (app / "PLAN.md").write_text(PLAN)
    (app / "Makefile").write_text(f"test:\n\t@{CHECK}\n")
    (home / "claude").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{__file__}"\n')
    (home / "claude").chmod(0o700)
    identity = "-c user.name=example -c user.email=example@example.invalid"
    script = f"git init -qb main && git add . && git {identity} commit -qm Plan"
    subprocess.run(script, shell=True, cwd=app, env={"PATH": os.defpath}, check=True)


def play(home: Path, start: int) -> None:
    """Runs the goal `parser` from that second on. An agent ends when the clock has reached its time."""
    from assist.goals import goal as goals
    from assist.goals.wake.job import BY_TIMER
    from assist.home import Home
    from assist.jobs import Job

    clock = home / "clock"
    clock.write_text(f"{start:020}")
    root = Home(str(home / ".assist"), lambda: int(clock.read_text()) * 10**6)
    while goals.read(root, "parser").state == "active":
        Job(root, "wake", "parser", [BY_TIMER]).start().leave()
        time.sleep(1.5)  # until every lane is waiting for the clock
        ends = [int(path.suffix[1:]) for path in home.glob("ends.*")]
        rests = [run.rest_until // 10**6 for run in goals.read(root, "parser").runs]
        now = int(clock.read_text())
        with clock.open("r+") as file:
            file.write(f"{min((each for each in ends + rests if each > now), default=now):020}")


def act() -> None:
    """The stand-in agent."""
    home, prompt = Path(os.environ["HOME"]), sys.stdin.read()
    name = next(name for name in RUNS if name in re.search("Your step.*", prompt)[0])
    with (home / f"runs of {name}").open("a") as tally:
        minutes, cost, files, ending = RUNS[name][tally.tell()]
        tally.write("x")
    end = int((home / "clock").read_text()) + 60 * minutes
    (home / f"ends.{end}").touch()
    while int((home / "clock").read_text()) < end:
        time.sleep(0.02)
    Path("BUG").unlink(missing_ok=True)
    for path in map(Path, files.split()):
        path.parent.mkdir(exist_ok=True)
        path.write_text(name)
    if ending == "limit":
        sys.exit("You've hit your 5-hour limit · resets 1am (UTC)")
    said = f"ASSIST {os.environ['ASSIST_RUN_TOKEN']} {ending}"
    usage = {"input_tokens": int(cost * 150_000), "output_tokens": int(cost * 9000)}
    print(json.dumps({"type": "result", "subtype": "success", "result": said, "total_cost_usd": cost, "usage": usage}))


if __name__ == "__main__":
    act()
