"""Hand-added keys that look like a known one, mistyped."""

from __future__ import annotations

from collections.abc import Iterable

from assist.book.task import FIELDS


def slips(keys: Iterable[str]) -> list[tuple[str, str]]:
    """Each such key, and the one that it is like. Too many words are like a key of two letters."""
    unknown = (key for key in keys if key not in FIELDS)
    return [(key, known) for key in unknown for known in FIELDS if len(known) > 2 and _is_one_slip(key, known)]


def _is_one_slip(typed: str, known: str) -> bool:
    """A letter is missing, added, wrong or swapped with the next."""
    while typed and typed[:1] == known[:1]:
        typed, known = typed[1:], known[1:]
    return known in (typed[1:], typed[1::-1] + typed[2:]) or known[1:] in (typed, typed[1:])
