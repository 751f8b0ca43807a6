"""Other versions of some files, put into the person's folder for the length of a trial.

The swap is written down first. Whoever comes after a kill begins by putting the step's work back.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from assist import stored
from assist.errors import Invalid
from assist.goals.evidence.check_files import is_lock
from assist.goals.work import journal
from assist.goals.work.changes import Versions, blob_of, same
from assist.goals.work.losses import kept_as
from assist.goals.work.place import EditedMeanwhile, Watched
from assist.system import files, machine
from assist.system.mutex import Mutex
from assist.text import first_of


class Swap(stored.Stored):
    FORMAT = 1

    changes: dict[str, list[str]] = {}  # the step's version, and the one in its place


@contextlib.contextmanager
def swapped(place: Watched, versions: Versions) -> Iterator[None]:
    with held(place):
        place.look()
        now, present = place.files.versions(versions), place.store.sizes(versions.values())
        wanted = {
            path: each
            for path, each in versions.items()
            if not same(each, now[path]) and (not each or blob_of(each) in present)
        }
        for path in place.files.in_the_way(wanted):
            del wanted[path]
        stored.save(
            journal.swap_path(place.home, place.goal.name),
            Swap(changes={path: [now[path], wanted[path]] for path in wanted}),
        )
        try:
            place.files.write(wanted, place.folder)
            yield
        finally:
            was_edited = put_back(place)
    if was_edited:
        raise EditedMeanwhile(f"{first_of(was_edited, 5)} keeps changing while the trials run")


def held(place: Watched, patience: float = float("inf")) -> Mutex:
    """Unlike a lane's lock, no command inherits it. So it is free once the supervisor is dead."""
    return Mutex(f"{place.store.path}/swap.lock", patience)


def names(place: Watched) -> list[str]:
    return list(stored.load_or_new(journal.swap_path(place.home, place.goal.name), Swap).changes)


def put_back(place: Watched) -> list[str]:
    """What the person has saved in a swapped file is merged into the step's version. Returns those files."""
    path = journal.swap_path(place.home, place.goal.name)
    if not (changes := stored.load_or_new(path, Swap).changes):
        files.remove(path)
        return []
    place.files.is_unchanged = False
    place.look()
    now, own = place.files.versions(changes), {name: change[0] for name, change in changes.items()}
    edits = {
        name: [change[1], now[name]]
        for name, change in changes.items()
        if now[name] and not is_lock(name) and not any(same(now[name], each) for each in change)
    }
    merged, conflicts = place.store.carry(edits, own)
    wanted = {name: version for name, version in {**own, **merged}.items() if version != now[name]}
    blocked = {name: wanted.pop(name) for name in place.files.in_the_way(wanted)}
    kept = kept_as("edited-in-trial", {name: now[name] for name in conflicts}) + kept_as("erased", blocked)
    place.store.journal.add(journal.Entry(id=machine.random_hex(12), by="restore", kept=kept))
    place.files.write(wanted, place.folder)
    files.remove(path, durable=True)
    if stuck := [*conflicts, *blocked]:
        raise Invalid(
            f"{first_of(stuck, 5)} changed during a trial, in conflict with the step's work; the review has both"
        )
    return list(edits)
