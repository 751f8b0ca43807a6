"""Work that goes on whatever happens to the process that started it."""

from __future__ import annotations

import marshal
import os
from collections.abc import Callable

from assist.hints import Any
from assist.system import children, files, processes


class Detached:
    def __init__(self, answer: int) -> None:
        self._answer = os.fdopen(answer, "rb")

    def result(self) -> Any:
        """Waits for what the work returned. None if it died."""
        with self._answer:
            try:
                return marshal.loads(self._answer.read())
            except EOFError:
                return None

    def has_ended(self, patience: float) -> bool:
        import select

        return bool(select.select([self._answer], [], [], patience)[0])

    def leave(self) -> None:
        self._answer.close()


def detach(work: Callable[[], object]) -> Detached:
    """Runs `work` in a grandchild with a session of its own. The caller must hold no mutex."""
    children.hear_exit_codes()
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            if os.fork() == 0:
                processes.keep_only(writer)
                files.write_all(writer, marshal.dumps(work()))  # type: ignore[arg-type]
                os.close(writer)  # so that nobody waits for this process to be torn down
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    return Detached(reader)
