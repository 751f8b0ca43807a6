"""The job `sources` polls the command sources, so that no tick waits for one."""

from __future__ import annotations

from assist.config import Config
from assist.errors import Unreadable
from assist.events.detection import Events
from assist.jobs import Job


def work(job: Job) -> None:
    events = Events(job.home, Config(job.home))
    events.look_at(events.commands)
    if events.failure:  # a source's own failure is in the ledger, and so in its tasks' verdicts
        raise Unreadable(events.failure)
