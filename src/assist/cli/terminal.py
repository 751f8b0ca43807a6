"""Text for people: counted in terminal columns, in colour unless NO_COLOR is set."""

from __future__ import annotations

import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from assist.system import streams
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
_TIME_COLUMNS = {"created", "due", "last_run", "next_run", "rearm_at", "as_of", "time", "since", "started", "next_wake"}
_SAYS_NOTHING = ("", "0", "pending", "once")
_HEADINGS = {"fail_count": "FAILS", "priority": "P"}
_NARROWEST = 8

# These would turn round the rest of the line, our own words included.
_DIRECTION_MARKS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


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
    text = text if text.isascii() else text.translate(_DIRECTION_MARKS)
    return text if width(text) <= room else _head(text, room - 1) + "…"


def pad(text: str, room: int) -> str:
    text = fit(text, room)
    return text + " " * (room - width(text))


def wrap(text: str, room: int) -> list[str]:
    """Breaks at spaces, or anywhere in a word that has none, as Chinese does."""
    wrapped, rest = [], text.translate(_DIRECTION_MARKS)
    while len(head := _head(rest, max(room, 2))) < len(rest):
        space = rest.rfind(" ", len(head) // 2, len(head) + 1)
        wrapped.append(rest[:space] if space > 0 else head)
        rest = rest[len(wrapped[-1]) :].lstrip()
    return [*wrapped, rest]


def table(
    names: Sequence[str], rows: Iterable[Sequence[str]], now: Instant, empty: str, keep_all: bool
) -> Iterator[str]:
    """Without `keep_all`, a column that says nothing is left out."""
    headings = [_HEADINGS.get(name, name.upper()) for name in names]
    widths, is_used, kept = list(map(len, headings)), [keep_all] * len(names), []
    for row in rows:
        cells = [_for_people(name, cell, now) for name, cell in zip(names, row)]
        widths = list(map(max, widths, map(width, cells)))
        is_used = [used or cell not in _SAYS_NOTHING for used, cell in zip(is_used, cells)]
        kept.append("\t".join(cells))  # far smaller than a list, in a large book
    if not kept:
        yield empty
        return
    rooms = {at: widths[at] for at, name in enumerate(names) if is_used[at] or name in ("id", "title")}
    # How long ago a time was is the first thing to go.
    plain_times = [at for at in rooms if names[at] in _TIME_COLUMNS and _excess(rooms) > 0]
    for at in plain_times:
        rooms[at] = max(len(headings[at]), *(len(line.split("\t")[at].partition(" (")[0]) for line in kept))
    _narrow(rooms, names)
    yield paint("  ".join(pad(headings[at], room) for at, room in rooms.items()).rstrip(), "bold")
    for line in kept:
        cells = [cell.partition(" (")[0] if at in plain_times else cell for at, cell in enumerate(line.split("\t"))]
        yield "  ".join(
            paint(pad(cells[at] or "-", room), colour_of(cells[at]) if names[at] in _COLOURED_COLUMNS else "")
            for at, room in rooms.items()
        ).rstrip()


def _excess(rooms: dict[int, int]) -> int:
    return sum(rooms.values()) + 2 * len(rooms) - 2 - screen_width()


def _narrow(rooms: dict[int, int], names: Sequence[str]) -> None:
    """Text gives way until the table fits, the widest first and the title least. Ids and times stay whole."""
    texts = [at for at in rooms if names[at] not in ("id", *_TIME_COLUMNS)]
    for _ in range(_excess(rooms)):
        if giving := [at for at in texts if rooms[at] > _NARROWEST]:
            rooms[max(giving, key=lambda at: rooms[at] / (1.5 if names[at] == "title" else 1))] -= 1


def _for_people(name: str, cell: str, now: Instant) -> str:
    if name == "priority" and cell.isdecimal():
        return f"P{cell}"
    if name == "trigger" and cell.startswith("at:"):
        return display.local(from_text(cell[3:]), now)
    return display.friendly(from_text(cell), now) if cell and name in _TIME_COLUMNS else cell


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
