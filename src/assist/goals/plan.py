"""`--plan`: the open items of a Markdown checklist, or the open stories of a `prd.json`."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterator

from assist.book.values import checked_text
from assist.checklist import Checklist
from assist.errors import Invalid, cause_of
from assist.goals.goal import Goal, PlannedStep
from assist.goals.steps import Steps, plan_key
from assist.hints import Any
from assist.system import files, paths
from assist.text import clip, counted, printable, quote

MOST_STEPS = 1000
_LONGEST_PROSE = 8000
_MOST_NAMED = 5


class Entry:
    """An item or a story. The entries of a `group` are independent."""

    def __init__(self, title: str, notes: str, is_open: bool, heading: str = "", group: int | None = None) -> None:
        self.title = checked_text(title)
        self.notes = notes
        self.is_open = is_open
        self.heading = heading
        self.group = group


class Plan:
    def __init__(self, typed_path: str, side_by_side: bool) -> None:
        path = paths.absolute(typed_path)
        self._prose = ""
        self._doubtful_lines: list[int] = []
        try:
            self._entries = _by_key(self._read(path, side_by_side))
            if not self._entries:
                raise Invalid("it has no item; write one step a line, like `- [ ] Write the parser`")
            if (count := sum(entry.is_open for entry in self._entries.values())) > MOST_STEPS:
                raise Invalid(f"it has {count} open items, and a plan may have {MOST_STEPS}; split it")
        except (Invalid, OSError) as error:
            raise Invalid(f"{path}: {cause_of(error)}") from None

    def give_to(self, goal: Goal, steps: Steps) -> list[str]:
        """Plans a step for each open item that has none. Returns what the person should know."""
        taken = {plan_key(step): step for step in steps.all}
        open_items = {key: entry for key, entry in self._entries.items() if entry.is_open}
        new = {key: entry for key, entry in open_items.items() if key not in taken}
        goal.planned += [
            PlannedStep(title=entry.title, notes=entry.notes, key=key, group=entry.group) for key, entry in new.items()
        ]
        goal.plan_headings.update((key, clip(entry.heading, 200)) for key, entry in open_items.items() if entry.heading)
        goal.plan_prose = self._prose
        ticked = [
            step for key, step in taken.items() if step.is_open and key in self._entries and key not in open_items
        ]
        return [
            _summary(len(new), len(open_items) - len(new)),
            *(
                f"{quote(step.title)} is ticked in the plan but still open; `assist tasks close {step.id}` ends it"
                for step in ticked
            ),
            *_left_out(self._doubtful_lines),
        ]

    def _read(self, path: str, side_by_side: bool) -> list[Entry]:
        text = files.read_text(path)
        if "\0" in text:
            raise Invalid("it holds NUL bytes; save it as UTF-8")
        if path.lower().endswith(".json") or text.lstrip().startswith("{"):
            return list(_stories(text))
        checklist = Checklist(text)
        self._prose = _as_text(checklist.prose)
        # To some people `[~]` means given up, and to others begun.
        self._doubtful_lines = sorted(
            [*checklist.passed_over, *(each.line for each in checklist.items if each.mark == "~")]
        )
        return [
            Entry(item.title, item.notes, item.is_open, item.heading, item.section if side_by_side else None)
            for item in checklist.items
        ]


def _by_key(entries: list[Entry]) -> dict[str, Entry]:
    """An item is known by its title and by how many before it have that title, ticked or not."""
    seen: Counter[str] = Counter()
    found = {}
    for entry in entries:
        seen[entry.title] += 1
        name = f"{seen[entry.title]} {' '.join(entry.title.split())}"
        found[hashlib.sha256(name.encode()).hexdigest()[:12]] = entry
    return found


def _as_text(prose: list[str]) -> str:
    """Empty if there are only headings, since each step is told its own."""
    lines = [line for line in prose if line.strip()]
    return "" if all(line.startswith("#") for line in lines) else clip(printable("\n".join(lines)), _LONGEST_PROSE)


def _summary(new: int, old: int) -> str:
    if not new:
        return "the plan has no open item that is not a step already"
    if not old:
        return f"the plan gives {counted(new, 'step')}, one for each open item"
    return f"the plan adds {counted(new, 'step')} at the end; those that it gave before keep their order and notes"


def _left_out(lines: list[int]) -> Iterator[str]:
    if lines:
        numbers = ", ".join(map(str, lines[:_MOST_NAMED])) + (" and more" if len(lines) > _MOST_NAMED else "")
        yield (
            f"the plan gives no step for line {numbers}, since [~] means given up, and a box in a code block or a "
            "quotation is no item"
        )


def _stories(text: str) -> Iterator[Entry]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"it is not valid JSON ({error})") from None
    stories = document.get("userStories") if isinstance(document, dict) else None
    if not isinstance(stories, list):
        raise Invalid('it has no list "userStories"')
    for number, story in enumerate(stories, 1):
        if not (isinstance(story, dict) and isinstance(story.get("title"), str) and story["title"].strip()):
            raise Invalid(f'story {number} has no "title"')
        if not isinstance(passes := story.get("passes") or False, bool):
            raise Invalid(f'"passes" of story {number} is neither true nor false')
        yield Entry(story["title"], _story_notes(story), not passes)


def _story_notes(story: dict[str, Any]) -> str:
    criteria = story.get("acceptanceCriteria") or []
    listed = [f"- {each}" for each in (criteria if isinstance(criteria, list) else [criteria])]
    parts = [
        story.get("description"),
        "\n".join(["Acceptance criteria:", *listed]) if listed else "",
        story.get("notes"),
    ]
    return "\n\n".join(str(part).strip() for part in parts if part)
