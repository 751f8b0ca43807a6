"""A launch agent in the user's login session."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from assist.errors import Invalid, Unreadable
from assist.system import files
from assist.timer.backends import macos
from assist.timer.backends.backend import Backend, ask, comes_true, complaint, require, succeeds, written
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
            "ProcessType": "Interactive",  # under any other, their CPU and disk are throttled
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
        if not self.is_available():
            raise Unreadable(f"cannot tell whether {self._label} is loaded; ask while logged in at the screen")
        return [] if self._is_loaded() else [f"{self._label} is not loaded; run `assist schedule install`"]

    def warnings(self, needed: Iterable[str]) -> list[str]:
        return macos.denials(needed, "/bin/sh")

    def _is_loaded(self) -> bool:
        return succeeds("launchctl", "print", self._target)

    def _unload(self) -> None:
        if not self._is_loaded():
            return
        # `bootout` returns before the job is gone, and can report a failure (36, "in progress") and succeed.
        bootout = ask("launchctl", "bootout", self._target)
        if not comes_true(lambda: not self._is_loaded(), _UNLOAD_PATIENCE):
            raise Unreadable(
                f"{self._label} is still loaded after `launchctl bootout` ({complaint(bootout)}); try again"
            )
