"""Why something happened, or cannot. `views/wording.py` has a sentence for each kind."""

from __future__ import annotations

from assist import stored

# The kinds that `goal answer` settles. Any other is mended, and the goal then started again.
_QUESTIONS = (
    "question",
    "too-many-steps",
    "nothing-to-mend",
    "may-it-change",
    "empty-need-file",
    "unreadable-need-file",
)


class Cause(stored.Stored):
    kind: str
    facts: dict[str, str] = {}
    names: list[str] = []
    behind: Cause | None = None

    @property
    def is_question(self) -> bool:
        return self.kind in _QUESTIONS

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cause) and self.to_data() == other.to_data()


def cause(kind: str, *names: str, **facts: object) -> Cause:
    return Cause(kind=kind, names=list(names), facts={key: str(value) for key, value in facts.items()})
