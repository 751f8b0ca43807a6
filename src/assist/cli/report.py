"""`assist report`."""

from __future__ import annotations

import os
from argparse import Namespace

from assist.cli import output
from assist.cli.commands import Commands, option
from assist.errors import Invalid
from assist.home import Home
from assist.page.document import Page
from assist.page.file import write_page
from assist.text import quote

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
    path, outcome = write_page(home, given or "")
    output.lines([path])
    return outcome
