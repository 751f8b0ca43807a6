"""Another program's JSON file, which is rewritten only if nothing that it says would be lost."""

from __future__ import annotations

import json
import re

from assist.errors import Invalid
from assist.hints import Any
from assist.system import files, paths
from assist.text import quote


class Document:
    """A missing or blank file has empty `content`."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            self._text = files.read_text(path, 16 * files.MIB)
        except FileNotFoundError:
            self._text = ""
        self.content = _parse(self._text)

    def save(self) -> bool:
        """Whether there was anything to write."""
        if self.content == _parse(self._text):
            return False
        indented = re.search(r"^[ \t]+(?=\")", self._text, re.MULTILINE)
        text = json.dumps(self.content, ensure_ascii=False, indent=indented[0] if indented else 2) + "\n"
        # Half of a surrogate pair has no UTF-8, and goes back as the escape that it came as.
        files.replace(paths.real(self.path), text.encode(errors="backslashreplace"))
        return True


def _parse(text: str) -> dict[str, Any]:
    try:
        content = json.loads(
            text.rstrip() or "{}", object_pairs_hook=_object, parse_float=_exact, parse_constant=_exact
        )
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise Invalid(f"it is not plain JSON, without comments ({error})") from None
    if not isinstance(content, dict):
        raise Invalid("it holds no JSON object")
    return content


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise Invalid(f"the key {quote(key)} stands twice")
        members[key] = value
    return members


def _exact(number: str) -> float:
    from decimal import Decimal

    if not Decimal(number).is_finite() or Decimal(repr(float(number))) != Decimal(number):
        raise Invalid(f"the number {quote(number)} cannot be written back as it is")
    return float(number)
