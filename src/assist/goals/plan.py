"""`--plan`: the open items of a Markdown checklist, or the open stories of a `prd.json`."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterator

from assist import checklist
from assist.book.values import checked_text
from assist.errors import Invalid, cause_of
from assist.goals.goal import PlannedStep
from assist.hints import Any
from assist.system import files, paths

MOST_STEPS = 1000

Entry = tuple[str, str, bool, "int | None"]  # title, notes, whether it is open, and its group


def read(typed: str, side_by_side: bool) -> list[PlannedStep]:
    path = paths.absolute(typed)
    try:
        text = files.read_text(path)
        if "\0" in text:
            raise Invalid("it holds NUL bytes; save it as UTF-8")
        is_json = path.lower().endswith(".json") or text.lstrip().startswith("{")
        entries = list(_stories(text) if is_json else _items(text, side_by_side))
        if not entries:
            raise Invalid("it has no item; write one step a line, like `- [ ] Write the parser`")
        steps = list(_open_steps(entries))
        if len(steps) > MOST_STEPS:
            raise Invalid(f"it has {len(steps)} open items, and a plan may have {MOST_STEPS}; split it")
    except (Invalid, OSError) as error:
        raise Invalid(f"{path}: {cause_of(error)}") from None
    return steps


def _open_steps(entries: list[Entry]) -> Iterator[PlannedStep]:
    """An item is known by its title and by how many before it have that title, ticked or not."""
    seen: Counter[str] = Counter()
    for typed, notes, is_open, group in entries:
        title = checked_text(typed)
        seen[title] += 1
        if is_open:
            key = hashlib.sha256(f"{seen[title]} {' '.join(title.split())}".encode()).hexdigest()[:12]
            yield PlannedStep(title=title, notes=notes, key=key, group=group)


def _items(text: str, side_by_side: bool) -> Iterator[Entry]:
    return (
        (item.title, item.notes, item.is_open, item.section if side_by_side else None) for item in checklist.items(text)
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
        yield story["title"], _story_notes(story), not passes, None


def _story_notes(story: dict[str, Any]) -> str:
    criteria = story.get("acceptanceCriteria") or []
    listed = [f"- {each}" for each in (criteria if isinstance(criteria, list) else [criteria])]
    parts = [
        story.get("description"),
        "\n".join(["Acceptance criteria:", *listed]) if listed else "",
        story.get("notes"),
    ]
    return "\n\n".join(str(part).strip() for part in parts if part)
