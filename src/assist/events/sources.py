"""Which events there are, and where each one is watched."""

from __future__ import annotations

import os
import re

from assist.book.values import CHECK_FAILED as CHECK_FAILED
from assist.config import Config
from assist.errors import Invalid
from assist.system import abilities, files, paths
from assist.text import quote
from assist.timing import durations

WATCHES = ("removed", "changed", "grew", "added", "emptied", "command", "emit")

SESSION_EVENTS = ("session-start", "session-end")
HOOKED = "var/hooked"  # has a file for each agent CLI whose hook raises them

BUILT_IN = {
    "wp-merged": ("removed", "state/wp/*"),
    "stage-changed": ("changed", "state/stage/*"),
    "error-logged": ("grew", "state/errors.log"),
    "session-start": ("added", "state/sessions/*.start"),
    "session-end": ("added", "state/sessions/*.end"),
    "worklog-flushed": ("emptied", "state/worklog/*"),
    "analysis-done": ("command", ""),
    CHECK_FAILED: ("emit", ""),
}


class Source:
    """`target` is a path, whose last part may be a pattern, or a command. `problem` is a mistake in its setting."""

    def __init__(
        self, event: str, watch: str, target: str, timeout: str = "20s", problem: str = "", root: str = ""
    ) -> None:
        self.event = event
        self.watch = watch
        self.target = target
        self.timeout = timeout
        self.problem = problem
        self.root = root
        self.folder, self.pattern = os.path.split(target)

    @property
    def identity(self) -> str:
        return f"{self.watch} {self.target}"

    def was(self, identity: str, root: str | None) -> bool:
        """Whether this source had that identity under that root. 0.1.0 did not note the root."""
        if identity == self.identity or not (self.root and self.target.startswith(f"{self.root}/")):
            return identity == self.identity
        within = self.target[len(self.root) :]
        if root is not None:
            return identity == f"{self.watch} {root}{within}"
        has_moved = not identity.startswith(f"{self.watch} {self.root}/")
        return has_moved and identity.startswith(f"{self.watch} /") and identity.endswith(within)

    @property
    def has_subjects(self) -> bool:
        return self.watch not in ("grew", "emptied")

    @property
    def is_command(self) -> bool:
        return self.watch == "command" and bool(self.target)

    @property
    def watches_files(self) -> bool:
        return self.watch not in ("command", "emit")

    def absence(self) -> str:
        """Why there is nothing to watch here, if there is not."""
        if self.watch == "emit" or self.is_command:
            return ""
        if not self.target:
            return f"config.ini gives [event {self.event}] no command"
        is_behind_link = self.watch in ("grew", "changed") and paths.is_link(self.target)
        folder = os.path.dirname(paths.without_links(self.target)) if is_behind_link else self.folder
        try:
            files.status_of(folder)
        except FileNotFoundError:
            return f"the folder {folder} is missing"
        except OSError:
            pass  # there, but not to be read: looking at it will say so
        return ""


def declared(config: Config) -> dict[str, Source]:
    named = [section[6:] for section in config.sections if section.startswith("event ")]
    sources = {}
    for event in [*BUILT_IN, *named]:
        try:
            sources[event] = _source(event, config)
        except Invalid as error:
            sources[event] = Source(event, "", "", problem=str(error))
    return sources


def known(config: Config, event: str) -> Source:
    sources = declared(config)
    if event not in sources:
        config.section(f"event {event}")
        raise Invalid(
            f"there is no event {quote(event)}; use one of {', '.join(sources)}, "
            f"or declare it in config.ini under [event {event[:64]}]"
        )
    if event == CHECK_FAILED or config.sections.get(f"event {event}", {}).get("command"):
        abilities.require_supervisor(f"the event {event}")
    if sources[event].problem:
        raise Invalid(sources[event].problem)
    return sources[event]


def _source(event: str, config: Config) -> Source:
    if event == CHECK_FAILED:
        if config.sections.get(f"event {event}", {}) not in ({}, {"watch": "emit"}):
            raise Invalid(f"config.ini, [event {event}]: patrol raises this event; give yours another name")
        return Source(event, *BUILT_IN[event])
    section = config.section(f"event {event}")
    watch, path = BUILT_IN.get(event, ("", ""))
    command = section.get("command", "")
    watch = section.get("watch", "").lower() or ("command" if command else watch)
    try:
        if watch not in WATCHES:
            raise Invalid(f"watch is {quote(watch)}; set it to one of {', '.join(WATCHES)}")
        for key, usable in (("command", watch == "command"), ("path", watch not in ("command", "emit"))):
            if section.get(key) and not usable:
                raise Invalid(f"watch = {watch} takes no {key}; remove it, or set another watch")
        if command:
            config.require_trust()
        if watch in ("command", "emit"):
            return Source(event, watch, command, durations.canonical(section.get("timeout") or "20s"))
        return Source(
            event,
            watch,
            _path(paths.respelled(section.get("path") or path), watch, config),
            root=paths.tidy(config.path("")),
        )
    except Invalid as error:
        raise Invalid(f"config.ini, [event {event}]: {error}") from None


def _path(path: str, watch: str, config: Config) -> str:
    if not path:
        raise Invalid(f"watch = {watch} needs a path")
    if any(wildcard in os.path.dirname(path) for wildcard in "*?"):
        raise Invalid(f"path {quote(path)} has a wildcard in a folder; only the last part may have one")
    if re.search(r"\{[^{}]*(,|\.\.)[^{}]*\}", path):
        raise Invalid(f"path {quote(path)} has braces, which only a shell expands; use *, or declare an event for each")
    if (up_to_variable := re.match(r".*\$\{?[A-Z_][^/]*", path)) and not paths.is_taken(config.path(up_to_variable[0])):
        raise Invalid(f"path {quote(path)} has a variable, which only a shell expands; write its value, or ~ for $HOME")
    if watch == "grew" and (path.endswith("/") or "*" in path):
        raise Invalid(f"path {quote(path)} must name one log file")
    whole_folder = path.endswith("/") or (watch == "emptied" and not any(each in path for each in "*?["))
    return paths.tidy(config.path(os.path.join(path, "*") if whole_folder else path))
