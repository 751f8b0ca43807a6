"""The items of a Markdown checklist."""

from __future__ import annotations

import re
import textwrap

_ITEM = re.compile(r"(\s*)(?:[-*+•]|\d{1,9}[.)])\s*\[\s?([xX✓✔~/-]?)\s?\](?![(\[:])\s*(.*)")
_HEADING = re.compile(r" {0,3}#{1,6}(?:\s+(.*)|$)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)\s*")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


class Item:
    """`section` counts the headings before it. `notes` is the text indented under it, with its lines intact."""

    def __init__(self, line: int, title: str, is_open: bool, section: int, heading: str) -> None:
        self.line = line
        self.title = title
        self.is_open = is_open
        self.section = section
        self.heading = heading
        self.beneath: list[str] = []

    @property
    def notes(self) -> str:
        return textwrap.dedent("\n".join(self.beneath)).strip("\n")


def items(text: str) -> list[Item]:
    """Items in code fences and comments are none. An open item under a ticked one is an item of its own."""
    found: list[Item] = []
    item, depth, section, heading, closer, previous = None, 0, 0, "", "", ""
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        box, indent = None if closer else _ITEM.match(line), len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        is_beneath = item is not None and (not line.strip() or indent > depth)
        if item and is_beneath and not (box and not item.is_open and box[2] in ("", "/")):
            item.beneath.append(line)
        elif box and box[3].strip():
            found.append(item := Item(number, box[3].strip(), box[2] in ("", "/"), section, heading))
            depth = indent
        elif not closer:
            if titled := _HEADING.match(line):
                section, heading = section + 1, (titled[1] or "").strip().rstrip("# ")
            elif previous.strip() and not item and _UNDERLINE.fullmatch(line):
                section, heading = section + 1, previous.strip()
            item = None
        closer, previous = _closer_after(line, closer), line
    return found


def _closer_after(line: str, closer: str) -> str:
    """What will end the fence or comment that is open after this line, or "" if none is."""
    if closer:
        return "" if (closer in line if closer == "-->" else line.strip().startswith(closer)) else closer
    if fence := _FENCE.match(line):
        return fence[1]
    return "-->" if line.lstrip().startswith("<!--") and "-->" not in line else ""
