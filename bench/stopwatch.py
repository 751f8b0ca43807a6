"""Times whole processes, in turns, so that a busy moment slows them all alike."""

import os
import statistics
import time
from dataclasses import dataclass, field


@dataclass
class Job:
    """`argv` may be a function of the run's number. `after` undoes the run, and is not timed."""

    argv: object
    stdin: str = os.devnull
    after: object = None
    times: list = field(default_factory=list)
    peak_mb: float = 0

    @property
    def ms(self):
        return statistics.median(self.times) * 1000

    def run(self, number, environment):
        argv = [str(word) for word in (self.argv(number) if callable(self.argv) else self.argv)]
        streams = [(0, self.stdin, os.O_RDONLY), (1, os.devnull, os.O_WRONLY), (2, os.devnull, os.O_WRONLY)]
        actions = [(os.POSIX_SPAWN_OPEN, *stream, 0) for stream in streams]
        began = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(argv[0], argv, environment, file_actions=actions), 0)
        elapsed = time.perf_counter() - began
        if status:
            raise RuntimeError(f"{argv} exited {os.waitstatus_to_exitcode(status)}")
        self.peak_mb = max(self.peak_mb, usage.ru_maxrss / (1 << 20 if os.uname().sysname == "Darwin" else 1 << 10))
        if self.after:
            self.after(number)
        return elapsed


def measure(jobs, environment, runs):
    """One run of each warms up and is not counted."""
    for number in range(runs + 1):
        for job in jobs.values():
            elapsed = job.run(number, environment)
            job.times += [elapsed] if number else []
    return jobs


def table(heading, columns, rows):
    print(f"\n### {heading}\n")
    for row in (columns, ["---"] * len(columns), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def against(ratio, target, at_least=False):
    """A ratio with its target, and a mark if it misses."""
    is_met = ratio >= target if at_least else ratio <= target
    return f"{ratio:.2f} ({'≥' if at_least else '≤'} {target}{'' if is_met else ', MISSED'})"
