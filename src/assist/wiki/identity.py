"""`wiki.json`: which page is this book's, and what the book has done with it.

The page's name is random, since host names and paths repeat. Each edition of the page that the book writes has a
stamp, a rising number and a random part, recorded here before it is pushed. A recent stamp that is not recorded
here was written by a copy of the book.
"""

from __future__ import annotations

import os

from assist.errors import Invalid, Refused
from assist.home import Home
from assist.system import files
from assist.wiki.snapshot import is_machine_page

Stamp = tuple[int, str]

_FILE = "wiki.json"
_EDITIONS_REMEMBERED = 200
_CHOICE = (
    "if both are in use, run `assist sync --page new` in one of them; "
    "if this one replaces the other, run `assist sync --page keep`"
)


class Identity:
    """`taken` has, for the text of each new line, the last edition that can hold it and the todo's `created`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.page = f"assist_{os.urandom(20).hex()}.md"
        self.is_new = True
        self.stamps: list[Stamp] = []
        self.landed = 0  # the last edition known to have reached the wiki
        self.taken: dict[str, tuple[int, str]] = {}
        self._folder: int | None = None

    @classmethod
    def load(cls, home: Home) -> Identity:
        self = cls(home)
        try:
            if (stored := files.read_json(home.path(_FILE))) is None:
                return self
            self.page, self.is_new = stored["page"], False
            self._folder, self.landed = int(stored["folder"]), int(stored["landed"])
            self.stamps = [(int(edition), str(nonce)) for edition, nonce in stored["stamps"]]
            self.taken = {text: (int(edition), str(created)) for text, (edition, created) in stored["taken"].items()}
            if is_machine_page(self.page):
                return self
        except (Invalid, KeyError, TypeError, ValueError, AttributeError, OverflowError):
            pass
        raise Invalid(f"{home.path(_FILE)} is damaged; restore it, or start a new page with `assist sync --page new`")

    def save(self) -> None:
        oldest = self.landed - _EDITIONS_REMEMBERED
        stored = {
            "page": self.page,
            "folder": os.stat(self._home.root).st_ino,
            "landed": self.landed,
            "stamps": self.stamps[-_EDITIONS_REMEMBERED:],
            "taken": {text: entry for text, entry in self.taken.items() if entry[0] >= oldest},
        }
        files.write_json(self._home.path(_FILE), stored)

    @property
    def edition(self) -> int:
        return self.stamps[-1][0] if self.stamps else 0

    def next_stamp(self) -> Stamp:
        self.stamps.append((self.edition + 1, os.urandom(4).hex()))
        return self.stamps[-1]

    def require_sole_writer(self, found: Stamp | None) -> None:
        # The folder tells a copy before it has written; the stamp tells a cloned disk, whose inodes are the same.
        if self._folder is not None and self._folder != os.stat(self._home.root).st_ino:
            raise Refused(f"this root is a copy of the one that writes {self.page}; {_CHOICE}")
        if found and found not in self.stamps and not (self.stamps and found[0] < self.stamps[0][0]):
            raise Refused(f"another copy of this root has written {self.page}; {_CHOICE}")

    def claim(self, found: Stamp | None) -> None:
        self._folder = None
        if found and found not in self.stamps:
            self.stamps = sorted([*self.stamps, found])
