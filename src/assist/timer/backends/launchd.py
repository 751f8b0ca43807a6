"""A launch agent in the user's login session."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping

from assist.errors import Invalid
from assist.system import files
from assist.timer.backends.backend import Backend, require, succeeds, written
from assist.timer.script import TickScript, user_folder

_THROTTLE = 10
_UNLOAD_PATIENCE = 25  # launchd gives a job 20 seconds to end


class Launchd(Backend):
    name = "launchd"
    needs = "macOS, and a user who is logged in at its screen"

    def __init__(self, script: TickScript) -> None:
        super().__init__(script)
        self._label = f"local.{script.name}"
        self._domain = f"gui/{os.geteuid()}"
        self._target = f"{self._domain}/{self._label}"
        self._file = f"{user_folder()}/Library/LaunchAgents/{self._label}.plist"

    def is_available(self) -> bool:
        return succeeds("launchctl", "print", self._domain)

    def is_installed(self) -> bool:
        return os.path.lexists(self._file)

    def render(self, seconds: int) -> dict[str, bytes]:
        if seconds < _THROTTLE:
            raise Invalid(f"--every: launchd starts a job at most every {_THROTTLE}s; give that or more")
        agent = {
            "Label": self._label,
            "ProgramArguments": ["/bin/sh", self.script.path],
            "StartInterval": seconds,
            "RunAtLoad": True,
            "AbandonProcessGroup": True,  # checks and agents outlive the tick that starts them
        }
        try:
            import plistlib

            return {self._file: plistlib.dumps(agent)}
        except ImportError as error:
            raise Invalid(f"this Python cannot write a plist ({error}); use another, or --backend cron") from None
        except UnicodeEncodeError:
            raise Invalid("launchd needs a root whose path is UTF-8; rename it, or use --backend cron") from None

    def install(self, rendered: Mapping[str, bytes]) -> None:
        fix = "mend that and install again, or try --backend cron"
        with written(rendered):
            self._unload()
            require("launchctl", "enable", self._target, fix=fix)
            require("launchctl", "bootstrap", self._domain, self._file, fix=fix)

    def remove(self) -> None:
        self._unload()
        files.remove(self._file)

    def problems(self) -> list[str]:
        return [] if self._is_loaded() else [f"{self._label} is not loaded; run `assist schedule install`"]

    def _is_loaded(self) -> bool:
        return succeeds("launchctl", "print", self._target)

    def _unload(self) -> None:
        if self._is_loaded():
            require("launchctl", "bootout", self._target, fix="try again")
        # `bootout` can return before the job is gone, and `bootstrap` fails until it is.
        deadline = time.monotonic() + _UNLOAD_PATIENCE
        while self._is_loaded() and time.monotonic() < deadline:
            time.sleep(0.1)
