"""`notes/<id>`: what people and agents have written about a task.

A note is a heading at the start of a line, and then its text. Each line of that is indented, so none is a heading.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from assist.book import store, values
from assist.errors import Invalid
from assist.home import Home
from assist.system import files, paths
from assist.text import fold, printable, with_newlines
from assist.timing.instants import SECOND, Instant, to_text, whole_second
from assist.timing.spellings import read_instant

NOTE_LIMIT = 64 * 1024
_FILE_LIMIT = 8 * files.MIB
_INDENT = "    "


class Note:
    def __init__(self, time: Instant, author: str, text: str) -> None:
        self.time = time
        self.author = author
        self.text = text

    def as_json(self) -> dict[str, object]:
        return {"time": to_text(self.time), "author": self.author or None, "text": self.text}

    def render(self) -> str:
        lines = [line and _INDENT + line for line in self.text.split("\n")]
        return "\n".join([f"## {to_text(self.time)} {self.author}".rstrip(), *lines, ""])


def add(home: Home, task_id: str, text: str, author: str, once: bool = False) -> Note:
    """With `once`, a note that has this author and text already is not added again."""
    path = _path_of(home, store.file_name(home, task_id))
    text, author = _checked(text), values.checked_text(author)
    with store.lock(home):
        for earlier in read(home, task_id) if once else ():
            if (earlier.author, earlier.text) == (author, text):
                return earlier
        note, before = Note(whole_second(home.clock()), author, text), _text_of(path).rstrip("\n")
        data = ((before and f"{before}\n\n") + note.render()).encode()
        if len(data) > _FILE_LIMIT:
            raise Invalid(f"{path} would be larger than 8 MiB; move its older notes elsewhere")
        files.replace(paths.without_links(path), data)
    return note


def read(home: Home, task_id: str) -> list[Note]:
    """In the order of adding. What was typed by hand above the first heading is a note with no author."""
    path = _path_of(home, store.whole_id(task_id))
    if not (text := _text_of(path)):
        return []
    sections: list[tuple[Instant, str, list[str]]] = [(int(files.status_of(path).st_mtime) * SECOND, "", [])]
    for line in text.split("\n"):
        if heading := _heading(line):
            sections.append((*heading, []))
        else:
            sections[-1][2].append(line.removeprefix(_INDENT))
    return [Note(time, author, said) for time, author, lines in sections if (said := _plain("\n".join(lines)))]


def say_all(home: Home, task_id: str, words: list[str], spell: Callable[[str], str]) -> bool:
    """Whether each word is in some note. Only a file that has them all is taken apart, to leave out its headings."""

    def has_them(text: str) -> bool:
        return all(map(spell(text).__contains__, words))

    return has_them(_text_of(_path_of(home, task_id))) and has_them(" ".join(each.text for each in read(home, task_id)))


def in_pieces(text: str) -> list[str]:
    """A text of any length, as notes that are each within the limit."""
    size = NOTE_LIMIT // 4
    return [piece for start in range(0, len(text), size) if (piece := text[start : start + size]).strip()]


def _path_of(home: Home, task_id: str) -> str:
    return home.path(f"notes/{task_id.lower()}")


def _text_of(path: str) -> str:
    try:
        return with_newlines(files.read_text(path, _FILE_LIMIT))
    except FileNotFoundError:
        return ""
    except Invalid as error:
        raise Invalid(f"{path}: {error}") from None


def _heading(line: str) -> tuple[Instant, str] | None:
    if not (found := re.match(r"##\s+(\d{4}-\S+)(.*)", line)):
        return None
    try:
        return read_instant(found[1]), fold(found[2])
    except Invalid:
        return None


def _checked(text: str) -> str:
    if len(text.encode(errors="replace")) > NOTE_LIMIT:
        raise Invalid("the note is longer than 64 KiB; put the text in a file and name that")
    if not (plain := _plain(with_newlines(values.as_text(text)))):
        raise Invalid("the note is empty")
    return plain


def _plain(text: str) -> str:
    """Without blank lines at either end, or anything but tabs and newlines that a terminal acts on."""
    text = printable(text).rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
