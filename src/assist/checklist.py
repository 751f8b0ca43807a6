"""The items of a Markdown checklist."""

from __future__ import annotations

import re
import textwrap

_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,9}[.)]|#{1,6})\s*\[\s?(?P<mark>[xX✓✔~/-]?)\s?\](?![(\[:])\s*(?P<title>.*)")
_HEADING = re.compile(r" {0,3}#{1,6}(?:\s+(.*)|$)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)\s*")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_PROSE = re.compile(r"\s*(?!\d+[.)]\s)\w")
_OPEN = ("", "/")


class Item:
    """`section` counts the headings before it. `notes` is the text indented under it, with its lines intact."""

    def __init__(self, line: int, title: str, mark: str, section: int, heading: str, parent: Item | None) -> None:
        self.line = line
        self.title = title
        self.mark = mark
        self.is_open = mark in _OPEN
        self.parent = parent
        self.section = section
        self.heading = heading
        self.beneath: list[str] = []

    @property
    def notes(self) -> str:
        return textwrap.dedent("\n".join(self.beneath)).strip("\n")


def items(text: str, nested_too: bool = False) -> list[Item]:
    """What stands in a code fence or a comment is no item.

    An open item under a ticked one is an item of its own. With `nested_too`, every item under another is.
    """
    reader = _Reader(nested_too)
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        reader.read(number, line)
    return reader.found


class _Reader:
    def __init__(self, nested_too: bool) -> None:
        self.found: list[Item] = []
        self._nested_too = nested_too
        self._around: list[tuple[int, Item]] = []  # the items that a line may lie under, each with its indent
        self._section, self._heading = 0, ""
        self._closer = ""  # of the fence or comment that is open
        self._previous = ""  # the line before, stripped

    def read(self, number: int, line: str) -> None:
        box, indent, follows_item = _ITEM.match(line), _indent_of(line), bool(self._around)
        if box and self._around and indent <= self._around[-1][0]:
            self._closer = ""  # what an item has left open ends with it
        is_wrapped = self._previous and _PROSE.match(line)
        if line.strip() and not (self._closer or is_wrapped):
            self._leave_items(indent - 1 if box else indent)  # one stray space puts no item under another
        parent = self._around[-1][1] if self._around else None
        if box and not self._closer and box["title"].strip() and self._stands_alone(box["mark"], parent):
            item = Item(number, box["title"].strip(), box["mark"], self._section, self._heading, parent)
            self.found.append(item)
            self._around = [*self._around, (indent, item)] if self._nested_too else [(indent, item)]
        elif parent:
            parent.beneath.append(line)
        elif not self._closer:
            self._note_heading(line, follows_item)
        self._closer, self._previous = _closer_after(line, self._closer), line.strip()

    def _leave_items(self, indent: int) -> None:
        while self._around and indent <= self._around[-1][0]:
            self._around.pop()

    def _stands_alone(self, mark: str, parent: Item | None) -> bool:
        return self._nested_too or parent is None or (not parent.is_open and mark in _OPEN)

    def _note_heading(self, line: str, follows_item: bool) -> None:
        if heading := _HEADING.match(line):
            self._section, self._heading = self._section + 1, (heading[1] or "").strip().rstrip("# ")
        elif self._previous and not follows_item and _UNDERLINE.fullmatch(line):
            self._section, self._heading = self._section + 1, self._previous


def _indent_of(line: str) -> int:
    expanded = line.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def _closer_after(line: str, closer: str) -> str:
    """What will end the fence or comment that is open after this line, or "" if none is."""
    if closer:
        is_closed = closer in line if closer == "-->" else line.strip().startswith(closer)
        return "" if is_closed else closer
    if fence := _FENCE.match(line):
        return fence[1]
    return "-->" if line.lstrip().startswith("<!--") and "-->" not in line else ""
