"""What a timer runs: the script `var/tick.sh`, the same under every back end.

With the pinned values in a script, a back end has one path to quote, and no PATH is too long for a crontab.
"""

from __future__ import annotations

import hashlib
import os
import shlex
import sys

from assist.errors import Invalid
from assist.home import Home
from assist.system import files, machine, paths, program
from assist.text import fold, quote

_SCRIPT = """\
#!/bin/sh
# Written by `assist schedule install`.
backend={backend}
every={period}
export {pinned}
set -- {command}

error=$("$@" 2>&1 >/dev/null)
code=$?
[ $code != 0 ] || error=

# A lasting error is told once, or cron would mail it at every tick.
told=$ASSIST_HOME/var/tick.error
if [ -t 2 ] || [ "$error" != "$(command -p cat "$told" 2>/dev/null)" ]; then
    [ -z "$error" ] || printf '%s\\n' "$error" >&2
    umask 077
    printf '%s' "$error" >"$told"
fi
exit $code
"""


class TickScript:
    """`backend`, `period` and `command` are those of the script that is there, and empty if there is none."""

    def __init__(self, home: Home) -> None:
        self.root = home.root
        self.name = "assist-" + hashlib.sha256(os.fsencode(paths.without_links(home.root))).hexdigest()[:12]
        self.path = home.path("var/tick.sh")
        self._error_file = home.path("var/tick.error")
        lines = _text_of(self.path).split("\n")
        self.backend, self.period = _after("backend=", lines), _after("every=", lines)
        self._exports = _after("export ", lines)
        try:
            self.command = shlex.split(_after("set -- ", lines))
        except ValueError:
            self.command = []

    def render(self, backend: str, period: str) -> bytes:
        pinned = self._to_pin()
        checked = {**pinned, "the interpreter": sys.executable, "the program": program.location()}
        if broken := [name for name, value in checked.items() if any(character < " " for character in value)]:
            raise Invalid(
                *(
                    f"{name} {quote(checked[name])} has a line break or another control character; use one without"
                    for name in broken
                )
            )
        assignments = " ".join(f"{name}={shlex.quote(value)}" for name, value in pinned.items() if value)
        command = shlex.join([*program.argv(), "tick"])
        return os.fsencode(_SCRIPT.format(backend=backend, period=period, pinned=assignments, command=command))

    def environment(self) -> dict[str, str]:
        """What a tick gets from the installed timer, or would get from one installed now."""
        installed = dict(word.partition("=")[::2] for word in shlex.split(self._exports))
        return {name: value for name, value in (installed or self._to_pin()).items() if value}

    def _to_pin(self) -> dict[str, str]:
        return {
            "ASSIST_HOME": self.root,
            "HOME": user_folder(),
            "USER": machine.user_name(),
            "PATH": os.environ.get("PATH") or os.defpath,
            "TZ": os.environ.get("TZ", ""),  # a recurrence with no stored zone follows local time
        }

    def missing(self) -> list[str]:
        if len(self.command) < 2:
            return [f"the script {self.path} is gone or damaged"]
        needed = {"interpreter": self.command[0], "program": self.command[-2]}
        return [f"the {what} {path} is gone" for what, path in needed.items() if not paths.is_file(path)]

    def last_error(self) -> str:
        return fold(_text_of(self._error_file))

    def forget_error(self) -> None:
        files.remove(self._error_file)


def user_folder() -> str:
    return paths.absolute("~")


def _text_of(path: str) -> str:
    try:
        return os.fsdecode(files.read_bytes(path))
    except (FileNotFoundError, Invalid):
        return ""


def _after(start: str, lines: list[str]) -> str:
    return next((line[len(start) :] for line in lines if line.startswith(start)), "")
