"""`config.ini`. A mistake spoils its own section and no other."""

from __future__ import annotations

import os
from collections.abc import Mapping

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
    "goals": ("max-agents",),
}
_SHELL_KEYS = ("command", "notify")
_SUPERVISED_KEYS = (*_SHELL_KEYS, "report", "remote")
_WHOLE_FILE = ""


class Config:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.sections: dict[str, dict[str, str]] = {}
        self.problems: dict[str, str] = {}
        try:
            self._parse(files.read_text(home.path("config.ini")))
            self._distrust_notify()
        except FileNotFoundError:
            pass
        except (Invalid, OSError) as error:
            self.problems[_WHOLE_FILE] = f"config.ini: {describe(error)}"

    def section(self, name: str) -> dict[str, str]:
        """Raises `Invalid` rather than pass off a section that cannot be read as an empty one."""
        if problem := self.problems.get(_WHOLE_FILE) or self.problems.get(name):
            raise Invalid(problem)
        return self.sections.get(name, {})

    def get(self, section: str, key: str) -> str:
        """For optional features, which stay off while their section is among the `problems`."""
        return "" if section in self.problems else self.sections.get(section, {}).get(key, "")

    def require_trust(self) -> None:
        if cause := others_control(self._home.path("config.ini")):
            raise Invalid(f"its command is not run, since {cause}; make it your own, and `chmod 600` it")

    def path(self, value: str) -> str:
        return os.path.join(self._home.root, paths.expanded(value))

    def _parse(self, text: str) -> None:
        import configparser

        if "\0" in text:
            raise Invalid("it holds NUL bytes; save it as UTF-8")
        parser = configparser.ConfigParser(interpolation=None, default_section="\0")
        try:
            # Indented keys are commoner than values that go on in the next line.
            parser.read_file(line.strip() for line in text.splitlines())
        except configparser.MissingSectionHeaderError as error:
            raise Invalid(f"line {error.lineno} is in no section; begin one, such as [patrol]") from None
        except configparser.ParsingError as error:
            raise Invalid(f"line {error.errors[0][0]} is neither `key = value` nor a [section]") from None
        except configparser.Error as error:
            raise Invalid(fold(error.message.replace("While reading from '<???>' ", ""))) from None
        for heading in parser.sections():
            name = " ".join(fold(heading).lower().split())
            if problem := self._check(name, list(parser[heading])) or _refusal(parser[heading]):
                self.problems[name] = f"config.ini, [{name}]: {problem}"
            self.sections[name] = {key: _value(key, value) for key, value in parser[heading].items()}

    def _distrust_notify(self) -> None:
        try:
            if self.get("patrol", "notify"):
                self.require_trust()
        except Invalid as error:
            self.problems["patrol"] = f"config.ini, [patrol]: {error}"

    def _check(self, name: str, keys: list[str]) -> str:
        kind, _, event = name.partition(" ")
        if kind not in _KEYS or bool(event) != (kind == "event"):
            return "no such section; there are [event NAME], [patrol], [tick], [goals] and [sync]"
        if name in self.sections:
            return "it stands twice; join the two"
        unknown = ", ".join(quote(key) for key in keys if key not in _KEYS[kind])
        return f"unknown key {unknown}; it takes {', '.join(_KEYS[kind])}" if unknown else ""


def _refusal(section: Mapping[str, str]) -> str:
    return next((abilities.refusal(f"`{key}`") for key in _SUPERVISED_KEYS if section.get(key)), "")


def _value(key: str, value: str) -> str:
    if key in _SHELL_KEYS:
        return value  # quotes and comments are the shell's business
    if value[:1] in ("'", '"') and value[0] in value[1:]:
        return value[1 : value.index(value[0], 1)]
    for comment in (" #", " ;", "\t#", "\t;"):
        value = value.partition(comment)[0]
    return value.strip()
