"""What never lands on a branch, whatever the reason: secrets, copies of ignored files, links out, and huge files."""

from __future__ import annotations

import os

from assist.book import values
from assist.config import Config
from assist.errors import Invalid
from assist.goals.goal import Goal
from assist.goals.sessions import secrets
from assist.goals.work import supplies
from assist.goals.work.changes import Changes, blob_of, is_cache, news
from assist.goals.work.store import Store
from assist.home import Home
from assist.system import entries, files, paths

_LINK = "120000"
_SMALLEST_COPY = 64


def largest_file(config: Config) -> int:
    try:
        return values.number(config.get("goals", "max-file-mib") or "10", 100_000) * files.MIB
    except Invalid as error:
        raise Invalid(f"config.ini, [goals] max-file-mib: {error}") from None


def find(home: Home, goal: Goal, store: Store, head: str, changes: Changes) -> dict[str, str]:
    """For each such file that the changes add, the kind of its cause. What `head` has already does not count."""
    added = {path: new for path, new in news(changes).items() if new[:2] in ("10", "12")}
    if not added:
        return {}
    sizes, largest = store.sizes(version for path in added for version in changes[path]), largest_file(Config(home))
    size = {path: sizes[blob_of(version)] for path, version in added.items()}
    found = {path: "too-large" for path in added if size[path] > largest >= sizes.get(blob_of(changes[path][0]), 0)}
    wanted = [secret.encode(errors="replace") for secret in secrets.real_secrets(goal)]
    originals = _ignored_by_size(goal, {each for each in size.values() if each >= _SMALLEST_COPY})
    to_read = [
        path for path in added if path not in found and (wanted or size[path] in originals or added[path][:6] == _LINK)
    ]
    for path, text in store.each_content({path: added[path] for path in to_read}):
        if added[path][:6] == _LINK and _leads_out(path, os.fsdecode(text)):
            found[path] = "link-out"
        elif any(secret in text + os.fsencode(path) and not _has(store, head, secret) for secret in wanted):
            found[path] = "secret"
        elif any(
            name != path and files.read_bytes(f"{goal.top}/{name}", largest) == text
            for name in originals.get(size[path], ())
        ) and blob_of(added[path]) not in store.git("ls-tree", "-r", head):
            found[path] = "copy-of-ignored"
    return found


def _ignored_by_size(goal: Goal, sizes: set[int]) -> dict[int, list[str]]:
    """Wholly ignored folders are left out, since copying a file of a dependency is ordinary work."""
    names = [*goal.lacks, *supplies.copied(goal)] if sizes else []
    names += [
        path[len(goal.top) + 1 :]
        for name in goal.copy
        if sizes and entries.is_folder(f"{goal.top}/{name}") and not is_cache(name)
        for path in entries.below(f"{goal.top}/{name[:-1]}")
    ]
    found: dict[int, list[str]] = {}
    for name in names:
        status = entries.status(path := f"{goal.top}/{name}")
        if (
            status
            and status.st_size in sizes
            and not paths.is_link(path)
            and entries.can_be_stored(path, status, status.st_size)
        ):
            found.setdefault(status.st_size, []).append(name)
    return found


def _leads_out(path: str, target: str) -> bool:
    first = os.path.normpath(os.path.join(os.path.dirname(path), target)).partition("/")[0]
    return first in ("", "..", ".git")


def _has(store: Store, head: str, secret: bytes) -> bool:
    return not store.git.attempt("grep", "--quiet", "--fixed-strings", "-f", "-", head, stdin=os.fsdecode(secret)).code
