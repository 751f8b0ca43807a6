"""`assist report`."""

from __future__ import annotations

import os
from functools import partial

from assist import jobs as chores
from assist.cli import output
from assist.cli.commands import Commands, option
from assist.errors import Invalid
from assist.home import Home
from assist.page import Page, write_page
from assist.page.freshness import ticked_path
from assist.text import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

commands = Commands()


@commands.add(
    "report",
    "Write the monitor page: one HTML file to leave open in a browser",
    option("--output", "FILE", "where to, or - for stdout (a pipe gets the page; else report.html in the root)"),
    examples="\n--output ~/assist.html",
)
def report(home: Home, args: Namespace) -> str:
    if args.output == "-" or (args.output is None and not output.on_terminal()):
        page = Page(home)
        output.lines([page.html.rstrip()])
        outcome = page.outcome()
    else:
        outcome = _write(home, args.output)
    if outcome != "ok":
        output.note("some tasks or events cannot be judged; the page says which")
    return outcome


def _write(home: Home, given: str | None) -> str:
    if given is not None and not os.path.basename(given):
        raise Invalid(f"--output: {quote(given)} is no file name; give one, such as assist.html")
    ticked = ticked_path(home)
    path = os.path.abspath(os.path.expanduser(given or ticked or home.path("report.html")))
    write = partial(write_page, home, path)
    # Writing the timer's page by hand settles the complaint that the timer cannot.
    outcome = chores.watched(home, "report", write) if os.path.realpath(path) == ticked else write()
    output.lines([path])
    return outcome
