"""The pages of `docs/`, which travel in the package as `manual/`, for a machine that has nothing else to read."""

from __future__ import annotations

import pydoc
import re

from assist.packaging import archive

CONTENTS = "README"
_PICTURE = re.compile(r"^!\[.*\n\n?", re.MULTILINE)
_LINK = re.compile(r"\[([^\]]+)\]\((?:(?:docs/)?([a-z]+)\.md)?(?:#[\w-]+)?\)")


def topics() -> dict[str, str]:
    """The text of each page, by its name."""
    found = {re.fullmatch(r"assist/manual/(\w+)\.md", name): data for name, data in archive.sources().items()}
    return {page[1]: data.decode() for page, data in found.items() if page}


def mentioning(pages: dict[str, str], words: str) -> list[str]:
    """The topics that have these words, those with the most first, and otherwise in the order of the contents."""
    counts = {topic: text.lower().count(words) for topic, text in pages.items() if topic != CONTENTS}
    return sorted(filter(counts.get, counts), key=lambda topic: (-counts[topic], pages[CONTENTS].find(f"({topic}.md")))


def show(page: str) -> None:
    """Through the user's pager on a terminal. A link becomes the command that follows it."""
    text = _LINK.sub(lambda link: f"{link[1]} (`assist help {link[2]}`)" if link[2] else link[1], page)
    pydoc.pager(_PICTURE.sub("", text))
