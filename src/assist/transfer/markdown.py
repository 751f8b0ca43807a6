"""A Markdown checklist."""

from __future__ import annotations

import re
from collections.abc import Iterator

from assist.checklist import Checklist
from assist.errors import Invalid
from assist.text import counted, without_colours
from assist.timing.instants import to_text
from assist.transfer.entry import Entry, Source, origin_of

# Under an item, a quotation with no box is a part of its notes, and stays as it is.
_QUOTING = re.compile(r"^(?:> ?)+|^([ \t]+)(?:> ?)+(?=.*\[.?\] )", re.MULTILINE)


def read(source: Source) -> Iterator[Entry]:
    source.text = _QUOTING.sub(r"\1", without_colours(source.text))
    items = Checklist(source.text, nested_too=True).items
    if source.text.strip() and not items:
        raise Invalid("it has no item; write one task a line, like `- [ ] Write the parser`")
    boxed = {item.line for item in items}
    if plain := [
        number for number, line in source.lines() if number not in boxed and re.match(r"[-*+] +[^\s*-]", line)
    ]:
        source.warnings.append(f"left out {counted(len(plain), 'list line')} with no task, from line {plain[0]} on")
    for item in items:
        part_of = item.parent.title if item.parent else ""
        # Two lists may well both say "Write the tests", so the path is a part of what an item is.
        origin = origin_of("markdown", f"{source.path} {item.title}", f"{item.heading} {part_of}", item.is_open)
        entry = Entry(item.line, origin)
        entry.fields["title"] = item.title
        if not item.is_open:
            entry.close("dropped" if item.mark in "~-" else "finished", to_text(source.now))
        entry.add_note(source.now, "markdown", item.notes)
        entry.leftovers = {name: text for name, text in (("heading", item.heading), ("part of", part_of)) if text}
        yield entry
