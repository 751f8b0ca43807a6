"""Our pages in one commit of the wiki. The last one is kept, so an unchanged wiki need not be fetched."""

from __future__ import annotations

import re

from assist import stored
from assist.hints import Any
from assist.home import Home
from assist.system import files

INDEX = "assist_index.md"
PAGE_LIMIT = 8 * files.MIB

_PAGES = "var/wiki/pages.json"
SYNCED = "var/wiki/synced"


def is_machine_page(name: str) -> bool:
    return bool(re.fullmatch(r"assist_[0-9a-f]{40}\.md", name))


class Snapshot(stored.Stored):
    FORMAT = 2

    commit: str = ""
    pages: dict[str, str | None] = {}  # None if it is too large to read, or no plain file

    @classmethod
    def migrate(cls, data: Any) -> Any:
        return dict(zip(("commit", "pages"), data))

    @classmethod
    def load(cls, home: Home) -> Snapshot:
        return stored.load_or_new(home.path(_PAGES), cls)  # the next sync fetches what is missing

    def save(self, home: Home) -> None:
        stored.save(home.path(_PAGES), self, durable=False)
