"""The items of a Markdown checklist."""

from __future__ import annotations

import re
import textwrap

from assist.text import with_newlines

_MARKER = r"[-*+•]|\d{1,9}[.)]"
_ITEM = re.compile(rf"\s*(?:{_MARKER}|#{{1,6}})\s*\[\s?(?P<mark>[xX✓✔~/-]?)\s?\](?![(\[:])\s*(?P<title>.*)")
_ANY_BOX = re.compile(rf"\s*(?:{_MARKER})\s*\[.?\](?:\s|$)")
_HEADING = re.compile(r" {0,3}#{1,6}(?:\s+(.*)|$)")
_CLOSING_HASHES = re.compile(r"(?:^|\s)#+$")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)\s*")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_PROSE = re.compile(r"\s*(?!\d+[.)]\s)\w")
_BULLET = re.compile(rf"\s*(?:{_MARKER})\s+(.+)")
_STRUCK_OUT = re.compile(r"~~[^~]+~~\s*($|[-–—(:,;.])")  # a reason may follow, but not new words in its place
_OPEN = ("", "/")
_GIVEN_UP = "-"


class Item:
    """`section` counts the headings before it, and `above` has the text of the list lines that it lies under.

    `notes` is the text indented under it, with its lines intact.
    """

    def __init__(
        self, line: int, title: str, mark: str, section: int, heading: str, above: list[str], parent: Item | None
    ) -> None:
        self.line = line
        self.title = title
        is_struck_out = any(map(_STRUCK_OUT.match, [heading, *above, title]))
        self.mark = _GIVEN_UP if mark in _OPEN and is_struck_out else mark
        self.is_open = self.mark in _OPEN
        self.parent = parent
        self.section = section
        self.heading = heading
        self.above = above
        self.beneath: list[str] = []

    @property
    def notes(self) -> str:
        return textwrap.dedent("\n".join(self.beneath)).strip("\n")


class Checklist:
    """What stands in a code fence, a comment or a quotation is no item.

    An open item under a ticked one is an item of its own. With `nested_too`, every item under another is.
    """

    def __init__(self, text: str, nested_too: bool = False) -> None:
        self.items: list[Item] = []
        self.prose: list[str] = []  # the lines that belong to no item, without comments
        self.passed_over: list[int] = []  # the numbers of those with an open box, which are not among the `prose`
        self.unclear: list[int] = []  # the numbers of those whose box has an unknown mark, or no text behind it
        self._nested_too = nested_too
        self._around: list[tuple[int, Item]] = []  # the items that a line may lie under, each with its indent
        self._outline: list[tuple[int, str]] = []  # likewise all list lines, with or without a box
        self._commented: list[int] = []  # the open boxes in the comment that is open
        self._section, self._heading = 0, ""
        self._closer = ""  # of the fence or comment that is open
        self._previous = ""  # the line before, stripped
        for number, line in enumerate(with_newlines(text).split("\n"), 1):
            self._read(number, line)
        if self._closer == "-->":
            self.passed_over += self._commented

    def _read(self, number: int, line: str) -> None:
        box, indent, follows_item = _ITEM.match(line), _indent_of(line), bool(self._around)
        if box and self._around and indent <= self._around[-1][0]:
            self._closer = ""  # what an item has left open ends with it
        is_wrapped = self._previous and _PROSE.match(line)
        if line.strip() and not (self._closer or is_wrapped):
            self._leave_items(indent - 1 if box else indent)  # one stray space puts no item under another
        parent = self._around[-1][1] if self._around else None
        if box and not self._closer and box["title"].strip() and self._stands_alone(box["mark"], parent):
            title = box["title"].strip()
            item = Item(number, title, box["mark"], self._section, self._heading, self._enter(indent, title), parent)
            self.items.append(item)
            self._around = [*self._around, (indent, item)] if self._nested_too else [(indent, item)]
        elif parent:
            parent.beneath.append(line)
        else:
            self._note_prose(number, line, follows_item)
        self._closer, self._previous = _closer_after(line, self._closer), line.strip()

    def _leave_items(self, indent: int) -> None:
        while self._around and indent <= self._around[-1][0]:
            self._around.pop()

    def _enter(self, indent: int, text: str) -> list[str]:
        """Puts a list line into the outline, and returns those that it lies under."""
        above = [each for each in self._outline if each[0] < indent - 1]
        self._outline = [*above, (indent, text)]
        return [text for _, text in above]

    def _stands_alone(self, mark: str, parent: Item | None) -> bool:
        return self._nested_too or parent is None or (not parent.is_open and mark in _OPEN)

    def _note_prose(self, number: int, line: str, follows_item: bool) -> None:
        box = _ITEM.match(line.lstrip("> \t"))
        is_open_box = box and box["mark"] in _OPEN and box["title"].strip()
        if self._closer == "-->":
            self._commented += [number] if is_open_box else []
        elif line.lstrip().startswith("<!--"):
            self._commented = []
        elif is_open_box:
            self.passed_over.append(number)
        else:
            self.prose.append(line)
        if self._closer:
            return
        if _ANY_BOX.match(line):
            self.unclear.append(number)
        if bullet := _BULLET.match(line):
            self._enter(_indent_of(line), bullet[1].strip())
        elif line[:1].strip():
            self._outline = []
        self._note_heading(line, follows_item)

    def _note_heading(self, line: str, follows_item: bool) -> None:
        if heading := _HEADING.match(line):
            text = _CLOSING_HASHES.sub("", (heading[1] or "").strip())
            self._section, self._heading = self._section + 1, text.strip()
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
