"""Looks at a source and compares it with its last snapshot.

Each function returns the new snapshot, and the subjects that differ. No old snapshot counts as an empty source.
"""

from __future__ import annotations

import os
from fnmatch import fnmatch

from assist.errors import Invalid
from assist.events.sources import Source
from assist.hints import Any
from assist.system import files, paths
from assist.text import clip, fold

_LOG_MARK = 128
_LOG_GLANCE = 1 << 16
_PACKED = (".gz", ".bz2", ".xz", ".zst")


def look(source: Source, old: Any) -> tuple[Any, list[str]]:
    if source.watch == "grew":
        return _log(source, old)
    names = matching_names(source)
    if source.watch == "changed":
        return _values(source, names, old)
    if source.watch == "emptied":
        return bool(names), [""] if old and not names else []
    return names, _not_among(names, old or []) if source.watch == "added" else _not_among(old or [], names)


def held(identity: str, snapshot: Any) -> set[str]:
    """The subjects that were in a folder."""
    watch = identity.partition(" ")[0]
    if watch == "emptied":
        return {""} if snapshot else set()
    return set() if watch in ("grew", "command") else set(snapshot)


def new_lines(output: bytes, old: list[str] | None) -> tuple[list[str], list[str]]:
    folded = (clip(fold(line), 1024) for line in output.decode(errors="replace").split("\n"))
    lines = list(dict.fromkeys(line for line in folded if line))
    before = set(old or ())
    return lines, [line for line in lines if line not in before]


def matching_names(source: Source) -> list[str]:
    if "*" not in source.pattern and paths.is_folder(source.target):
        raise Invalid(f"{source.target} is a folder; end the path with /* to watch what is in it, or with * for itself")
    return sorted(
        name
        for name in files.all_names_in(source.folder)
        if name == source.pattern
        or (fnmatch(name, source.pattern) and name[-1] != "~" and (name[0] != "." or source.pattern[0] == "."))
    )


def _not_among(names: list[str], others: list[str]) -> list[str]:
    known = set(map(paths.comparable, others))
    return [name for name in names if paths.comparable(name) not in known]


def _values(source: Source, names: list[str], old: dict[str, str] | None) -> tuple[dict[str, str], list[str]]:
    values, before = {}, {paths.comparable(name): value for name, value in (old or {}).items()}
    for name in names:
        path = f"{source.folder}/{name}"
        try:
            if not paths.is_folder(path):
                # An empty file is one that `echo >` is half-way through, more often than a new value.
                values[name] = _digest(files.read_bytes(path).strip()) or before.get(paths.comparable(name), "")
        except FileNotFoundError:
            continue
        except Invalid as error:
            raise Invalid(f"{path}: {error}") from None
    return values, [name for name in values if values[name] != before.get(paths.comparable(name))]


def _digest(value: bytes) -> str:
    if len(value) <= 20:
        return value.hex()
    import hashlib

    return hashlib.sha256(value).hexdigest()


def _log(source: Source, old: list[Any] | None) -> tuple[list[Any], list[str]]:
    """The snapshot is the inode, the size, the last bytes and the time of the last write, which 0.1.0 did not note.

    By those bytes a rewritten log is told from a longer one.
    """
    inode, size, mark, *written = old or (0, 0, "")
    try:
        status = files.status_of(path := source.target)
        # Another inode alone means nothing: a copied or restored log has one too.
        rotated_size = None if status.st_ino == inode else _size_if_rotated(source, inode, size, mark)
        if rotated_size is None and _bytes_before(path, size) == mark:
            added = files.read_part(path, size, min(max(status.st_size - size, 0), _LOG_GLANCE))
            # The rest of a line that has fired already is not a new line.
            lines = added if mark[-2:] in ("", "0a") else added.partition(b"\n")[2]
            fires = bool(lines.strip()) or len(added) == _LOG_GLANCE
        else:
            fires = status.st_size > 0 or (rotated_size or 0) > size
        if not fires and status.st_ino == inode and written and status.st_mtime_ns != written[0]:
            fires = not status.st_size and _has_longer_copy(source, size, mark, written[0])
        snapshot = [status.st_ino, status.st_size, _bytes_before(path, status.st_size), status.st_mtime_ns]
    except FileNotFoundError:
        return [0, 0, ""], [""] if (_size_if_rotated(source, inode, size, mark) or 0) > size else []
    except Invalid as error:
        raise Invalid(f"{source.target}: {error}") from None
    return snapshot, [""] if fires else []


def _bytes_before(path: str, offset: int) -> str:
    return files.read_part(path, max(offset - _LOG_MARK, 0), min(offset, _LOG_MARK)).hex()


def _size_if_rotated(source: Source, inode: int, size: int, mark: str) -> int | None:
    """The present size of the log that was last seen, if it lies beside the new one under a longer name."""
    for path in _logs_beside(source):
        if (status := files.status_of(path)).st_ino == inode and _bytes_before(path, size) == mark:
            return status.st_size
    return None


def _has_longer_copy(source: Source, size: int, mark: str, since: int) -> bool:
    """Whether the log grew before it was copied and emptied, as logrotate's `copytruncate` does."""
    for path in _logs_beside(source):
        status = files.status_of(path)
        if status.st_mtime_ns > since and status.st_size > size and _bytes_before(path, size) == mark:
            return True
    return False


def _logs_beside(source: Source) -> list[str]:
    folder, log = os.path.split(paths.without_links(source.target))
    names = (name for name in files.all_names_in(folder) if name.startswith(log) and not name.endswith(_PACKED))
    return [path for name in names if paths.is_file(path := f"{folder}/{name}")]
