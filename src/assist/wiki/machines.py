"""Every machine's page, as of the last sync. Anyone may have written these, so all their text is folded."""

from __future__ import annotations

from assist.errors import Invalid
from assist.home import Home
from assist.text import fold
from assist.wiki.identity import Identity
from assist.wiki.markup import plain
from assist.wiki.reading import Line, Page
from assist.wiki.snapshot import Snapshot, is_machine_page
from assist.wiki.writing import HEALTH


class Entry:
    """A task, a goal or a note. `box` is `open`, `ticked` or empty."""

    def __init__(self, section: str, line: Line) -> None:
        self.section = section
        self.id = line.task_id
        self.box = "ticked" if line.is_ticked else "open" if line.has_box else ""
        self.text = fold(plain(line.text.removesuffix(f" · `{line.task_id}`")))


class Machine:
    def __init__(self, page: str, text: str | None, is_this: bool) -> None:
        self.page = page
        self.is_this = is_this
        self.name = self.health = self.problem = ""
        self.entries: list[Entry] = []
        try:
            self._read(Page(page, text))
        except Invalid as error:
            self.problem = str(error)

    def _read(self, page: Page) -> None:
        section = ""
        for line in page.lines:
            if not line.is_intact:
                if line.text:
                    self.entries.append(Entry(section or "Notes", line))
            elif line.text.startswith("# "):
                self.name = fold(plain(line.text[2:]))
            elif line.text.startswith(HEALTH):
                self.health = fold(line.text.removeprefix(HEALTH))
            elif line.text.startswith("## "):
                section = fold(line.text[3:])
            elif section or line.task_id:
                self.entries.append(Entry(section, line))

    def as_json(self) -> dict[str, object]:
        texts = {"page": self.page, "name": self.name, "health": self.health, "problem": self.problem}
        return {
            **{key: text or None for key, text in texts.items()},
            "this": self.is_this,
            "lines": [{key: text or None for key, text in vars(entry).items()} for entry in self.entries],
        }


def machines(home: Home) -> list[Machine]:
    """This one first."""
    own_page, pages = Identity.load(home).page, Snapshot.load(home).pages
    found = [Machine(name, text, name == own_page) for name, text in pages.items() if is_machine_page(name)]
    return sorted(found, key=lambda machine: (not machine.is_this, machine.name, machine.page))
