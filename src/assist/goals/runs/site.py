"""Where one lane works: its place, and what runs commands there."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import cached_property

from assist.errors import Invalid, Unreadable, describe
from assist.goals.causes import Cause, cause
from assist.goals.evidence.trials import Bench
from assist.goals.goal import Goal
from assist.goals.sessions import confinement
from assist.goals.sessions.executor import Executor
from assist.goals.work.checkout import Checkout
from assist.goals.work.journal import folder_of
from assist.goals.work.place import Place
from assist.goals.work.worktree import Worktree
from assist.home import Home
from assist.system import abilities, git, paths
from assist.system.leases import Lease
from assist.system.mutex import Mutex

OUTPUT_KEPT = 1500


class Site:
    """`goal` is as it was when the wake began."""

    def __init__(self, home: Home, goal: Goal, lane: int, lease: Lease | None) -> None:
        self._home = home
        self._goal = goal
        self._lane = lane
        self._lease = lease

    @cached_property
    def place(self) -> Place:
        try:
            return self._find_place()
        except OSError as error:
            raise Unreadable(describe(error)) from None

    def _find_place(self) -> Place:
        home, goal = self._home, self._goal
        if goal.branch:
            return Worktree(home, goal, self._lane, self._set_up)
        # A goal that has had snapshots never goes on without.
        has_git = paths.is_taken(folder_of(home, goal.name)) or (abilities.RUNS_COMMANDS and not git.why_unusable())
        if has_git and goal.fits_snapshots is None:
            from assist.goals.work.upgrade import examine

            examine(home, goal)
        return Checkout(home, goal) if has_git and goal.fits_snapshots else Place(home, goal)

    def executor(self) -> Executor:
        return self._executor_in(self.place)

    def bench(self, is_stopped: Callable[[], bool], lane: int | None = None) -> Bench:
        """In this lane's place, or in another's."""
        place = self.place if lane is None else Worktree(self._home, self._goal, lane, self._set_up)
        return Bench(lambda: self._executor_in(place), place, is_stopped)

    def turn(self) -> contextlib.AbstractContextManager[object]:
        """Keeps other lanes from landing, or from running the check, meanwhile."""
        path = self._home.path(f"var/landing/{self._goal.name}.lock")
        return Mutex(path, float("inf")) if self._goal.branch else contextlib.nullcontext()

    def _show_for_trials(self, place: Worktree, commit: str) -> Cause | None:
        """A set-up that runs again for the step's own manifests, and fails, is the step's fault."""
        was_ready = place.state.set_up_command == self._goal.setup
        try:
            place.show(commit, commit)
        except _SetUpFailed as error:
            if was_ready:
                return cause("set-up-failed", problem=error)
            raise
        return None

    def _executor_in(self, place: Place) -> Executor:
        return Executor(self._home, self._goal, place.folder, place.writable, self._lease)

    def _set_up(self, place: Place) -> None:
        command = (executor := self._executor_in(place)).command(self._goal.setup, is_set_up=True)
        if command.failure:
            denied = executor.is_confining and confinement.denied_in(command.output(OUTPUT_KEPT))
            advice = f"; if it must write there, give --writable {confinement.folder_for(denied)}" if denied else ""
            raise _SetUpFailed(f"--setup {command.failure}{advice}")


class _SetUpFailed(Invalid):
    pass
