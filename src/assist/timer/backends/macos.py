"""The folders that macOS keeps from background jobs, whatever their permissions say."""

from __future__ import annotations

from collections.abc import Iterable

from assist.system import paths
from assist.timer.script import user_folder

_IN_THE_HOME = ("Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")


def denials(needed: Iterable[str], starter: str) -> list[str]:
    """`starter` is the program that macOS holds responsible for the job. Its grant cannot be read from here."""
    home = paths.real(user_folder())
    guarded = [folder.lower() for folder in ("/Volumes", *(f"{home}/{name}" for name in _IN_THE_HOME))]

    def is_guarded(path: str) -> bool:
        return any(paths.is_within(paths.real(path).lower(), folder) for folder in guarded)

    denied = sorted(set(filter(is_guarded, needed)))
    if not denied:
        return []
    return [
        'macOS keeps background jobs out of Documents, Desktop, Downloads, cloud folders and other volumes ("Operation '
        f'not permitted"), and the timer needs {", ".join(denied)}; move that elsewhere, or give {starter} Full Disk '
        "Access in System Settings, under Privacy & Security"
    ]
