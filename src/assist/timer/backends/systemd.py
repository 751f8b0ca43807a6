"""A user timer and the service that it starts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from assist.errors import Unreadable
from assist.system import files, paths
from assist.timer.backends.backend import Backend, ask, require, succeeds, written
from assist.timer.script import TickScript, user_folder

_SERVICE = """\
[Unit]
Description=assist tick
StartLimitIntervalSec=0

[Service]
Type=oneshot
ExecStart=/bin/sh {script}
# Checks and agents outlive the tick that starts them.
KillMode=process
# The journal gets errors, and no lines for each start and end or for the checks still running.
SyslogLevel=err
LogLevelMax=err
"""
_TIMER = """\
[Unit]
Description=assist timer

[Timer]
OnActiveSec=1s
OnUnitActiveSec={seconds}s
AccuracySec=1s

[Install]
WantedBy=timers.target
"""
_SYSTEMCTL = ("systemctl", "--user")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"}


class Systemd(Backend):
    name = "systemd"
    needs = "a user manager that answers `systemctl --user`"

    def __init__(self, script: TickScript) -> None:
        super().__init__(script)
        config = os.environ.get("XDG_CONFIG_HOME", "")
        folder = f"{config if os.path.isabs(config) else user_folder() + '/.config'}/systemd/user"
        self._unit = f"{script.name}.timer"
        self._service_file, self._timer_file = f"{folder}/{script.name}.service", f"{folder}/{self._unit}"

    def is_available(self) -> bool:
        return succeeds(*_SYSTEMCTL, "show-environment")

    def is_installed(self) -> bool:
        return os.path.lexists(self._timer_file) or os.path.lexists(self._service_file)

    def render(self, seconds: int) -> dict[str, bytes]:
        return {
            self._service_file: _SERVICE.format(script=_quoted(self.script.path)).encode(),
            self._timer_file: _TIMER.format(seconds=seconds).encode(),
        }

    def install(self, rendered: Mapping[str, bytes]) -> None:
        is_new = not self.is_installed()
        with written(rendered):
            try:
                # `start` would leave a running timer on its old period.
                for words in (["daemon-reload"], ["enable", self._unit], ["restart", self._unit]):
                    require(*_SYSTEMCTL, *words, fix="mend that, or try --backend cron")
            except Unreadable:
                if is_new:
                    succeeds(*_SYSTEMCTL, "disable", "--now", self._unit)
                    self._forget_failures()
                raise

    def remove(self) -> None:
        if os.path.lexists(self._timer_file):
            fix = f"run this in a login session or, if systemd is gone, delete {self._timer_file}"
            require(*_SYSTEMCTL, "disable", "--now", self._unit, fix=fix)
        files.remove(self._timer_file)
        files.remove(self._service_file)
        succeeds(*_SYSTEMCTL, "daemon-reload")
        self._forget_failures()

    def problems(self) -> list[str]:
        if not self.is_available():
            raise Unreadable(
                f"cannot tell whether {self._unit} runs, since `systemctl --user` fails; "
                "ask in a login session, which sets XDG_RUNTIME_DIR"
            )
        return [
            f"{self._unit} is not {state}; run `assist schedule install`"
            for state in ("active", "enabled")
            if not succeeds(*_SYSTEMCTL, f"is-{state}", self._unit)
        ]

    def warnings(self, needed: Iterable[str]) -> list[str]:
        question = ("loginctl", "show-user", str(os.geteuid()), "--property=Linger")
        answer = ask(*question).stdout.strip() if paths.program("loginctl") else b""
        if answer == b"Linger=yes":
            return []
        finding = "lingering is off" if answer == b"Linger=no" else "cannot tell whether lingering is on"
        return [f"{finding}, and without it the timer stops at logout; run `loginctl enable-linger`"]

    def _forget_failures(self) -> None:
        """A failed unit outlives its file, and keeps the manager `degraded`."""
        succeeds(*_SYSTEMCTL, "reset-failed", f"{self.script.name}.service", self._unit)


def _quoted(path: str) -> str:
    """A unit must be valid UTF-8 and a path need not be, so all but ASCII is written as bytes."""
    escaped = (_ESCAPES.get(chr(byte), chr(byte)) if byte < 127 else f"\\x{byte:x}" for byte in os.fsencode(path))
    return '"' + "".join(escaped) + '"'
