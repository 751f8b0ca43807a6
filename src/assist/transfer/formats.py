"""Which format a file has, and its entries."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from assist.errors import Usage
from assist.transfer import beads, crontab, markdown, own, taskwarrior, todotxt
from assist.transfer.entry import Entry, Source

READERS: dict[str, Callable[[Source], Iterable[Entry]]] = {
    "taskwarrior": taskwarrior.read,
    "todotxt": todotxt.read,
    "markdown": markdown.read,
    "beads": beads.read,
    "crontab": crontab.read,
    "assist": own.read,
}
_BY_NAME = {
    "markdown": r"\.(md|markdown)$",
    "taskwarrior": r"\.json$",
    "beads": r"(issues|beads)[^/]*\.jsonl$",
    "crontab": r"crontab[^/]*$|\.cron$|/cron(\.d|tabs)/[^/]+$",
    "todotxt": r"(todo|done)[^/]*\.txt$",
}


def format_of(path: str, text: str) -> str:
    if re.match(r'[\s\[]*\{\s*"assist"\s*:', text):  # it says what it is, under any name
        return "assist"
    for name, pattern in _BY_NAME.items():
        if re.search(pattern, path.lower()):
            return name
    raise Usage(f"the file's name does not tell its format; give --format with one of {', '.join(READERS)}")
