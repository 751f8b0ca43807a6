"""Where things are."""

from __future__ import annotations

import os
import sys

is_folder = os.path.isdir
is_file = os.path.isfile
is_link = os.path.islink
is_present = os.path.exists
is_taken = os.path.lexists  # by anything, a dangling link too
without_links = os.path.realpath
expanded = os.path.expanduser
working_folder = os.getcwd
tidy = os.path.normpath
respelled = str  # with this system's drives and slashes written in one way
comparable = str  # equal for spellings that this system never tells apart

_DEVICES = ("CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$")


def absolute(typed: str) -> str:
    return os.path.abspath(expanded(typed))


def real(path: str) -> str:
    """The one spelling of a place: without links, and in the disk's own letter case as far as it exists."""
    spelled = "/"
    for name in filter(None, without_links(path).split("/")):
        spelled = os.path.join(spelled, _as_on_disk(spelled, name))
    return spelled


def is_one_place(one: str, other: str) -> bool:
    """Either may be empty, for no place."""
    return one == other or bool(one and other and comparable(real(one)) == comparable(real(other)))


def _as_on_disk(folder: str, name: str) -> str:
    # Most disks tell the cases apart, and one `lstat` shows that without listing the folder.
    if name.isascii() and (name == name.swapcase() or not is_taken(os.path.join(folder, name.swapcase()))):
        return name
    try:
        names = os.listdir(folder)
    except OSError:
        return name
    if name in names or not is_taken(os.path.join(folder, name)):
        return name
    from unicodedata import normalize  # such a disk may also take é and e with an accent for one letter

    wanted = normalize("NFD", name).casefold()
    return next((each for each in names if normalize("NFD", each).casefold() == wanted), name)


def shortened(path: str) -> str:
    user = expanded("~")
    return "~" + path[len(user) :] if user != "/" and is_within(path, user) else path


def is_within(path: str, folder: str) -> bool:
    return (comparable(path).rstrip("/") + "/").startswith(comparable(folder).rstrip("/") + "/")


def looks_like_path(text: str) -> bool:
    return text.startswith(("/", "."))


def is_allowed(name: str) -> bool:
    return sys.platform != "win32" or is_portable(name)


def is_portable(name: str) -> bool:
    """Whether Windows, too, allows a file this name."""
    stem = name.partition(".")[0].rstrip().upper()
    is_device = stem in _DEVICES or (len(stem) == 4 and stem[:3] in ("COM", "LPT") and stem[3] in "0123456789¹²³")
    return not (is_device or name.endswith((".", " ")) or any(each in '<>:"/\\|?*' or each < " " for each in name))


def is_same_folder(one: str, other: str) -> bool:
    return one == other or (is_folder(one) and is_folder(other) and os.path.samefile(one, other))


def program(name: str, search_path: str | None = None) -> str:
    """The file that a shell would run, or "". `shutil.which` is slow to import."""
    folders = os.get_exec_path(None if search_path is None else {"PATH": search_path})
    candidates = [name] if "/" in name else [os.path.join(folder, name) for folder in folders]
    return next((path for path in candidates if is_file(path) and os.access(path, os.X_OK)), "")


if sys.platform == "win32":
    from assist.system.windows import paths as windows

    absolute, expanded, respelled, tidy = windows.absolute, windows.expanded, windows.respelled, windows.tidy
    real = without_links = windows.real
    comparable, looks_like_path = windows.comparable, windows.looks_like_path
    program, working_folder = windows.program, windows.working_folder
