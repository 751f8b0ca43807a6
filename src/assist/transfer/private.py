"""What a crontab's job needs and nobody is shown, such as a token: a file in `cron/` that its command sources."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from assist.home import Home
from assist.system import files, machine

_SOURCING = re.compile(r'\. "\$ASSIST_HOME/(cron/[0-9a-f]{12})"')


def new_name() -> str:
    """Random, since a digest would let a password be guessed."""
    return f"cron/{machine.random_hex(12)}"


def sourcing(name: str) -> str:
    return f'. "$ASSIST_HOME/{name}"'


def name_in(command: str) -> str:
    """Of the file that the command sources, within the root; or empty."""
    return found[1] if (found := _SOURCING.search(command)) else ""


def keep(home: Home, texts: Mapping[str, str]) -> None:
    """A file that is there stays, since it may have a newer token."""
    for name, text in texts.items():
        if not files.exists(path := home.path(name)):
            files.make_folder(os.path.dirname(path))
            files.replace(path, text.encode(), 0o600)
