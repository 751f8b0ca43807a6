"""`status` as one screen."""

from __future__ import annotations

from functools import partial

from assist.cli import terminal
from assist.cli.terminal import fit, pad, paint
from assist.foreground.status import Status
from assist.patrol.items import Item, TaskItem
from assist.text import counted
from assist.timing import display
from assist.timing.instants import Instant, to_wall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import TypeVar

    from assist.wake.outlook import Outlook

    Entry = TypeVar("Entry")

_SHOWN = 5
_HOW_TO_BEGIN = """\
No open task. To begin:

  assist tasks add 'Review the release notes' --at 'tomorrow 9:00'
  assist tasks add 'Tests pass' --kind check --every 1h --command 'make test'
  assist schedule install       runs checks and wakes goals every minute
  assist hook install claude    brings reminders into agent sessions"""


def screen(status: Status) -> Iterator[str]:
    attention, now = status.attention, status.survey.now
    when = partial(display.relative, now=now)
    yield _heading(status)
    if status.is_empty:
        yield from ["", *_HOW_TO_BEGIN.splitlines()]
        return
    if not (status.needs_you or status.overdue or status.due or status.failing):
        yield from ["", paint("Nothing needs you, and nothing is due.", "green")]
    yield from _section("Needs you", "red", status.needs_you, partial(explained, now=now))
    yield from _section("Overdue", "red", status.overdue, partial(_task_row, when=when))
    yield from _section("Due", "yellow", status.due, partial(_task_row, when=when))
    yield from _section("Failing", "yellow", status.failing, partial(_task_row, when=when))
    yield from _section(
        "Coming up",
        "cyan",
        status.coming_up(),
        lambda each: [_row(each.task.id, each.task.title, display.friendly(each.next_run or 0, now))],
        is_counted=False,
    )
    yield from _section(
        "Goals",
        "cyan",
        attention.goals,
        lambda each: [_row(each.goal.name, _about(each), f"{each.goal.state}, {each.progress} steps")],
    )
    yield from _section(
        "Locks", "cyan", attention.locks, lambda each: [_row(each.owner, ", ".join(each.domains), when(each.since))]
    )


def explained(item: Item, now: Instant) -> list[str]:
    room = terminal.screen_width()
    why = terminal.wrap(item.why(partial(display.relative, now=now)), room - 4)
    action = terminal.wrap(f"action: {item.action}", room - 4)[:3] if item.action else []
    # The command stays on one line, so that it can be copied.
    return [
        _row(item.id, _title(item), item.kind),
        *(f"    {line}" for line in why + action),
        paint(f"    → {item.fix()}", "cyan"),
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


def _section(
    name: str, colour: str, entries: Sequence[Entry], lines_of: Callable[[Entry], list[str]], is_counted: bool = True
) -> Iterator[str]:
    if entries:
        yield from ["", paint(paint(name, colour), "bold") + (paint(f" ({len(entries)})", "dim") if is_counted else "")]
        for entry in entries[:_SHOWN]:
            yield from lines_of(entry)
        if len(entries) > _SHOWN:
            yield paint(f"  and {len(entries) - _SHOWN} more; `assist status --json` has all", "dim")


def _task_row(item: Item, when: Callable[[Instant], str]) -> list[str]:
    assert isinstance(item, TaskItem)
    return [_row(item.id, _title(item), item.in_brief(when))]


def _about(outlook: Outlook) -> str:
    """A blocked goal's need is at the top of the screen already."""
    return outlook.goal.objective if outlook.goal.state == "blocked" else outlook.message or outlook.goal.objective


def _title(item: Item) -> str:
    return f"{item.title} (from the wiki)" if item.origin == "wiki" else item.title


def _row(name: str, text: str, remark: str) -> str:
    name, remark = name + " " * (8 - terminal.width(name)) if name else "", fit(remark, 30)
    if not (name or text):
        return f"  {paint(remark, 'bold')}"
    room = max(min(terminal.screen_width(), 100) - terminal.width(name + remark) - 6, 10)
    return f"  {paint(name, 'dim' if text else 'bold')}  {pad(text, room)}  {paint(remark, 'dim')}"
