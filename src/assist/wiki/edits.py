"""Carries ticks and new lines into the book. Doing so again with the same page changes nothing."""

from __future__ import annotations

from contextlib import nullcontext
from functools import cached_property

from assist.actions import changes, register
from assist.book import store, values
from assist.book.index import Index
from assist.book.task import Task
from assist.errors import Duplicate, Invalid, NotFound, Refused
from assist.home import Home
from assist.text import quote
from assist.timing.instants import SECOND, to_text, whole_second
from assist.wiki import occurrences
from assist.wiki.identity import Identity
from assist.wiki.reading import Line, Page

_NEW_TASKS_A_SYNC = 500


class Edits:
    """`happened` has rows of a verb, an id and a title. `notes` are the lines to keep, each with the task above it."""

    def __init__(self, home: Home, identity: Identity, page: Page, dry_run: bool) -> None:
        self._home = home
        self._identity = identity
        self._page = page
        self._dry_run = dry_run
        self._added = 0
        self.happened: list[tuple[str, str, str]] = []
        self.warnings: list[str] = []
        self.notes: list[tuple[str, str]] = []

    def apply(self) -> Edits:
        for line in self._page.lines:
            if (note := self._settle(line)) is not None:
                self.notes.append((line.under, note))
        return self

    def _settle(self, line: Line) -> str | None:
        """What of the line stays on the page."""
        if line.is_new_task:
            return self._settle_new_task(line)
        if line.is_completion:
            try:
                self._complete(line)
            except Refused as error:
                self.warnings.append(f"the tick on {line.task_id} was not applied: {error}")
                return f"> Ticked, but not applied, as {error}: {line.text}"
            except Invalid as error:
                self.warnings.append(f"the tick on {line.task_id} waits: {error}")
                return line.raw
        if line.is_intact:
            return None
        # Quoted, a reworded line of ours is read as neither a tick nor a task again.
        return f"> {line.text}" if line.is_marked or line.task_id else line.raw

    def _settle_new_task(self, line: Line) -> str | None:
        if self._added == _NEW_TASKS_A_SYNC:
            self.warnings.append(f"{_NEW_TASKS_A_SYNC} new lines were taken; the rest wait for the next sync")
            return line.raw
        try:
            self._add(line.text)
        except Invalid as error:
            self.warnings.append(f"the line {quote(line.text, 60)} is left on the page: {error}")
            return line.raw
        return None

    def _complete(self, line: Line) -> None:
        home = self._home.through("the wiki")
        with nullcontext() if self._dry_run else store.lock(home):
            try:
                task = store.read(home, line.task_id).task
            except NotFound:
                raise Refused("this machine has no such task") from None
            last_run = occurrences.last_run_for(task, line.occurrence, home.clock())
            if last_run is not None and task.holder:
                raise Refused("someone has claimed it")
            if last_run is not None and not self._dry_run:
                changes.done(home, task.id, to_text(last_run))
        self.happened.append(("already-done" if last_run is None else "done", task.id, task.title))

    def _add(self, text: str) -> None:
        """Raises `Invalid` if the line must stay on the page."""
        if not (title := values.checked_text(text)):
            raise Invalid("it has no text")
        namesakes = self._from_the_wiki.setdefault(title, [])
        created = self._created_earlier(title)
        if twin := next((task for task in namesakes if task.is_open or task.created == created), None):
            self._record(title, twin.created)
            self.happened.append(("already-added", twin.id, title))
            return
        fields = {"title": title, "origin": "wiki", "created": created or self._unused_time(title)}
        self._record(title, fields["created"])
        try:
            task = Task.of(fields) if self._dry_run else register.add(self._home, fields)[0]
        except Duplicate as error:  # its origin was edited since
            self.happened.append(("already-added", error.existing, title))
            return
        namesakes.append(task)
        self._added += 1
        self.happened.append(("added", task.id, title))

    def _created_earlier(self, title: str) -> str:
        """Set if this very line was taken before: by a sync that was cut short, or before a stale editor saved it."""
        last_edition, created = self._identity.taken.get(title, (-1, ""))
        edition = self._page.stamp[0] if self._page.stamp else self._identity.landed
        return created if edition <= last_edition else ""

    def _record(self, title: str, created: str) -> None:
        """Before the todo is written, so that no crash leaves one that the next sync does not know."""
        if self._created_earlier(title) != created and not self._dry_run:
            self._identity.taken[title] = (self._identity.edition, created)
            self._identity.save(self._home)

    def _unused_time(self, title: str) -> str:
        """The book takes the same title and `created` for the same task."""
        used = {task.created for key in ("title", "first_title") for task in self._index.having(key, title)}
        time = whole_second(self._home.clock())
        while to_text(time) in used:
            time -= SECOND
        return to_text(time)

    @cached_property
    def _index(self) -> Index:
        return Index(self._home, may_write=False)

    @cached_property
    def _from_the_wiki(self) -> dict[str, list[Task]]:
        by_title: dict[str, list[Task]] = {}
        for task in self._index.having("origin", "wiki"):
            by_title.setdefault(task.title, []).append(task)
        return by_title
