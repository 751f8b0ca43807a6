"""What the back ends have in common."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from assist.errors import Unreadable, describe
from assist.system import children, files
from assist.text import fold, last_lines, shell_words
from assist.timer.script import TickScript

_PATIENCE = 30


class Backend:
    name = ""
    needs = ""

    def __init__(self, script: TickScript) -> None:
        self.script = script

    def is_available(self) -> bool:
        raise NotImplementedError

    def is_installed(self) -> bool:
        """Raises if that cannot be told."""
        raise NotImplementedError

    def render(self, seconds: int) -> dict[str, bytes]:
        """Each place to write, with its content. Refuses what the back end cannot express."""
        raise NotImplementedError

    def install(self, rendered: Mapping[str, bytes]) -> None:
        raise NotImplementedError

    def remove(self) -> None:
        raise NotImplementedError

    def problems(self) -> list[str]:
        """Why the installed timer does not tick, each with its fix. Raises if that cannot be told."""
        raise NotImplementedError

    def warnings(self, needed: Iterable[str]) -> list[str]:
        """What may keep the timer from its work, for which it needs those paths."""
        return []


def ask(*argv: str, stdin: bytes | None = None) -> children.Child:
    """Runs one of the machine's tools, in the language in which we know its answers."""
    environment = {**os.environ, "LC_ALL": "C"}
    environment.pop("CRONTAB_NOHEADER", None)  # with it, Debian's header would be copied into the crontab
    try:
        return children.Child(argv, "/", environment, timeout=_PATIENCE, stdin=stdin, keep=16 * files.MIB).run()
    except OSError as error:
        raise Unreadable(f"`{argv[0]}` cannot be run ({describe(error)}); put it on PATH") from None


def succeeds(*argv: str) -> bool:
    try:
        return ask(*argv).code == 0
    except Unreadable:
        return False


def require(*argv: str, fix: str, stdin: bytes | None = None) -> None:
    if (child := ask(*argv, stdin=stdin)).code:
        raise Unreadable(f"`{shell_words(*argv)}` failed ({complaint(child)}); {fix}")


def comes_true(condition: Callable[[], bool], patience: float) -> bool:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.05)
    return True


def complaint(child: children.Child) -> str:
    if child.timed_out:
        return f"no answer in {_PATIENCE}s"
    return fold(last_lines(bytes(child.stderr), 500)) or f"exit {child.code}"


@contextlib.contextmanager
def written(contents: Mapping[str, bytes]) -> Iterator[None]:
    """Writes the files, and puts back what was there if the block fails."""
    with contextlib.ExitStack() as undo:
        for path, content in contents.items():
            if os.path.exists(path):
                undo.callback(files.replace, path, files.read_bytes(path))
            else:
                undo.callback(files.remove, path)
            files.replace(path, content)
        yield
        undo.pop_all()
