"""Whether the timer is alive. `var/heartbeat` has the last tick, `var/timer` the installation: a time and a period."""

from __future__ import annotations

from assist.errors import Invalid
from assist.home import Home
from assist.system import files
from assist.timing import durations
from assist.timing.instants import CLOCK_TOLERANCE, Instant, from_text, to_text, to_whole_text

DEFAULT_PERIOD = "1m"
MISSED_PERIODS = 3


class Heartbeat:
    """`state` is `alive`, `stopped`, or `none` where nothing has ever ticked or been installed."""

    def __init__(self, home: Home, now: Instant) -> None:
        beat, installed = _read(home, "heartbeat"), _read(home, "timer")
        self.last_tick = beat[0] if beat else None
        self.since, self.period = max(filter(None, [beat, installed]), default=(0, DEFAULT_PERIOD))
        is_recent = -CLOCK_TOLERANCE <= now - self.since < MISSED_PERIODS * durations.length(self.period)
        self.state = "none" if not (beat or installed) else "alive" if is_recent else "stopped"

    def as_json(self) -> dict[str, object]:
        last_tick = None if self.last_tick is None else to_text(self.last_tick)
        return {"state": self.state, "last_tick": last_tick, "every": None if self.state == "none" else self.period}


def beat(home: Home, period: str = "") -> None:
    installed = _read(home, "timer")
    _write(home, "heartbeat", period or (installed[1] if installed else DEFAULT_PERIOD), durable=False)


def note_installed(home: Home, period: str) -> None:
    """So that a timer that never gets as far as its first tick is missed too."""
    _write(home, "timer", period, durable=True)


def note_removed(home: Home) -> None:
    for name in ("timer", "heartbeat"):
        files.remove(home.path(f"var/{name}"))


def _write(home: Home, name: str, period: str, durable: bool) -> None:
    files.replace(home.path(f"var/{name}"), f"{to_whole_text(home.clock())} {period}\n".encode(), durable=durable)


def _read(home: Home, name: str) -> tuple[Instant, str] | None:
    path = home.path(f"var/{name}")
    try:
        time, period = files.read_text(path).split()
        return from_text(time), durations.canonical(period)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, Invalid):
        return 0, DEFAULT_PERIOD  # not a sign of life
