"""Text for people: counted in terminal columns, in colour unless NO_COLOR is set."""

from __future__ import annotations

import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from assist.system import streams
from assist.text import without_direction_marks
from assist.timing import display
from assist.timing.instants import Instant, from_text

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_MEANINGS = {
    "red": ("failed", "timeout", "error", "unknown", "untrusted", "blocked", "fruitless", "rejected"),
    "yellow": ("due", "unwired", "paced", "interrupted"),
    "green": ("passed", "active"),
    "dim": ("paused", "done", "finished", "dropped"),
}
_COLOURS = {word: colour for colour, words in _MEANINGS.items() for word in words}
_COLOURED_COLUMNS = ("verdict", "state", "result")
_TIMES_OF_A_TASK = {"created", "due", "last_run", "next_run", "not_before"}
_TIME_COLUMNS = {*_TIMES_OF_A_TASK, "rearm_at", "as_of", "time", "since", "started", "next_wake"}
_SAYS_NOTHING = ("", "0", "pending", "once")
_HEADINGS = {"fail_count": "FAILS", "priority": "P", "not_before": "SNOOZED"}
_NARROWEST = 8
_GAP = "  "


def screen_width() -> int:
    return streams.terminal_size()[0] or 80


def screen_height() -> int | None:
    return streams.terminal_size()[1] or None


def paint(text: str, style: str) -> str:
    if not (style and text and sys.stdout.isatty()) or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def colour_of(word: str) -> str:
    return _COLOURS.get(word, "")


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns_of, text))


def fit(text: str, room: int) -> str:
    """Cut to `room` columns, with an ellipsis."""
    text = without_direction_marks(text)
    return text if width(text) <= room else _head(text, room - 1) + "…"


def pad(text: str, room: int) -> str:
    text = fit(text, room)
    return text + " " * (room - width(text))


def wrap(text: str, room: int) -> list[str]:
    """Breaks at spaces, or anywhere in a word that is longer than a line or is written without them, as Chinese is."""
    wrapped, rest = [], without_direction_marks(text)
    while len(head := _head(rest, max(room, 2))) < len(rest):
        space = rest.rfind(" ", 0, len(head) + 1)
        next_word = rest[space + 1 :].partition(" ")[0]
        stays_whole = next_word.isascii() and len(next_word) <= room
        wrapped.append(rest[:space] if space > 0 and (stays_whole or space >= len(head) // 2) else head)
        rest = rest[len(wrapped[-1]) :].lstrip()
    return [*wrapped, rest]


def indented(text: str, indent: int) -> list[str]:
    """Wrapped to the screen."""
    return [" " * indent + line for line in wrap(text, screen_width() - indent)] if text else []


def table(
    names: Sequence[str], rows: Iterable[Sequence[str]], now: Instant, empty: str = "", keep_all: bool = False
) -> Iterator[str]:
    """Without `keep_all`, a column that says nothing is left out, and a long reason stands whole beneath its row."""
    columns = [_Column(name, position, keep_all) for position, name in enumerate(names)]
    reason = names.index("reason") if "reason" in names and not keep_all else None
    kept = []
    for row in rows:
        cells, beneath = [_for_people(name, cell, now) for name, cell in zip(names, row)], ""
        if reason is not None and " " in cells[reason]:
            cells[reason], beneath = "", cells[reason]
        for column, cell in zip(columns, cells):
            column.measure(cell)
        kept.append("\t".join([*cells, beneath]))  # far smaller than a list, in a large book
    if not kept:
        yield from filter(None, [empty])
        return
    columns = [column for column in columns if column.is_shown]
    _narrow(columns)
    yield paint(_GAP.join(pad(column.heading, column.room) for column in columns).rstrip(), "bold")
    for line in kept:
        *cells, beneath = line.split("\t")
        yield _GAP.join(column.render(cells[column.position]) for column in columns).rstrip()
        yield from indented(beneath, 4)


class _Column:
    def __init__(self, name: str, position: int, is_wanted: bool) -> None:
        self.name = name
        self.position = position
        self.heading = _HEADINGS.get(name, name.upper())
        self.is_shown = is_wanted or name in ("id", "title")
        self.is_time = name in _TIME_COLUMNS
        self.room = self._room_for_bare_times = len(self.heading)
        self._has_bare_times = False

    def measure(self, cell: str) -> None:
        self.is_shown = self.is_shown or cell not in _SAYS_NOTHING
        self.room = max(self.room, width(cell))
        if self.is_time:
            self._room_for_bare_times = max(self._room_for_bare_times, width(_bare_time(cell)))

    def drop_relative_times(self) -> None:
        self.room, self._has_bare_times = self._room_for_bare_times, True

    def render(self, cell: str) -> str:
        text = _bare_time(cell) if self._has_bare_times else cell
        return paint(pad(text or "-", self.room), colour_of(cell) if self.name in _COLOURED_COLUMNS else "")


def _bare_time(cell: str) -> str:
    """`09:00 (2h ago)` gives `09:00`."""
    return cell.partition(" (")[0]


def _narrow(columns: list[_Column]) -> None:
    """How long ago a time was is the first thing to go. Then text gives way, the widest first and the title least."""
    if _excess(columns) > 0:
        for column in columns:
            if column.is_time:
                column.drop_relative_times()
    texts = [column for column in columns if not column.is_time and column.name != "id"]
    for _ in range(_excess(columns)):
        if giving := [column for column in texts if column.room > _NARROWEST]:
            max(giving, key=lambda column: column.room / (1.5 if column.name == "title" else 1)).room -= 1


def _excess(columns: list[_Column]) -> int:
    return sum(column.room for column in columns) + len(_GAP) * (len(columns) - 1) - screen_width()


def _for_people(name: str, cell: str, now: Instant) -> str:
    if name == "priority" and cell.isdecimal():
        return f"P{cell}"
    if name == "trigger" and cell.startswith("at:"):
        return display.local(from_text(cell[3:]), now)
    if not (cell and name in _TIME_COLUMNS):
        return cell
    try:
        return display.friendly(from_text(cell), now)
    except (ValueError, TypeError, OverflowError):  # a key that was added by hand can have such a name
        return cell


def _head(text: str, room: int) -> str:
    used = 0
    for position, character in enumerate(text):
        if (used := used + _columns_of(character)) > room:
            return text[:position]
    return text


@lru_cache(maxsize=8192)
def _columns_of(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
