"""The Markdown that we write.

Each line of ours ends in a mark, a comment with a checksum of its text. So any line without one that fits is a
person's, wherever it was moved to and whichever edition of the page they were editing.
"""

from __future__ import annotations

import re
from binascii import crc32
from functools import lru_cache

from assist.text import clip, fold

# No title can pass for one: its spaces would fall between code spans.
MARK = re.compile(r"<!-- ([0-9a-f]{8})(?: ([0-9a-f.]{1,32}))? -->")

_LONGEST_TEXT = 240
_SIGNS = ("-", "+", "&", "/", "=")  # harmless between words; at the start, some are bullets
_LEAD = re.compile(r"(?:(?:[-*+•]|[0-9]{1,9}[.)])(?: |(?=\[)))?(?:\[ ?([xX✓✔]?) ?\](?![(\[:]) ?)?")
_LETTERS = r"[^\x00-/:-@\[-`{-\x7f]"  # anything but ASCII's punctuation
_PLAIN_WORD = re.compile(
    r"(?![0-9]+[.)]$)"  # would begin a numbered list
    r"(?!.*?[0-9a-f]{7})"  # forges link a commit
    rf"[(\"']?{_LETTERS}+(?:['-](?![0-9]){_LETTERS}+)*[)\"']?[,.:;?!]?"
)


def literal(text: str) -> str:
    """Words that a forge might act on go into code spans: it links @names and #1 even after a backslash."""
    first, *rest = clip(fold(text), _LONGEST_TEXT).split() or [""]
    return " ".join([_code(first) if first in _SIGNS else _word(first), *map(_word, rest)])


def plain(markdown: str) -> str:
    """The inverse of `literal`."""
    return re.sub(r"(?<!\S)(?:`([^` ]+)`|(``+) (\S+) \2)(?!\S)", lambda span: span[1] or span[3], markdown)


def marked(page: str, text: str, lead: str = "", occurrence: str = "") -> str:
    mark = f"{checksum(page, text, occurrence)} {occurrence}".rstrip()
    return f"{lead}{text} <!-- {mark} -->"


def checksum(*parts: str) -> str:
    return f"{crc32(' '.join(parts).encode(errors='replace')):08x}"


def without_lead(line: str) -> tuple[str | None, str]:
    """What is in the line's box, or None if it has none, and the text after its bullet and box."""
    lead = _LEAD.match(line)
    assert lead
    return lead[1], line[lead.end() :]


@lru_cache(maxsize=4096)
def _word(word: str) -> str:
    return word if not word or word in _SIGNS or _PLAIN_WORD.fullmatch(word) else _code(word)


def _code(word: str) -> str:
    if "`" not in word:
        return f"`{word}`"
    fence = "`" * (max(map(len, re.findall("`+", word))) + 1)
    return f"{fence} {word} {fence}"
