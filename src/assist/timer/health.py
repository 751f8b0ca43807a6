"""Whether the timer is installed and ticking and, if not, why."""

from __future__ import annotations

from assist.errors import Unreadable
from assist.heartbeat import Heartbeat
from assist.home import Home
from assist.text import quote, shell_words
from assist.timer.backends.backend import Backend
from assist.timer.installation import Installation
from assist.timing.instants import to_whole_text

_REINSTALL = "run `assist schedule install`"


class Health:
    """`is_installed` is None if that cannot be told. `is_in_doubt` also if the back end cannot say that it runs."""

    def __init__(self, home: Home) -> None:
        installation = Installation(home)
        self.script = installation.script
        self.now = home.clock()
        self.timer = Heartbeat(home, self.now)
        try:
            holders, doubts = installation.holders, installation.doubts
        except Unreadable as error:
            holders, doubts = [], [str(error)]
        self.is_installed = None if doubts and not holders else bool(holders)
        self.backend = ", ".join(holder.name for holder in holders)
        self.is_in_doubt = self.is_installed is None
        self.warnings = doubts + [warning for holder in holders for warning in installation.warnings(holder)]
        self.problems = self._problems(holders)

    def as_json(self) -> dict[str, object]:
        return {
            "installed": self.is_installed,
            "backend": self.backend or None,
            "name": self.script.name,
            **self.timer.as_json(),
            "command": self.script.command or None,
            "problems": self.problems,
            "warnings": self.warnings,
        }

    def _problems(self, holders: list[Backend]) -> list[str]:
        found = []
        for holder in holders:
            try:
                found += holder.problems()
            except Unreadable as doubt:
                self.is_in_doubt = True
                self.warnings.insert(0, str(doubt))
        if len(holders) > 1:
            found.append(f"this root has {len(holders)} timers; {_REINSTALL}")
        if self.is_installed is False and self.script.backend:
            found.append(f"the timer is no longer in {self.script.backend}; {_REINSTALL}")
        if holders and (missing := self.script.missing()):
            found += [f"{what}; {_REINSTALL}" for what in missing]
        elif error := self.script.last_error():
            found.append(f"the last tick failed, saying {quote(error, 600)}")
        if self.timer.state == "stopped":
            by_hand = f"try `{shell_words('sh', self.script.path)}`" if holders else _REINSTALL
            found.append(f"no tick since {to_whole_text(self.timer.since)}" + ("" if found else f"; {by_hand}"))
        return found
