"""Many new files at the price of one sync."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping

from assist.system import files
from assist.system.native import os

_FEW = 16  # syncing these one by one is quicker than waiting for all that a busy disk has pending


def write(folders: Mapping[str, Mapping[str, bytes]]) -> None:
    """Makes each folder with its private files. They are whole and on disk only once this returns."""
    for folder, contents in folders.items():
        files.make_folder(folder)
        sync_disk = _disk_syncer() if len(contents) > _FEW else None
        if sync_disk is None:
            for name, data in contents.items():
                files.replace(f"{folder}/{name}", data)
            continue
        descriptor = os.open(folder, os.O_RDONLY)  # first, since `syncfs` tells of the errors from then on
        try:
            for name, data in contents.items():
                _create(descriptor, name, data)
            sync_disk(descriptor)
        except OSError as error:
            raise OSError(error.errno, error.strerror, folder) from None
        finally:
            os.close(descriptor)


def move_up(folder: str, names: list[str]) -> None:
    """Moves these files into the folder above, and removes `folder` with all that is left in it."""
    above = os.path.dirname(folder)
    for name in names:
        os.replace(f"{folder}/{name}", f"{above}/{name}")
    files.sync_folder(above)
    files.remove_tree(folder)


def _create(folder: int, name: str, data: bytes) -> None:
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    try:
        files.write_all(descriptor, data)
    finally:
        os.close(descriptor)


def _disk_syncer() -> Callable[[int], None] | None:
    """Only Linux can wait for a whole file system and say whether that went well."""
    if not sys.platform.startswith("linux"):
        return None
    try:
        import ctypes

        syncfs = ctypes.CDLL(None, use_errno=True).syncfs
    except (ImportError, OSError, AttributeError):  # a Python that was built without ctypes, or statically
        return None

    def sync(descriptor: int) -> None:
        if syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    return sync
