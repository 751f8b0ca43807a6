"""Puts the page into a file, and over nothing but an earlier page."""

from __future__ import annotations

import os

from assist.errors import Invalid, Refused
from assist.home import Home
from assist.page.document import SIGNATURE, Page
from assist.system import files


def write_page(home: Home, path: str) -> str:
    """The outcome of reading the book. If it cannot be read, the page says so before this raises."""
    _require_replaceable(path)
    page = Page(home, path)
    files.replace(os.path.realpath(path), page.html.encode(errors="replace"), 0o600, durable=False)
    return page.outcome()


def _require_replaceable(path: str) -> None:
    if not os.path.exists(path):
        return
    if not os.path.isfile(path):
        raise Invalid(f"{path} is not a regular file; name one, or use `--output -` for stdout")
    descriptor, _ = files.open_regular(path)
    with open(descriptor, "rb") as file:
        start = file.read(len(SIGNATURE))
    if start not in (b"", SIGNATURE.encode()):  # `mktemp`, or a power cut, leaves an empty one
        raise Refused(f"{path} is not a page that assist wrote, and is left as it is; remove it, or name another file")
