"""`goal restore`: brings back one of the things that the journal keeps, and keeps what that replaces."""

from __future__ import annotations

from assist.errors import Invalid, NotFound, Refused
from assist.goals import goal as goals
from assist.goals.goal import Goal
from assist.goals.work import objects, undo
from assist.goals.work.branch import Branch
from assist.goals.work.checkout import Checkout
from assist.goals.work.journal import IN_FOLDER, Entry, Kept
from assist.goals.work.repository import HEADS, STASH, Repository
from assist.goals.work.reversal import alone_with, taking_out
from assist.goals.work.store import Store
from assist.home import Home
from assist.system import files, machine
from assist.text import first_of, quote


def restore(home: Home, name: str, typed: str) -> tuple[Entry, str]:
    """Also returns the name under which a commit has come back."""
    home.require_person("goal restore")
    goal, store = goals.read(home, name), Store(home, name)
    if not (found := store.journal.kept().get(key := typed.strip().lower())) or not found[1].can_be_restored:
        raise NotFound(
            f"goal {name} keeps nothing under {quote(typed)}; `assist goal restore {name}` lists what it does"
        )
    origin, kept = found
    entry = Entry(id=machine.random_hex(12), by="restore", where=origin.where, step=origin.step, cancels=[key])
    if kept.commit:
        ref = _make_ref(home, goal, kept)
        store.journal.add(entry)
        return entry, ref
    with alone_with(home, name) as goal:
        if kept.kind == "undone":
            return undo.take_back(home, goal, origin, key), ""
        if origin.where != IN_FOLDER and kept.kind not in ("submodule", "barred"):
            now = store.versions(Branch(home, goal).tip(), kept.files)
            loss = origin.but(changes={path: [old, now[path]] for path, old in kept.files.items()})
            entry.kept = [Kept(kind="undone")]
            with taking_out(home, goal, [loss], entry, f"Bring back {first_of(list(kept.files), 3)}"):
                return entry, ""
        files.make_folder(goal.dir, 0o777)
        checkout = Checkout(home, goal)
        if blocked := checkout.in_the_way(kept.files):
            raise Refused(f"nothing was changed, since something is in the way of {first_of(blocked, 10)}; move it")
        written = checkout.overwrite(kept.files, origin.step)
        store.journal.add(entry)
        return written, ""


def _make_ref(home: Home, goal: Goal, kept: Kept) -> str:
    """Under its old name if that is free, since no ref of the person's is ever moved."""
    if not (repository := Repository.of(goal)):
        raise Invalid(f"{goal.top or goal.dir} is no git repository any more; run `git init` there first")
    store, refs = Store(home, goal.name, repository), repository.refs()
    objects.take_in(store, repository, refs)
    objects.hand_out(store, repository, kept.commit, refs.tips.values())
    # A stash whose log has expired would be lost under a new one.
    has_room = f"{STASH}@{{0}}" not in refs.tips or repository.git("rev-list", "--walk-reflogs", STASH)
    if kept.ref.startswith(STASH) and has_room:
        subject = store.git("log", "--max-count=1", "--no-show-signature", "--format=%s", kept.commit)
        repository.git("update-ref", "--create-reflog", "-m", subject, STASH, kept.commit)
        return "stash@{0}"
    ref = kept.ref if kept.ref.startswith((HEADS, "refs/tags/")) else f"{HEADS}restored"
    if refs.tips.get(ref, kept.commit) != kept.commit:
        ref += f"-{kept.commit[:8]}"
    repository.move(ref, kept.commit)
    return ref.split("/", 2)[2]
