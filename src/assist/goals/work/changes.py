"""Files as values.

A version is a mode and the id of a blob, as in "100644 3b18e5…", or "" where there is no file. Its mode may have any
permissions, though git tells only 644 from 755. A change is an old and a new version.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

Versions = dict[str, str]
Changes = dict[str, list[str]]

SUBMODULE = "160000"
# Tools make these again, so nobody is asked to account for them.
_CACHES = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".coverage"),
    *("node_modules", ".eslintcache", ".parcel-cache", ".turbo", ".gradle", ".cache", ".DS_Store"),
}


def blob_of(version: str) -> str:
    return version[7:]


def same(one: str, other: str) -> bool:
    """As git sees them."""
    return one == other or (blob_of(one) == blob_of(other) and _kind(one) == _kind(other))


def olds(changes: Changes) -> Versions:
    return {path: old for path, (old, _) in changes.items()}


def news(changes: Changes) -> Versions:
    return {path: new for path, (_, new) in changes.items()}


def without(changes: Changes, paths: Iterable[str]) -> Changes:
    unwanted = set(paths)
    return {path: change for path, change in changes.items() if path not in unwanted}


def folders_above(path: str) -> Iterator[str]:
    while path := path.rstrip("/").rpartition("/")[0]:
        yield path


def is_among(path: str, names: Container[str]) -> bool:
    """A name that ends in a slash stands for all in that folder."""
    return path in names or any(f"{folder}/" in names for folder in folders_above(path))


def is_cache(path: str) -> bool:
    return path.endswith((".pyc", ".egg-info/")) or not _CACHES.isdisjoint(path.split("/"))


def is_litter(path: str) -> bool:
    """A cache that nothing needs to find."""
    return is_cache(path) and "node_modules" not in path


def _kind(version: str) -> int:
    return int(version[:6] or "0", 8) & 0o170100
