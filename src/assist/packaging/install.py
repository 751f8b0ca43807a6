"""Puts the archive and the shims into a folder, or nothing if a file that it did not write is in the way."""

from __future__ import annotations

import os
import shlex

from assist.errors import Invalid, Refused
from assist.packaging import archive, windows
from assist.system import files, paths, program
from assist.system.native import IS_WINDOWS

SHIM_FILES = ("assist", "tasks.sh", "due.sh", "patrol.sh", "handoff-guard.sh")
_SHIM_SIGNATURE = b"#!/bin/sh\n# Written by assist"


def shim(file_name: str, python: str = "python3") -> bytes:
    template = program.resource("packaging/shim.sh").decode()
    if IS_WINDOWS:
        template = windows.for_git_bash(template)
    text = template.replace("name=NAME", f"name={file_name.removesuffix('.sh')}")
    return os.fsencode(text.replace("python=PYTHON", f"python={shlex.quote(python)}"))


def install(folder: str) -> list[str]:
    """The paths written. The shims name this Python, for which the archive is compiled."""
    contents = {f"{folder}/assist.pyz": archive.build()}
    contents.update({f"{folder}/{name}": shim(name, program.interpreter()) for name in SHIM_FILES})
    if IS_WINDOWS:
        contents[f"{folder}/assist.cmd"] = windows.batch_file(program.interpreter())
    # Old scripts beside new ones would work on one book under two sets of rules.
    if foreign := [path for path in contents if not _is_ours(path)]:
        raise Refused(
            *(f"{path} was not written by assist" for path in foreign),
            "nothing was installed; choose another folder or, to switch over: pin the exit codes that its callers "
            "expect in a file `exit-codes` beside it, move it away, and run install again",
        )
    files.make_folder(folder, 0o755)
    for path, content in contents.items():
        files.replace(path, content, 0o755)
    return list(contents)


def _is_ours(path: str) -> bool:
    try:
        return files.read_bytes(path, 64 * files.MIB).startswith(
            (archive.SIGNATURE, _SHIM_SIGNATURE, windows.SIGNATURE)
        )
    except (Invalid, OSError):
        return not paths.is_taken(path)
