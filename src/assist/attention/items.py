"""One thing that needs attention: what it is, why, and the command that settles it."""

from __future__ import annotations

from collections.abc import Callable

from assist.book import store
from assist.book.slots import is_overdue
from assist.checks import history, pacing
from assist.due.verdict import CANNOT_TELL, Verdict, failures, may_have_missed_its_event
from assist.events import gaps
from assist.events.sources import SESSION_EVENTS
from assist.home import Home
from assist.system import abilities
from assist.text import last_line, quote, shell_words
from assist.timing.instants import Instant, from_text, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    Clock = Callable[[Instant], str]


class Fix:
    """What to do about an item: advice, a command to type, or advice that leads up to a command."""

    def __init__(self, command: str = "", advice: str = "") -> None:
        self.command = command
        self.advice = advice

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.advice, self.command]))


class Item:
    """`key` stays the same while it is the same matter, and `level` rises when that gets worse."""

    repo = ""
    origin = ""
    action = ""
    holder = ""

    def __init__(self, kind: str, name: str, why: str, fix: Fix, occurrence: str = "", title: str = "") -> None:
        self.kind = kind
        self.id = name
        self.title = title
        self._why = why
        self._fix = fix
        self._occurrence = occurrence

    @property
    def key(self) -> str:
        return f"{self.kind} {self.id} {self._occurrence}"

    @property
    def level(self) -> int:
        return 0

    @property
    def source(self) -> str:
        """Follows the title, since anyone may have written a line of the wiki."""
        return " (from the wiki)" if self.origin == "wiki" else ""

    def why(self, when: Clock = to_whole_text) -> str:
        return self._why

    def why_for_person(self, when: Clock) -> str:
        """An agent needs others' words quoted as data. A person may read them better without."""
        return self.why(when)

    def fix(self) -> Fix:
        return self._fix

    def line(self) -> str:
        """With the title quoted as data, and times that stay true when it is read later."""
        name = " ".join(filter(None, [f"[{self.kind}]", self.id, quote(self.title) if self.title else ""]))
        return f"{name}{self.source}: {self.why()}" + (f". To settle: {fix}" if (fix := str(self.fix())) else "")

    def as_json(self) -> dict[str, object]:
        texts = {"id": self.id, "title": self.title, "why": self.why(), "fix": str(self.fix()), "repo": self.repo}
        return {"kind": self.kind, **{key: text or None for key, text in texts.items()}}


