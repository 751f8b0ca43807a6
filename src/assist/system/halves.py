"""Shares a long job with a second process."""

from __future__ import annotations

import marshal
from collections.abc import Callable

from assist.hints import TypeVar
from assist.system import files
from assist.system.native import IS_WINDOWS, os

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_halves(work: Callable[[list[Item]], Result], items: list[Item], worthwhile_from: int) -> list[Result]:
    """The results of `work` on the parts of `items`, in order. It must change nothing, and return plain data."""
    if IS_WINDOWS or len(items) < worthwhile_from or (os.cpu_count() or 1) < 2:
        return [work(items)]
    ours, theirs = items[: len(items) // 2], items[len(items) // 2 :]
    reader, writer = os.pipe()
    with open(reader, "rb") as answer:
        try:
            if (helper := os.fork()) == 0:
                try:
                    answer.close()
                    files.write_all(writer, marshal.dumps(work(theirs)))  # type: ignore[arg-type]
                finally:
                    os._exit(0)
        except OSError:
            return [work(items)]
        finally:
            os.close(writer)
        first, data = work(ours), answer.read()
    try:
        os.waitpid(helper, 0)
        return [first, marshal.loads(data)]
    except (EOFError, ChildProcessError):  # it was killed, or our caller ignores SIGCHLD
        return [first, work(theirs)]
