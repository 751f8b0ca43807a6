"""The memory and alarm clock of AI coding agents."""

import sys

__version__ = "0.2.0"

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("assist needs Python 3.9 or newer; ASSIST_PYTHON picks the interpreter for the shims")

if hasattr(__spec__.loader, "archive"):
    from assist import bundle

    bundle.load()
