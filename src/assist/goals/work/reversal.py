"""Takes changes out of the person's folder or off the goal's branch: all of them, or none."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from assist import locks
from assist.book import store as book
from assist.errors import Busy, Invalid, Refused
from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.goals.steps import Steps
from assist.goals.wake.facts import wanted_by
from assist.goals.work import patches
from assist.goals.work.branch import Branch
from assist.goals.work.changes import Versions, blob_of, olds, same
from assist.goals.work.checkout import Checkout
from assist.goals.work.journal import ASIDE, ON_BRANCH, Entry, Kept
from assist.goals.work.store import Store
from assist.home import Home
from assist.system import paths
from assist.text import first_of, quote


@contextlib.contextmanager
def alone_with(home: Home, name: str) -> Iterator[Goal]:
    """No agent is at work, and none can start."""
    goals.read(home, name)  # before the lock, which would create a mistyped root
    with book.lock(home):
        goal = goals.read(home, name)
        if goal.state == "active" or goal.open_runs:
            state = "still at work" if goal.open_runs else "active"
            raise Busy(f"goal {name} is {state}; `assist goal stop {name}` first")
        with locks.Hold(home, wanted_by(home, goal, 1)):
            yield goal


@contextlib.contextmanager
def taking_out(home: Home, goal: Goal, work: list[Entry], entry: Entry, subject: str) -> Iterator[Branch | None]:
    """`entry` records it, once the block has brought the goal into line. Cut short, it can all be done again."""
    if not paths.is_folder(goal.dir):
        raise Invalid(f"{goal.dir} is missing; if you have moved it, `assist goal start {goal.name} --dir DIR` first")
    names = {path for each in work for path in each.changes}
    branch = Branch(home, goal) if entry.where == ON_BRANCH else None
    if branch:
        store, tip = branch.store, branch.tip()
        now = store.versions(tip, names)
        wanted, conflicts = _reversed(store, work, now)
        tree = store.changed(tip, wanted)
        conflicts += store.differences(tip, tree).keys() - wanted.keys()  # a folder stands where a file was
    else:
        checkout = Checkout(home, goal)
        checkout.look()
        store, now = checkout.store, checkout.files.versions(names)
        wanted, conflicts = _reversed(store, work, now)
        conflicts += checkout.files.in_the_way(wanted)
    if conflicts:
        raise Refused(_who_is_in_the_way(Steps(home, goal), store, sorted(set(conflicts)), work))
    entry.changes = {path: [now[path], version] for path, version in wanted.items()}
    if branch and wanted:
        if folder := branch.repository.checked_out_at(branch.ref()):
            raise Busy(f"{goal.branch_name} is checked out in {folder}; switch away from it")
        if not branch.move(store.commit(tree, [tip], subject), tip):
            raise Busy(f"{goal.branch_name} has just moved; try again")
    elif wanted:
        # This stands until the whole entry replaces it, so that a kill loses nothing.
        store.journal.add(Entry(id=entry.id, by="restore", kept=[Kept(kind="replaced", files=olds(entry.changes))]))
        checkout.files.write(wanted, goal.dir)
    yield branch
    goal.forget_check()
    goals.write(home, goal)
    store.journal.add(entry)


def _reversed(store: Store, work: list[Entry], now: Versions) -> tuple[Versions, list[str]]:
    """The files that change if that work is taken out of `now`, and those that conflict."""
    wanted, conflicts = dict(now), []
    for layer in reversed(patches.layers(store, work, may_merge=False)):
        needed = {path: old for path, old in olds(layer).items() if old.startswith("10")}
        present = store.sizes(needed.values())
        if dropped := [path for path, old in needed.items() if blob_of(old) not in present]:
            names = first_of(dropped, 5)
            raise Refused(f"only the first and the newest version of {names} are kept, so nothing was changed")
        carried, more = store.carry({path: change[::-1] for path, change in layer.items()}, wanted)
        wanted.update(carried)
        conflicts += more
    return {path: version for path, version in wanted.items() if not same(version, now[path])}, conflicts


def _who_is_in_the_way(steps: Steps, store: Store, conflicts: list[str], work: list[Entry]) -> str:
    later: dict[str, str] = {}
    own = {each.id for each in work}
    for entry in reversed(store.journal.entries().values()):
        if not own:
            break
        if entry.id in own:
            own.remove(entry.id)
        elif entry.where != ASIDE and entry.changes.keys() & conflicts and entry in store.journal.work():
            later[entry.step] = f"{entry.step} {quote(step.title, 60)}" if (step := steps.get(entry.step)) else ""
    advice = (
        f"first undo {', then '.join(later.values())}" if later else "no later step did that, so see to your own edit"
    )
    return f"nothing was changed, since {first_of(conflicts, 10)} changed again in the same place; {advice}"
