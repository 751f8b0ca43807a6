"""Picks tasks by what they say. `list`, `ready` and `claim` take the same filters."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from assist.book import folders, values
from assist.book.index import Index
from assist.book.task import Task
from assist.errors import Invalid, describe
from assist.home import Home
from assist.system import files
from assist.timing.instants import DAY, WEEK, Instant, to_whole_text
from assist.timing.spellings import read_instant


class Search:
    """A task must pass every filter. `problems` names the notes that could not be searched."""

    def __init__(
        self,
        home: Home,
        words: Sequence[str] = (),
        tags: Sequence[str] = (),
        owner: str = "",
        since: str = "",
        state: str = "",
        kind: str = "",
        repo: str | None = None,
    ) -> None:
        self._home = home
        self._words = _plain(" ".join(words)).split()
        self._tags = set(_plain(values.tags(" ".join(tags))).split())
        self._owner, self._state, self._kind = owner.strip(), state, kind
        self._since = to_whole_text(_in_the_past(since, home.clock())) if since else ""
        self._repo = repo
        self.problems: list[str] = []

    def in_book(self, index: Index, closed_too: bool = False) -> Iterator[Task]:
        """Oldest first."""
        return self.among(index.select(closed_too or bool(self._since), self._state, self._sieve))

    def among(self, tasks: Iterable[Task]) -> Iterator[Task]:
        found = iter(tasks)
        if self._state or self._kind:
            found = (task for task in found if self._state in ("", task.state) and self._kind in ("", task.kind))
        if self._owner:
            found = (task for task in found if task.holder == self._owner)
        if self._since:  # a task from before `closed` has only the time of its run
            found = (
                task for task in found if task.is_finished and (task.closed or task.last_run)[:19] >= self._since[:19]
            )
        if self._tags:
            found = (task for task in found if task.tags and self._tags.issubset(_plain(task.tags).split()))
        if self._repo is not None:
            is_there = folders.same_as(self._repo)
            found = (task for task in found if is_there(task.repo))
        return filter(self._has_the_words, found) if self._words else found

    def _sieve(self, rows: list[bytes]) -> list[bytes]:
        """Most rows can be ruled out as bytes: by an ASCII word with no letter that another could turn into."""
        if not self._words:
            return rows
        others = set(b"".join(rows).translate(None, bytes(range(128))).decode())
        unsure = set(_plain(" ".join(others)))
        plain_words = [word for word in self._words if word.isascii() and unsure.isdisjoint(word)]
        word, noted = max(plain_words, key=len, default="").encode(), set(map(os.fsencode, self._with_notes))
        return [row for row in rows if word in (text := row.lower()) or (noted and text[: text.index(9)] in noted)]

    def _has_the_words(self, task: Task) -> bool:
        text = _plain(f"{task.title} {task.action} {task.tags}")
        missing = [word for word in self._words if word not in text]
        if not missing or task.id.lower() not in self._with_notes:
            return not missing
        from assist.book import notes

        try:
            return notes.say_all(self._home, task.id, missing, _plain)
        except (Invalid, OSError) as error:
            self.problems.append(f"notes were not searched: {describe(error)}")
            return False

    @cached_property
    def _with_notes(self) -> set[str]:
        try:
            return set(files.names_in(self._home.path("notes")))
        except OSError as error:
            self.problems.append(f"notes were not searched: {describe(error)}")
            return set()


def _plain(text: str) -> str:
    """One spelling for what differs only in letter case, width or the way an accent is encoded."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    # Turkish has an i with a dot and one without, and `casefold` pairs neither with its capital.
    return normalize("NFKC", text).casefold().replace("i\u0307", "i").replace("\u0131", "i")


def _in_the_past(typed: str, now: Instant) -> Instant:
    """Elsewhere `mon` and `9:00` mean the next such time. Here they mean the last, and `2d` is two days ago."""
    length = typed.strip().lower().lstrip("+-").removesuffix("ago").strip()
    try:
        return now - (read_instant(f"in {length}", now) - now)
    except Invalid:
        pass  # it is no length, so it should be a time
    try:
        times = [read_instant(typed, now - back) for back in (0, DAY, WEEK, 365 * DAY)]
    except Invalid as error:
        raise Invalid(f"since: {error}") from None
    return next((time for time in times if time <= now), times[0])
