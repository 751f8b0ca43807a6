"""The store's objects: taking the person's in, handing commits out, and keeping the store small.

It has a hard link to each of the person's object files, since a borrowed object would vanish at their next `git gc`.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterable, Iterator

from assist import stored
from assist.goals.work.changes import blob_of
from assist.goals.work.repository import Refs, Repository
from assist.goals.work.store import Store
from assist.system import entries, files, paths
from assist.system.mutex import Mutex

LARGE = 10 * files.MIB
_OWN = "own"  # begins the names of the packs that are not the person's
_PACK_ENDINGS = (".pack", ".promisor", ".idx")  # in this order, since git looks for the last
_ABANDONED_AFTER = 3600


class Inventory(stored.Stored):
    FORMAT = 1

    tips: list[str] = []  # the commits whose whole history the store has
    large: dict[str, list[str]] = {}  # the blobs of each large file, oldest first


def take_in(store: Store, repository: Repository, refs: Refs, blobs: Iterable[str] = ()) -> None:
    tips = {refs.head, *refs.tips.values(), *blobs} - {""}
    if tips.issubset(_read(store).tips):
        return
    with _changing(store) as inventory:
        sources = [f"{repository.common_folder}/objects"]
        if paths.is_taken(f"{sources[0]}/info/alternates"):
            lines = repository.git("count-objects", "-v").split("\n")
            sources += [line.removeprefix("alternate: ") for line in lines if line.startswith("alternate: ")]
        theirs = {name for source in sources for name in files.names_in(f"{source}/pack")}
        gone = [name for name in files.names_in(f"{store.objects}/pack") if name not in theirs and name[:3] != _OWN]
        for name in gone:
            if name.endswith(".idx"):
                _salvage(store, repository, name)
        while not all(link_all(source, store.objects) for source in sources):
            pass  # the person's `git gc` is moving objects
        for name in gone:
            files.remove(f"{store.objects}/pack/{name}")
        copy_file(f"{repository.common_folder}/shallow", f"{store.path}/shallow")
        inventory.tips = sorted(tips)


def hand_out(store: Store, repository: Repository, commit: str, known: Iterable[str]) -> None:
    """Gives the person's repository that commit. It has the `known` ones already."""
    with store.scratch() as (folder, _), open(f"{folder}/pack", "w+b", buffering=0) as pack:
        wanted = "".join(f"^{each}\n" for each in filter(None, known)) + f"{commit}\n"
        words = ("pack-objects", "--quiet", "--revs", "--stdout", "--window=0", "--no-reuse-delta")
        store.git(*words, stdin=wanted, streams=[pack.fileno()])
        pack.seek(0)
        repository.git("unpack-objects", "-q", stdin=pack.fileno())
    with _changing(store) as inventory:
        inventory.tips = [*inventory.tips, commit]


def is_partial(store: Store) -> bool:
    """Whether the person's clone has left blobs on its server."""
    return bool(files.stems_in(f"{store.objects}/pack", ".promisor"))


def note_large(store: Store, blobs: dict[str, str]) -> None:
    with _changing(store) as inventory:
        for path, blob in blobs.items():
            inventory.large[path] = [*inventory.large.get(path, ()), blob]


def drop_large(store: Store) -> None:
    """Of a large file, only the first and the newest version stay, and any that is kept for the person."""
    if all(len(blobs) < 3 for blobs in _read(store).large.values()):
        return
    with _changing(store) as inventory:
        all_blobs = {blob for blobs in inventory.large.values() for blob in blobs}
        inventory.large = {path: [blobs[0], blobs[-1]] for path, blobs in inventory.large.items()}
        needed = {blob for blobs in inventory.large.values() for blob in blobs}
        needed.update(blob_of(each) for _, kept in store.journal.kept().values() for each in kept.files.values())
        for blob in all_blobs - needed:
            if (found := entries.status(path := f"{store.objects}/{blob[:2]}/{blob[2:]}")) and found.st_nlink == 1:
                files.remove(path)
        inventory.tips = []  # the person may have committed one of them


def compact(store: Store) -> None:
    """Packs the loose objects that only the store has, and clears away what killed processes left."""
    with _changing(store) as inventory:
        spared = {blob for blobs in inventory.large.values() for blob in blobs}
        own, leftovers = [], [f"{store.path}/tmp/{name}" for name in files.names_in(f"{store.path}/tmp")]
        for path in entries.below(store.objects):
            folder, name = os.path.split(path)
            if name.startswith(("tmp_", ".tmp-")) or name.endswith(".part"):
                leftovers.append(path)
            elif len(folder) == len(store.objects) + 3 and (found := entries.status(path)) and found.st_nlink == 1:
                own.append(folder[-2:] + name)
        _pack(store, (each for each in own if each not in spared))
        store.git("prune-packed", "--quiet")
        for path in leftovers:
            if (found := entries.status(path)) and found.st_ctime < time.time() - _ABANDONED_AFTER:
                entries.remove(path, os.path.dirname(path))


def copy_file(source: str, path: str, more: bytes = b"") -> None:
    """One of a repository's small files, which it need not have."""
    data = (files.read_bytes(source, 64 * files.MIB) if paths.is_file(source) else b"") + more
    if not data:
        files.remove(path)
    elif not paths.is_file(path) or files.read_bytes(path, 128 * files.MIB) != data:
        files.replace(path, data)


def link_all(source: str, objects: str) -> bool:
    """False if a file went while it was being linked."""
    try:
        for folder in [*(name for name in files.names_in(source) if len(name) == 2), "pack"]:
            missing = set(files.names_in(f"{source}/{folder}")).difference(files.names_in(f"{objects}/{folder}"))
            if folder == "pack":
                names = [name for ending in _PACK_ENDINGS for name in missing if name.endswith(ending)]
            else:
                names = [name for name in missing if name.isalnum()]
            for name in names:
                entries.share(paths.without_links(f"{source}/{folder}/{name}"), f"{objects}/{folder}/{name}")
    except FileNotFoundError:
        return False
    return True


def _salvage(store: Store, repository: Repository, index: str) -> None:
    """Copies out of a pack that the person no longer has whatever they have thrown away with it."""
    with open(f"{store.objects}/pack/{index}", "rb") as file:
        names = "".join(f"{line.split(' ')[1]}\n" for line in store.git("show-index", stdin=file.fileno()).splitlines())
    answers = repository.git("cat-file", "--batch-check=%(objectname)", stdin=names).split("\n")
    _pack(store, (line.removesuffix(" missing") for line in answers if line.endswith(" missing")))


def _pack(store: Store, names: Iterable[str]) -> None:
    if lines := "".join(f"{name}\n" for name in names):
        store.git("pack-objects", "--quiet", "--delta-base-offset", f"{store.objects}/pack/{_OWN}", stdin=lines)


def _read(store: Store) -> Inventory:
    return stored.load_or_new(f"{store.path}/inventory.json", Inventory)


@contextlib.contextmanager
def _changing(store: Store) -> Iterator[Inventory]:
    with Mutex(f"{store.path}/lock", float("inf")):
        inventory = _read(store)
        yield inventory
        stored.save(f"{store.path}/inventory.json", inventory, durable=False)
