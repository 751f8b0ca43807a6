"""What a shared backlog needs of a person, and how much of one is worth telling."""

from __future__ import annotations

from collections.abc import Iterator

from assist.attention.items import Fix, Item, TaskItem
from assist.book.task import Task
from assist.due.dependencies import Trouble
from assist.due.survey import Survey
from assist.due.verdict import Verdict
from assist.text import counted, quote, shell_words
from assist.timing.instants import Instant, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MOST_TOLD = 3


class Stuck(TaskItem):
    """A task whose `after` cannot be met. It speaks for all in its folder that are stuck for the same cause."""

    def __init__(self, survey: Survey, verdicts: list[Verdict], trouble: Trouble) -> None:
        at_fault = next((each for each in verdicts if each.task.id == trouble.task.id), verdicts[0])
        super().__init__("unknown", at_fault, survey.home, survey.now)
        self._trouble, self._others = trouble, len(verdicts) - 1

    def why(self, when: Callable[[Instant], str] = to_whole_text) -> str:
        return super().why(when) + (f"; that holds up {counted(self._others, 'more task')}" if self._others else "")

    def fix(self) -> Fix:
        task, dependency = self._trouble.task, self._trouble.dependency
        rest = " ".join(name for name in task.dependencies if name != dependency) or "none"
        return Fix(shell_words("assist", "tasks", "edit", task.id, "--after", rest), f"mend {dependency}, or")


class Rest(Item):
    """The ready tasks that are not named. It gets worse only when a more urgent one turns up."""

    def __init__(self, todo: list[TaskItem], named: int) -> None:
        why = f"{counted(len(todo) - named, 'more task')} can be taken; `assist tasks ready` lists them"
        super().__init__("todo", "", why, Fix(), max((item.repo for item in todo), key=len))
        self._top_priority = int(todo[0].verdict.task.priority or 2)

    @property
    def level(self) -> int:
        return 4 - self._top_priority  # P0 is the worst, and P4 the least


def stuck(survey: Survey, verdicts: list[Verdict]) -> Iterator[Item]:
    """The items for tasks that have an `after` and of which nobody can tell."""
    groups: dict[tuple[Trouble, str], list[Verdict]] = {}
    for verdict in verdicts:
        if trouble := survey.dependencies.trouble(verdict.task):
            groups.setdefault((trouble, verdict.task.repo), []).append(verdict)
        else:
            yield TaskItem("unknown", verdict, survey.home, survey.now)
    yield from (Stuck(survey, group, trouble) for (trouble, _), group in groups.items())


def old_claim(task: Task) -> Item:
    why = f"a claim is old: {quote(task.holder)} has held the task since {task.claimed}"
    item = Item(
        "claim", task.id, why, Fix(f"assist tasks release {task.id}", "if its owner is gone"), task.claimed, task.title
    )
    item.origin, item.repo = task.origin, task.repo
    return item
