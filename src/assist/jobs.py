"""Work that nobody watches, such as `notify` or a sync. If it keeps failing, a person must hear of it."""

from __future__ import annotations

from assist.errors import Busy, Invalid, describe
from assist.home import Home
from assist.system import files, leases
from assist.system.mutex import Mutex
from assist.text import clip, fold
from assist.timing.instants import WEEK, from_text, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")

LASTING = 3
_LAPSE = WEEK  # a chore that nothing has tried for this long was taken out of config.ini


class Setback:
    def __init__(self, chore: str, count: int, since: str, cause: str) -> None:
        self.chore = chore
        self.count = count
        self.since = since
        self.cause = cause


def alone(home: Home, chore: str, work: Callable[[], Result]) -> Result:
    """As `watched`, but raises `Busy` while another process is at the same chore."""
    with Mutex(home.path("var/chores.lock")):
        if is_running(home, chore):
            raise Busy(f"another {chore} is running; try again when it has ended")
        lease = leases.Lease(_lease_path(home, chore))
    try:
        return watched(home, chore, work)
    finally:
        lease.release()


def is_running(home: Home, chore: str) -> bool:
    return leases.is_held(_lease_path(home, chore))


def watched(home: Home, chore: str, work: Callable[[], Result]) -> Result:
    """Counts the failures of `work` in a row, and lets them through."""
    try:
        result = work()
    except Exception as error:
        now, earlier = to_whole_text(home.clock()), _setback(home, chore)
        count, since = (earlier.count, earlier.since) if earlier else (0, now)
        setback = f"{count + 1} {since} {now} {clip(fold(describe(error)), 1000)}\n"
        try:  # noqa: SIM105
            files.replace(_path(home, chore), setback.encode(errors="replace"))
        except OSError:
            pass  # the first error is the one to tell
        raise
    files.remove(_path(home, chore))
    return result


def setbacks(home: Home) -> list[Setback]:
    return [setback for chore in files.names_in(home.path("var/setbacks")) if (setback := _setback(home, chore))]


def _setback(home: Home, chore: str) -> Setback | None:
    try:
        count, since, latest, cause = fold(files.read_text(_path(home, chore))).split(" ", 3)
        is_current = home.clock() - from_text(latest) < _LAPSE
        return Setback(fold(chore), int(count), since, cause) if is_current else None
    except (OSError, ValueError, Invalid):
        return None


def _path(home: Home, chore: str) -> str:
    return home.path(f"var/setbacks/{chore}")


def _lease_path(home: Home, chore: str) -> str:
    return home.path(f"var/running/{chore}")
