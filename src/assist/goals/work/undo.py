"""`goal undo` and `goal restore`. Each keeps what it replaces, so that it can be taken back in turn."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from functools import partial

from assist import locks
from assist.book import store as book
from assist.book import transitions
from assist.errors import Busy, Invalid, NotFound, Refused
from assist.goals import goal as goals
from assist.goals.goal import Goal, StepState
from assist.goals.steps import Steps
from assist.goals.wake.facts import wanted_by
from assist.goals.work import objects, patches
from assist.goals.work.branch import Branch
from assist.goals.work.changes import Changes, Versions, blob_of, same
from assist.goals.work.checkout import Checkout
from assist.goals.work.journal import ASIDE, IN_FOLDER, ON_BRANCH, Entry, Kept
from assist.goals.work.repository import HEADS, STASH, Repository
from assist.goals.work.store import Store
from assist.home import Home
from assist.system import files, machine
from assist.text import first_of, quote


class Done:
    """`way_back` is the id with which `goal restore` takes it back."""

    def __init__(self, changes: Changes, entry: Entry | None = None, ref: str = "") -> None:
        self.changes = changes
        self.way_back = next((key for key, _ in entry.kept_by_id()), "") if entry else ""
        self.reopened = entry.reopened if entry and entry.by == "undo" else []
        self.ref = ref  # the one that was moved or made


def undo(home: Home, name: str, typed_step: str) -> Done:
    with _alone(home, name, "goal undo") as goal:
        steps, store = Steps(home, goal), Store(home, name)
        step = steps.named(typed_step)
        work = patches.work_of(home, goal, store, step.id if step else "", is_all_needed=True)
        places = (ON_BRANCH, ASIDE) if goal.branch else (IN_FOLDER,)
        if any(each.changes and each.where not in places for each in work):
            raise Refused(
                f"goal {name} did some of that work {'without' if goal.branch else 'with'} --branch; undo it with git"
            )
        cancelled = store.journal.cancelled()
        runs = [
            run for run in goals.runs_of(home, goal) if run.token not in cancelled and (not step or run.step == step.id)
        ]
        if not runs:
            raise NotFound(f"{f'step {step.id}' if step else f'goal {name}'} has no run that is not undone already")
        undone = [each for each in steps.all if any(run.step == each.id for run in runs)]
        entry = Entry(id=machine.random_hex(12), by="undo", where=places[0], step=step.id if step else "")
        entry.cancels = [*{run.token: 0 for run in runs}, *(each.id for each in work)]
        entry.reopened = [each.id for each in undone if each.is_finished and not goal.is_repair(each)]
        entry.kept = [Kept(kind="undone")]
        subject = f"Undo: {step.title}" if step else f"Undo the goal {name}"
        with _taking_out(home, goal, [each for each in work if each.where != ASIDE], entry, subject) as branch:
            is_settled = any(
                goal.need and (goal.need == goal.state_of(each.id).question or goal.need.facts.get("step") == each.id)
                for each in undone
            )
            for each in undone:
                state = goal.state_of(each.id)
                if branch and (tip := branch.refs.tips.get(branch.ref(each.id))):
                    entry.kept.append(Kept(kind="set-aside", ref=branch.ref(each.id), commit=tip))
                    branch.keep(each.id, "", ())
                goal.steps[each.id] = StepState(
                    verification=state.verification,
                    last_done=state.last_done,
                    left_on=branch.kept_for(each.id)[1] if branch else [],
                )
            for step_id in entry.reopened:
                steps.change(step_id, transitions.reopen)
                if goal.state == "dropped":
                    steps.change(step_id, partial(transitions.close, now=home.clock()))
            if goal.state == "done" or is_settled:
                goal.become("paused", home.clock())
            steps.remember()
        return Done(entry.changes, entry, goal.branch_name * goal.branch)


def restore(home: Home, name: str, key: str) -> Done:
    home.require_person("goal restore")
    goal, store = goals.read(home, name), Store(home, name)
    found = [(each, *pair) for each, pair in store.journal.kept().items() if key and each.startswith(key.lower())]
    if len(found) != 1 or found[0][2].kind in ("put-back", "not-kept"):
        raise NotFound(
            f"goal {name} keeps nothing under {quote(key)}; `assist goal restore {name}` lists what it keeps"
        )
    ((key, origin, kept),) = found
    entry = Entry(id=machine.random_hex(12), by="restore", where=origin.where, step=origin.step, cancels=[key])
    if kept.commit:
        done = Done({}, ref=_restore_commit(home, goal, kept))
        store.journal.add(entry)
        return done
    with _alone(home, name, "goal restore") as goal:
        if kept.kind == "undone":
            return _take_back(home, goal, origin, entry)
        if origin.where == IN_FOLDER or kept.kind == "submodule":
            done = _overwrite(home, goal, kept.files, origin.step)
            store.journal.add(entry)
            return done
        entry.kept = [Kept(kind="undone")]
        now = store.versions(Branch(home, goal).tip(), kept.files)
        loss = origin.but(changes={path: [old, now[path]] for path, old in kept.files.items()})
        with _taking_out(home, goal, [loss], entry, f"Bring back {first_of(list(kept.files), 3)}"):
            return Done(entry.changes, entry, goal.branch_name)


@contextlib.contextmanager
def _alone(home: Home, name: str, command: str) -> Iterator[Goal]:
    """No agent is at work, and none can start."""
    home.require_person(command)
    goals.read(home, name)  # before the lock, which would create a mistyped root
    with book.lock(home):
        goal = goals.read(home, name)
        if goal.state == "active" or goal.open_runs:
            raise Busy(
                f"goal {name} is {'still at work' if goal.open_runs else 'active'}; `assist goal stop {name}` first"
            )
        with locks.Hold(home, wanted_by(home, goal, 1)):
            yield goal


@contextlib.contextmanager
def _taking_out(home: Home, goal: Goal, work: list[Entry], entry: Entry, subject: str) -> Iterator[Branch | None]:
    """Reverses those changes, and has the block bring the goal into line. Cut short, it can all be done again."""
    branch = Branch(home, goal) if entry.where == ON_BRANCH else None
    names = {path for each in work for path in each.changes}
    if branch:
        store, tip = branch.store, branch.tip()
        now = store.versions(tip, names)
    else:
        checkout = Checkout(home, goal)
        checkout.look()
        store, now = checkout.store, checkout.files.versions(names)
    wanted, conflicts = _reversed(store, work, now)
    if branch:
        tree = store.changed(tip, wanted)
        conflicts += store.differences(tip, tree).keys() - wanted.keys()  # a folder stands where a file was
    else:
        conflicts += checkout.files.in_the_way(wanted)
    if conflicts:
        raise Refused(_in_the_way(home, goal, store, sorted(set(conflicts)), work))
    entry.changes = {path: [now[path], version] for path, version in wanted.items()}
    if branch and wanted:
        if folder := branch.repository.checked_out_at(branch.ref()):
            raise Busy(f"{goal.branch_name} is checked out in {folder}; switch away from it")
        if not branch.move(store.commit(tree, [tip], subject), tip):
            raise Busy(f"{goal.branch_name} has just moved; try again")
    elif wanted:
        # First, so that a kill loses nothing that the person has written since.
        store.journal.add(
            Entry(id=entry.id, by="restore", kept=[Kept(kind="replaced", files={path: now[path] for path in wanted})])
        )
        checkout.files.write(wanted, goal.dir)
    yield branch
    goal.check_state, goal.check_has_passed, goal.check_failure = "", False, None
    goals.write(home, goal)
    store.journal.add(entry)


def _reversed(store: Store, work: list[Entry], now: Versions) -> tuple[Versions, list[str]]:
    """The files that change if that work is taken out of `now`, and those that conflict."""
    layers = patches.layers(store, work, may_merge=False)
    sizes = store.sizes(version for layer in layers for change in layer.values() for version in change)
    if dropped := [
        path
        for layer in layers
        for path, (old, _) in layer.items()
        if old[:2] not in ("", "16") and blob_of(old) not in sizes
    ]:
        raise Refused(
            f"only the first and the newest version of {first_of(dropped, 5)} are kept, so nothing was changed"
        )
    wanted, conflicts = dict(now), []
    for layer in reversed(layers):
        carried, more = store.carry({path: change[::-1] for path, change in layer.items()}, wanted)
        wanted.update(carried)
        conflicts += more
    return {path: version for path, version in wanted.items() if not same(version, now[path])}, conflicts


def _in_the_way(home: Home, goal: Goal, store: Store, conflicts: list[str], work: list[Entry]) -> str:
    entries, steps = store.journal.work(), Steps(home, goal)
    own = {each.id for each in work}
    first = next((position for position, each in enumerate(entries) if each.id in own), 0)
    later = dict.fromkeys(
        each.step
        for each in entries[first:]
        if each.id not in own and each.where != ASIDE and each.changes.keys() & conflicts
    )
    names = [f"{step_id} {quote(step.title, 60)}" for step_id in reversed(later) if (step := steps.get(step_id))]
    advice = (
        f"undo the later {'step' if len(names) == 1 else 'steps'} first: {', '.join(names)}"
        if names
        else "no later step did that, so take your own edit out first"
    )
    return f"nothing was changed, since {first_of(conflicts, 10)} changed again in the same place; {advice}"


def _take_back(home: Home, goal: Goal, undone: Entry, entry: Entry) -> Done:
    entry.cancels.append(undone.id)
    entry.by, entry.kept = "restore", [Kept(kind="undone")]
    steps = Steps(home, goal)
    with _taking_out(home, goal, [undone], entry, "Take an undo back") as branch:
        for kept in undone.kept:
            if branch and kept.commit and kept.ref not in branch.refs.tips:
                step_id = kept.ref.rpartition("@")[2]
                branch.keep(step_id, kept.commit, ())
                goal.state_of(step_id).kept_on = kept.ref.removeprefix(HEADS)
        entry.reopened = [each for each in undone.reopened if (step := steps.get(each)) and step.is_finished]
        for step in filter(None, map(steps.get, undone.reopened)):
            steps.change(step.id, transitions.reopen)
            if undone.by == "undo":
                steps.change(step.id, partial(transitions.done, last_run=step.last_run, next_run="", now=home.clock()))
        steps.remember()
    return Done(entry.changes, ref=goal.branch_name * bool(branch))


def _overwrite(home: Home, goal: Goal, versions: Versions, step_id: str) -> Done:
    files.make_folder(goal.dir, 0o777)
    checkout = Checkout(home, goal)
    checkout.look()
    now = checkout.files.versions(versions)
    entry, blocked = checkout.overwrite(versions, step_id, is_partial_too=False)
    if blocked:
        raise Refused(
            f"nothing was changed, since something stands in the way of {first_of(blocked, 10)}; move it away"
        )
    return Done({path: [now[path], version] for path, version in versions.items() if version != now[path]}, entry)


def _restore_commit(home: Home, goal: Goal, kept: Kept) -> str:
    """Under its old name if that is free, since no ref of the person's is ever moved."""
    if not (repository := Repository.of(goal)):
        raise Invalid(f"{goal.top or goal.dir} is no git repository any more; run `git init` there first")
    store, refs = Store(home, goal.name, repository), repository.refs()
    objects.take_in(store, repository, refs)
    objects.hand_out(store, repository, kept.commit, refs.tips.values())
    if kept.ref.startswith(STASH):
        subject = store.git("log", "--max-count=1", "--no-show-signature", "--format=%s", kept.commit)
        repository.git("update-ref", "--create-reflog", "-m", subject, STASH, kept.commit)
        return "stash@{0}"
    is_free = kept.ref != "HEAD" and refs.tips.get(kept.ref, kept.commit) == kept.commit
    ref = kept.ref if is_free else f"{kept.ref if kept.ref != 'HEAD' else HEADS + 'detached'}-{kept.commit[:8]}"
    repository.move(ref, kept.commit)
    return ref.split("/", 2)[2]
