"""Keeps users' text inert: one line, with nothing in it that a terminal or a shell acts on."""

from __future__ import annotations

import re

_DIRECTION_MARKS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


def fold(text: str) -> str:
    """Each run of line breaks, tabs and other control characters becomes one space."""
    if not text.isprintable():
        text = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)
    return text.strip()


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quote(text: str, length: int = 200) -> str:
    """Text shown as data: in double quotes that it cannot close."""
    return '"' + clip(fold(text), length).replace("\\", "\\\\").replace('"', '\\"') + '"'


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)


def without_direction_marks(text: str) -> str:
    """They would turn round the rest of the line, our own words included."""
    return text if text.isascii() else text.translate(_DIRECTION_MARKS)


def unstyled(text: str) -> str:
    return without_direction_marks(without_colours(text))


def with_newlines(text: str) -> str:
    """Whichever way its lines ended."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Keeps lines and tabs, and nothing else that a terminal acts on."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]+", " ", without_colours(text).replace("\r\n", "\n"))


def last_lines(output: bytes, size: int) -> str:
    """The end of what a command printed, without its colours and control characters."""
    plain = without_colours(output[-size:].decode(errors="replace"))
    return "\n".join(fold(line) for line in plain.splitlines()).strip()


def last_line(output: str) -> str:
    return output.rpartition("\n")[2]


def first_of(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def shell_words(*words: str) -> str:
    import shlex

    return shlex.join(words)
