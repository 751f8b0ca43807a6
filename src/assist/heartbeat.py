"""Whether the timer is alive. `var/heartbeat` has the last tick, `var/timer` the installation: a time and a period.

The heartbeat also carries how the ticks end, since it is the one file that can be written while the timer looks alive.
"""

from __future__ import annotations

from assist.errors import Invalid
from assist.home import Home
from assist.system import files
from assist.text import clip, fold
from assist.timing import durations
from assist.timing.instants import CLOCK_TOLERANCE, Instant, from_text, to_text, to_whole_text

DEFAULT_PERIOD = "1m"
MISSED_PERIODS = 3


class Note:
    """A file's content. Since `unbroken_since` no tick was missed; since `failing_since`, if set, none ended well."""

    def __init__(
        self, time: Instant, period: str, unbroken_since: Instant = 0, failing_since: Instant = 0, error: str = ""
    ) -> None:
        self.time = time
        self.period = period
        self.unbroken_since = unbroken_since or time
        self.failing_since = failing_since
        self.error = error

    def is_recent(self, now: Instant) -> bool:
        return -CLOCK_TOLERANCE <= now - self.time < MISSED_PERIODS * durations.length(self.period)


class Heartbeat:
    """`state` is `alive`, `stopped`, or `none` where nothing has ever ticked or been installed."""

    def __init__(self, home: Home, now: Instant) -> None:
        beat, installed = _read(home, "heartbeat"), _read(home, "timer")
        latest = max(filter(None, [beat, installed]), key=lambda note: note.time, default=Note(0, DEFAULT_PERIOD))
        self.is_installed = bool(installed)
        self.last_tick = beat.time if beat else None
        self.since, self.period = latest.time, latest.period
        self.state = "none"
        if beat or installed:
            self.state = "alive" if latest.is_recent(now) else "stopped"
        self.failing_since, self.error = latest.failing_since, latest.error
        self._unbroken_since = latest.unbroken_since

    def has_ticked_thrice_since(self, first: Instant) -> bool:
        """Told by the time, so that racing ticks count as one, and with half a period's slack for a late tick."""
        span = self.since - max(first, self._unbroken_since)
        return self.state == "alive" and span > durations.length(self.period) * 3 // 2

    def as_json(self) -> dict[str, object]:
        last_tick = None if self.last_tick is None else to_text(self.last_tick)
        return {"state": self.state, "last_tick": last_tick, "every": None if self.state == "none" else self.period}


def beat(home: Home, period: str = "") -> None:
    """The tick counts as failed until `note_end` says otherwise: it may be killed, or hang."""
    now, last, installed = home.clock(), _read(home, "heartbeat"), _read(home, "timer")
    note = Note(now, period or (installed.period if installed else DEFAULT_PERIOD), now, now)
    if last and last.is_recent(now):
        note.unbroken_since, note.error = min(last.unbroken_since, now), last.error
        note.failing_since = min(last.failing_since or now, now)
    _write(home, "heartbeat", note)


def note_end(home: Home, error: str) -> None:
    if note := _read(home, "heartbeat"):  # else the timer was removed meanwhile
        note.failing_since, note.error = (note.failing_since or note.time) if error else 0, error
        _write(home, "heartbeat", note)


def note_installed(home: Home, period: str) -> None:
    """So that a timer that never gets as far as its first tick is missed too."""
    _write(home, "timer", Note(home.clock(), period))


def note_removed(home: Home) -> None:
    for name in ("timer", "heartbeat"):
        files.remove(home.path(f"var/{name}"))


def _write(home: Home, name: str, note: Note) -> None:
    lines = [f"{to_whole_text(note.time)} {note.period}"]
    if name == "heartbeat":
        lines += [to_whole_text(time) if time else "" for time in (note.unbroken_since, note.failing_since)]
        lines.append(clip(fold(note.error), 1000))
    text = "".join(f"{line}\n" for line in lines)
    files.replace(home.path(f"var/{name}"), text.encode(errors="replace"), durable=name == "timer")


def _read(home: Home, name: str) -> Note | None:
    try:
        first, unbroken, failing, error = [*files.read_text(home.path(f"var/{name}")).split("\n"), "", "", ""][:4]
        time, period = first.split()
        unbroken_since, failing_since = (from_text(each) if each else 0 for each in (unbroken, failing))
        return Note(from_text(time), durations.canonical(period), unbroken_since, failing_since, fold(error))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, Invalid):
        return Note(0, DEFAULT_PERIOD)  # not a sign of life
