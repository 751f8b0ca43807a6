"""`goal log --run` and `-f`: what a run said and did."""

from __future__ import annotations

import time
from collections.abc import Iterator
from itertools import islice, takewhile

from assist import locks
from assist.errors import NotFound
from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.goals.runs.run import Run
from assist.goals.sessions.transcript import Transcript
from assist.goals.views.wording import output_of
from assist.home import Home
from assist.text import last_line


def whole(home: Home, name: str, number: int) -> str:
    run = _numbered(home, goals.read(home, name), number)
    said, output = Transcript(home, name, run.token).read_on(), output_of(run)
    for count in range(1, run.reviews + 1):
        said += f"── its reviewer\n{Transcript(home, name, run.but(reviews=count).review_token).read_on()}"
    if said and run.result == "rejected":
        return f"{said}assist rejected it: {last_line(output)}\n"
    return said or (output and f"{output}\n")


def follow(home: Home, name: str, number: int) -> Iterator[str]:
    """That run as it goes or, with 0, the latest and all that follow while the goal is active."""
    goal = goals.read(home, name)
    latest = list(islice(goals.runs_of(home, goal), 1))
    first = [_numbered(home, goal, number)] if number else goal.open_runs or latest
    seen = max((run.number for run in latest), default=0)
    followed = {run.token: (run, Transcript(home, name, run.token)) for run in first}
    speaker = first[0].token if number else ""  # a heading marks each change of speaker
    while True:
        goal = goals.read(home, name)
        new = [] if number else list(takewhile(lambda run, seen=seen: run.number > seen, goals.runs_of(home, goal)))  # type: ignore[misc]
        for run in reversed(new):
            followed.setdefault(run.token, (run, Transcript(home, name, run.token)))
            seen = seen if run.phase == "assigned" else run.number  # one that is withdrawn leaves its number to another
        still_open = [run.token for run in goal.open_runs]
        for token, (run, transcript) in list(followed.items()):
            if text := transcript.read_on():
                yield text if speaker == token else f"── run {run.number}: {run.title}\n{text}"
                speaker = token
            if token not in still_open:
                del followed[token]
        is_at_work = any(locks.find(home, goal.owner_of(run.lane)) for run, _ in followed.values())
        if not is_at_work and (number or goal.state != "active"):
            return
        time.sleep(0.1)


def _numbered(home: Home, goal: Goal, number: int) -> Run:
    for run in goals.runs_of(home, goal):
        if run.number == number:
            return run
    raise NotFound(f"goal {goal.name} has no run {number}; `assist goal log {goal.name}` lists those that are kept")
