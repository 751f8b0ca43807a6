"""A process of its own that reads a command's output, so that the command can print whatever becomes of its starter.

The starter tells it, a line each, the command's process id and then its exit code. The listener holds a mutex on a
file of the caller's for as long as it lives, so a later process can wait for it.
"""

from __future__ import annotations

import contextlib
import os
import select
from collections.abc import Callable, Iterator

from assist.system import children, files, processes
from assist.system.mutex import try_lock

_LAST_READS = 64  # more than a pipe holds; a daemon that the command left behind may print for ever


class Output:
    """The listener's side. `code` is None until the starter has told it, and stays so if the starter was killed."""

    def __init__(self, stdout: int, stderr: int, news: int) -> None:
        self._is_stderr = {stdout: False, stderr: True}
        self._news: int | None = news
        self._pid = 0
        self.code: int | None = None

    def pieces(self, patience: float) -> Iterator[tuple[bytes, bool]]:
        """What is printed, and whether on stderr. After `patience` seconds of silence comes an empty piece."""
        while self._news is not None or (self._is_stderr and self.code is None and self._may_print()):
            ready = select.select([*self._is_stderr, *filter(None, [self._news])], [], [], patience)[0]
            if self._news in ready:
                self._hear()
            yield from self._read(ready) or [(b"", False)]
        for _ in range(_LAST_READS):
            if not (ready := select.select(list(self._is_stderr), [], [], 0)[0]):
                break
            yield from self._read(ready)

    def end_command(self) -> None:
        if self._pid:
            processes.end_session(self._pid)

    def _may_print(self) -> bool:
        return not self._pid or processes.signal_group(self._pid, 0) or bool(processes.groups_in(self._pid))

    def _read(self, ready: list[int]) -> list[tuple[bytes, bool]]:
        pieces = []
        for pipe in filter(self._is_stderr.__contains__, ready):
            pieces.append((data := os.read(pipe, 1 << 16), self._is_stderr[pipe]))
            if not data:
                del self._is_stderr[pipe]
        return pieces

    def _hear(self) -> None:
        numbers = list(map(int, os.read(self._news or 0, 64).split(b"\n")[:-1]))  # half a number is another process
        if numbers and not self._pid:
            self._pid = numbers.pop(0)
        elif not numbers:
            self._news = None
        if numbers:
            self.code, self._news = numbers[0], None


class Listener:
    """The starter's side, as a `with` block whose end waits for the listener. The command gets `streams`."""

    def __init__(self, listen: Callable[[Output], None], guard: str) -> None:
        self._listen = listen
        self._guard = guard

    def __enter__(self) -> Listener:
        children.hear_exit_codes()
        try_lock(guard := files.create(self._guard, os.O_RDONLY))
        (stdout, out), (stderr, err), (news, self._news) = os.pipe(), os.pipe(), os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                os.setsid()
                processes.keep_only(stdout, stderr, news, guard)
                self._listen(Output(stdout, stderr, news))
            finally:
                os._exit(0)
        for theirs in (stdout, stderr, news, guard):
            os.close(theirs)
        self.streams: list[int] = [out, err]
        return self

    def tell(self, number: int) -> None:
        self._close_streams()
        with contextlib.suppress(OSError):  # it was killed; what it had written down is all that is known
            files.write_all(self._news, b"%d\n" % number)

    def __exit__(self, *exception: object) -> None:
        self._close_streams()
        os.close(self._news)
        os.waitpid(self._pid, 0)

    def _close_streams(self) -> None:
        while self.streams:
            os.close(self.streams.pop())
