"""This process's own input and output, on Windows."""

from __future__ import annotations

import msvcrt
import os
import sys

from assist.system.windows import kernel

assert sys.platform == "win32"

_WITH_ESCAPE_SEQUENCES = 7


def prepare() -> None:
    if not os.environ.get("HOME"):  # Git Bash sets it, and cmd does not
        os.environ["HOME"] = os.environ.get("USERPROFILE", "")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(newline="\n")  # type: ignore[union-attr]
    if sys.stdout.isatty():
        try:
            kernel.set_console_mode(msvcrt.get_osfhandle(sys.stdout.fileno()), _WITH_ESCAPE_SEQUENCES)
        except OSError:
            os.environ["NO_COLOR"] = "1"


def read_what_comes(limit: int, patience: float) -> bytes:
    """A thread reads, since there is no `select` on pipes."""
    import queue
    import threading

    data, pieces = bytearray(), queue.Queue[bytes](1)

    def read() -> None:
        try:
            while piece := os.read(sys.stdin.fileno(), 1 << 16):
                pieces.put(piece)
        except OSError:
            pass  # what came is all there is
        pieces.put(b"")

    if sys.stdin.isatty():
        return b""
    threading.Thread(target=read, daemon=True).start()
    try:
        while len(data) <= limit and (piece := pieces.get(timeout=patience)):
            data += piece
    except queue.Empty:
        pass
    return bytes(data)
