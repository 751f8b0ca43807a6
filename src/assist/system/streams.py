"""This process's own input, output and end."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

if sys.platform == "win32":
    from assist.system.windows import streams as windows

exit_now = os._exit


def ensure_utf8() -> None:
    """Starts again in Python's UTF-8 mode unless paths and arguments are UTF-8 already.

    A flag does that, and not a variable, so that the commands that we start get the caller's own locale.
    """
    if sys.getfilesystemencoding() == "utf-8" or "utf8" in sys._xoptions:
        return
    words: Sequence[str | bytes]
    try:
        with open("/proc/self/cmdline", "rb") as given:  # Big5 does not give back all the bytes that it decoded
            words = given.read().split(b"\0")[1:-1]
    except OSError:
        words = getattr(sys, "orig_argv", [])[1:]
    if words:
        os.execv(sys.executable, (sys.executable, "-X", "utf8", *words))


def prepare() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller; the next file opened must not get its number
            setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    if sys.platform == "win32":
        windows.prepare()


def terminal_size() -> tuple[int, int]:
    """Columns and lines, or zeros."""
    try:
        return os.get_terminal_size(sys.stdout.fileno())
    except OSError:
        return 0, 0


def read_text(limit: int) -> str:
    """All of stdin, or one byte more than `limit`. Bytes that are not text are kept, as in an argument."""
    return sys.stdin.buffer.read(limit + 1).decode("utf-8-sig", "surrogateescape")


def read_what_comes(limit: int, patience: float) -> bytes:
    """Nobody waits for a terminal, or for long for a pipe that is left open."""
    if sys.platform == "win32":
        return windows.read_what_comes(limit, patience)
    import select

    data = bytearray()
    try:
        while not sys.stdin.isatty() and select.select([sys.stdin], [], [], patience)[0]:
            if not (piece := os.read(sys.stdin.fileno(), 1 << 16)) or len(data) > limit:
                break
            data += piece
    except OSError:
        pass  # what came is all there is
    return bytes(data)
