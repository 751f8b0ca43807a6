"""The state of the whole book, in the sections that `status`, MCP and the page show."""

from __future__ import annotations

from collections.abc import Sequence

from assist.attention.items import Item
from assist.attention.overview import Attention
from assist.due.survey import Survey
from assist.due.verdict import Verdict
from assist.home import Home
from assist.system import abilities
from assist.timing.instants import Instant, to_text

_WITH_A_SUPERVISOR = {
    "assist tasks add 'Tests pass' --kind check --every 1h --command 'make test'": "",
    "assist schedule install": "runs checks and wakes goals every minute",
    "assist hook install claude": "brings reminders into agent sessions",
}
FIRST_STEPS = {
    "assist tasks add 'Review the release notes' --at 'tomorrow 9:00'": "",
    **(_WITH_A_SUPERVISOR if abilities.RUNS_COMMANDS else {"assist help windows": "says what works here"}),
}
_COMING_UP = 5


class Status:
    """Each item is in one section."""

    def __init__(self, home: Home) -> None:
        self.survey = Survey(home)
        self.attention = attention = Attention(self.survey)
        self.needs_you = attention.section("needs_you")
        self.overdue = attention.section("overdue")
        self.due = attention.section("due")
        self.failing = attention.section("failing")
        self.claimed = attention.section("claimed")
        self.todo = attention.todo

    @property
    def is_empty(self) -> bool:
        attention = self.attention
        return not (self.survey.index.count_open() or attention.goals or attention.locks or attention.needs_person)

    def coming_up(self) -> list[Verdict]:
        survey = self.survey
        # Twice as many, since some tasks are quiet only until a deadline.
        candidates = [*survey.may_be_due, *survey.verdicts(survey.index.soonest(survey.now, 2 * _COMING_UP))]
        waiting = {each.task.id: each for each in candidates if each.status == "waiting" and awaited_time(each)}
        return sorted(waiting.values(), key=lambda each: (awaited_time(each), each.task.id))[:_COMING_UP]

    def as_json(self, most: int | None = None) -> dict[str, object]:
        """With `most`, each list is cut to that many; `counts` has the whole numbers."""
        attention = self.attention
        lists: dict[str, Sequence[Item]] = {
            "needs_person": attention.needs_person,
            "overdue": self.overdue,
            "due": [*self.due, *self.todo],  # programs find the backlog here too, marked as such
            "failing": attention.of("failing", "failed"),
            "claimed": self.claimed,
            "todo": self.todo,
        }
        return {
            "as_of": to_text(self.survey.as_of),
            "counts": {"open": self.survey.index.count_open(), **{name: len(items) for name, items in lists.items()}},
            **{name: [item.as_json() for item in items[:most]] for name, items in lists.items()},
            "coming_up": [
                {"id": each.task.id, "next_run": to_text(awaited_time(each)), "title": each.task.title}
                for each in self.coming_up()
            ],
            "goals": [status.as_json() for status in attention.goals],
            "locks": [holder.as_json() for holder in attention.locks],
            "timer": attention.timer.as_json(),
            "warnings": attention.warnings(),
        }


def awaited_time(verdict: Verdict) -> Instant:
    """0 if there is none. It is past if the task's own time has come, and only another task holds it back."""
    return (verdict.reason == "after" and verdict.cause) or verdict.next_time or 0


class Next:
    """The most pressing item for someone at work in a folder."""

    def __init__(self, home: Home, folder: str) -> None:
        self.survey = Survey(home)
        items = Attention(self.survey).pressing(folder, home.owner)
        self.item: Item | None = items[0] if items else None
        self.others = len(items[1:])

    def as_json(self) -> dict[str, object]:
        return {"next": self.item and self.item.as_json(), "others": self.others, "warnings": self.survey.warnings()}
