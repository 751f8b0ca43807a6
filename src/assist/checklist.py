"""The items of a Markdown checklist."""

from __future__ import annotations

import re
import textwrap

_ITEM = re.compile(r"(\s*)(?:[-*+•]|\d{1,9}[.)]|#{1,6})\s*\[\s?([xX✓✔~/-]?)\s?\](?![(\[:])\s*(.*)")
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
    """Items in code fences and comments are none.

    An open item under a ticked one is an item of its own. With `nested_too`, every item under another is.
    """
    found: list[Item] = []
    around: list[tuple[int, Item]] = []  # the items that a line may lie under, each with its indent
    section, heading, closer, previous = 0, "", "", ""
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        box, indent = _ITEM.match(line), len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        if box and around and indent <= around[-1][0]:
            closer = ""  # what an item has left open ends with it
        box, follows_item = None if closer else box, bool(around)
        is_wrapped = previous.strip() and _PROSE.match(line)
        # One stray space puts no item under another.
        while around and line.strip() and indent - bool(box) <= around[-1][0] and not (closer or is_wrapped):
            around.pop()
        item = around[-1][1] if around else None
        is_item = box and box[3].strip() and (nested_too or not item or (not item.is_open and box[2] in _OPEN))
        if box and is_item:
            found.append(Item(number, box[3].strip(), box[2], section, heading, item))
            around = [*(around if nested_too else ()), (indent, found[-1])]
        elif item:
            item.beneath.append(line)
        elif not closer:
            if titled := _HEADING.match(line):
                section, heading = section + 1, (titled[1] or "").strip().rstrip("# ")
            elif previous.strip() and not follows_item and _UNDERLINE.fullmatch(line):
                section, heading = section + 1, previous.strip()
        closer, previous = _closer_after(line, closer), line
    return found


def _closer_after(line: str, closer: str) -> str:
    """What will end the fence or comment that is open after this line, or "" if none is."""
    if closer:
        return "" if (closer in line if closer == "-->" else line.strip().startswith(closer)) else closer
    if fence := _FENCE.match(line):
        return fence[1]
    return "-->" if line.lstrip().startswith("<!--") and "-->" not in line else ""