class TaskItem(Item):
    """Words are made only when asked for: a large book has thousands of these, and a screen shows few."""

    def __init__(self, kind: str, verdict: Verdict, home: Home, now: Instant) -> None:
        task = verdict.task
        self.kind, self.id, self.title = kind, task.id, task.title
        self.repo, self.origin, self.action = task.repo, task.origin, task.action
        self.holder = task.holder
        self.verdict, self._home, self._now = verdict, home, now

    @property
    def key(self) -> str:
        task = self.verdict.task
        if self.kind in ("due", "check", "todo"):  # not the event's time: one more while it is due changes nothing
            return f"{self._stored_kind} {self.id} {task.trigger} {task.last_run} {task.not_before}"
        return f"{self.kind} {self.id} {task.due if self.kind == 'overdue' else ''} {task.not_before}"

    @property
    def _stored_kind(self) -> str:
        """To programs, and in the record of what was told, the backlog is `due` like the rest."""
        return "due" if self.kind == "todo" else self.kind

    @property
    def level(self) -> int:
        failures = int(self.verdict.task.fail_count or 0)
        return min(failures, 4 + failures.bit_length())  # from the eighth failure on, at each doubling

    @property
    def is_overdue(self) -> bool:
        return is_overdue(self.verdict.task, self._now)

    @property
    def priority(self) -> str:
        """Such as `P1`, unless it is the usual one."""
        priority = self.verdict.task.priority
        return "" if priority in ("", "2") else f"P{priority}"

    def why(self, when: Clock = to_whole_text) -> str:
        verdict, task, reasons = self.verdict, self.verdict.task, []
        if task.fail_count not in ("", "0"):
            said = self._last_output()
            failed = failures(task)
            reasons.append(f"{failed}, last saying {quote(said)}" if said else failed)
        if self.is_overdue:
            reasons.append(f"its deadline was {when(from_text(task.due))}")
        if self.kind == "untrusted":
            reasons.append(f"its command is not run: {store.untrusted(self._home, task.id)}")
        if verdict.status in CANNOT_TELL:
            reasons.append(f"cannot tell whether it is due: {verdict.reason}")
        if verdict.reason == "after":
            reasons.append("it waits for another task")
        if self.holder:
            reasons.append(f"{quote(self.holder)} claimed it {when(from_text(task.claimed))}")
        if self.kind == "todo":
            tags = task.tags and f"tags {quote(task.tags, 80)}"
            reasons.append(", ".join(filter(None, ["it is ready", self.priority, self.in_brief(when), tags])))
        if not reasons and verdict.cause is not None:
            reasons.append(f"{task.event + ' occurred' if task.event else 'it came due'} {when(verdict.cause)}")
        return "; ".join(reasons)

    def as_reminder(self) -> TaskItem:
        """For a report that does not set the backlog apart."""
        return TaskItem(self._stored_kind, self.verdict, self._home, self._now)

    def in_brief(self, when: Clock) -> str:
        task = self.verdict.task
        if self.kind == "todo":
            return task.due and f"deadline {when(from_text(task.due))}"
        if self.kind == "claimed":
            return f"{self.holder}, {when(from_text(task.claimed))}"
        if self.kind == "overdue":
            return f"deadline {when(from_text(task.due))}"
        if self.kind in ("failing", "failed"):
            return failures(task)
        return f"{task.event or ('check' if task.command else 'due')} {when(self.verdict.cause or self._now)}"

    def fix(self) -> Fix:
        task = self.verdict.task
        if not task.title:
            return Fix(advice="mend or remove that file")
        if may_have_missed_its_event(self.verdict):
            return Fix(gaps.command("emit", task), f"if it did not come, `{gaps.command('dismiss', task)}`; if it did")
        if self.kind == "unwired" and task.event in SESSION_EVENTS:
            return Fix("assist hook install CLI", "start a session in an agent CLI that has the hook")
        if self.kind == "unwired":
            return Fix(f"assist due emit {task.event}", f"give [event {task.event}] a source in config.ini, or")
        if self.kind == "unknown":
            return Fix(f"assist due why {task.id}", "mend the cause, then")
        if self.verdict.reason == "after":
            return Fix(f"assist due why {task.id}")
        if self.kind == "untrusted" and not abilities.RUNS_COMMANDS:
            return Fix(f"assist tasks edit {task.id} --command ''", "register it under WSL, then")
        if self.kind == "untrusted":
            chmod = shell_words("chmod", "600", store.path_of(self._home, task.id))
            return Fix(chmod, "read its command, make the file your own, then")
        if self.kind == "overdue" and task.recur != "once":
            return Fix(f"assist tasks edit {task.id} --due TIME")
        if self.kind == "failing" and pacing.is_job(task):
            return Fix(f"assist patrol run {task.id}", f"see `assist patrol log {task.id}`, and if it is to run again")
        if task.command:
            return Fix(f"assist patrol log {task.id}" if task.fail_count != "0" else "assist patrol run")
        return Fix(f"assist tasks done {task.id}")

    def as_json(self) -> dict[str, object]:
        task = self.verdict.task
        return {
            **super().as_json(),
            "kind": self._stored_kind,
            "reason": self.verdict.reason or None,
            "action": task.action or None,
            "due": task.due or None,
            "overdue": self.is_overdue,
            "fail_count": int(task.fail_count) if task.fail_count else None,
            "origin": task.origin or None,
            "backlog": self.kind == "todo",
            "priority": task.priority or None,
            "tags": task.tags or None,
            "owner": self.holder or None,
        }

    def _last_output(self) -> str:
        try:
            ended = [run for run in history.read(self._home, self.id) if run.result]
        except OSError:
            return ""
        return last_line(ended[-1].output or "") if ended else ""
