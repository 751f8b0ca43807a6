"""Brings each kind of value to its stored spelling, whether it was typed in a command or in a file."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from assist.errors import Invalid
from assist.system import paths
from assist.text import fold, quote
from assist.timing import durations
from assist.timing.instants import Instant
from assist.timing.recurrence import canonical
from assist.timing.spellings import respell

TYPE_CHECKING = False
if TYPE_CHECKING:
    # Takes the text, the time (None for a file) and the zone.
    Speller = Callable[[str, "Instant | None", str], str]

VALUE_LIMIT = 16 * 1024
KINDS = ("todo", "check")
STATES = ("pending", "paused", "done")
CHECK_FAILED = "check-failed"  # patrol raises it, with the id of the check
_PRIORITIES = {"high": "1", "medium": "2", "low": "3"}


def as_text(value: str) -> str:
    try:
        value.encode()
    except UnicodeEncodeError:
        raise Invalid("it holds bytes that are not text; pass UTF-8") from None
    return value


def checked_text(value: str, verbatim: bool = False) -> str:
    """The folded value. Folding would change what a command does or which folder is meant, so those are refused."""
    if value.isprintable() and len(value) <= VALUE_LIMIT // 4:  # nearly always
        return value.strip()
    if len(as_text(value).encode()) > VALUE_LIMIT:
        raise Invalid("it is longer than 16 KiB; put the text in a file and name that")
    folded = fold(value)
    if verbatim and folded != value.strip():
        raise Invalid(f"{quote(value)} holds a line break, tab or control character; write it on one plain line")
    return folded


def is_id(name: str) -> bool:
    return 8 <= len(name) <= 40 and not name.strip("0123456789abcdefABCDEF")


def is_name(text: str) -> bool:
    """Of an event or a goal."""
    return len(text) <= 64 and text[:1].isalnum() and all(each.isalnum() or each in "-_." for each in text)


def whole_time(text: str, now: Instant | None, zone: str) -> str:
    return _without_fraction(respell(text, now, zone))


def deadline(text: str, now: Instant | None, zone: str) -> str:
    return _without_fraction(respell(text, now, zone, end_of_day=True))


def _without_fraction(time: str) -> str:
    return time[:19] + "Z"


def trigger(text: str, now: Instant | None, zone: str) -> str:
    kind, _, rest = map(str.strip, text.partition(":"))
    if kind.lower() == "at":
        return "at:" + whole_time(rest, now, zone)
    event, _, subject = map(str.strip, rest.partition(":"))
    if kind.lower() != "on" or not is_name(event):
        raise Invalid(f"{quote(text)} is no trigger; write at:TIME, on:EVENT or on:EVENT:SUBJECT")
    subject = subject_of(event.lower(), subject)
    return f"on:{event.lower()}:{subject}" if subject else f"on:{event.lower()}"


def subject_of(event: str, text: str) -> str:
    """Ids have no letter case; other subjects do."""
    return text.lower() if event == CHECK_FAILED and is_id(text) else text


def skipped_clock(typed: str, understood: str, now: Instant | None, zone: str) -> str:
    """The time of day in a trigger, if the clocks skip it on that day. The stored instant cannot show that."""
    if typed == understood or not understood.startswith("at:"):
        return ""
    from assist.timing.typed import clock_in_gap

    try:
        return clock_in_gap(fold(typed.partition(":")[2]), now, zone)
    except Invalid:  # a zone that cannot be loaded is reported by what needs it
        return ""


def time_of_day(text: str, *_: object) -> str:
    if not re.fullmatch(r"([01][0-9]|2[0-3])(:[0-5][0-9]){2}", text):
        raise Invalid(f"{quote(text)} is no time of day; write it like 02:30:00")
    return text


def recurrence(text: str, *_: object) -> str:
    return canonical(text)


def length(text: str, *_: object) -> str:
    return "none" if text.lower() == "none" else durations.canonical(text)


def folder(text: str, *_: object) -> str:
    if not os.path.isabs(paths.expanded(text)):
        raise Invalid(f"{quote(text)} is a relative path; write the absolute one")
    return paths.absolute(text)


def count(text: str, *_: object) -> str:
    if not text.isdecimal() or len(text) > 18:
        raise Invalid(f"{quote(text)} is no whole number")
    return str(int(text))


def number(text: str, most: int) -> int:
    if not text.isdecimal() or len(text) > 18 or not 1 <= int(text) <= most:
        raise Invalid(f"{quote(text)} is no whole number from 1 to {most}")
    return int(text)


def step_number(text: str, *_: object) -> str:
    for part in text.split("."):
        count(part.removeprefix("-"))
    return text


def priority(text: str, *_: object) -> str:
    text = text[1:] if re.fullmatch(r"[pP][0-4]", text) else text  # as `status` prints it
    return _PRIORITIES.get(text.lower()) or one_of((*"01234", *_PRIORITIES))(text)


def words(text: str, *_: object) -> str:
    if "#" in text.split():
        raise Invalid("a # alone is no word")
    return " ".join(dict.fromkeys(text.split()))


def tags(text: str, *_: object) -> str:
    return words(text.replace(",", " "))


def dependencies(text: str, *_: object) -> str:
    ids = words(text.lower().replace(",", " "))
    if ids != "none" and not all(map(is_id, ids.split())):
        raise Invalid(f"{quote(text)} is neither whole task ids nor the one word none")
    return ids


def dependencies_in_file(texts: list[str]) -> str:
    """All the words, even wrong ones, if any is like an id. Otherwise the key has an older meaning of the user's."""
    said = fold(" ".join(re.split(r"(?:^|\s)#(?:\s|$)", text.lower())[0] for text in texts))
    if said == "none" or any(map(_is_like_an_id, re.findall(r"[0-9a-z]+", said))):
        return " ".join(dict.fromkeys(said.replace(",", " ").split()))
    return ""


def _is_like_an_id(word: str) -> bool:
    """An id, its start, or one with a wrong character; but not `lunch`, `1400` or `5pm`."""
    wrong, digits = len(re.findall("[g-z]", word)), len(re.findall("[0-9]", word))
    is_a_start = len(word) >= 4 and not wrong and 0 < digits < len(word)
    return is_id(word) or is_a_start or (len(word) >= 7 and wrong <= 1 and digits > 0)


def one_of(choices: tuple[str, ...]) -> Callable[..., str]:
    def spell(text: str, *_: object) -> str:
        if (choice := text.lower()) not in choices:
            raise Invalid(f"{quote(text)} is none of {', '.join(choices)}")
        return choice

    return spell
