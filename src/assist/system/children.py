"""Commands, each in a session of its own so that a timeout ends all that it started."""

from __future__ import annotations

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from assist.hints import NoReturn
from assist.system import abilities, processes
from assist.system.leases import Lease

_signals: list[int] = []


def hear_exit_codes() -> None:
    """A caller that ignores SIGCHLD hands that down, and every command would then seem to have succeeded."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)


class Child:
    """After `run`, `code` is the exit status as a shell gives it.

    The last `keep` bytes of each stream are in `stdout` and `stderr`. With `streams`, they go to those
    descriptors instead. `stdin` is bytes or a descriptor. It inherits `holds`, so their locks last as long as it does.
    `prepare` runs in the child, just before the command.
    """

    def __init__(
        self,
        argv: Sequence[str],
        folder: str,
        environment: Mapping[str, str],
        *,
        timeout: float | None,
        stdin: bytes | int | None = None,
        merge_stderr: bool = False,
        keep: int = 1 << 16,
        streams: Sequence[int] = (),
        lease: Lease | None = None,
        holds: Sequence[int] = (),
        prepare: Callable[[], None] | None = None,
    ) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.code = 0
        self.timed_out = self.truncated = False
        self._argv = argv
        self._folder = folder
        self._environment = environment
        self._timeout = timeout
        self._stdin = subprocess.DEVNULL if stdin is None else stdin
        self._keep = keep
        self._prepare = prepare
        self._lease = lease
        self._holds = [lease.descriptor, *holds] if lease else holds
        self._streams = [
            *streams,
            *[subprocess.PIPE, subprocess.STDOUT if merge_stderr else subprocess.PIPE][len(streams) :],
        ]

    def start(self) -> None:
        abilities.require_supervisor(f"running {self._argv[0]}")
        hear_exit_codes()
        with contextlib.ExitStack() as opened:
            self._process = subprocess.Popen(
                self._argv,
                cwd=self._folder,
                env=self._environment,
                stdin=self._stdin if isinstance(self._stdin, int) else _readable(self._stdin, opened),
                stdout=self._streams[0],
                stderr=self._streams[1],
                pass_fds=self._holds,
                start_new_session=True,
                preexec_fn=self._prepare,
            )
        self._deadline = float("inf") if self._timeout is None else time.monotonic() + self._timeout
        if self._lease:
            self._lease.add_command(self._process.pid, self._timeout)

    @property
    def pid(self) -> int:
        return self._process.pid

    def end_leftovers(self) -> bool:
        """Ends what the command left running in its group. Says whether there was any."""
        if is_left := processes.signal_group(self.pid, 0) and bool(processes.groups_in(self.pid)):
            processes.end_session(self.pid)
        return is_left

    def run(self) -> Child:
        self.start()
        wait_for([self])
        return self

    def _has_ended(self) -> bool:
        if self._process.poll() is None and time.monotonic() >= self._deadline:
            self.timed_out = True
            processes.end_session(self._process.pid, self._process.poll)
        code = self._process.poll()
        if code is not None and code < 0 and not self.code:
            # Someone killed the shell, and what it was waiting for must not work on.
            processes.end_session(self._process.pid)
        if code is not None:
            self.code = code if code >= 0 else 128 - code
        return code is not None


def wait_for(children: Sequence[Child]) -> None:
    """Waits for the commands, not for their pipes: a daemon that one leaves behind keeps those open."""
    with selectors.DefaultSelector() as pipes, contextlib.ExitStack() as opened:
        for child in children:
            for pipe, kept in ((child._process.stdout, child.stdout), (child._process.stderr, child.stderr)):
                if pipe:
                    pipes.register(opened.enter_context(pipe), selectors.EVENT_READ, (child, kept))
        pipes.register(opened.enter_context(_endings()), selectors.EVENT_READ)
        try:
            while running := [child for child in children if not child._has_ended()]:
                if _signals:
                    raise KeyboardInterrupt
                _pump(pipes, min(60, *(child._deadline - time.monotonic() for child in running)))
        except KeyboardInterrupt:  # their own sessions keep the terminal's signal from them
            for child in children:
                if child._process.poll() is None:
                    processes.end_session(child._process.pid, child._process.poll)
            raise
        for _ in range(32):  # more than a pipe holds
            if not _pump(pipes, 0):
                break


@contextlib.contextmanager
def _endings() -> Iterator[int]:
    """A descriptor that becomes readable when a child ends, so that no time is lost to polling."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    previous = signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    try:
        yield reader
    finally:
        signal.set_wakeup_fd(previous)
        hear_exit_codes()
        os.close(reader)
        os.close(writer)


@contextlib.contextmanager
def ending_them_if_terminated() -> Iterator[None]:
    """Has `wait_for` take TERM as it takes Ctrl-C. Until then it is only noted, so no child starts unknown to it."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: _signals.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
    if _signals:
        raise KeyboardInterrupt


def become(argv: Sequence[str], lease: Lease) -> NoReturn:
    """Replaces this process with the command, so that signals and the exit status are the command's own."""
    lease.add_command(os.getpid())
    os.set_inheritable(lease.descriptor, True)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(argv[0], list(argv))


def _pump(pipes: selectors.BaseSelector, patience: float) -> bool:
    ready = pipes.select(patience)
    for key, _ in ready:
        chunk = os.read(key.fd, 1 << 16)
        if not key.data:
            continue
        child, kept = key.data
        kept += chunk
        if len(kept) > child._keep:
            child.truncated = child.truncated or kept is child.stdout
            del kept[: -child._keep]
        if not chunk:
            pipes.unregister(key.fileobj)
    return bool(ready)


def _readable(data: bytes, opened: contextlib.ExitStack) -> int:
    """All written beforehand, so the command gets it even if it reads late and this process is gone."""
    reader, writer = os.pipe()
    opened.callback(os.close, reader)
    with open(writer, "wb", buffering=0) as pipe:
        os.set_blocking(writer, False)
        if pipe.write(data) == len(data):
            return reader
    import tempfile  # more than a pipe holds

    file = opened.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.write(data)
    file.seek(0)
    return file.fileno()
