"""Gives each new reminder, needs-a-person entry and finished goal to the `notify` command, once."""

from __future__ import annotations

from assist import jobs as chores
from assist.attention.items import Item
from assist.attention.overview import Attention
from assist.due.survey import Survey
from assist.errors import Invalid
from assist.home import Home
from assist.system import files

_TIMEOUT = 60


def has_work(attention: Attention) -> bool:
    """Something is new, or something that was told is over and must be told again if it returns."""
    return set(_news(attention)) != _told(attention.survey.home)


def deliver(home: Home, command: str) -> None:
    """Raises `Busy` while another round is delivering."""
    chores.alone(home, "notify", lambda: _deliver(home, command))


def _deliver(home: Home, command: str) -> None:
    from assist.system import children

    # Judged afresh, now that no other round can be telling the same.
    news, told = _news(Attention(Survey(home))), _told(home)
    if text := "".join(f"{item.line()}\n" for key, item in news.items() if key not in told):
        child = children.Child(
            children.shell(command),
            home.root,
            home.child_environment(),
            timeout=_TIMEOUT,
            stdin=text.encode(errors="replace"),
            merge_stderr=True,
        ).wait()
        if child.code or child.timed_out:
            said = "it timed out" if child.timed_out else child.last_words(200)
            raise Invalid(f"the notify command in config.ini exited {child.code}" + (f": {said}" if said else ""))
    files.write_json(home.path("var/notified.json"), sorted(news))


def _news(attention: Attention) -> dict[str, Item]:
    items = [*attention.needs_person, *attention.reminders, *attention.of("finished")]
    return {item.key: item for item in items if (item.kind, item.id) != ("chore", "notify")}


def _told(home: Home) -> set[str]:
    try:
        return set(files.read_json(home.path("var/notified.json")) or ())
    except (Invalid, TypeError):
        return set()  # better told twice than never
