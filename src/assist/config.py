"""`config.ini`. A mistake spoils its own section and no other."""

from __future__ import annotations

import os
import re

from assist.errors import Invalid, describe
from assist.home import Home
from assist.system import abilities, files, paths
from assist.system.trust import others_control
from assist.text import fold, quote

_KEYS = {
    "event": ("watch", "path", "command", "timeout"),
    "patrol": ("notify",),
    "tick": ("report",),
    "sync": ("remote", "every"),
    "goals": ("max-agents", "max-file-mib"),
}
_SHELL_KEYS = ("command", "notify")
_SUPERVISED_KEYS = (*_SHELL_KEYS, "report", "remote")
_WHOLE_FILE = ""
_NEITHER = "neither `key = value` nor a [section]"


class Config:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.sections: dict[str, dict[str, str]] = {}
        self.problems: dict[str, str] = {}
        self.has_refusals = False
        try:
            self._parse(files.read_text(home.path("config.ini")))
            self._distrust_notify()
        except FileNotFoundError:
            pass
        except (Invalid, OSError) as error:
            self.sections = {}
            self.problems[_WHOLE_FILE] = f"config.ini: {describe(error)}"

    def section(self, name: str) -> dict[str, str]:
        """Raises `Invalid` rather than pass off a section that cannot be read as an empty one."""
        if problem := self.problems.get(_WHOLE_FILE) or self.problems.get(name):
            raise Invalid(problem)
        return self.sections.get(name, {})

    def get(self, section: str, key: str) -> str:
        """For optional features. All but `notify` stay off while their section is among the `problems`."""
        return "" if section in self.problems and key != "notify" else self.sections.get(section, {}).get(key, "")

    def require_trust(self) -> None:
        if cause := others_control(self._home.path("config.ini")):
            raise Invalid(f"its command is not run, since {cause}; make it your own, and `chmod 600` it")

    def path(self, value: str) -> str:
        return os.path.join(self._home.root, paths.expanded(value))

    def _parse(self, text: str) -> None:
        """Reads on after a mistake, since `notify` must be able to tell of it."""
        if "\0" in text:
            raise Invalid("it holds NUL bytes; save it as UTF-8")
        name: str | None = None
        above, key_above = "", ""
        for number, raw in enumerate(text.splitlines(), 1):
            if not (line := raw.strip()) or line[0] in "#;":
                continue
            if line[0] == "[" and "]" in line[2:]:
                name, key_above = self._begin(line[1 : line.index("]", 2)]), ""
                continue
            entry = re.fullmatch(r"([^=:[][^=:]*)[=:](.*)", line)
            key = entry[1].strip().lower() if entry else ""
            if name is not None and key not in _keys_of(name) and _goes_on(above, raw):
                self.sections[name].pop(key_above, None)  # half a command must not run
            if entry and name is not None:
                self._set(name, key, entry[2].strip())
            else:
                # It may be a heading gone wrong, and then nobody knows which section is missing.
                what = "in no section; begin one, such as [patrol]" if entry else _NEITHER
                problem = self.problems.setdefault(_WHOLE_FILE, f"config.ini: line {number} is {what}")
                if line[0] == "[":
                    name = None
                elif name is not None:
                    self.problems.setdefault(name, problem)
            above, key_above = raw, key

    def _begin(self, heading: str) -> str:
        name = " ".join(fold(heading).lower().split())
        if not _keys_of(name):
            self._spoil(name, "no such section; there are [event NAME], [patrol], [tick], [goals] and [sync]")
        elif name in self.sections:
            self._spoil(name, "it stands twice; join the two")
        self.sections.setdefault(name, {})
        return name

    def _set(self, name: str, key: str, value: str) -> None:
        if key not in _keys_of(name):
            self._spoil(name, f"unknown key {quote(key)}; it takes {', '.join(_keys_of(name))}")
        elif key in self.sections[name]:
            self._spoil(name, f"{key} stands twice; keep one")
        elif value and key in _SUPERVISED_KEYS and (refusal := abilities.refusal(f"`{key}`")):
            self._spoil(name, refusal)
            self.has_refusals = True
            if key == "notify":
                return
        self.sections[name].setdefault(key, _value(key, value))

    def _spoil(self, name: str, problem: str) -> None:
        self.problems.setdefault(name, f"config.ini, [{name}]: {problem}")

    def _distrust_notify(self) -> None:
        try:
            if self.get("patrol", "notify"):
                self.require_trust()
        except Invalid as error:
            self.problems["patrol"] = f"config.ini, [patrol]: {error}"
            del self.sections["patrol"]["notify"]


def _keys_of(section: str) -> tuple[str, ...]:
    kind, _, event = section.partition(" ")
    return _KEYS.get(kind, ()) if bool(event) == (kind == "event") else ()


def _goes_on(above: str, line: str) -> bool:
    """Whether a line that is no setting looks like the rest of the one above."""
    return above.rstrip().endswith("\\") or len(line) - len(line.lstrip()) > len(above) - len(above.lstrip())


def _value(key: str, value: str) -> str:
    if key in _SHELL_KEYS:
        return value  # quotes and comments are the shell's business
    if value[:1] in ("'", '"') and value[0] in value[1:]:
        return value[1 : value.index(value[0], 1)]
    for comment in (" #", " ;", "\t#", "\t;"):
        value = value.partition(comment)[0]
    return value.strip()
