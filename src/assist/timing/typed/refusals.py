"""Why a text is no time."""

from __future__ import annotations

from assist.timing.instants import LAST_YEAR


class NoTime(Exception):
    """Its message is ours, and says what to write. It is no `ValueError`, so that none of Python's passes for one."""


def not_understood() -> NoTime:
    return NoTime("write it like 2027-01-05 09:00, 9:00, tomorrow 9:00, fri 17:00 or +30m")


def too_far_away() -> NoTime:
    return NoTime(f"the year must be from 1970 to {LAST_YEAR}")
