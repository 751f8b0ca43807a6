"""A `# comment` after a value is part of that value. This finds those that would change its meaning."""

from __future__ import annotations

import re
from collections.abc import Mapping

from assist.book.task import FIELDS, LATER_KEYS, Task, clean
from assist.system import paths

_ANY = r"(^|\s)#"
_SET_APART = r"\s#(\s|#|$)|(\s\s|\t)#"  # unlike that of `fix #12`
# The keys whose values would be read with the comment in them. Free text has no meaning to change.
_SIGNS = {"trigger": _SET_APART, "repo": _SET_APART, "goal": _ANY, "command": r"^#"}
_ADVICE = "a # comment needs a line of its own"


def problems(given: Mapping[str, str], task: Task, literal: str) -> list[str]:
    """`given` has the text of a file's values, and `task` what could be made of them."""
    found = []
    for key, text in given.items():
        if "#" not in text:
            continue
        if not getattr(task, key) and re.search(_ANY, text):
            found.append(f"{key}: {_ADVICE}")
        elif task.is_open and _seems_commented(key, text) and key not in literal.split():
            found.append(f"{key}: {_ADVICE}; if the # is part of the value, add the line literal={key}")
    return found


def literal_keys(task: Task) -> str:
    """What `literal` must say for the task to be read as it is."""
    return " ".join(
        key for key, sign in _SIGNS.items() if "#" in (text := getattr(task, key)) and re.search(sign, text)
    )


def warnings(task_id: str, hand_added: Mapping[str, str]) -> list[str]:
    """No value of a later key makes a file damaged, but one that only a comment spoils is not dropped in silence."""
    return [
        f"task {task_id}: its {key} does not count, since {_ADVICE}"
        for key, text in hand_added.items()
        if "#" in text and key in LATER_KEYS and FIELDS[key].spell and clean({key: text}, None, "UTC")[1]
        if clean({key: text.partition("#")[0]}, None, "UTC")[0].get(key)
    ]


def _seems_commented(key: str, text: str) -> bool:
    return key in _SIGNS and bool(re.search(_SIGNS[key], text)) and not (key == "repo" and paths.is_folder(text))
