"""The folders that a goal has under the root: what is known of each lane's, and removing them and the snapshots."""

from __future__ import annotations

from assist import stored
from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.goals.work import journal
from assist.goals.work.changes import is_cache
from assist.hints import Any
from assist.home import Home
from assist.system import files, paths
from assist.system.mutex import Mutex
from assist.timing.instants import DAY

ASIDE_FOLDER = ".git/made-by-agents"  # during a verification
SNAPSHOTS_KEPT = 30 * DAY


class LaneState(stored.Stored):
    """`<worktree>.json`."""

    FORMAT = 2

    set_up_command: str | None = None  # once it has run to its end
    set_up_ended: int = 0  # in nanoseconds
    bare: str = ""  # the tree on which it ran
    set_up: str = ""  # that tree afterwards
    set_up_ignored: list[str] = []
    copy: list[str] = []  # as the goal had it
    copied: list[str] = []
    agents_own: list[str] = []  # what agents made that no commit has
    linked_worktree: Any = None  # what 0.2.0 knew of it, until it has a repository of its own

    @classmethod
    def migrate(cls, data: Any) -> Any:
        return {"agents_own": data.get("agents_ignored", []), "linked_worktree": data}


def kept(home: Home, goal: Goal) -> dict[str, list[str]]:
    """The goal's worktrees, each with the things in it of which there is no other copy."""
    names = {name.removesuffix(".json") for name in files.names_in(home.path("worktrees"))}
    lanes = [name.rpartition(".")[2] for name in sorted(names) if name.rpartition(".")[0] == goal.name]
    folders = [goal.worktree(home, int(lane)) for lane in lanes if lane.isdecimal()]
    made = {folder: stored.load_or_new(f"{folder}.json", LaneState).agents_own for folder in folders}
    return {
        folder: [
            name
            for name in names
            if not is_cache(name) and any(paths.is_taken(f"{folder}/{place}/{name}") for place in (".", ASIDE_FOLDER))
        ]
        for folder, names in made.items()
    }


def clear_away(home: Home, goal: Goal) -> None:
    with Mutex(home.path("var/worktrees.lock"), 600):
        for folder, only_copies in kept(home, goal).items():
            if linked := stored.load_or_new(f"{folder}.json", LaneState).linked_worktree:
                from assist.goals.work.upgrade import unlink_worktree

                unlink_worktree(folder, linked)
            if not only_copies:
                remove(folder)


def remove(folder: str) -> None:
    files.remove(f"{folder}.json", durable=True)
    files.remove_tree(folder)


def clear_away_if_over(home: Home, goal: Goal) -> None:
    if goal.branch and goal.is_closed and not goal.open_runs:
        clear_away(home, goal)


def expire_snapshots(home: Home) -> None:
    """It looks once a day. Those of a goal whose file is gone or damaged stay."""
    now, mark = home.clock(), home.path("snapshots/.swept")
    if not (names := files.names_in(home.path("snapshots"))) or 0 <= now - (stored.noted_time(mark) or 0) < DAY:
        return
    stored.note_time(mark, now)
    from assist.book import store
    from assist.goals.listing import read_all

    for goal in read_all(home)[0]:
        if goal.name in names and goal.is_closed and now - goal.changed > SNAPSHOTS_KEPT:
            with store.lock(home):
                if _may_expire(home, goals.read(home, goal.name)):
                    files.remove(f"{journal.folder_of(home, goal.name)}/journal", durable=True)
                    files.remove_tree(journal.folder_of(home, goal.name))


def _may_expire(home: Home, goal: Goal) -> bool:
    """A worktree that is kept borrows the store's objects."""
    kept_things = journal.Journal(home, goal.name).kept().values()
    holds_only_copy = any(each.may_be_only_copy and entry.where == journal.IN_FOLDER for entry, each in kept_things)
    return goal.is_closed and not (goal.open_runs or holds_only_copy or kept(home, goal))
