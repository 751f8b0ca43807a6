"""One line for `sh` that starts a crontab's command as cron does."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache

from assist.errors import Invalid
from assist.system import files
from assist.text import fold, shell_words
from assist.transfer import private

PATH = "/usr/bin:/bin"

_SETTING = re.compile(r"""(?:(["'])([^=]+?)\1|([^\s="']+))[ \t]*=[ \t]*(.*?)[ \t]*""")
_ASSIGNMENT = re.compile(r"""(?:^|[\s;&|("'])[A-Za-z_]\w*=""")
_NO_SECRET = re.compile(r"PATH|SHELL|HOME|LOGNAME|LANG|LANGUAGE|LC_[A-Z]+|TZ|CRON_TZ")
_USER = '"$(id -un)"'
# Every command that assist starts is unattended, so these three stay.
_OURS = {name: f'"${name}"' for name in ("ASSIST_HOME", "ASSIST_UNATTENDED", "ASSIST_TASK_ID")}


def setting_in(line: str) -> dict[str, str]:
    """Cron expands nothing, and takes off one pair of quotes."""
    if not (found := _SETTING.fullmatch(line)):
        return {}
    value = found[4]
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return {found[2] or found[3]: value[1:-1] if is_quoted else value}


def has_assignment(text: str) -> bool:
    return bool(_ASSIGNMENT.search(text))


def has_input(text: str) -> bool:
    return bool(_split(text)[1])


def for_shell(text: str, variables: Mapping[str, str], private_names: dict[str, str]) -> tuple[str, str]:
    """The line, and the text of the private file that it sources, if any. Jobs share those by `private_names`."""
    command, stdin = _split(text)
    words = {name: _word(value) for name, value in _from_pam().items()}
    words.update(_OURS, SHELL="/bin/sh", PATH=PATH, HOME='"$HOME"')
    words.update({name: _word(value) for name, value in variables.items()}, LOGNAME=_USER)
    words["ASSIST_UNATTENDED"] = "1"
    settings: list[str] = []
    hidden: list[str] = []
    job, kept = _word(command), ""
    for name, word in words.items():
        (settings if name in _OURS or _NO_SECRET.fullmatch(name) else hidden).append(f"{_word(name)}={word}")
    if hidden:
        kept = " \\\n  ".join(["set --", *hidden]) + "\n"
        settings.append('"$@"')
    if has_assignment(command):
        kept, job = f"{kept}assist_job={job}\n", '"$assist_job"'
    if stdin:  # often a password
        kept += f"assist_input={_escaped(stdin)}\n"
    first = f"{private.sourcing(private_names.setdefault(kept, private.new_name()))} && " if kept else ""
    feed = 'printf %b "$assist_input" | ' if stdin else ""
    return f"{first}cd {words['HOME']} && {feed}/usr/bin/env -i {' '.join(settings)} {words['SHELL']} -c {job}", kept


def _split(text: str) -> tuple[str, str]:
    """The first % that has no backslash starts the input, in which each further one is a line break."""
    end = next((found.start() for found in re.finditer(r"\\.|%", text) if found[0] == "%"), len(text))
    stdin = re.sub(r"\\.|%", lambda found: {"%": "\n", "\\%": "%"}.get(found[0], found[0]), text[end + 1 :])
    return re.sub(r"\\([%\\])", r"\1", text[:end]), stdin and stdin.removesuffix("\n") + "\n"


def _word(text: str) -> str:
    """A task's command can hold no tab or other control character, so `printf` makes those."""
    return shell_words(text) if fold(text) == text.strip(" ") else f'"$(printf %b {_escaped(text)})"'


def _escaped(text: str) -> str:
    def octal(character: str) -> str:
        return {"\n": r"\n", "\t": r"\t"}.get(character) or "".join(rf"\0{byte:03o}" for byte in character.encode())

    return shell_words("".join(each if each.isprintable() and each != "\\" else octal(each) for each in text))


@cache
def _from_pam() -> dict[str, str]:
    """What the machine gives every job, such as its `LANG`."""
    found: dict[str, str] = {}
    for line in _lines_of("/etc/pam.d/cron"):
        if "pam_env.so" in line:
            named = re.search(r"envfile=(\S+)", line)
            for setting in _lines_of(named[1] if named else "/etc/environment"):
                found.update(setting_in(setting.removeprefix("export ")))
    return found


def _lines_of(path: str) -> list[str]:
    try:
        return [line for line in map(str.strip, files.read_text(path).split("\n")) if not line.startswith("#")]
    except (OSError, Invalid):
        return []
