"""One run of a hook: record the session's event, and tell the session what it has not heard."""

from __future__ import annotations

import os
from collections.abc import Callable

from assist.agents.cli import END, START
from assist.attention import backlog
from assist.attention.items import Fix, Item, TaskItem
from assist.attention.kinds import KINDS
from assist.attention.overview import Attention
from assist.book import store
from assist.due.survey import Survey
from assist.errors import AssistError, describe
from assist.events import detection
from assist.home import Home, is_unattended
from assist.hooks.call import Call
from assist.hooks.memory import Memory, memory_of
from assist.system import paths
from assist.timing.instants import from_text

_PATIENCE = 1  # Claude Code gives the hook at a session's end 1.5 seconds


def remind(call: Call, deliver: Callable[[bytes], None]) -> None:
    """Nothing counts as shown until it is delivered, and no failure to remember can hold it back."""
    if is_unattended(os.environ) or not call.moment:
        return
    try:
        home = Home.from_environment(os.environ)
    except AssistError as error:
        if call.is_heard:
            _tell(call, "", [_unreadable(error)], deliver)
        return
    call.owner = home.owner or call.owner
    with memory_of(home, call) as memory:
        _bring_up_to_date(home, call, memory, deliver)


def _bring_up_to_date(home: Home, call: Call, memory: Memory, deliver: Callable[[bytes], None]) -> None:
    mishaps = _raise_event(home, call)
    if not call.is_heard:  # the context ends or begins anew, so the next prompt is told everything
        memory.erase()
        if mishaps and call.moment == START:
            _tell(call, home.root, mishaps, deliver)  # for the person, at least
        return
    pressing, standing = _look(home, call)
    todo = [item for item in pressing if isinstance(item, TaskItem) and item.kind == "todo"]
    rest: list[Item] = [backlog.Rest(todo, backlog.MOST_TOLD)] if len(todo) > backlog.MOST_TOLD else []
    memory.keep_only(standing + rest)
    alarms = sorted(memory.news([item for item in pressing if item.kind != "todo"]), key=_newest_first)
    # Once a session knows that the backlog is long, a task that only moves up as others are taken is no news.
    knows_the_backlog = bool(rest) and not memory.news(rest)
    offer = [] if knows_the_backlog else memory.news([*todo[: backlog.MOST_TOLD], *rest])
    if news := mishaps + alarms + offer:
        memory.note(_tell(call, home.root, news, deliver))
    memory.save()


def _newest_first(item: Item) -> tuple[int, str, int]:
    """Within its kind and priority: what does not fit should be the old, which other sessions have heard of."""
    place = list(KINDS).index(item.kind)
    if not isinstance(item, TaskItem):
        return place, "", 0
    task = item.verdict.task
    return place, task.priority or "2", -(from_text(task.due) if item.kind == "overdue" else item.verdict.cause or 0)


def _raise_event(home: Home, call: Call) -> list[Item]:
    if call.moment not in (START, END) or not paths.is_folder(home.root):
        return []
    event = f"session-{call.moment}"
    try:
        detection.emit(home, event, call.session, once=True, patience=_PATIENCE)
    except (AssistError, OSError) as error:
        why = f"it could not be recorded, so tasks that wait for it do not show: {describe(error)}"
        return [Item("events", event, why, Fix(f"assist due emit {event}", "mend that, then"))]
    return []


def _look(home: Home, call: Call) -> tuple[list[Item], list[Item]]:
    """What matters to the session, and what matters anywhere: leaving a folder and coming back is no news."""
    try:
        attention = Attention(Survey(home))
        absence = [Item("unknown", "book", cause, Fix(), cause)] if (cause := store.missing_book(home)) else []
        return absence + attention.pressing(call.folder, call.owner), absence + attention.items
    except Exception as error:  # even a bug must not pass for "nothing to do"
        return [_unreadable(error)], [_unreadable(error)]


def _unreadable(error: Exception) -> Item:
    cause = describe(error)
    return Item(
        "unknown", "book", f"it cannot be read, so reminders may be missed: {cause}", Fix("assist doctor"), cause
    )


def _tell(call: Call, root: str, items: list[Item], deliver: Callable[[bytes], None]) -> list[Item]:
    from assist.hooks.answer import compose

    answer, shown = compose(call, root, items)
    deliver(answer)
    return shown
