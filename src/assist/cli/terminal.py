"""Text for people: counted in terminal columns, in colour unless NO_COLOR is set."""

from __future__ import annotations

import os
import sys
import unicodedata

from assist.timing import display
from assist.timing.instants import Instant, from_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_MEANINGS = {
    "red": ("failed", "timeout", "error", "unknown", "untrusted", "blocked", "fruitless"),
    "yellow": ("due", "unwired", "paced", "interrupted"),
    "green": ("passed", "active"),
    "dim": ("paused", "done", "finished", "dropped"),
}
_COLOURS = {word: colour for colour, words in _MEANINGS.items() for word in words}
_COLOURED_COLUMNS = ("verdict", "state", "result")
_TIME_COLUMNS = (
    "created",
    "due",
    "last_run",
    "next_run",
    "rearm_at",
    "as_of",
    "time",
    "since",
    "started",
    "next_wake",
)
_NARROWEST = 12

# These would turn round the rest of the line, our own words included.
_DIRECTION_MARKS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


def screen_width() -> int:
    return _size()[0] or 80


def screen_height() -> int | None:
    return _size()[1] or None


def _size() -> tuple[int, int]:
    try:
        return os.get_terminal_size(sys.stdout.fileno())
    except OSError:
        return 0, 0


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


def table(names: Sequence[str], rows: Sequence[Sequence[str]], now: Instant, keep_empty: bool = False) -> list[str]:
    if not rows:
        return []
    shown = [
        (name, [_for_people(name, cell, now) for cell in cells])
        for name, cells in zip(names, zip(*rows))
        if keep_empty or any(cell not in ("", "0") for cell in cells)
    ]
    widths = [max(map(width, [name, *cells])) for name, cells in shown]
    for _ in range(min(sum(widths) + 2 * len(widths) - 2 - screen_width(), 1 << 16)):
        # Text gives way, the widest first. An id is always whole.
        giving = [at for at, (name, _) in enumerate(shown) if name != "id" and widths[at] > _NARROWEST]
        if not giving:
            break
        widths[max(giving, key=lambda at: widths[at] // (2 if shown[at][0] == "title" else 1))] -= 1
    header = paint("  ".join(pad(name.upper(), room) for (name, _), room in zip(shown, widths)).rstrip(), "bold")
    columns = [
        [paint(pad(cell or "-", room), colour_of(cell) if name in _COLOURED_COLUMNS else "") for cell in cells]
        for (name, cells), room in zip(shown, widths)
    ]
    return [header, *("  ".join(cells).rstrip() for cells in zip(*columns))]


def _for_people(name: str, cell: str, now: Instant) -> str:
    if name == "trigger" and cell.startswith("at:"):
        return display.local(from_text(cell[3:]), now)
    return display.friendly(from_text(cell), now) if cell and name in _TIME_COLUMNS else cell


def _head(text: str, room: int) -> str:
    used = 0
    for position, character in enumerate(text):
        if (used := used + _columns_of(character)) > room:
            return text[:position]
    return text


def _columns_of(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
