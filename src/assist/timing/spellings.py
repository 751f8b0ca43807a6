"""Reads an instant in any spelling."""

from __future__ import annotations

from datetime import datetime

from assist.timing.instants import Instant, from_text, to_text


def read_instant(text: str, now: Instant | None = None, zone: str = "", end_of_day: bool = False) -> Instant:
    return from_text(respell(text, now, zone, end_of_day))


def respell(text: str, now: Instant | None, zone: str, end_of_day: bool = False) -> str:
    """From any spelling that `timing.typed` knows to the stored one, which does not pay for importing that."""
    if _is_stored(text):
        return text
    from assist.timing import typed

    return to_text(typed.parse(text, now, zone, end_of_day))


def _is_stored(text: str) -> bool:
    if len(text) not in (20, 27) or not "1970" <= text < "9999":
        return False
    try:
        return datetime.fromisoformat(text[:-1]).isoformat() + "Z" == text  # newer Pythons accept more
    except ValueError:
        return False
