"""One line in the user's crontab, known by the comment that ends it."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping

from assist.errors import Busy, Invalid, Unreadable
from assist.system import paths
from assist.system.mutex import try_lock
from assist.timer.backends import macos
from assist.timer.backends.backend import Backend, ask, comes_true, complaint, require

_PLACE = "crontab"
_LONGEST_COMMAND = 990  # Debian's cron has room for 1,000 bytes
_NO_CRONTAB = rb"no crontab for|can't open '[^']*': No such file"  # the latter is BusyBox's
_RUNNING_DAEMON = rb"\d+ \(f?crond?\) [^Z]"


class Cron(Backend):
    name = "cron"
    needs = "the `crontab` program"

    def is_available(self) -> bool:
        return bool(paths.program("crontab"))

    def is_installed(self) -> bool:
        return (self.is_available() or self.script.backend == self.name) and any(map(self._is_ours, _read()))

    def render(self, seconds: int) -> dict[str, bytes]:
        command = os.fsencode(f"/bin/sh {_quoted(self.script.path)} # {self.script.name}")
        if len(command) > _LONGEST_COMMAND:
            raise Invalid("the root's path is too long for a crontab line; set ASSIST_HOME to a short link to it")
        return {_PLACE: b"%s %s\n" % (_fields(seconds).encode(), command)}

    def install(self, rendered: Mapping[str, bytes]) -> None:
        self._put(rendered[_PLACE])

    def remove(self) -> None:
        self._put(b"")

    def problems(self) -> list[str]:
        return []

    def warnings(self, needed: Iterable[str]) -> list[str]:
        if sys.platform == "darwin":  # it starts its cron when there is a crontab
            return macos.denials(needed, "/usr/sbin/cron")
        if sys.platform != "linux" or any(_is_daemon(name) for name in os.listdir("/proc") if name.isdecimal()):
            return []
        return ["no cron daemon seems to run; start it (`sudo service cron start`), or use `assist tick --loop`"]

    def _is_ours(self, line: bytes) -> bool:
        return line.rstrip().endswith(f" # {self.script.name}".encode()) and not line.lstrip().startswith(b"#")

    def _put(self, ours: bytes) -> None:
        with _sole_editor():
            lines = _read()
            place = next((at for at, line in enumerate(lines) if self._is_ours(line)), len(lines))
            changed = [*lines[:place], ours, *(line for line in lines[place:] if not self._is_ours(line))]
            if changed != lines:
                require("crontab", "-", stdin=b"".join(changed), fix="see `crontab -e`, or try another --backend")


@contextlib.contextmanager
def _sole_editor() -> Iterator[None]:
    """All of a user's roots share the crontab, whatever their HOME. So the lock is on the account's own folder."""
    import pwd

    try:
        descriptor = os.open(pwd.getpwuid(os.geteuid()).pw_dir, os.O_RDONLY)
    except (KeyError, OSError):  # a service's account may have none
        descriptor = os.open("/", os.O_RDONLY)
    try:
        if not comes_true(lambda: try_lock(descriptor), 60):
            raise Busy("another `assist schedule` is changing the crontab; try again, or look for a stopped one")
        yield
    finally:
        os.close(descriptor)


def _read() -> list[bytes]:
    listing = ask("crontab", "-l")
    if listing.code and not listing.stdout and re.search(_NO_CRONTAB, listing.stderr):
        return []
    if listing.code or listing.truncated:
        raise Unreadable(f"the crontab cannot be read ({complaint(listing)}) and is left alone; see `crontab -l`")
    return [line + b"\n" for line in bytes(listing.stdout).removesuffix(b"\n").split(b"\n") if listing.stdout]


def _fields(seconds: int) -> str:
    """A step starts again with each hour or day, so only one that divides it gives even gaps."""
    minutes, hours = seconds // 60, seconds // 3600
    if seconds % 3600 == 0 and 24 % hours == 0:
        return {1: "0 * * * *", 24: "0 0 * * *"}.get(hours, f"0 */{hours} * * *")
    if seconds % 60 == 0 and 60 % minutes == 0:
        return "* * * * *" if minutes == 1 else f"*/{minutes} * * * *"
    raise Invalid(
        f"--every: cron cannot tick every {seconds}s; give minutes that divide an hour (1m, 5m, 30m) "
        "or hours that divide a day (1h, 6h), or use `assist tick --loop`"
    )


def _quoted(path: str) -> str:
    """Cron ends a command at a bare %, and BusyBox's at any #. Crons differ over `\\\\`, so backslashes never meet."""
    escapes = {"'": r"'\''", "%": r"'\%'", "\\": r"\''", "#": "'`printf '\\43'`'"}
    return "'" + "".join(escapes.get(character, character) for character in path) + "'"


def _is_daemon(pid: str) -> bool:
    try:
        with open(f"/proc/{pid}/stat", "rb") as status:
            return re.match(_RUNNING_DAEMON, status.read()) is not None
    except OSError:
        return False
