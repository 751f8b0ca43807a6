"""Gaps: times in which a source or the ledger was not there to be compared, so that an event may have come unseen.

The ledger keeps a gap as an occurrence under a name of its own. It then counts for exactly the tasks for which the
event would have counted, whatever the clock does.
"""

from __future__ import annotations

from functools import lru_cache

from assist.book.task import Task
from assist.text import fold, shell_words

APPEARED, VANISHED, LOST = "appeared", "vanished", "lost"
_CAUSES = {
    APPEARED: "its source already showed it when first seen",
    VANISHED: "its source vanished while holding it",
    LOST: "the record of events was lost",
}


def name(event: str, kind: str) -> str:
    return f"{event}:{kind}"  # no trigger can name this, since a colon begins its subject


@lru_cache(maxsize=256)
def names(event: str) -> tuple[str, ...]:
    return tuple(name(event, kind) for kind in _CAUSES)


def reason(task: Task, gap: str) -> str:
    cause = _CAUSES[gap.rpartition(":")[2]]
    return fold(
        f"{task.trigger[3:]} may have come unseen, since {cause}; "
        f"if it came, run `{command('emit', task)}`, and if not, `{command('dismiss', task)}`"
    )


def is_reason(task: Task, text: str) -> bool:
    return any(text == reason(task, gap) for gap in names(task.event))


def command(verb: str, task: Task) -> str:
    words = [task.event, "--" if task.subject.startswith("-") else "", task.subject]
    return shell_words("assist", "due", verb, *filter(None, words))
