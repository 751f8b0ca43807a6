"""How another program can start this one."""

from __future__ import annotations

import os
import sys

import assist


def location() -> str:
    """The archive, or the folder that holds the package."""
    return os.path.realpath(os.path.dirname(os.path.dirname(assist.__file__)))


def argv() -> list[str]:
    """Needs nothing from the environment, and stays the same across upgrades."""
    entry = location() if os.path.isfile(location()) else f"{location()}/assist/__main__.py"
    return [sys.executable, "-I", "-S", entry]


def quick_argv() -> list[str]:
    """As `argv`, less readable and without `runpy`, which takes as long as Python 3.9's own start."""
    start = "import sys; sys.path.append(sys.argv.pop(1)); from assist.cli.main import main; main()"
    return [sys.executable, "-I", "-S", "-c", start, location()]
