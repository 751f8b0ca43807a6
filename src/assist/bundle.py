"""Imports the archive's modules from memory.

The archive holds all compiled modules in one member. Read once, it makes every import quicker, and it keeps a running
process whole when the archive is replaced. A second member holds the sources and the manual, since Python reads the
name of every member at each start.
"""

from __future__ import annotations

import gc
import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from zipimport import zipimporter
else:
    ModuleSpec = type(__spec__)  # without importing importlib

COMPILED, SOURCES = "assist/compiled.bin", "assist/sources.txt"

members: dict[str, memoryview] = {}  # by their paths, such as assist/home.py; empty outside an archive

# Python takes this module's own compiled code only if it is of the version that compiled the others.
_IS_OUR_PYTHON = __file__.endswith(".pyc")


class _Importer:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        for ending in (".py", "/__init__.py"):
            if (path := name.replace(".", "/") + ending) in members:
                return ModuleSpec(name, self, origin=path, is_package=ending != ".py")  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = str(module.__spec__ and module.__spec__.origin)
        exec(
            marshal.loads(members[path]) if _IS_OUR_PYTHON else compile(bytes(members[path]), path, "exec"),
            vars(module),
        )


def load() -> None:
    gc.disable()  # `cli.main` does so too, but by then its imports have lost a millisecond to it
    members.update(unpacked(COMPILED if _IS_OUR_PYTHON else SOURCES))
    sys.meta_path.insert(0, _Importer())


def packed(contents: dict[str, bytes]) -> bytes:
    """The size of each file, and then the files as they are."""
    return b"".join([marshal.dumps({path: len(data) for path, data in contents.items()}, 2), *contents.values()])


def unpacked(member: str) -> dict[str, memoryview]:
    """Nothing is copied, since most files are never looked at."""
    archive: zipimporter = __spec__.loader  # type: ignore[assignment]
    data, found = memoryview(archive.get_data(member)), {}
    end = len(data)
    for path, size in reversed(marshal.loads(data).items()):
        found[path], end = data[end - size : end], end - size
    return found
