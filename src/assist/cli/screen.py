"""`status` as one screen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from assist.attention.items import Fix, Item, TaskItem
from assist.attention.status import FIRST_STEPS, Status, awaited_time
from assist.cli import output, terminal
from assist.cli.terminal import fit, pad, paint
from assist.due.verdict import Verdict
from assist.hints import TypeVar
from assist.text import counted
from assist.timing import display
from assist.timing.instants import Instant, to_wall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.goals.views.status import GoalStatus

    Entry = TypeVar("Entry")

_MOST_SHOWN = 5


def screen(status: Status) -> list[str]:
    """With as many entries in each section as the terminal has room for."""
    if status.is_empty:
        steps = (f"  {command:29} {remark}".rstrip() for command, remark in FIRST_STEPS.items())
        return [_heading(status), "", "No open task. To begin:", "", *steps]
    top, sections = [_heading(status)], _sections(status)
    if not (status.needs_you or status.overdue or status.due or status.failing):
        top += ["", paint("Nothing needs you, and nothing is due.", "green")]
    height = terminal.screen_height()
    for most in range(_MOST_SHOWN, 0, -1):
        lines = [*top, *(line for section in sections for line in section.lines(most))]
        if height is None or len(lines) < height:
            break
    return lines


def explained(item: Item, now: Instant) -> list[str]:
    explain = item.why_for_person if output.on_terminal() else item.why
    why = terminal.indented(explain(partial(display.relative, now=now)), 4)
    action = terminal.indented(item.action and f"action: {item.action}", 4)[:3]
    fix = [f"    {paint(line, 'cyan')}" for line in _fix_lines(item.fix())]
    return [_row(item.id, item.title + item.source, item.kind), *why, *action, *fix]


def _fix_lines(fix: Fix) -> list[str]:
    """A command is never broken, so that it can be copied."""
    if fix.advice and fix.command and len(f"    → {fix}") > terminal.screen_width():
        return [f"→ {fix.advice}:", f"  {fix.command}"]
    return [f"→ {fix}"] if str(fix) else []


def todo_row(item: TaskItem, now: Instant) -> str:
    """Only what sets a task apart is said, so that a plain list stays plain."""
    tags = " ".join(f"#{tag}" for tag in item.verdict.task.tags.split())
    deadline = item.in_brief(partial(display.relative, now=now))
    remark = " · ".join(filter(None, [item.priority, deadline, tags]))
    return _row(
        item.id, item.title + item.source, remark, "yellow" if item.priority in ("P0", "P1") else "dim"
    ).rstrip()


class _Section:
    def __init__(
        self,
        name: str,
        colour: str,
        entries: Sequence[Entry],
        lines_of: Callable[[Entry], list[str]],
        see: str = "assist status --json",
        is_counted: bool = True,
    ) -> None:
        self._see = see
        self._heading = paint(paint(name, colour), "bold")
        self._count = len(entries)
        self._entries = [lines_of(entry) for entry in entries[:_MOST_SHOWN]]
        self._is_counted = is_counted

    def lines(self, most: int) -> list[str]:
        count = f" ({most} of {self._count}; `{self._see}` has all)" if self._count > most else f" ({self._count})"
        heading = self._heading + (paint(count, "dim") if self._is_counted else "")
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
        _Section("In progress", "cyan", status.claimed, task_row),
        _Section("To do", "cyan", status.todo, lambda item: [todo_row(item, now)], "assist tasks ready"),
        # These are only the soonest, so a count would mislead.
        _Section("Coming up", "cyan", status.coming_up(), partial(_coming_row, now=now), is_counted=False),
        _Section("Goals", "cyan", attention.goals, _goal_rows),
        _Section(
            "Locks", "cyan", attention.locks, lambda each: [_row(each.owner, ", ".join(each.domains), when(each.since))]
        ),
    ]


def _heading(status: Status) -> str:
    timer, now = status.attention.timer, status.survey.now
    ticked = "no tick yet" if timer.last_tick is None else f"ticked {display.relative(timer.last_tick, now)}"
    colour = {"alive": "green", "stopped": "red", "none": "yellow"}[timer.state]
    health = paint("no timer" if timer.state == "none" else f"timer {timer.state}, {ticked}", colour)
    open_tasks = counted(status.survey.index.count_open(), "open task")
    return f"{paint('assist', 'bold')}  {to_wall(now, None):%a %Y-%m-%d %H:%M} · {open_tasks} · {health}"


def _task_row(item: Item, when: Callable[[Instant], str]) -> list[str]:
    assert isinstance(item, TaskItem)
    return [_row(item.id, item.title + item.source, item.in_brief(when))]


def _coming_row(verdict: Verdict, now: Instant) -> list[str]:
    title = verdict.task.title + (" (waits for another task)" if verdict.reason == "after" else "")
    return [_row(verdict.task.id, title, display.friendly(awaited_time(verdict), now))]


def _goal_rows(status: GoalStatus) -> list[str]:
    from assist.cli.review import activity

    row = _row(status.goal.name, _about(status), f"{status.goal.state}, {status.progress} steps")
    return [row, *(line for agent in status.agents() for line in activity(agent, status.survey.now))]


def _about(status: GoalStatus) -> str:
    """A blocked goal's need is at the top of the screen already."""
    purpose = status.goal.objective or "".join(step.title for step in status.steps.open[:1])
    return purpose if status.goal.need else status.message or purpose


def _row(name: str, text: str, remark: str, style: str = "dim") -> str:
    remark = fit(remark, 30)
    if name:
        name += " " * (8 - terminal.width(name))  # as wide as an id, but never cut
    if not (name or text):
        return f"  {paint(remark, 'bold')}"
    room = max(min(terminal.screen_width(), 100) - terminal.width(name + remark) - 6, 10)
    return f"  {paint(name, 'dim' if text else 'bold')}  {pad(text, room)}  {paint(remark, style)}"
