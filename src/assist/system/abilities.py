"""What native Windows cannot do: supervise a command, or keep a timer."""

from __future__ import annotations

from assist.errors import Refused
from assist.system.native import IS_WINDOWS


def refusal(what: str) -> str:
    """Why `what`, which needs a supervisor or a timer, cannot be had here. Empty where it can."""
    return f"{what} is refused on native Windows, where assist runs no commands; use WSL for it" if IS_WINDOWS else ""


def require_supervisor(what: str) -> None:
    if IS_WINDOWS:
        raise Refused(refusal(what))
