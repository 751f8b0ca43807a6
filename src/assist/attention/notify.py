"""The job `notify`: gives each new reminder, needs-a-person entry and finished goal to the user's command, once."""

from __future__ import annotations

from assist import stored
from assist.attention.items import Item
from assist.attention.overview import Attention
from assist.due.survey import Survey
from assist.errors import AssistError, Invalid
from assist.hints import Any
from assist.home import Home
from assist.jobs import Job

_FILE = "var/notified.json"
_TIMEOUT = "1m"


class Told(stored.Stored):
    FORMAT = 2

    keys: list[str] = []

    @classmethod
    def migrate(cls, data: Any) -> Any:
        return {"keys": data}


def due_job(attention: Attention) -> Job | None:
    """There is one if something is new, or something that was told is over and must be told again if it returns."""
    home, command = attention.survey.home, attention.survey.config.get("patrol", "notify")
    return Job(home, "notify", "", [command]) if command and set(_news(attention)) != _told(home) else None


def deliver(attention: Attention) -> list[str]:
    """Waits for the command, if there is anything for it. Returns a warning if it failed."""
    try:
        if job := due_job(attention):
            job.run_detached()
    except AssistError as error:
        if error.outcome != "busy":  # another round is at it
            return [f"notify failed, and will be tried again: {error}"]
    return []


def work(job: Job, text: str) -> None:
    from assist.shell import Command

    # Judged afresh, now that no other round can be telling the same.
    home = job.home
    news, told = _news(Attention(Survey(home))), _told(home)
    if lines := "".join(f"{item.line()}\n" for key, item in news.items() if key not in told):
        command = Command(home, text, home.root, _TIMEOUT, stdin=lines.encode(errors="replace"), merge_stderr=True)
        if failure := command.run().failure:
            raise Invalid(f"the notify command in config.ini {failure}")
    stored.save(home.path(_FILE), Told(keys=sorted(news)))


def _news(attention: Attention) -> dict[str, Item]:
    items = [*attention.needs_person, *attention.reminders, *attention.section("news")]
    return {item.key: item for item in items if (item.kind, item.id) != ("chore", "notify")}


def _told(home: Home) -> set[str]:
    return set(stored.load_or_new(home.path(_FILE), Told).keys)  # better told twice than never
