"""What `install` writes differently on Windows."""

from __future__ import annotations

import os

from assist.system import paths

SIGNATURE = b"@echo off\nrem Written by assist"

_BATCH_FILE = """.
setlocal
if not defined ASSIST_PYTHON set "ASSIST_PYTHON={python}"
"%ASSIST_PYTHON%" -I -S "%~dp0assist.pyz" %*
exit /b %errorlevel%
"""

_FINDING_ITSELF = """\
# Git Bash would turn an argument such as "/review it" into a path. assist knows which ones are paths.
if self=$(cygpath -m -- "$0" 2>/dev/null); then export MSYS2_ARG_CONV_EXCL='*'; else self=$0; fi
"""


def for_git_bash(shim: str) -> str:
    return shim.replace("self=$0\n", _FINDING_ITSELF)


def batch_file(python: str) -> bytes:
    """cmd reads it in the console's code page, so a variable stands for the user's name, which may not be ASCII."""
    profile = paths.respelled(os.environ.get("USERPROFILE", "")).rstrip("/")
    variable, rest = (
        ("%USERPROFILE%", python[len(profile) :]) if profile and paths.is_within(python, profile) else ("", python)
    )
    spelled = variable + rest.replace("%", "%%").replace("/", "\\")
    return SIGNATURE + _BATCH_FILE.format(python=spelled).encode("oem", "replace")
