"""Reads a plan: a Markdown checklist, or the stories of a `prd.json`."""

from __future__ import annotations

import json
from collections.abc import Iterator

from assist.book.values import checked_text
from assist.checklist import Checklist
from assist.errors import Invalid, cause_of
from assist.hints import Any
from assist.system import files, paths
from assist.text import clip, printable

MOST_STEPS = 1000
_LONGEST_PROSE = 8000
_MOST_NAMED = 5
_BOOKKEEPING = ("id", "title", "priority", "passes")  # the keys of a story that say nothing about the work


class Entry:
    """An item or a story. `place` names what it stands under, and the entries of a `group` are independent."""

    def __init__(self, title: str, notes: str, is_open: bool, place: str = "", group: int | None = None) -> None:
        self.title = checked_text(title)
        self.notes = notes
        self.is_open = is_open
        self.place = clip(place, 200)
        self.group = group


class PlanFile:
    """`prose` is what it says outside its entries. `warnings` name what is left out."""

    def __init__(self, typed_path: str, side_by_side: bool) -> None:
        self.path = paths.absolute(typed_path)
        self.entries: list[Entry] = []
        self.prose = ""
        self.warnings: list[str] = []
        try:
            self._read(side_by_side)
        except (Invalid, OSError) as error:
            raise Invalid(f"{self.path}: {cause_of(error)}") from None

    def _read(self, side_by_side: bool) -> None:
        text = files.read_text(self.path)
        if "\0" in text:
            raise Invalid("it holds NUL bytes; save it as UTF-8")
        if self.path.lower().endswith(".json") or text.lstrip().startswith("{"):
            self._read_stories(text)
        else:
            self._read_checklist(Checklist(text), side_by_side)
        if not self.entries:
            raise Invalid("it has no item; write one step a line, like `- [ ] Write the parser`")
        if (count := sum(entry.is_open for entry in self.entries)) > MOST_STEPS:
            raise Invalid(f"it has {count} open items, and a plan may have {MOST_STEPS}; split it")
        if len(self.prose) > _LONGEST_PROSE:
            self.warnings.append(f"agents are told only {_LONGEST_PROSE:,} characters of the plan outside its items")
        self.prose = clip(printable(self.prose), _LONGEST_PROSE)

    def _read_checklist(self, checklist: Checklist, side_by_side: bool) -> None:
        for item in checklist.items:
            place = " > ".join(filter(None, [item.heading, *item.above]))
            self.entries.append(
                Entry(item.title, item.notes, item.is_open, place, item.section if side_by_side else None)
            )
        lines = [line for line in checklist.prose if line.strip()]
        if not all(line.startswith("#") for line in lines):  # each step is told its own heading anyway
            self.prose = "\n".join(lines)
        self._warn_of(checklist.passed_over, "a box in a code fence, a quotation or an unclosed comment is no item")
        self._warn_of(checklist.unclear, "an item is `[ ]` or `[x]` with its title on the same line")
        # To some people it means begun.
        self._warn_of([item.line for item in checklist.items if item.mark == "~"], "[~] means given up")

    def _warn_of(self, lines: list[int], reason: str) -> None:
        if lines:
            numbers = ", ".join(map(str, lines[:_MOST_NAMED])) + (" and more" if len(lines) > _MOST_NAMED else "")
            self.warnings.append(f"the plan gives no step for line {numbers}, since {reason}")

    def _read_stories(self, text: str) -> None:
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise Invalid(f"it is not valid JSON ({error})") from None
        stories = document.get("userStories") if isinstance(document, dict) else None
        if not isinstance(stories, list):
            raise Invalid('it has no list "userStories"')
        self.prose = _as_text(document.get("description") or "")
        for number, story in enumerate(stories, 1):
            if not (isinstance(story, dict) and isinstance(story.get("title"), str) and story["title"].strip()):
                raise Invalid(f'story {number} has no "title"')
            if not isinstance(passes := story.get("passes") or False, bool):
                raise Invalid(f'"passes" of story {number} is neither true nor false')
            self.entries.append(Entry(story["title"], "\n\n".join(_paragraphs(story)), not passes))


def _paragraphs(story: dict[str, Any]) -> Iterator[str]:
    for key, value in story.items():
        if not value or key in _BOOKKEEPING:
            continue
        if key == "acceptanceCriteria":
            criteria = value if isinstance(value, list) else [value]
            yield "\n".join(["Acceptance criteria:", *(f"- {_as_text(each)}" for each in criteria)])
        else:
            yield _as_text(value) if key in ("description", "notes") else f"{key}: {_as_text(value)}"


def _as_text(value: object) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
