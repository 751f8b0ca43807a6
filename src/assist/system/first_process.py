"""The duties of a container's first process: it inherits every orphan, and gets only the signals that it asks for."""

from __future__ import annotations

import os
import signal


def step_aside() -> None:
    """Returns in an ordinary process. A first process stays behind to reap, and ends when that one does."""
    if os.getpid() != 1:
        return
    awaited = {signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    worker = os.fork()
    if worker == 0:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
        return
    while True:
        if signal.sigwait(awaited) != signal.SIGCHLD:
            os.kill(worker, signal.SIGTERM)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == worker:
                code = os.waitstatus_to_exitcode(ended[1])
                os._exit(code if code >= 0 else 128 - code)
