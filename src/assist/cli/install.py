"""`assist install`."""

from __future__ import annotations

from argparse import Namespace

from assist.cli import output
from assist.cli.commands import Commands, option
from assist.errors import Invalid
from assist.home import Home
from assist.packaging.install import install
from assist.system import paths

commands = Commands()


@commands.add(
    "install",
    "Write the archive, compiled for this Python, and the shims into a folder",
    option("folder", "DIR", "where to; best a folder on PATH"),
    examples="~/.local/bin",
    root=False,
)
def install_(home: Home, args: Namespace) -> None:
    folder = paths.absolute(args.folder)
    if not args.folder or (paths.is_taken(folder) and not paths.is_folder(folder)):
        raise Invalid(f"{args.folder or 'an empty name'} is not a folder")
    output.lines(install(folder))
