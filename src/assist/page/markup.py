"""HTML in which every string is text, unless `tag` made it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from html import escape

from assist.hints import TypeVar
from assist.text import clip

Entry = TypeVar("Entry")

LONGEST_TEXT = 700


class Html(str):
    """Markup, as opposed to text."""


def join(*parts: str) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part, quote=False) for part in parts))


def tag(selector: str, *children: str, **attributes: str) -> Html:
    """`tag("p.note", text)` is `<p class="note">text</p>`."""
    name, *classes = selector.split(".")
    attributes["class"] = " ".join(classes)
    spelled = "".join(f' {key.replace("_", "-")}="{escape(value)}"' for key, value in attributes.items() if value)
    return Html(f"<{name}{spelled}>{join(*children)}</{name}>")


def title(text: str) -> Html:
    """Isolated, so that a direction mark in it cannot turn our words round."""
    return tag("bdi.title", clip(text, 200))


def paragraph(text: str) -> str:
    """Nothing if there is no text."""
    return tag("p.text", clip(text, LONGEST_TEXT)) if text else ""


def command(text: str) -> Html:
    return tag("code.command", text)


def more(count: int, see: str) -> str:
    return tag("p.more", f"and {count:,} more: ", command(see)) if count > 0 else ""


def section(name: str, count: int, *body: str) -> Html:
    heading = tag("h2", name, " ", tag("span.count", f"{count:,}") if count else "")
    return tag("section", heading, tag("div.card", *body), id=name.lower().replace(" ", "-"))


def listing(name: str, entries: Sequence[Entry], row: Callable[[Entry], str], most: int, see: str) -> str:
    """A section with the first entries, or nothing if there are none. The command `see` shows them all."""
    if not entries:
        return ""
    return section(name, len(entries), tag("ul", *map(row, entries[:most])), more(len(entries) - most, see))
