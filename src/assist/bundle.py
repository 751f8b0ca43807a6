"""Imports the archive's modules from memory.

The archive holds all compiled modules in one member. Read once, it makes every import quicker, and it keeps a running
process whole when the archive is replaced.
"""

from __future__ import annotations

import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from zipimport import zipimporter
else:
    ModuleSpec = type(__spec__)  # without importing importlib

MEMBER = "assist/bundle.bin"

members: dict[str, bytes] = {}  # by their paths in the archive; empty outside one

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
        exec(marshal.loads(members[path]) if _IS_OUR_PYTHON else compile(members[path], path, "exec"), vars(module))


def load(archive: zipimporter) -> None:
    members.update(marshal.loads(archive.get_data(MEMBER)))
    if not _IS_OUR_PYTHON:
        members.update({path: archive.get_data(path) for path in members})
    sys.meta_path.insert(0, _Importer())
