"""Tells apart, on a page as people have left it, our lines, ticks, new tasks and everything else."""

from __future__ import annotations

import re

from assist.errors import Invalid
from assist.system.files import MIB
from assist.text import with_newlines
from assist.wiki import markup
from assist.wiki.identity import Stamp
from assist.wiki.snapshot import PAGE_LIMIT

_STAMP = re.compile(r"<!-- assist ([0-9]{1,12})-([0-9a-f]{8}) -->")
_TASK_ID = re.compile(r"· `([0-9a-fA-F]{8,40})`")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")


class Line:
    """`text` has no bullet, box or mark. A line `is_intact` if that text is as we wrote it."""

    __slots__ = ("has_box", "is_intact", "is_marked", "is_ticked", "occurrence", "raw", "task_id", "text", "under")

    def __init__(self, page: str, raw: str, is_code: bool = False) -> None:
        self.raw = raw
        self.under = ""  # the task that it is indented under
        box, text = markup.without_lead(" ".join(raw.split()))
        mark = markup.MARK.search(text)
        before, after = (text[: mark.start()].rstrip(), text[mark.end() :]) if mark else (text, "")
        self.text = before + markup.MARK.sub("", after) if after else before
        self.occurrence = (mark and mark[2]) or ""
        self.is_marked = mark is not None
        self.is_intact = bool(mark and not after and mark[1] == markup.checksum(page, before, self.occurrence))
        self.has_box = box is not None and (self.is_marked or not is_code)
        self.is_ticked = self.has_box and bool(box)
        # The last one, as a title may hold what looks like one.
        ids = _TASK_ID.findall(before) if self.has_box or mark else []
        self.task_id: str = ids[-1].lower() if ids else ""

    @property
    def is_completion(self) -> bool:
        return self.is_ticked and bool(self.task_id)

    @property
    def is_new_task(self) -> bool:
        return self.has_box and bool(self.text) and not (self.is_ticked or self.is_marked or self.task_id)

    @property
    def indent(self) -> int:
        return len(self.raw) - len(self.raw.lstrip())


class Page:
    def __init__(self, name: str, text: str | None) -> None:
        if text is None:
            raise Invalid(f"the wiki's {name} is no plain file, or is over {PAGE_LIMIT // MIB} MiB; mend or delete it")
        if "\0" in text:
            raise Invalid(f"the wiki's {name} holds NUL bytes; save it as UTF-8, or delete it")
        self.name = name
        self.text = with_newlines(text)
        self.stamp: Stamp | None = max(((int(number), nonce) for number, nonce in _STAMP.findall(text)), default=None)
        self.lines: list[Line] = []
        fence, task = "", None
        for raw in _STAMP.sub("", self.text).split("\n"):
            self.lines.append(line := Line(name, raw, is_code=bool(fence)))
            if edge := _FENCE.match(raw.lstrip()):
                if not fence:
                    fence = edge[0]
                elif edge[0].startswith(fence):  # only one of the same kind, and as long, closes a block of code
                    fence = ""
            if line.task_id:
                task = line
            elif task and line.text and line.indent > task.indent and not (fence or edge):
                line.under = task.task_id
            else:
                task = None


def stamp_line(stamp: Stamp) -> str:
    return f"<!-- assist {stamp[0]}-{stamp[1]} -->"
