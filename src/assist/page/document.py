"""The whole page: its head, its headline, and the sections in order."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence

from assist.attention.status import FIRST_STEPS, Status
from assist.book import store
from assist.errors import AssistError, describe
from assist.heartbeat import Heartbeat
from assist.home import Home
from assist.page import freshness, lists
from assist.page.checks import checks
from assist.page.markup import Html, command, join, section, tag
from assist.page.review import reviews
from assist.page.timeline import timeline
from assist.system import paths, program
from assist.timing import display
from assist.timing.instants import Instant, to_wall

SIGNATURE = '<!doctype html>\n<html lang="en" data-written-by="assist">\n'

_STYLE = program.resource("page/page.css").decode()


class Page:
    """`path` is the file that it is meant for, if any."""

    def __init__(self, home: Home, path: str = "") -> None:
        self._failure: Exception | None = None
        now = home.clock()
        try:
            self._status = Status(home)
            tone, headline, sections = _view(self._status)
        except (AssistError, OSError) as error:  # an earlier page's good news must not stay up
            self._failure = error
            trouble = tag("div.row", tag("p", describe(error)), tag("p", command("assist doctor")))
            tone, headline = "bad", "Cannot tell what needs you"
            sections = section("The book cannot be read", 0, trouble)
        body = tag(
            "body",
            freshness.stale_notice(home, path, now),
            _header(home, now, tone, headline),
            tag("main", sections),
            tag("script", Html(freshness.SCRIPT)),
        )
        self.html = f"{SIGNATURE}{_head(headline)}\n{body}\n</html>\n"

    def outcome(self) -> str:
        """Raises what kept the book from being read."""
        if self._failure:
            raise self._failure
        return self._status.survey.outcome()


def _view(status: Status) -> tuple[str, str, Html]:
    """The tone, the headline and the sections."""
    warnings = status.attention.warnings()
    if status.is_empty:
        steps = tag("div.row", *(tag("p", command(step)) for step in FIRST_STEPS))
        headline = "There is no book here yet" if store.missing_book(status.survey.home) else "No open task"
        return "idle", headline, join(lists.warnings(warnings), section("To begin", 0, steps))
    columns = [lists.needs_you(status), join(lists.warnings(warnings), lists.due(status), lists.locks(status))]
    top = join(_columns(columns), _columns(lists.backlog(status)))
    tone, headline = _headline(status, warnings)
    return tone, headline, join(top, reviews(status.attention.goals), timeline(status.survey), checks(status.survey))


def _columns(contents: Sequence[str]) -> Html:
    return tag("div.columns", *(tag("div", each) for each in contents if each))


def _headline(status: Status, warnings: list[str]) -> tuple[str, str]:
    if count := len(status.attention.needs_person):
        return "bad", "1 thing needs you" if count == 1 else f"{count:,} things need you"
    if count := len(status.due) + len(status.failing):
        return "warn", "1 task is due" if count == 1 else f"{count:,} tasks are due"
    if warnings or status.survey.outcome() != "ok":
        return "warn", "Nothing seems due, but there are warnings"
    return "good", "Nothing needs you"


def _header(home: Home, now: Instant, tone: str, headline: str) -> Html:
    timer = Heartbeat(home, now)
    ticked = "no tick yet" if timer.last_tick is None else f"last tick {display.local(timer.last_tick, now)}"
    health = {
        "alive": tag("span.badge.good", f"Timer alive, {ticked}"),
        "stopped": tag("span.badge.bad", f"Timer stopped, {ticked}"),
        "none": tag("span.badge.warn", "No timer: no check runs by itself"),
    }
    facts = tag(
        "p.quiet",
        tag("b", "assist"),
        " · ",
        tag("bdi", paths.shortened(home.root)),
        f" · as of {to_wall(now, None):%a %Y-%m-%d %H:%M}",
    )
    return tag("header", tag("div", facts, tag(f"h1.{tone}", headline)), health[timer.state])


def _head(headline: str) -> str:
    policy = (
        f"default-src 'none'; style-src {_digest(_STYLE)}; script-src {_digest(freshness.SCRIPT)}; "
        "base-uri 'none'; form-action 'none'"
    )
    return f"""\
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<noscript><meta http-equiv="refresh" content="{freshness.RELOAD_SECONDS}"></noscript>
{tag("title", headline, " · assist")}
<style>{_STYLE}</style>
</head>"""


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
