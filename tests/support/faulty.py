"""`faulty.py ARCHIVE MODE N LOG ARGS...` runs assist, and fails or crashes at its Nth write, fsync or rename.

The mode `kill` is for long commands. It leaves out the points at which a crash leaves what one at another point does.
"""

import errno
import mmap
import os
import signal
import sys

archive, mode, target, log_path, *sys.argv[1:] = sys.argv[1:]
open(log_path, "w").close()
calls = mmap.mmap(-1, 1)  # shared with the supervisors that assist forks


def sabotage(name):
    real = getattr(os, name)

    def call(*args):
        calls[0] = min(calls[0] + 1, 255)
        is_target = calls[0] == int(target)
        with open(log_path, "a") as log:
            log.write(f"{name}{' FAULT' * is_target}\n")
        if not is_target:
            return real(*args)
        if mode == "kill" and name == "replace":
            real(*args)
        if name == "write":
            real(args[0], args[1][: len(args[1]) // 2])
        if mode != "fail":
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    setattr(os, name, call)


for name in ("write", "replace") if mode == "kill" else ("write", "fsync", "replace"):
    sabotage(name)
sys.path.append(archive)
from assist.cli.main import main  # noqa: E402

main()
