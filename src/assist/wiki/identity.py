"""`wiki.json`: which page is this book's, and what the book has done with it.

The page's name is random, since host names and paths repeat. Each edition of the page that the book writes has a
stamp, a rising number and a random part, recorded here before it is pushed. A recent stamp that is not recorded
here was written by a copy of the book.
"""

from __future__ import annotations

from assist import stored
from assist.errors import Refused
from assist.hints import Any
from assist.home import Home
from assist.system import files, machine
from assist.wiki.snapshot import is_machine_page

Stamp = tuple[int, str]

_FILE = "wiki.json"
_EDITIONS_REMEMBERED = 200
_CHOICE = (
    "if both are in use, run `assist sync --page new` in one of them; "
    "if this one replaces the other, run `assist sync --page keep`"
)


class Identity(stored.Stored):
    FORMAT = 1

    page: str
    folder: int | None  # the root's inode
    landed: int  # the last edition known to have reached the wiki
    stamps: list[Any]
    taken: dict[str, Any]  # for the text of each new line: the last edition that can hold it, and the todo's `created`

    is_new = False

    @classmethod
    def new(cls) -> Identity:
        self = cls(page=f"assist_{machine.random_hex(40)}.md", folder=None, landed=0, stamps=[], taken={})
        self.is_new = True
        return self

    @classmethod
    def load(cls, home: Home) -> Identity:
        advice = "restore it, or start a new page with `assist sync --page new`"
        return stored.load(home.path(_FILE), cls, advice) or cls.new()

    def verify(self) -> None:
        self.stamps = [(int(edition), str(nonce)) for edition, nonce in self.stamps]
        self.taken = {text: (int(edition), str(created)) for text, (edition, created) in self.taken.items()}
        if not is_machine_page(self.page):
            raise ValueError("it names no page")

    def save(self, home: Home) -> None:
        self.folder = files.status_of(home.root).st_ino
        self.taken = {text: each for text, each in self.taken.items() if each[0] >= self.landed - _EDITIONS_REMEMBERED}
        del self.stamps[:-_EDITIONS_REMEMBERED]
        stored.save(home.path(_FILE), self)

    @property
    def edition(self) -> int:
        return int(self.stamps[-1][0]) if self.stamps else 0

    def next_stamp(self) -> Stamp:
        self.stamps.append(stamp := (self.edition + 1, machine.random_hex(8)))
        return stamp

    def require_sole_writer(self, home: Home, found: Stamp | None) -> None:
        # The folder tells a copy before it has written; the stamp tells a cloned disk, whose inodes are the same.
        if self.folder is not None and self.folder != files.status_of(home.root).st_ino:
            raise Refused(f"this root is a copy of the one that writes {self.page}; {_CHOICE}")
        if found and found not in self.stamps and not (self.stamps and found[0] < self.stamps[0][0]):
            raise Refused(f"another copy of this root has written {self.page}; {_CHOICE}")

    def claim(self, found: Stamp | None) -> None:
        self.folder = None
        if found and found not in self.stamps:
            self.stamps = sorted([*self.stamps, found])
