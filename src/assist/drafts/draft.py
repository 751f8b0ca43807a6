"""Turns what someone typed into a task that can fire, or into all the reasons why not."""

from __future__ import annotations

from collections.abc import Mapping

from assist.book import comments
from assist.book.slots import slot_after
from assist.book.task import DEFAULTS, SHORT_FORMS, Task, clean
from assist.book.values import skipped_clock
from assist.drafts import dependencies
from assist.errors import Invalid
from assist.home import Home
from assist.system import abilities, paths
from assist.text import fold, quote
from assist.timing import recurrence, zones
from assist.timing.instants import Instant, from_text, to_text, whole_second


class Draft:
    """`given` holds only what was typed, in its stored spelling; `task` has the rest filled in."""

    def __init__(self, home: Home, typed: Mapping[str, str], base: Task | None = None) -> None:
        if typed.get("command", "").strip():
            abilities.require_supervisor("a task with a command")
        self._home = home
        self.notes: list[str] = []
        self._problems: list[str] = []
        now = whole_second(home.clock())
        self.given = self._understand(self._expand(typed), now, base)
        created = base.created if base else self.given.get("created") or to_text(now)
        start = base.fields() if base else {**DEFAULTS, "state": "pending"}
        task = Task.of({**start, **self.given, "created": created})
        task = task.but(trigger=task.trigger or f"at:{created}", recur=task.recur or "once")
        task = task.but(literal=comments.literal_keys(task) or task.literal)
        if not base and self.given.get("trigger") and task.is_backlog:
            task = task.but(alarm="yes")
        elif self.given.get("trigger") == "":
            task = task.but(alarm="")
        if base and task.title != base.title:
            first = base.first_title or base.title
            task = task.but(first_title="" if first == task.title else first)
        if not fold(typed.get("title", base.title if base else "")):
            self._problems.append("title: it is empty; say what the task is")
        self._problems += task.conflicts() + dependencies.problems(home, task, base)
        self.task = self._check_firing(task, base)
        if self._problems:
            raise Invalid(*dict.fromkeys(self._problems))
        if task.repo and "repo" in self.given and not paths.is_folder(task.repo):
            self.notes.append(f"the folder {task.repo} does not exist")

    def _expand(self, typed: Mapping[str, str]) -> dict[str, str]:
        expanded: dict[str, str] = {}
        source: dict[str, str] = {}
        for name, value in typed.items():
            key, prefix = (SHORT_FORMS[name][0], f"{name}:") if name in SHORT_FORMS else (name, "")
            if source.setdefault(key, name) != name:
                self._problems.append(f"{key}: both {source[key]} and {name} are given; keep one")
            if prefix and not value.strip():  # as from a script's unset variable, which must not clear a schedule
                self._problems.append(f"{name}: it is empty; give a value, or an empty `{key}` to have none")
            else:
                expanded[key] = prefix + value
        if repo := expanded.get("repo", "").strip():
            expanded["repo"] = repo if "\0" in repo else paths.real(paths.expanded(repo))
        return expanded

    def _understand(self, typed: dict[str, str], now: Instant, base: Task | None) -> dict[str, str]:
        zone = typed.get("tz", base.tz if base else "").strip()
        if typed.get("tz"):
            try:
                zone = typed["tz"] = str(zones.load(zone) or "")
            except Invalid as error:
                self._problems.append(f"tz: {error}")
                zone = "UTC"  # only to find the other problems
        given, problems = clean(typed, now, zone)
        self._problems += problems
        if "trigger" in given and "at_clock" not in given:
            given["at_clock"] = skipped_clock(typed["trigger"], given["trigger"], now, zone)
        self.notes += [
            f"{key}: line breaks, tabs and control characters were folded into spaces"
            for key in typed
            if key in given and fold(typed[key]) != typed[key].strip(" ") and not typed[key].isprintable()
        ]
        return given

    @property
    def _has_its_schedule(self) -> bool:
        return not any(problem.startswith(("created", "trigger", "recur", "tz")) for problem in self._problems)

    def _check_firing(self, task: Task, base: Task | None) -> Task:
        if base and (task.trigger, task.recur, task.tz) == (base.trigger, base.recur, base.tz):
            return task
        try:
            if not task.tz and recurrence.follows_calendar(task.recur):
                task = task.but(tz=zones.local_name())
            if task.event:
                self._check_event(task)
            elif self._has_its_schedule and slot_after(task, -1) is None:
                raise Invalid(f"recur: {quote(task.recur)} has no slot from {task.trigger[3:]} on; {_NEVER}")
        except Invalid as error:
            self._problems += error.args
        return task

    def _check_event(self, task: Task) -> None:
        from assist.config import Config
        from assist.due.explain import unmatched_subject
        from assist.events import sources
        from assist.events.detection import Events

        config = Config(self._home)
        try:
            source = sources.known(config, task.event)
        except Invalid as error:
            raise Invalid(f"trigger: {error}") from None
        if task.event == sources.CHECK_FAILED and task.subject and "trigger" in self.given:
            self._check_watched(task.subject)
        elif any(sign in task.subject for sign in "*?"):
            self.notes.append(f"subjects are literal, so {quote(task.subject)} is no pattern; give none to match any")
        if doubt := Events(self._home, config).cannot_tell(task.event):
            self.notes.append(f"the task will be {doubt[0]}: {doubt[1]}")
        if task.subject and not source.has_subjects:
            self.notes.append(f"{task.event} is seen without a subject, so only `due emit` can fire this task")
        self.notes += filter(None, [unmatched_subject(task, source)])

    def _check_watched(self, subject: str) -> None:
        from assist.book.index import Index

        index = Index(self._home, may_write=False)
        check = index.find(subject)
        if check and check.command and check.fail_count != "0":
            advice = f"`assist due emit check-failed {subject}` counts this one"
            self.notes.append(f"that check is failing already, and only a new failure counts; {advice}")
        if subject in index.damaged or (check and check.command):
            return
        named = [each.id for each in index.having("title", subject) if each.command and each.is_open]
        advice = f"write check-failed:{named[0]}" if len(named) == 1 else "`assist tasks list` shows the ids"
        raise Invalid(f"trigger: {quote(subject)} is not the whole id of a task with a command; {advice}")


_NEVER = "check its UNTIL, and that its INTERVAL and BY parts can meet"


def armed(home: Home, draft: Draft) -> Task:
    """`created` is a whole second, so an event from earlier in that second must be marked as coming before it."""
    task = draft.task
    if not task.event:
        return task
    from assist.events.detection import begin_waiting

    earlier = begin_waiting(home, task.event, task.subject, min(from_text(task.created), home.clock()))
    return task if earlier is None or draft.given.get("created") else task.but(armed=to_text(earlier))
