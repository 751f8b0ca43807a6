"""The folder `tasks/`. Reading takes no lock; a change is lock, read, decide, write."""

from __future__ import annotations

from collections.abc import Callable

from assist.book import arrivals
from assist.book.record import Record, entries
from assist.book.task import FIELDS, Task, is_id
from assist.errors import Duplicate, Invalid, NotFound, Refused
from assist.home import Home
from assist.system import abilities, files, paths, trust
from assist.system.mutex import Mutex
from assist.text import quote
from assist.timing.instants import SECOND, from_text, to_text

_ID_LENGTHS = range(8, 41, 2)


def lock(home: Home) -> Mutex:
    return Mutex(home.path("var/book.lock"))


def path_of(home: Home, task_id: str) -> str:
    return f"{home.root}/tasks/{task_id}"


def missing_book(home: Home) -> str:
    """A warning if there is no `tasks/`, so that a wrong root is not taken for an empty book."""
    if files.exists(home.path("tasks")):
        return ""
    return f"{home.root} has no tasks/ folder: nothing was ever added here, or ASSIST_HOME names the wrong root"


def read_file(home: Home, name: str) -> Record:
    return Record.parse(name, files.read_text(path_of(home, name)))


def read(home: Home, task_id: str) -> Record:
    """The task that a caller named."""
    name = file_name(home, task_id)
    try:
        return read_file(home, name)
    except Invalid as error:
        raise Invalid(*(f"{path_of(home, name)} is damaged: {problem}" for problem in error.args)) from None


def update(home: Home, task_id: str, change: Callable[[Task], Task]) -> Task:
    file_name(home, task_id)  # before the lock, which would create a mistyped root
    with lock(home):
        record = read(home, task_id)
        changed = change(record.task)
        if changed != record.task:
            path = path_of(home, changed.id)
            if changed.command and not trust.is_ours(path):
                raise Refused(f"{path} is another user's, and rewriting it would make its command ours to run")
            _write(home, record.holding(changed))
        return changed


def ids_for(task: Task) -> list[str]:
    """The ids that it can have, shortest first."""
    try:  # as `random` does: hashlib loads OpenSSL, which takes an eighth of an `add`
        from _sha1 import sha1  # type: ignore[import-not-found]
    except ImportError:
        from hashlib import sha1

    digest = sha1(f"{task.created}\n{task.first_title or task.title}".encode(), usedforsecurity=False).hexdigest()
    return [digest[:length] for length in _ID_LENGTHS]


def insert(home: Home, task: Task, may_repeat: bool = False) -> Task:
    """Gives the task its id and stores it. Only with `may_repeat` can it have a twin.

    Tasks with one `created` list by `arrival`, which is counted here unless the task has one. So a bulk writer
    either inserts those of one second in a row, or sets it itself: "0", "1", "2" and so on.
    """
    with lock(home):
        names = ids_for(task)
        # Every length is looked at: the file that made an id grow may since have been deleted.
        taken = [name for name in names if files.exists(path_of(home, name))]
        for name in [] if may_repeat else taken:
            other = read(home, name).task
            if _identity(other) == _identity(task):
                raise duplicate(task, other)
        if len(taken) == len(names) and may_repeat:
            return insert(home, task.but(created=to_text(from_text(task.created) - SECOND)), may_repeat)
        if len(taken) == len(names):
            raise Invalid(f"{len(taken)} tasks have this title and creation time; give another --created")
        task = arrivals.numbered(home, task).but(id=next(name for name in names if name not in taken))
        _write(home, Record.new(task))
    return task


def duplicate(task: Task, existing: Task) -> Duplicate:
    differences = [
        f"{key} differs: registered {quote(getattr(existing, key))}, given {quote(getattr(task, key))}"
        for key in {**task.fields(), **existing.fields()}
        if not FIELDS[key].is_history
        and getattr(task, key) != getattr(existing, key)
        and not (key == "trigger" and task.starts_when_added and existing.starts_when_added)
    ]
    problem = f"{quote(task.title)} is already registered as {existing.id}; nothing was written"
    hint = " (`assist add --update` changes it)" if differences else ""
    return Duplicate(existing.id, problem + hint, *differences)


def untrusted(home: Home, task_id: str) -> str:
    return abilities.refusal("a task with a command") or trust.others_control(path_of(home, task_id))


def peek(home: Home, name: str, key: str) -> list[str] | None:
    """What a damaged file says for `key`. None if so much of it is gone that it could have said anything."""
    try:
        text = files.read_text(path_of(home, name))
    except (Invalid, OSError):
        return None
    lines = [(each, value) for _, _, each, value in entries(text)]
    keys, values = [each for each, _ in lines], [value for each, value in lines if each == key]
    is_whole = "origin" in keys and None not in keys and "\0" not in text
    return values if values or is_whole else None


def _identity(task: Task) -> tuple[str, ...]:
    return task.created, task.first_title or task.title, task.repo, task.goal


def _write(home: Home, record: Record) -> None:
    data = record.render().encode()
    if len(data) > files.MIB:
        raise Invalid(f"task {record.task.id} would be larger than 1 MiB; shorten its comments")
    files.replace(paths.without_links(path_of(home, record.task.id)), data)


def whole_id(task_id: str) -> str:
    wanted = task_id.strip().lower()
    if not is_id(wanted):
        raise Invalid(f"{quote(task_id)} is no task id; give all 8 to 40 hex digits, as `assist tasks list` shows")
    return wanted


def file_name(home: Home, task_id: str) -> str:
    wanted = whole_id(task_id)
    if files.exists(path_of(home, wanted)):
        return wanted
    for name in files.names_in(home.path("tasks")):
        if name.lower() == wanted:
            return name
    raise NotFound(f"there is no task {wanted}; " + (missing_book(home) or "`assist tasks list --all` shows them all"))
