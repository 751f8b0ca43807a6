"""What a CLI says when it runs a hook. Any of it may be missing or wrong."""

from __future__ import annotations

import json

from assist.agents.cli import PLAIN, START, Dialect
from assist.hints import Any
from assist.system import paths
from assist.text import fold

_LONGEST_SESSION_ID = 200
_LONGEST_PATH = 4096


class Call:
    """`conversation` is the name under which what was shown is remembered; "" if there is none."""

    def __init__(self, dialect: Dialect, data: bytes) -> None:
        payload = _payload(data)
        self.dialect = dialect
        self.moment = dialect.moment_of(payload)
        self.is_heard = self.moment in dialect.heard_at
        self.session = fold(_text(payload.get(dialect.session_key), _LONGEST_SESSION_ID))
        named_folder = _text(payload.get("cwd"), _LONGEST_PATH)
        self.folder = named_folder or _working_folder()
        # Kiro can leave the session unnamed. Its folder then stands for it, from one start to the next.
        self.conversation = self.session or (named_folder if dialect is PLAIN else "")
        # The end of the id, since some begin with the time.
        self.owner = f"{dialect.name}-{''.join(filter(str.isalnum, self.session))[-8:]}" if self.session else ""
        # By the CLI's clock, since hooks that it runs side by side can overtake each other.
        self.sent = sent if type(sent := payload.get("timestamp")) is int else 0
        was_emptied = payload.get("source") in ("clear", "compact")
        self.begins_afresh = self.moment == START and (was_emptied or not self.session)


def _payload(data: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return {}
    return payload if isinstance(payload, dict) else {}


def _text(value: object, length: int) -> str:
    """Without what no file name can hold: NUL, and halves of surrogate pairs."""
    return value[:length].replace("\0", "?").encode(errors="replace").decode() if isinstance(value, str) else ""


def _working_folder() -> str:
    try:
        return paths.working_folder()
    except OSError:
        return "/"  # it was deleted; tasks of no folder still matter
