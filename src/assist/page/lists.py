"""The top of the page: what needs a person, what is due, the backlog, and locks."""

from __future__ import annotations

from functools import partial

from assist.attention.items import Fix, Item, TaskItem
from assist.attention.status import Status
from assist.locks import Holder
from assist.page.markup import Html, command, join, listing, paragraph, tag, title
from assist.text import clip
from assist.timing import display
from assist.timing.instants import Instant

_MOST = 10
_SEE_ALL = "assist status --json"
_SELF_EVIDENT = ("due", "check", "overdue")


def needs_you(status: Status) -> Html:
    row = partial(_item, now=status.survey.now, tone="bad")
    return join(
        listing("Needs you", status.needs_you, row, _MOST, _SEE_ALL),
        listing("Overdue", status.overdue, row, _MOST, _SEE_ALL),
    )


def due(status: Status) -> Html:
    row = partial(_item, now=status.survey.now, tone="warn")
    return join(
        listing("Failing", status.failing, row, _MOST, _SEE_ALL), listing("Due", status.due, row, _MOST, _SEE_ALL)
    )


def backlog(status: Status) -> list[str]:
    """Its two columns."""
    row = partial(_work, now=status.survey.now)
    return [
        listing("To do", status.todo, row, _MOST, "assist tasks ready"),
        listing("In progress", status.claimed, row, _MOST, _SEE_ALL),
    ]


def locks(status: Status) -> str:
    """Those of goals are left out, since the reviews show their agents."""
    held = [
        holder for holder in status.attention.locks if not (holder.kind == "run" and holder.owner.startswith("goal:"))
    ]
    return listing("Locks", held, partial(_lock, now=status.survey.now), _MOST, "assist lock list")


def warnings(texts: list[str]) -> str:
    return listing("Warnings", texts, lambda text: tag("li.row.warn", paragraph(text)), _MOST, _SEE_ALL)


def _item(item: Item, now: Instant, tone: str) -> Html:
    when = partial(display.relative, now=now)
    name = join(title(item.title or item.id or item.kind), item.source)
    brief = item.in_brief(when) if isinstance(item, TaskItem) and item.kind in _SELF_EVIDENT else ""
    return tag(
        f"li.row.{tone}",
        _line(name, tag("span.quiet", brief) if brief else tag(f"span.badge.{tone}", item.kind)),
        "" if brief else paragraph(item.why_for_person(when)),
        paragraph(f"Action: {item.action}") if item.action else "",
        _fix(item.fix()),
    )


def _work(item: Item, now: Instant) -> Html:
    """Short, since nothing is wrong with it."""
    assert isinstance(item, TaskItem)
    tone = {"P0": "bad", "P1": "warn"}.get(item.priority, "idle")
    remarks = [
        tag("bdi.quiet", clip(" ".join(f"#{each}" for each in item.verdict.task.tags.split()), 60)),
        tag("bdi.quiet", clip(item.in_brief(partial(display.relative, now=now)), 80)),
        item.priority and tag(f"span.badge.{tone}", item.priority),
        command(item.id),
    ]
    name = tag("span", title(item.title), item.source)
    return tag("li.row.work", name, tag("span.remarks", *remarks), paragraph(clip(item.action, 160)))


def _fix(fix: Fix) -> Html:
    return tag("p.quiet", fix.advice, ": " if fix.advice and fix.command else "", fix.command and command(fix.command))


def _lock(holder: Holder, now: Instant) -> Html:
    since = tag("span.quiet", f"since {display.friendly(holder.since, now)}")
    return tag("li.row", _line(title(holder.owner), since), paragraph(", ".join(holder.domains)))


def _line(name: str, remark: str) -> Html:
    return tag("div.line", tag("span", name), remark)
