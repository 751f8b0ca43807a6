"""todo.txt, with the usual additions `due:`, `t:`, `rec:`, `pri:` and `h:1`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from assist.errors import Invalid
from assist.text import quote, without_colours
from assist.timing.instants import Instant, to_text, to_whole_text
from assist.timing.spellings import read_instant
from assist.transfer.entry import Entry, OnLine, Source, as_tags, is_someday, origin_of
from assist.transfer.repeats import recurrence_of

_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_PRIORITY = r"(?:\(([A-Z])\) )?"
_LINE = re.compile(rf"(?:(x) {_PRIORITY}(?:({_DATE}) )?)?{_PRIORITY}(?:({_DATE}) )?(.*)")
_SETTING = re.compile(r"due:\S+|t:[0-9]{4}\S+|rec:\S+|pri:[A-Z]|h:1")


def read(source: Source) -> Iterator[Entry]:
    for number, line in source.lines():
        with OnLine(number):
            entry = _entry(number, " ".join(without_colours(line).split()), source.now)
        yield entry


def _entry(number: int, line: str, now: Instant) -> Entry:
    done, kept_priority, closed, priority, created, text = next(_LINE.finditer(line)).groups("")
    words, settings = _without_settings(text.split())
    tags = list(filter(_is_tag, words))
    while len(words) > 1 and _is_tag(words[-1]):  # one in the middle is a part of the sentence
        words.pop()
    title = " ".join(words)
    # Each completion of a recurring task writes its line anew, with that day as the creation date.
    since = "recurring" if "rec" in settings and not done else created
    entry = Entry(number, origin_of("todotxt", f"{since} {title}", line, not done))
    entry.fields = {"title": title, "tags": as_tags(tag.removeprefix("+") for tag in tags)}
    if created:
        entry.fields["created"] = to_text(_day("the creation date", created))
    if letter := settings.pop("pri", "") or priority or kept_priority:
        entry.fields["priority"] = str(min(ord(letter) - ord("A"), 4))
        if letter > "E":
            entry.add_leftover("priority", letter)
    for key, value in list(settings.items()):
        if key == "h" or (is_someday(value) and (key == "t" or "rec" in settings)):
            entry.put_off(key, settings.pop(key))
    if done:
        entry.close("finished", to_text(_day("the completion date", closed) if closed else now))
    elif "rec" in settings:
        _start_series(entry, settings, now)
    for key, value in settings.items():
        if key == "t":
            entry.fields["not_before"] = to_text(_day(key, value))
        elif key == "due" and value[0].isdigit() and not is_someday(value):
            entry.fields["due"] = to_whole_text(_day(key, value, end_of_day=True))
        else:
            entry.add_leftover(key, value)
    return entry


def _without_settings(words: list[str]) -> tuple[list[str], dict[str, str]]:
    rest, settings = [], {}
    for word in words:
        key, _, value = word.partition(":")
        if _SETTING.fullmatch(word) and key not in settings:
            settings[key] = value
        else:
            rest.append(word)
    return rest, settings


def _is_tag(word: str) -> bool:
    return len(word) > 1 and word[0] in "+@"


def _day(name: str, text: str, end_of_day: bool = False) -> Instant:
    if not re.match(r"[0-9]{4}[-/.]", text):  # 01/02/2027 could be either month
        raise Invalid(f"{name}: {quote(text)} is no date; write it like 2027-01-31")
    try:
        return read_instant(text, None, "", end_of_day)
    except Invalid as error:
        raise Invalid(f"{name}: {error}") from None


def _start_series(entry: Entry, settings: dict[str, str], now: Instant) -> None:
    """Its slots fall on the day from which it shows. A deadline would stay behind, so there is none."""
    if not (found := re.fullmatch(r"(\+?)([0-9]{0,9})([dbwmy])", settings["rec"])):
        return
    key = next((key for key in ("t", "due") if settings.get(key, "")[:1].isdigit()), "")
    start = _day(key, settings[key]) if key else now
    if recur := recurrence_of(int(found[2] or 1), found[3].replace("m", "mo"), start):
        entry.fields.update(recur=recur, trigger=f"at:{to_text(start)}")
        settings.pop(key, None)
        if "due" in settings:
            entry.add_leftover("due", settings.pop("due"))
        if found[1]:  # without the +, it counted from each completion, which the note keeps
            del settings["rec"]
