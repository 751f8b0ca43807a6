"""Our pages in one commit of the wiki. The last one is kept, so an unchanged wiki need not be fetched."""

from __future__ import annotations

import re

from assist.errors import Invalid
from assist.home import Home
from assist.system import files
from assist.timing.instants import Instant, from_text, to_whole_text

INDEX = "assist_index.md"
PAGE_LIMIT = 8 * files.MIB

_PAGES = "var/wiki/pages.json"
_SYNCED = "var/wiki/synced"


def is_machine_page(name: str) -> bool:
    return bool(re.fullmatch(r"assist_[0-9a-f]{40}\.md", name))


class Snapshot:
    """A page is None if it is too large to read, or no plain file."""

    def __init__(self, commit: str, pages: dict[str, str | None]) -> None:
        self.commit = commit
        self.pages = pages

    @classmethod
    def load(cls, home: Home) -> Snapshot:
        try:
            commit, pages = files.read_json(home.path(_PAGES))
            if all(page is None or isinstance(page, str) for page in pages.values()):
                return cls(commit, pages)
        except (Invalid, TypeError, ValueError, AttributeError):
            pass  # missing or damaged: the next sync fetches it again
        return cls("", {})

    def save(self, home: Home) -> None:
        files.write_json(home.path(_PAGES), [self.commit, self.pages], durable=False)


def note_synced(home: Home) -> None:
    files.replace(home.path(_SYNCED), f"{to_whole_text(home.clock())}\n".encode(), durable=False)


def last_synced(home: Home) -> Instant | None:
    try:
        return from_text(files.read_text(home.path(_SYNCED)).strip())
    except (FileNotFoundError, ValueError, TypeError, Invalid):
        return None
