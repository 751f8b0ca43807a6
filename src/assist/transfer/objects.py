"""JSON objects, in one array or one after another, each with its line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from assist.errors import Invalid
from assist.hints import Any
from assist.text import quote
from assist.timing.instants import Instant
from assist.timing.spellings import read_instant
from assist.transfer.entry import Entry, is_someday

_GAP = re.compile(r"[\s,]+")
_KINDS = {str: "text", int: "a whole number", list: "a list", dict: "an object"}


class Object:
    """Each key is taken once, so that what nobody took is known."""

    def __init__(self, content: dict[str, Any]) -> None:
        self.rest = content

    def take(self, key: str, kind: type = str) -> Any:
        """None if it is missing."""
        if (value := self.rest.pop(key, None)) is not None and type(value) is not kind:
            raise Invalid(f"{key} is not {_KINDS[kind]}")
        return value

    def text(self, key: str) -> str:
        return self.take(key) or ""

    def keyword(self, key: str) -> str:
        return self.text(key).strip().lower()

    def each(self, key: str, kind: type) -> list[Any]:
        found = self.take(key, list) or []
        if any(type(item) is not kind for item in found):
            raise Invalid(f"an item of {key} is not {_KINDS[kind]}")
        return found

    def words(self, key: str) -> list[str]:
        """A list, which older tools write as one text with commas."""
        if isinstance(self.rest.get(key), str):
            return [word for word in map(str.strip, self.text(key).split(",")) if word]
        return self.each(key, str)

    def time(self, key: str) -> Instant | None:
        if not (text := self.text(key)) or is_someday(text):
            return None
        if len(text) == 16 and text[8] == "T":  # 20270104T090000Z
            text = f"{text[:4]}-{text[4:6]}-{text[6:11]}:{text[11:13]}:{text[13:]}"
        if text.startswith("0001-01-01"):  # how Go writes no time
            return None
        if not re.match(r"\d{4}-\d\d-\d\d", text):
            raise Invalid(f"{key}: {quote(text)} is no time; write it like 2027-01-04T09:00:00Z")
        try:
            return read_instant(text)
        except Invalid as error:
            raise Invalid(f"{key}: {error}") from None

    def somedays(self, *keys: str) -> list[str]:
        """Those of the keys whose time is `someday`. They are not taken."""
        return [key for key in keys if is_someday(str(self.rest.get(key)))]

    def leave_to(self, entry: Entry, but: frozenset[str]) -> None:
        """What nobody took becomes the entry's leftovers, except for the keys in `but`."""
        for key, value in self.rest.items():
            if key not in but and value not in (None, "", [], {}):
                entry.add_leftover(key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def objects(text: str) -> Iterator[tuple[int, Object]]:
    decode = json.JSONDecoder(strict=False).raw_decode  # Taskwarrior leaves some control characters as they are
    text = text.rstrip()
    is_array = text.lstrip().startswith("[")
    ending = "]" if is_array else ""
    position = text.index("[") + 1 if is_array else 0
    line, counted_to = 1, 0
    while True:
        if gap := _GAP.match(text, position):
            position = gap.end()
        line, counted_to = line + text.count("\n", counted_to, position), position
        if position + len(ending) == len(text) and text.endswith(ending):
            return
        if position == len(text):
            raise Invalid(f"line {line}: the closing ] is missing, so the file was cut short; export it again")
        try:
            content, position = decode(text, position)
        except (ValueError, RecursionError) as error:
            where, cause = getattr(error, "lineno", line), getattr(error, "msg", "it is too deep or too long")
            raise Invalid(f"line {where}: this is not valid JSON ({cause}); export the file again") from None
        if not isinstance(content, dict):
            raise Invalid(f"line {line}: this is no JSON object; is --format right?")
        yield line, Object(content)
