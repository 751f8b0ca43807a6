"""`status` as one screen."""

from __future__ import annotations

from functools import partial

from assist.attention.items import Item, TaskItem
from assist.attention.status import Status
from assist.cli import terminal
from assist.cli.terminal import fit, pad, paint
from assist.text import counted
from assist.timing import display
from assist.timing.instants import Instant, to_wall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    from assist.goals.status import Outlook

    Entry = TypeVar("Entry")

_MOST_SHOWN = 5
_HOW_TO_BEGIN = """\
No open task. To begin:

  assist tasks add 'Review the release notes' --at 'tomorrow 9:00'
  assist tasks add 'Tests pass' --kind check --every 1h --command 'make test'
  assist schedule install       runs checks and wakes goals every minute
  assist hook install claude    brings reminders into agent sessions"""


def screen(status: Status) -> list[str]:
    """With as many entries in each section as the terminal has room for."""
    if status.is_empty:
        return [_heading(status), "", *_HOW_TO_BEGIN.splitlines()]
    top, sections = [_heading(status)], _sections(status)
    if not (status.needs_you or status.overdue or status.due or status.failing):
        top += ["", paint("Nothing needs you, and nothing is due.", "green")]
    for most in range(_MOST_SHOWN, 0, -1):
        lines = [*top, *(line for section in sections for line in section.lines(most))]
        if len(lines) < (terminal.screen_height() or len(lines) + 1):
            break
    return lines


def explained(item: Item, now: Instant) -> list[str]:
    room = terminal.screen_width() - 4
    lines = terminal.wrap(item.why(partial(display.relative, now=now)), room)
    lines += terminal.wrap(f"action: {item.action}", room)[:3] if item.action else []
    advice, colon, command = item.fix().partition(": ")
    # A command is never broken, so that it can be copied.
    fix = [f"→ {item.fix()}"] if len(item.fix()) + 2 <= room or not colon else [f"→ {advice}:", f"  {command}"]
    return [
        _row(item.id, _title(item), item.kind),
        *(f"    {line}" for line in lines + [paint(each, "cyan") for each in fix]),
    ]


class _Section:
    def __init__(
        self, name: str, colour: str, entries: Sequence[Entry], lines_of: Callable[[Entry], list[str]]
    ) -> None:
        self._heading = paint(paint(name, colour), "bold")
        self._count = len(entries)
        self._entries = [lines_of(entry) for entry in entries[:_MOST_SHOWN]]
        self._is_a_sample = name == "Coming up"

    def lines(self, most: int) -> list[str]:
        count = (
            f" ({most} of {self._count}; `assist status --json` has all)" if self._count > most else f" ({self._count})"
        )
        heading = self._heading + ("" if self._is_a_sample else paint(count, "dim"))
        return ["", heading, *(line for entry in self._entries[:most] for line in entry)] if self._entries else []


def _sections(status: Status) -> list[_Section]:
    attention, now = status.attention, status.survey.now
    when = partial(display.relative, now=now)
    task_row = partial(_task_row, when=when)
    return [
        _Section("Needs you", "red", status.needs_you, partial(explained, now=now)),
        _Section("Overdue", "red", status.overdue, task_row),
        _Section("Due", "yellow", status.due, task_row),
        _Section("Failing", "yellow", status.failing, task_row),
        _Section(
            "Coming up",
            "cyan",
            status.coming_up(),
            lambda each: [_row(each.task.id, each.task.title, display.friendly(each.next_run or 0, now))],
        ),
        _Section(
            "Goals",
            "cyan",
            attention.goals,
            lambda each: [_row(each.goal.name, _about(each), f"{each.goal.state}, {each.progress} steps")],
        ),
        _Section(
            "Locks", "cyan", attention.locks, lambda each: [_row(each.owner, ", ".join(each.domains), when(each.since))]
        ),
    ]


def _heading(status: Status) -> str:
    timer, now = status.attention.timer, status.survey.now
    ticked = "no tick yet" if timer.last_tick is None else f"ticked {display.relative(timer.last_tick, now)}"
    health = {
        "alive": paint(f"timer alive, {ticked}", "green"),
        "stopped": paint(f"timer stopped, {ticked}", "red"),
        "none": paint("no timer", "yellow"),
    }
    open_tasks = counted(status.survey.index.count_open(), "open task")
    return f"{paint('assist', 'bold')}  {to_wall(now, None):%a %Y-%m-%d %H:%M} · {open_tasks} · {health[timer.state]}"


def _task_row(item: Item, when: Callable[[Instant], str]) -> list[str]:
    assert isinstance(item, TaskItem)
    return [_row(item.id, _title(item), item.in_brief(when))]


def _about(outlook: Outlook) -> str:
    """A blocked goal's need is at the top of the screen already."""
    purpose = outlook.goal.objective or "".join(step.title for step in outlook.steps.open[:1])
    return purpose if outlook.goal.need else outlook.message or purpose


def _title(item: Item) -> str:
    return f"{item.title} (from the wiki)" if item.origin == "wiki" else item.title


def _row(name: str, text: str, remark: str) -> str:
    name, remark = name + " " * (8 - terminal.width(name)) if name else "", fit(remark, 30)
    if not (name or text):
        return f"  {paint(remark, 'bold')}"
    room = max(min(terminal.screen_width(), 100) - terminal.width(name + remark) - 6, 10)
    return f"  {paint(name, 'dim' if text else 'bold')}  {pad(text, room)}  {paint(remark, 'dim')}"
