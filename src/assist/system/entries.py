"""The entries of a folder that is not assist's own: looking at them without following links, linking and removing."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator

from assist.system import files

Status = os.stat_result
set_permissions = os.chmod


def status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


def is_folder(path: str) -> bool:
    return bool((found := status(path)) and stat.S_ISDIR(found.st_mode))


def is_private(path: str) -> bool:
    return bool((found := status(path)) and not found.st_mode & 0o077)


def is_filled(folder: str) -> bool:
    return is_folder(folder) and os.access(folder, os.R_OK) and bool(os.listdir(folder))


def can_be_stored(path: str, found: os.stat_result, most_bytes: float) -> bool:
    is_readable_file = stat.S_ISREG(found.st_mode) and os.access(path, os.R_OK)
    return stat.S_ISLNK(found.st_mode) or (is_readable_file and found.st_size <= most_bytes)


def below(folder: str) -> Iterator[str]:
    """All that is in it, at any depth, but for the folders themselves."""
    for name in os.listdir(folder):
        path = f"{folder}/{name}"
        yield from below(path) if is_folder(path) else [path]


def share(path: str, new: str) -> None:
    """Gives a file that never changes a second name or, where the disk cannot, copies it with its times."""
    files.make_folder(os.path.dirname(new))
    try:
        os.link(path, new)
    except FileExistsError:
        return
    except FileNotFoundError:
        raise
    except OSError:
        import shutil

        shutil.copy2(path, f"{new}.part")
        os.replace(f"{new}.part", new)


def copy(path: str, new: str) -> None:
    """A file, a link or a whole folder."""
    import shutil

    files.make_folder(os.path.dirname(new), 0o777)
    if is_folder(path):
        shutil.copytree(path, new, symlinks=True)
    else:
        shutil.copy2(path, new, follow_symlinks=False)


def move(path: str, new: str) -> None:
    files.make_folder(os.path.dirname(new := new.rstrip("/")), 0o777)
    os.rename(path.rstrip("/"), new)


def remove(path: str, floor: str) -> None:
    """Also removes the folders below `floor` that this leaves empty."""
    if is_folder(path := path.rstrip("/")):
        files.remove_tree(path)
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(path)
    with contextlib.suppress(OSError):
        while (path := os.path.dirname(path)).startswith(f"{floor}/"):
            os.rmdir(path)
