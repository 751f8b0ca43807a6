"""Taking a task, so that nobody else does, and giving it back."""

from __future__ import annotations

from assist.actions.changes import update_unless_anothers
from assist.book import store, transitions
from assist.book.task import Task
from assist.errors import Busy, Invalid, NotFound, Refused
from assist.home import Home
from assist.text import fold, quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.book.search import Search
    from assist.due.survey import Survey


def claim(home: Home, task_id: str) -> Task:
    """In the name of `home.author`. A one-off task can be taken before its time, but not before its dependencies."""

    def change(task: Task) -> Task:
        if task.is_open and task.holder == fold(home.author):
            raise Busy(f"task {task.id} is already held by {quote(task.holder)}, the name you claim it under")
        taken = transitions.claim(task, home.author, home.clock())
        if task.command or task.goal:
            raise Refused(f"task {task.id} is left to {'its goal' if task.goal else 'the patrol'}; take another")
        if task.state == "paused":
            raise Refused(f"task {task.id} is paused; take another")
        if task.after or task.recur != "once":
            _require_its_turn(home, task)
        return taken

    return store.update(home, task_id, change)


def claim_first(survey: Survey, folder: str | None, search: Search | None = None) -> Task:
    """Takes the first ready task that concerns `folder`; with None, of any folder.

    The first look is without the lock, so that many can look at once. If others were quicker, the second has it.
    """
    from assist.book import folders
    from assist.due.ready import is_ready, ready

    home, is_here = survey.home, folders.seen_from(folder or "/")

    def look() -> list[Task]:
        return [task for task in ready(survey, search) if folder is None or is_here(task.repo)]

    def take_one_of(seen: list[Task]) -> Task | None:
        task = next((each for each in seen if _is_unchanged(home, each) and is_ready(survey.judge(each))), None)
        return task and store.update(home, task.id, lambda task: transitions.claim(task, home.author, home.clock()))

    if seen := look():
        with store.lock(home):
            survey.reread_book()
            if task := take_one_of(seen) or take_one_of(look()):
                return task
    doubts = [store.missing_book(home), *(search.problems if search else ())]
    if survey.outcome() != "ok" or any(verdict.status == "unwired" for verdict in survey.may_be_due):
        doubts.append("for some tasks nobody can tell; see `assist status`")
    raise NotFound("no task is ready" + ("" if folder is None else " for this folder"), *filter(None, doubts))


def release(home: Home, task_id: str) -> Task:
    """A task that nobody holds stays as it is."""
    return update_unless_anothers(home, task_id, transitions.release)


def _is_unchanged(home: Home, task: Task) -> bool:
    try:
        return store.read(home, task.id).task == task
    except (Invalid, NotFound):
        return False


def _require_its_turn(home: Home, task: Task) -> None:
    """A recurring task that is not due was just done by someone else."""
    from assist.due.survey import Survey

    survey = Survey(home)
    if unmet := survey.dependencies.unmet(task):
        raise Busy(f"task {task.id} is after {', '.join(unmet)}; `assist due why {task.id}` says more")
    if task.recur != "once" and survey.judge(task).status != "due":
        raise Busy(f"task {task.id} is not due; `assist due why {task.id}` says more")
