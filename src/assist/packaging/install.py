"""Puts the archive and the shims into a folder, and leaves alone what it did not write."""

from __future__ import annotations

import os
import shlex
import sys

from assist.errors import Invalid
from assist.packaging import archive
from assist.system import files, paths, program

SHIM_FILES = ("assist", "tasks.sh", "due.sh", "patrol.sh", "handoff-guard.sh")
_SHIM_SIGNATURE = b"#!/bin/sh\n# Written by assist"


def shim(file_name: str, python: str = "python3") -> bytes:
    template = program.resource("packaging/shim.sh").decode()
    text = template.replace("name=NAME", f"name={file_name.removesuffix('.sh')}")
    return os.fsencode(text.replace("python=PYTHON", f"python={shlex.quote(python)}"))


def install(folder: str) -> tuple[list[str], list[str]]:
    """The paths written, and those in the way. The shims name this Python, for which the archive is compiled."""
    contents = {"assist.pyz": archive.build(), **{name: shim(name, sys.executable) for name in SHIM_FILES}}
    written, foreign = [], []
    files.make_folder(folder, 0o755)
    for name, content in contents.items():
        if _is_ours(path := f"{folder}/{name}"):
            files.replace(path, content, 0o755)
            written.append(path)
        else:
            foreign.append(path)
    return written, foreign


def _is_ours(path: str) -> bool:
    try:
        return files.read_bytes(path, 64 * files.MIB).startswith((archive.SIGNATURE, _SHIM_SIGNATURE))
    except (Invalid, OSError):
        return not paths.is_taken(path)
