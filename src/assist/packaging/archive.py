"""`assist.pyz`: the same bytes from the same sources and the same Python."""

from __future__ import annotations

import importlib.resources
import importlib.util
import io
import marshal
import zipfile
from collections.abc import Iterator
from types import CodeType

from assist import bundle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.resources.abc import Traversable
SIGNATURE = b"#!/usr/bin/env python3\n# assist\n"
_SUFFIXES = (".py", ".css", ".sh", ".md")
_BEFORE_THE_BUNDLE = ("__main__.py", "assist/__init__.py", "assist/bundle.py")
_UNIX = 3
_UNCHECKED_HASH = (1).to_bytes(4, "little")


def build() -> bytes:
    package = sources()
    compiled = {
        name: marshal.dumps(_code(name, data)) if name.endswith(".py") else data
        for name, data in package.items()
        if not name.endswith(".md")  # every start reads this member
    }
    members = {name: package[name if "/" in name else f"assist/{name}"] for name in _BEFORE_THE_BUNDLE}
    members.update({bundle.COMPILED: bundle.packed(compiled), bundle.SOURCES: bundle.packed(package)})
    # A zip has no __pycache__. Another Python than this one falls back to the source beside it.
    members.update({f"{name}c": _compiled(name, members[name]) for name in _BEFORE_THE_BUNDLE})
    archive = io.BytesIO(SIGNATURE)
    archive.seek(0, io.SEEK_END)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_STORED) as zipped:  # zlib can be missing
        for name in sorted(members):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = _UNIX, 0o644 << 16
            zipped.writestr(entry, members[name])
    return archive.getvalue()


def sources() -> dict[str, bytes]:
    """Every file of the package, from the archive or the folder that is running."""
    if bundle.members:
        return {name: bytes(data) for name, data in sorted(bundle.unpacked(bundle.SOURCES).items())}
    return dict(sorted(_files_in(importlib.resources.files("assist"), "assist")))


def _files_in(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _files_in(entry, f"{prefix}/{entry.name}")
        elif entry.name.endswith(_SUFFIXES) and entry.name[0] != ".":
            yield f"{prefix}/{entry.name}", entry.read_bytes()


def _code(name: str, source: bytes) -> CodeType:
    return compile(source, name, "exec", dont_inherit=True, optimize=2)


def _compiled(name: str, source: bytes) -> bytes:
    header = importlib.util.MAGIC_NUMBER + _UNCHECKED_HASH + importlib.util.source_hash(source)
    return header + marshal.dumps(_code(name, source))
