"""A simulated day of ticks, one a minute, on the real code with stand-in agents and a supplied clock."""

import json
import time

from books import iso
from stopwatch import table

START = 1_799_053_200
NOTE = 'cat >/dev/null; echo "$ASSIST_NOW" >>starts'
GOALS = {
    "quick": ("Five quick steps", f'{NOTE}; echo "ASSIST $ASSIST_RUN_TOKEN done"', 5),
    "waiting": ("One step that waits all day", NOTE, 1),
    "stuck": ("An agent that never makes progress", NOTE, 1),
}


def night(setting):
    minutes = {iso(START + 60 * minute): minute for minute in range(24 * 60)}
    setting.environment["ASSIST_NOW"] = iso(START)
    for name, (_, runner, steps) in GOALS.items():
        (folder := setting.scratch / name).mkdir()
        (folder / "starts").touch()
        setting.assist("goal", "start", name, "--dir", folder, "--runner", runner, *["--step", "work"] * steps)
    step = _status(setting, "waiting")["steps"][0]["id"]
    setting.assist("tasks", "edit", step, "--at", "+2d")
    for now in minutes:
        setting.environment["ASSIST_NOW"] = now
        _tick(setting)
    rows = []
    for name, (description, _, _) in GOALS.items():
        starts = [minutes[line] for line in (setting.scratch / name / "starts").read_text().split()]
        gap = max((later - earlier for earlier, later in zip(starts, starts[1:])), default="")
        rows.append([description, len(starts), gap, _status(setting, name)["state"]])
    table(
        "Three goals over 24 hours", ["Goal", "Agent starts", "Most minutes between starts", "State at the end"], rows
    )


def _tick(setting):
    """The simulated minute lasts until the wakes that the tick started have ended."""
    before = {name: _stored(setting, name) for name in GOALS}
    woken = [line.split("\t")[1] for line in setting.assist("tick").splitlines() if line.startswith("wake")]
    deadline = time.monotonic() + 30
    while woken and (any(_stored(setting, name) == before[name] for name in woken) or setting.assist("lock", "list")):
        assert time.monotonic() < deadline, f"the wakes of {woken} did not end"
        time.sleep(0.01)


def _stored(setting, name):
    return (setting.root / f"goals/{name}.json").read_bytes()


def _status(setting, name):
    return json.loads(setting.assist("goal", "status", name, "--json"))
