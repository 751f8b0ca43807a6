"""What must pass before a step counts as done."""

from __future__ import annotations

from assist.book import store, transitions
from assist.book.index import Index
from assist.book.task import Task
from assist.errors import Invalid, NotFound
from assist.events.sources import CHECK_FAILED
from assist.goals.goal import NONE, Goal
from assist.home import Home
from assist.system import abilities, paths
from assist.text import quote
from assist.timing.instants import to_whole_text


class Proof:
    """A command that verifies a step. The goal's check is binding only once it has passed; any other always is."""

    def __init__(self, command: str, is_goals_check: bool = False, patrol_check: Task | None = None) -> None:
        self.command = command
        self.is_goals_check = is_goals_check
        self.patrol_check = patrol_check

    def is_binding(self, goal: Goal) -> bool:
        return goal.check_has_passed or not self.is_goals_check

    def runs(self, goal: Goal, command: str) -> bool:
        """Whether it is that command, in the goal's folder."""
        check = self.patrol_check
        return self.command == command and (not check or paths.is_one_place(check.repo, goal.dir))


def for_step(home: Home, goal: Goal, step: Task) -> list[Proof]:
    """Raises `Invalid` if the step waits for a check that cannot be run."""
    own = goal.state_of(step.id).verification
    if goal.is_repair(step):
        return [Proof(goal.check)] if goal.check else []
    checks = awaited_checks(home, step) if step.event == CHECK_FAILED and not own else []
    proofs = [Proof(check.command, patrol_check=check) for check in checks]
    command = own or goal.verification or goal.check
    if command in ("", NONE) or any(proof.runs(goal, command) for proof in proofs):
        return proofs
    return [*proofs, Proof(command, is_goals_check=not (own or goal.verification))]


def mends_a_check(goal: Goal, step: Task, proofs: list[Proof]) -> bool:
    """A step's own `--verify` takes the place of the check that it waits for."""
    has_own = bool(goal.state_of(step.id).verification)
    return step.event == CHECK_FAILED and (has_own or any(proof.patrol_check for proof in proofs))


def awaited_checks(home: Home, step: Task) -> list[Task]:
    """The check that a `check-failed` step names or, if it names none, those that are failing."""
    abilities.require_supervisor("a step that waits for a check")
    if not step.subject:
        checks = [task for task in Index(home).open_tasks() if task.command and task.fail_count != "0"]
        return [check for check in checks if check.kind == "check" and not store.untrusted(home, check.id)]
    try:
        check = store.read(home, step.subject).task
    except NotFound as error:
        raise Invalid(f"the check that {quote(step.title)} waits for is gone: {error}") from None
    if cause := store.untrusted(home, check.id) or ("" if check.command else f"task {check.id} has no command"):
        raise Invalid(f"the check that {quote(step.title)} waits for cannot be run: {cause}")
    # A job, such as one that sends mail, must not run once more for the sake of a verification.
    return [check] if check.kind == "check" else []


def is_green_again(home: Home, step: Task) -> bool:
    """Whether the step is to mend a check that passes by now, so that no agent is needed."""
    if step.event != CHECK_FAILED:
        return False
    checks = awaited_checks(home, step) or ([store.read(home, step.subject).task] if step.subject else [])
    return all(check.fail_count == "0" for check in checks)


def note_mended(home: Home, goal: Goal, step: Task) -> None:
    """Patrol may not retry the check for an hour, and until it is green a new failure would raise no event."""

    def change(task: Task) -> Task:
        is_red = task.state == "pending" and task.fail_count != "0"
        return transitions.done(task, to_whole_text(home.clock()), task.next_run) if is_red else task

    for check in filter(None, (proof.patrol_check for proof in for_step(home, goal, step))):
        store.update(home, check.id, change)
