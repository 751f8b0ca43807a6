"""Syncing from `tick`, which asks every minute: so this imports the rest only when it is time."""

from __future__ import annotations

from assist import jobs as chores
from assist.config import Settings
from assist.errors import Invalid
from assist.home import Home
from assist.system import files
from assist.timing import durations
from assist.timing.instants import SECOND, Instant, from_text, to_text

_DEFAULT_PERIOD = "15m"
_LAST_ATTEMPT = "var/wiki/attempted"


def period(settings: Settings) -> Instant:
    try:
        return durations.length(settings.get("sync", "every") or _DEFAULT_PERIOD)
    except Invalid as error:
        raise Invalid(f"config.ini, [sync] every: {error}") from None


def is_due(home: Home, settings: Settings) -> bool:
    if chores.is_running(home, "sync"):
        return False
    try:
        every = period(settings)
        waited = home.clock() - from_text(files.read_text(home.path(_LAST_ATTEMPT)).strip())
    except (OSError, ValueError, TypeError, Invalid):
        return True  # `sync` puts a bad period where a person will see it
    # A sync starts a little after its tick. Without the slack it would wait for one tick more each time.
    return not 0 <= waited < every - min(every // 10, 20 * SECOND)


def sync(home: Home, settings: Settings) -> None:
    from assist.wiki.exchange import exchange
    from assist.wiki.remote import Remote

    def attempt() -> None:
        period(settings)
        files.replace(home.path(_LAST_ATTEMPT), f"{to_text(home.clock())}\n".encode(), durable=False)
        exchange(home, Remote.configured(settings))

    chores.alone(home, "sync", attempt)
