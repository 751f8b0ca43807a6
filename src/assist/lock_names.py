"""The names of the files in `locks/`, without their endings. Every disk can hold them, and tell them apart.

A plain owner is its own name. Any other gets a checksum, and is named inside its file.
"""

from __future__ import annotations

import re

from assist.system import paths

_ESCAPES = (("%", "%25"), ("/", "%2F"), (".", "%2E"))


def of(owner: str) -> str:
    name = literal(owner)
    if owner == owner.upper().lower() and paths.is_portable(name):
        return name
    from binascii import crc32

    return f"{re.sub('[^a-z0-9]+', '-', owner.lower())[:40]}+{crc32(owner.encode(errors='replace')):08x}"


def literal(owner: str) -> str:
    """As 0.1.0 named every lock."""
    for character, escape in _ESCAPES:
        owner = owner.replace(character, escape)
    return owner


def owner_in(name: str) -> str:
    """The inverse of `literal`."""
    for character, escape in reversed(_ESCAPES):
        name = name.replace(escape, character)
    return name
