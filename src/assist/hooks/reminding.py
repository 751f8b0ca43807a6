"""One run of a hook: record the session's event, and tell the session what it has not heard."""

from __future__ import annotations

import os
from collections.abc import Callable

from assist.agents.cli import END, START
from assist.attention.items import Fix, Item
from assist.attention.overview import Attention
from assist.book import store
from assist.due.survey import Survey
from assist.errors import AssistError, describe
from assist.events import detection
from assist.home import Home, is_unattended
from assist.hooks.call import Call
from assist.hooks.memory import Memory
from assist.system import paths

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
    memory = Memory(home, call)
    mishaps = _raise_event(home, call)
    if not call.is_heard:  # the context ends or begins anew, so the next prompt is told everything
        memory.erase()
        if mishaps and call.moment == START:
            _tell(call, home.root, mishaps, deliver)  # for the person, at least
        return
    pressing, standing = _look(home, call.folder)
    memory.keep_only(standing)
    if news := mishaps + memory.news(pressing):
        memory.note(_tell(call, home.root, news, deliver))
    memory.save()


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


def _look(home: Home, folder: str) -> tuple[list[Item], list[Item]]:
    """What matters in `folder`, and what matters anywhere: leaving a folder and coming back is no news."""
    try:
        attention = Attention(Survey(home))
        absence = [Item("unknown", "book", cause, Fix(), cause)] if (cause := store.missing_book(home)) else []
        return absence + attention.pressing(folder), absence + attention.items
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
