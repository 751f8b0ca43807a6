"""Under a live timer, whatever is due either runs or needs a person within three periods, whatever goes wrong."""

import contextlib
import os
import random
import shutil

import pytest

from support.harness import later
from support.ticks import to_the_end

pytestmark = pytest.mark.slow

PATHS = ("var/running", "var/runs", "var/setbacks", "var/book.lock", "var/chores.lock", "tasks", "goals", "locks")
FAULTS = [
    *(f"{mode} {path}" for path in PATHS for mode in ("000", "500") if mode == "000" or "." not in path),
    *(f"room for {size}" for size in (0, 100, 300)),
    "supervisors die",
    "ticks die",
    "source vanishes",
]
SEEDS = 4
ABOUT_EVERYTHING = {"tick", None}  # the second is the timer, or the events


class World:
    """Each piece of work is due in every minute, and leaves an empty file, which fits on a full disk, when it runs."""

    def __init__(self, assist):
        self.assist, self.minute, self.log = assist, 0, assist.scratch / "log"
        self.source = assist.root / "state/wp"
        self.log.mkdir()
        self.log.chmod(0o777)
        mark = f'touch "{self.log}/$ASSIST_NOW ${{ASSIST_GOAL:-$ASSIST_TASK_ID}}"'
        self.work = [
            assist.add("check", "--kind", "check", "--every", "1m", "--command", mark),
            assist.add("job", "--every", "1m", "--command", mark),
            assist.add("event", "--kind", "check", "--on", "wp-merged", "--every", "1s", "--command", mark),
            "g",
        ]
        self.runner = f'{mark}; echo "ASSIST $ASSIST_RUN_TOKEN done"'
        assist.write("state/wp/0")

    def feed_the_goal(self):
        """A wake may take many steps, so each has its own minute."""
        self.assist("goal", "start", "g", "--dir", self.log, "--runner", self.runner, "--step", "0", "--max-runs", 999)
        for minute in range(1, 60):
            self.assist.add(f"step {minute}", "--goal", "g", "--at", later(minutes=minute))

    def tick(self, faults=()):
        self.assist.now = later(minutes=self.minute)
        self.minute += 1
        if self.source.exists():
            next(self.source.iterdir()).rename(self.source / str(self.minute))
        in_process = [fault for fault in faults if fault.endswith("die") or fault.startswith("room")]
        to_the_end(self.assist, "tick", fault="".join(in_process[:1]))

    @contextlib.contextmanager
    def with_fault(self, fault):
        mode, _, name = fault.partition(" ")
        with contextlib.ExitStack() as mend:
            if mode.isdecimal():
                path = self.assist.root / name
                mend.callback(os.chmod, path, path.stat().st_mode)
                path.chmod(int(mode, 8))
            elif fault == "source vanishes":
                mend.callback(shutil.move, shutil.move(self.source, self.assist.scratch / "away"), self.source)
            yield

    def idle(self):
        """The work that has not run in the last three minutes."""
        recent = [later(minutes=self.minute - back) for back in (1, 2, 3)]
        return [name for name in self.work if not any((self.log / f"{time} {name}").exists() for time in recent)]

    def unreported(self):
        status = self.assist("status", "--json", expect=None)
        if status.code == 7 and not status.out:
            return []  # it says that the book cannot be read
        named = {item["id"] for item in status.json["needs_person"]}
        told = named | {name.partition("-")[2] for name in named if name}
        return [] if named & ABOUT_EVERYTHING else [name for name in self.idle() if name not in told]

    def chores(self):
        return [item for item in self.assist("status", "--json").json["needs_person"] if item["kind"] == "chore"]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_what_is_due_runs_or_needs_a_person(unprivileged, seed):
    rng, world = random.Random(seed), World(unprivileged)
    world.feed_the_goal()
    for _ in range(3):
        world.tick()
    assert world.idle() == []
    own = FAULTS[seed::SEEDS]  # between them the seeds have each fault, some with a second one
    for first in rng.sample(own, len(own)):
        faults = {first, rng.choice([first, rng.choice(FAULTS)])}
        with contextlib.ExitStack() as stack:
            for fault in sorted(faults):
                stack.enter_context(world.with_fault(fault))
            for _ in range(rng.randint(3, 5)):
                world.tick(sorted(faults))
            assert world.unreported() == [], faults
        for _ in range(3):
            world.tick()
        assert (world.unreported(), world.chores()) == ([], []), faults
        assert not set(world.idle()) - {"g"}, faults  # a goal may wait for a person, or for its next slot
