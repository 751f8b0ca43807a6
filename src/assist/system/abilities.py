"""What native Windows cannot do: supervise a command, or keep a timer."""

from __future__ import annotations

from assist.errors import Refused
from assist.system.native import IS_WINDOWS

RUNS_COMMANDS = not IS_WINDOWS

_REFUSED = "is refused on native Windows, where assist runs no commands; use WSL"


def refusal(what: str) -> str:
    """Why `what`, which needs a supervisor or a timer, cannot be had here. Empty if it can, or is empty."""
    return "" if RUNS_COMMANDS or not what else f"{what} {_REFUSED}"


def require_supervisor(what: str) -> None:
    if cause := refusal(what):
        raise Refused(cause)
