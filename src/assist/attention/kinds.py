"""The one classifier: the kinds of thing that need attention, and which kind a task is."""

from __future__ import annotations

from assist.book import store
from assist.book.slots import is_overdue
from assist.checks import pacing
from assist.due.verdict import CANNOT_TELL, Verdict
from assist.hints import Literal
from assist.home import Home
from assist.timing.instants import Instant, from_text

Section = Literal["needs_you", "overdue", "failing", "due", "claimed", "todo", "news"]


class Kind:
    """`area` is where `doctor` lists it, if it is a fault of the set-up. `noun` and `state` sum several up."""

    def __init__(self, section: Section, area: str = "", noun: str = "", state: str = "") -> None:
        self.section = section
        self.area = area
        self.noun = noun
        self.state = state
        self.needs_person = section in ("needs_you", "overdue")


# Most pressing first.
KINDS = {
    "blocked": Kind("needs_you", "", "goal", "blocked"),
    "timer": Kind("needs_you", "timer"),
    "events": Kind("needs_you", "sources", "event source", "in trouble"),
    "unsure": Kind("needs_you", "goals", "goal", "stuck"),
    "unproved": Kind("needs_you", "", "goal", "not verifying"),
    "chore": Kind("needs_you", "files", "background job", "failing"),
    "lock": Kind("needs_you", "locks", "lock", "in need of a look"),
    "claim": Kind("needs_you", "", "claim", "in need of a look"),
    "failing": Kind("needs_you", "", "task", "failing"),
    "overdue": Kind("overdue", "", "task", "overdue"),
    "unknown": Kind("needs_you", "files", "task", "unreadable or in doubt"),
    "misplaced": Kind("needs_you", "files", "task", "misplaced"),
    "untrusted": Kind("needs_you", "files", "command", "not trusted"),
    "unwired": Kind("needs_you", "sources", "task", "without an event source"),
    "failed": Kind("failing"),
    "due": Kind("due"),
    "check": Kind("due"),
    "claimed": Kind("claimed"),
    "todo": Kind("todo"),
    "finished": Kind("news"),
}


def kind_of(verdict: Verdict, home: Home, now: Instant) -> str:
    """The most pressing thing about a task, or "" if there is none. A snooze is a person's wish not to hear."""
    task, status = verdict.task, verdict.status
    if task.not_before and status != "finished" and from_text(task.not_before) > now:
        return ""
    if status == "due" and task.command and store.untrusted(home, task.id):
        return "untrusted"
    if verdict.reason == "retry" and pacing.needs_person(task):
        return "failing"
    if status in CANNOT_TELL:
        return status
    if task.due and is_overdue(task, now):
        return "overdue"
    if task.holder and not task.command:
        return "claimed"
    if status != "due":
        return ""
    if task.is_backlog and verdict.reason != "retry":
        return "todo"
    return "failed" if verdict.reason == "retry" else "check" if task.command else "due"
