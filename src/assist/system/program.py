"""How another program can start this one."""

from __future__ import annotations

import os
import sys

import assist
from assist import bundle
from assist.system import files, paths
from assist.system.native import IS_WINDOWS

# To put before a shell command. Git Bash would turn an argument such as "/api is slow" into a path.
VERBATIM = "MSYS2_ARG_CONV_EXCL='*' " if IS_WINDOWS else ""


def location() -> str:
    """The archive, or the folder that holds the package."""
    return paths.without_links(os.path.dirname(os.path.dirname(assist.__file__)))


def interpreter() -> str:
    return paths.respelled(sys.executable)


def argv() -> list[str]:
    """Needs nothing from the environment, and stays the same across upgrades."""
    entry = location() if os.path.isfile(location()) else f"{location()}/assist/__main__.py"
    return [interpreter(), "-I", "-S", entry]


def quick_argv() -> list[str]:
    """As `argv`, less readable and without `runpy`, which takes as long as Python 3.9's own start."""
    start = "import sys; sys.path.append(sys.argv.pop(1)); from assist.cli.main import main; main()"
    return [interpreter(), "-I", "-S", "-c", start, location()]


def resource(name: str) -> bytes:
    """A file of the package that is not code."""
    return bytes(bundle.members.get(f"assist/{name}") or files.read_bytes(f"{location()}/assist/{name}"))


def outlast_upgrades() -> None:
    """For a process that stays up. An archive is in memory already; a folder's modules may be replaced."""
    if not bundle.members:
        import pkgutil

        for module in pkgutil.walk_packages(assist.__path__, "assist."):
            if IS_WINDOWS or not module.name.startswith("assist.system.windows."):
                __import__(module.name)
