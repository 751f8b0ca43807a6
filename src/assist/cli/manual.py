"""The pages of `docs/`, which travel in the package as `manual/`, for a machine that has nothing else to read."""

from __future__ import annotations

import importlib.resources
import pydoc
import re

CONTENTS = "README"
_PICTURE = re.compile(r"^!\[.*\n\n?", re.MULTILINE)
_LINK = re.compile(r"\[([^\]]+)\]\((?:([a-z]+)\.md)?(?:#[\w-]+)?\)")


def topics() -> dict[str, str]:
    """The text of each page, by its name."""
    pages = (importlib.resources.files("assist") / "manual").iterdir()
    return {page.name[:-3]: page.read_text("utf-8") for page in pages if page.name.endswith(".md")}


def show(page: str) -> None:
    """Through the user's pager on a terminal. A link becomes the command that follows it."""
    text = _LINK.sub(lambda link: f"{link[1]} (`assist help {link[2]}`)" if link[2] else link[1], page)
    pydoc.pager(_PICTURE.sub("", text))
