"""What a step's trials show: a pure function.

Trial 1 is the step's work. Trial 2 is its code with the check's files as they were. Trial 3 is the code as it was, with
the step's check files.
"""

from __future__ import annotations

from assist.hints import Literal

Evidence = Literal["proved", "passes", "check-changed", "unchanged", "none"]

VERIFIED = ("proved", "passes")


class Observed:
    """A trial that was not run is None. A step whose binding check fails trial 1 is rejected, and has no evidence."""

    def __init__(self) -> None:
        self.has_changed = True
        self.has_check = False
        self.has_own_verification = False
        self.was_failing = False  # before the step
        self.is_elsewhere = False  # the check passes with the code taken away
        self.is_weakened = False  # as the files themselves show
        self.first: bool | None = None
        self.second: bool | None = None
        self.third: bool | None = None


def evidence_of(seen: Observed) -> Evidence:
    if not seen.has_changed:
        return "passes" if seen.has_own_verification and seen.first else "unchanged"
    if seen.has_check and (seen.is_weakened or seen.second is False):
        return "check-changed"
    if seen.first and seen.third is False:
        return "proved"
    if not seen.first or seen.is_elsewhere:
        return "none"
    return "proved" if seen.was_failing else "passes"
