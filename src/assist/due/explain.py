"""A verdict as it is shown: in plain words, and as a row of `due run`."""

from __future__ import annotations

from collections.abc import Sequence

from assist.book.slots import credible_last_run, is_overdue
from assist.book.task import Task
from assist.due.survey import Survey
from assist.due.verdict import CANNOT_TELL, Verdict, failures
from assist.errors import Invalid
from assist.events import ledger, watches
from assist.events.sources import Source
from assist.text import quote
from assist.timing.display import relative
from assist.timing.instants import Instant, from_text, to_text

COLUMNS = ("verdict", "id", "reason", "next_run", "rearm_at", "fail_count", "as_of", "title")


class Row:
    __slots__ = (*COLUMNS, "task")

    def __init__(self, verdict: Verdict, as_of: str) -> None:
        task = self.task = verdict.task
        self.verdict, self.reason, self.as_of = verdict.status, verdict.reason, as_of
        self.id, self.fail_count, self.title = task.id, task.fail_count, task.title
        self.next_run = "" if verdict.next_run is None else to_text(verdict.next_run)
        self.rearm_at = "" if verdict.rearm_at is None else to_text(verdict.rearm_at)

    def as_json(self, names: Sequence[str], now: Instant) -> dict[str, object]:
        cells: dict[str, object] = {name: getattr(self, name) or None for name in names}
        if self.fail_count and "fail_count" in cells:
            cells["fail_count"] = int(self.fail_count)
        cells["overdue"] = is_overdue(self.task, now)
        return cells


def explanation(survey: Survey, verdict: Verdict) -> dict[str, object]:
    return {
        **Row(verdict, to_text(survey.as_of)).as_json(COLUMNS, survey.now),
        "why": " ".join(explain(survey, verdict)),
    }


def explain(survey: Survey, verdict: Verdict) -> list[str]:
    task, now = verdict.task, survey.now
    sentences = [_main_sentence(survey, verdict)]
    if verdict.status == "due" and verdict.next_run:
        sentences.append(f"The next slot is {_moment(verdict.next_run, now)}.")
    if is_overdue(task, now):
        sentences.append(f"It is overdue: the deadline was {_moment(from_text(task.due), now)}.")
    if task.last_run and credible_last_run(task, now) is None:
        sentences.append(f"Its last run, {task.last_run}, is in the future (a wrong clock?) and is ignored.")
    if task.holder:
        sentences.append(f"It was claimed by {quote(task.holder)} at {_moment(from_text(task.claimed), now)}.")
    if task.goal:
        sentences.append(f"It is a step of the goal {quote(task.goal)}, whose wakes take the steps in order.")
    if verdict.status == "waiting" and (warning := unmatched_subject(task, survey.events.sources.get(task.event))):
        sentences.append(f"Mind that {warning}.")
    return sentences


def unmatched_subject(task: Task, source: Source | None) -> str:
    """A warning if the task waits for the removal of a file that is not there to be removed."""
    if not source or source.watch != "removed" or not task.subject:
        return ""
    try:
        if any(ledger.Ledger.is_named(name, task.subject) for name in watches.matching_names(source)):
            return ""
    except (Invalid, OSError):
        return ""  # the verdict says what is wrong with the source
    return f"no file {source.target} matches {quote(task.subject)}, so it may be gone already or be misspelled"


def _main_sentence(survey: Survey, verdict: Verdict) -> str:
    task, now, cause = verdict.task, survey.now, verdict.cause
    event = f"{task.event} for {quote(task.subject)}" if task.subject else task.event
    if verdict.status == "paused":
        return f"It is paused until a person runs `assist tasks resume {task.id}`."
    if verdict.status == "finished":
        return "It is finished: its rule has no slot left." if task.is_open else "It is closed."
    if verdict.status in CANNOT_TELL:
        return f"Nobody can tell whether it is due: {verdict.reason}."
    if verdict.reason == "after":
        return f"It is waiting for these to be finished first: {', '.join(survey.dependencies.unmet(task))}."
    if verdict.reason == "snoozed":
        return f"It is snoozed until {_moment(from_text(task.not_before), now)}."
    if verdict.reason == "retry":
        last = f", last at {_moment(from_text(task.last_run), now)}" if task.last_run else ""
        return f"It is due for a retry: it has {failures(task)}{last}."
    if cause is not None and verdict.status == "due":
        behind = f"{event} occurred at" if event else "its time came at" if task.recur == "once" else "a slot came at"
        return f"It is due: {behind} {_moment(cause, now)}, and it has not been done since."
    if verdict.next_run is not None:
        return f"It is waiting for {_moment(verdict.next_run, now)}."
    rearm = f" It cannot fire again before {_moment(verdict.rearm_at, now)}." if verdict.rearm_at else ""
    if cause is not None:
        return f"It is waiting: {event} occurred at {_moment(cause, now)} and is held.{rearm}"
    since = "it was registered" if task.recur == "once" or not task.last_run else "its last run"
    return f"It is waiting for {event}, which no round has seen since {since}.{rearm}"


def _moment(instant: Instant, now: Instant) -> str:
    return f"{to_text(instant)} ({relative(instant, now)})"
