"""Work that goes on whatever happens to the process that started it."""

from __future__ import annotations

import gc
import marshal
import os
import sys

from assist.errors import AssistError, describe, outcome_of
from assist.system import children, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Detached:
    """Runs `work` in a grandchild with a session of its own. The caller must hold no mutex."""

    def __init__(self, work: Callable[[], object]) -> None:
        load_all_modules()
        children.hear_exit_codes()
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                os.setsid()
                if os.fork() == 0:
                    _serve(work, writer)
            finally:
                os._exit(0)
        os.close(writer)
        os.waitpid(child, 0)
        self._answer = os.fdopen(reader, "rb")

    def result(self) -> Any:
        """Waits for what `work` returned, or raises what it raised. None if it was killed."""
        with self._answer:
            try:
                outcome, value = marshal.loads(self._answer.read())
            except EOFError:
                return None
        if outcome == "ok":
            return value
        error = AssistError(value)
        error.outcome = outcome
        raise error

    def leave(self) -> None:
        self._answer.close()


def load_all_modules() -> None:
    """Lets a long-lived process outlast an upgrade: an import from a replaced archive would fail."""
    import importlib
    import pkgutil

    for module in pkgutil.walk_packages(sys.modules["assist"].__path__, "assist."):
        if module.name != "assist.__main__":
            importlib.import_module(module.name)


def _serve(work: Callable[[], object], writer: int) -> None:
    # Whoever waits for the starter's output to end must not wait for us.
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nothing, standard)
    gc.freeze()  # no inherited file object may close a number that has been given out anew
    os.closerange(3, writer)
    os.closerange(writer + 1, 1024)
    try:
        answer: tuple[str, Any] = ("ok", work())
    except Exception as error:
        answer = (outcome_of(error), describe(error))
    files.write_all(writer, marshal.dumps(answer))
