"""The page that links the machines. Each book writes its own line, and drops those of pages that are gone."""

from __future__ import annotations

import re

from assist.errors import Invalid
from assist.wiki.markup import marked
from assist.wiki.reading import Page
from assist.wiki.snapshot import INDEX, Snapshot
from assist.wiki.writing import with_notes

_LINK = re.compile(r"\]\((assist_[0-9a-f]{40})\)")


def changed_index(snapshot: Snapshot, own_page: str, machine: str) -> str | None:
    """None if it is right as it is. Raises `Invalid` if the page of that name is not ours to write."""
    index = Page(INDEX, snapshot.pages.get(INDEX, ""))
    if index.text.strip() and not any(line.is_intact for line in index.lines):
        raise Invalid(f"the wiki's {INDEX} was not written by assist, so it is left alone; rename it to get an index")
    links = {f"{link[1]}.md": line.text for line in index.lines if line.is_intact and (link := _LINK.search(line.text))}
    links = {page: text for page, text in links.items() if page in snapshot.pages}
    links[own_page] = f"[{machine}]({own_page.removesuffix('.md')}) (`{own_page[7:15]}`)"
    blocks = [[marked(INDEX, "# Machines")], [marked(INDEX, text, "- ") for text in sorted(links.values())]]
    text = with_notes(INDEX, blocks, [line.raw for line in index.lines if not line.is_intact])
    return None if text == index.text else text
