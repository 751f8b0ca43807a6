"""The job `notify`: gives each new reminder, needs-a-person entry and finished goal to the user's command, once.

They go in batches. The shell that runs the command turns the batch's file into a receipt when the command has
succeeded, so nothing is told again even if this process dies meanwhile.
"""

from __future__ import annotations

from collections.abc import Iterator

from assist import stored
from assist.attention import backlog
from assist.attention.items import Fix, Item, TaskItem
from assist.attention.overview import Attention
from assist.due.survey import Survey
from assist.errors import AssistError, Invalid, describe
from assist.hints import Any
from assist.home import Home
from assist.jobs import Job
from assist.system import files
from assist.text import clip, shell_words

_FILE = "var/notified.json"
_BATCH = "var/notifying.json"
_RECEIPT = ".notified"
_TIMEOUT = "1m"
# A batch fits into one argument of a command, which Linux limits to 128 KiB.
_BATCH_LINES = 50
_BATCH_BYTES = 32_000
_LINE_LENGTH = _BATCH_BYTES // 5


class Told(stored.Stored):
    FORMAT = 2

    keys: list[str] = []

    @classmethod
    def migrate(cls, data: Any) -> Any:
        return {"keys": data}


def due_job(survey: Survey) -> Job | None:
    """There is one if something is new, or something that was told is over and must be told again if it returns."""
    home, command = survey.home, survey.config.get("patrol", "notify")
    if not command:
        return None
    told = _told(home)
    news, standing = _compare(survey, told)
    return Job(home, "notify", "", [command]) if news or standing != told else None


def deliver(survey: Survey) -> list[str]:
    """Waits for the command, if there is anything for it. Returns a warning if it failed."""
    try:
        if (job := due_job(survey)) and not job.run_detached():
            return ["notify failed, and will be tried again: its supervisor died"]
    except AssistError as error:
        if error.outcome != "busy":  # another round is at it
            return [f"notify failed, and will be tried again: {error}"]
    return []


def work(job: Job, text: str) -> bool:
    from assist.shell import Command

    # Judged afresh, now that no other round can be telling the same.
    home = job.home
    news, told = _compare(Survey(home), _told(home))
    _keep(home, told)
    for number, (keys, lines) in enumerate(_batches(news)):
        stored.save(home.path(_BATCH), Told(keys=keys))
        receipt = shell_words("command", "-p", "mv", "-f", home.path(_BATCH), home.path(f"var/{number}{_RECEIPT}"))
        script = f"({shell_words('eval', text)}) && {receipt}"
        command = Command(home, script, home.root, _TIMEOUT, stdin=lines, merge_stderr=True, lease=job.lease)
        if failure := command.run().failure:
            raise Invalid(f"the notify command in config.ini {failure}")
    _keep(home, told.union(news))
    return True


def _compare(survey: Survey, told: set[str]) -> tuple[dict[str, Item], set[str]]:
    """What is yet to be told, and the keys of what was told and is not known to be over."""
    try:
        attention = Attention(survey)
    except (AssistError, OSError) as error:
        item = Item("unknown", "book", f"it cannot be read, so nothing runs: {describe(error)}", Fix("assist doctor"))
        return {} if item.key in told else {item.key: item}, told
    items = [*attention.needs_person, *attention.reminders, *attention.section("news"), *attention.todo]
    present = {item.key: item for item in items if (item.kind, item.id) != ("chore", "notify")}
    return {key: item for key, item in present.items() if key not in told}, told.intersection(present)


def _batches(news: dict[str, Item]) -> Iterator[tuple[list[str], bytes]]:
    """The keys that each one tells, and its lines."""
    told: list[str] = []
    lines: list[bytes] = []
    for keys, item in _tellings(news):
        line = f"{clip(item.line(), _LINE_LENGTH)}\n".encode(errors="replace")
        if len(lines) == _BATCH_LINES or sum(map(len, lines)) + len(line) > _BATCH_BYTES:
            yield told, b"".join(lines)
            told, lines = [], []
        told += keys
        lines.append(line)
    if lines:
        yield told, b"".join(lines)


def _tellings(news: dict[str, Item]) -> Iterator[tuple[list[str], Item]]:
    """A backlog that arrives in bulk must not ring once for each task."""
    todo = [item for item in news.values() if isinstance(item, TaskItem) and item.kind == "todo"]
    counted = dict.fromkeys(item.key for item in todo[backlog.MOST_TOLD :] if len(todo) > _BATCH_LINES)
    yield from (([key], item) for key, item in news.items() if key not in counted)
    if counted:
        yield list(counted), backlog.Rest(todo, backlog.MOST_TOLD)


def _told(home: Home) -> set[str]:
    keys: set[str] = set()
    for path in (*_receipts(home), home.path(_FILE)):  # in this order, since `_keep` moves keys to the last
        try:
            keys.update(stored.load_or_new(path, Told).keys)
        except PermissionError:
            continue  # as with a damaged file: better told twice than never
    return keys


def _keep(home: Home, told: set[str]) -> None:
    stored.save(home.path(_FILE), Told(keys=sorted(told)))
    for path in _receipts(home):
        files.remove(path)


def _receipts(home: Home) -> list[str]:
    return [home.path(f"var/{number}{_RECEIPT}") for number in files.stems_in(home.path("var"), _RECEIPT)]
