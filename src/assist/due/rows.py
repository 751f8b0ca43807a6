"""A verdict as a row of named cells: the columns of `due run`."""

from __future__ import annotations

from assist.due.verdict import Verdict, is_overdue
from assist.timing.instants import Instant, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

COLUMNS = ("verdict", "id", "reason", "next_run", "rearm_at", "fail_count", "as_of", "title")


class Row:
    __slots__ = (*COLUMNS, "task")

    def __init__(self, verdict: Verdict, as_of: str) -> None:
        task = self.task = verdict.task
        self.verdict, self.reason, self.as_of = verdict.status, verdict.reason, as_of
        self.id, self.fail_count, self.title = task.id, task.fail_count, task.title
        self.next_run = "" if verdict.next_run is None else to_text(verdict.next_run)
        self.rearm_at = "" if verdict.rearm_at is None else to_text(verdict.rearm_at)

    def as_json(self, names: Sequence[str], now: Instant) -> dict[str, object]:
        cells: dict[str, object] = {name: getattr(self, name) or None for name in names}
        if self.fail_count and "fail_count" in cells:
            cells["fail_count"] = int(self.fail_count)
        cells["overdue"] = is_overdue(self.task, now)
        return cells
