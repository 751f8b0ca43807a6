"""The job `sync`, for `tick`, which asks every minute: so this imports the rest only when it is time."""

from __future__ import annotations

from assist import stored
from assist.config import Config
from assist.errors import Invalid
from assist.home import Home
from assist.jobs import Job
from assist.timing import durations
from assist.timing.instants import SECOND, Instant

_DEFAULT_PERIOD = "15m"
_LAST_ATTEMPT = "var/wiki/attempted"


def period(config: Config) -> Instant:
    try:
        return durations.length(config.get("sync", "every") or _DEFAULT_PERIOD)
    except Invalid as error:
        raise Invalid(f"config.ini, [sync] every: {error}") from None


def due_job(home: Home, config: Config) -> Job | None:
    job = Job(home, "sync")
    return job if _is_time(home, config) and not job.is_running else None


def _is_time(home: Home, config: Config) -> bool:
    try:
        every = period(config)
        waited = home.clock() - (stored.noted_time(home.path(_LAST_ATTEMPT)) or 0)
    except Invalid:
        return True  # the job puts a bad period where a person will see it
    # A sync starts a little after its tick. Without the slack it would wait for one tick more each time.
    return not 0 <= waited < every - min(every // 10, 20 * SECOND)


def work(job: Job) -> None:
    from assist.wiki.exchange import exchange
    from assist.wiki.remote import Remote

    home, config = job.home, Config(job.home)
    period(config)
    stored.note_time(home.path(_LAST_ATTEMPT), home.clock())
    exchange(home, Remote.configured(config))
