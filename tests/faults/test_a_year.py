import subprocess
import sys

import pytest

from support.harness import PROJECT

# In one process, so that a year takes seconds. Each day has a tick and waits for all that the tick started.
YEAR = """
import os, sys
from assist.cli.main import run
from assist.system.detached import Detached
from support.harness import later

Detached.leave = Detached.result
root = os.environ["ASSIST_HOME"]
for day in range(366):
    os.environ["ASSIST_NOW"] = later(days=day)
    for number in range(8):
        open(f"{root}/state/wp/{day + 1:03}-{number}", "w").close()
        if day:
            os.unlink(f"{root}/state/wp/{day:03}-{number}")
    run(["tick"])
    own = [os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names]
    print(len(own), sum(map(os.path.getsize, own)), file=sys.stderr)
"""


@pytest.mark.slow
def test_all_that_assist_writes_for_itself_stays_bounded(assist):
    assist.write("config.ini", "[patrol]\nnotify = cat\n[tick]\nreport = page.html\n")
    (assist.root / "state/wp").mkdir(parents=True)
    assist.add("passes", "--every", "1m", "--command", "seq 5000")
    assist.add("fails", "--kind", "check", "--on", "wp-merged", "--every", "1m", "--command", "seq 5000; false")
    assist.add("ignored", "--every", "1d", "--due", "+1d")
    assist("goal", "start", "g", "--dir", ".", "--runner", 'seq 1000; echo "ASSIST $ASSIST_RUN_TOKEN done"')
    assist.add("daily", "--goal", "g", "--every", "1d")
    environment = assist.environment(env={"PYTHONPATH": f"{PROJECT}/src:{PROJECT}/tests"})
    year = subprocess.run([sys.executable, "-c", YEAR], env=environment, capture_output=True, text=True, check=True)
    counts, sizes = zip(*(map(int, line.split()) for line in year.stderr.splitlines()))
    assert assist("goal", "log", "g", "--json").json[-1]["run"] > 360
    assert max(counts[183:]) <= max(counts[:183])
    assert max(sizes[183:]) <= max(sizes[:183]) * 1.02 < 1 << 20
