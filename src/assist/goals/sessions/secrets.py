"""The variables that a goal's commands get, and the masking of their values in all that is stored or shown."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse

from assist import agents
from assist.errors import Invalid
from assist.goals.goal import Goal
from assist.goals.sessions import env_file
from assist.system import files
from assist.text import unstyled

SHORTEST = 8
MASK = "***"
_SHORTEST_PIECE = 4
_NAME_OF_A_SECRET = re.compile(r"PASS|SECRET|TOKEN$|KEY$|(^|_)(PWD?|PIN)$", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{3,11}")
_WORDS = re.compile(r"[A-Za-z][a-z]{0,11}|(?i:.*(change.?me|example|placeholder|your[_-]).*)")
_SETTING = re.compile(r"""(?<![\w.-])([\w.-]+)["']? *[=:] *["']?([^\s"']+)""")
_LOGIN = re.compile(r"(?<!\S)(password) +([^\s=:]\S*)")  # as in .netrc
_PASSWORD_IN_A_URL = re.compile(r"://[^\s/:@]*:([^\s/]+)@")


class Mask:
    def __init__(
        self, values: list[str], hashes: Mapping[str, int] | None = None, passwords: Iterable[str] = ()
    ) -> None:
        """`hashes` stand for keys that this process may not know. `passwords` are masked though they are short."""
        known = set(map(_hash, values))
        self._unknown = {each: length for each, length in (hashes or {}).items() if each not in known}
        # Output is masked a line at a time, and may be JSON or a value as Python prints it.
        lines = {line.strip() for value in values for line in (value, *value.splitlines())}
        kept = [line for line in lines if len(line) >= SHORTEST]
        kept += [password for password in passwords if len(password) >= _SHORTEST_PIECE]
        secrets = {each for line in kept for each in (line, json.dumps(line)[1:-1], repr(line)[1:-1])}
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, self._secrets)))

    def __call__(self, text: str) -> str:
        for wanted, length in self._unknown.items():
            pieces = (word[at : at + length] for word in text.split() for at in range(len(word) - length + 1))
            if key := next((piece for piece in pieces if _hash(piece) == wanted), ""):
                text = text.replace(key, MASK)
        if not self._secrets:
            return text
        parts = self._pattern.sub(MASK, text).split("…")
        for cut in range(1, len(parts)):  # where a text was shortened, part of a value may be left
            parts[cut - 1] = _mask_end(parts[cut - 1], self._secrets)
            parts[cut] = _mask_beginning(parts[cut], self._secrets)
        return "…".join(parts)


def _mask_beginning(text: str, secrets: list[str]) -> str:
    """If `text` begins with the end of a secret, masks that."""
    if len(text) < _SHORTEST_PIECE:
        return text
    for secret in secrets:
        start = -1
        while (start := secret.find(text[:_SHORTEST_PIECE], start + 1)) >= 0:
            if text.startswith(secret[start:]):
                return MASK + text[len(secret) - start :]
    return text


def _mask_end(text: str, secrets: list[str]) -> str:
    """If `text` ends with the beginning of a secret, masks that. It is the same search, read backwards."""
    return _mask_beginning(text[::-1], [secret[::-1] for secret in secrets])[::-1]


def from_file(goal: Goal) -> dict[str, str]:
    return env_file.read(goal.env_file) if goal.env_file else {}


def read_masked(goal: Goal, path: str) -> str:
    """A file that an agent may have written."""
    try:
        return mask_for(goal)(unstyled(files.read_text(path)))
    except Invalid as error:
        raise Invalid(f"{path}: {error}") from None


def mask_for(goal: Goal, environment: Mapping[str, str] = os.environ, plain_words_too: bool = True) -> Mask:
    variables = _from_file_if_readable(goal)
    values = [*variables.values(), *_keys(goal, environment), *_secrets_in_files(goal)]
    passwords = [password for name, value in variables.items() for password in _passwords(name, value)]
    if not plain_words_too:
        values, passwords = (list(filterfalse(_PLAIN_WORD.fullmatch, each)) for each in (values, passwords))
    return Mask(values, goal.key_hashes, passwords)


def real_secrets(goal: Goal) -> list[str]:
    """Those that must not be committed, which a setting such as ENV=production may be."""
    keys = [key for key in _keys(goal, os.environ) if len(key) >= SHORTEST]
    return list(dict.fromkeys([*keys, *_secrets_among(_from_file_if_readable(goal).items()), *_secrets_in_files(goal)]))


def _secrets_in_files(goal: Goal) -> Iterator[str]:
    """They may be settings of any format, or hold nothing but a key."""
    for path in goal.secret_files:
        with contextlib.suppress(OSError, Invalid):
            text = files.read_text(path, 64 * 1024)
            lines = (("", line.strip()) for line in text.splitlines())
            yield from _secrets_among([*_SETTING.findall(text), *_LOGIN.findall(text), *lines])


def _secrets_among(settings: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, value in settings:
        is_named = _NAME_OF_A_SECRET.search(name) and not re.search(r"\s|^[/~.$<]|://", value)
        in_url = filter(_is_random, re.split(r"[/?&=:@.]", value)) if name and "://" in value else ()
        for each in [*[value] * bool(is_named or _is_random(value)), *_PASSWORD_IN_A_URL.findall(value), *in_url]:
            if len(each) >= SHORTEST and not _WORDS.fullmatch(each):
                yield each


def _is_random(value: str) -> bool:
    return bool(re.fullmatch(r"(?!/)[\w+/-]{20,}=*", value)) and len(re.findall(r"\d(?=[A-Za-z])", value)) > 2


def with_plain_words(goal: Goal) -> list[str]:
    """The variables that get an ordinary word masked, as NODE_ENV=production does."""
    return [
        name
        for name, value in _from_file_if_readable(goal).items()
        if any(len(each) >= SHORTEST and _PLAIN_WORD.fullmatch(each) for each in (value, *_passwords(name, value)))
    ]


def _passwords(name: str, value: str) -> Iterator[str]:
    """A short word, such as `test`, is masked only in its setting. By itself it would be found everywhere."""

    def is_short_word(text: str) -> bool:
        return len(text) < SHORTEST and bool(_PLAIN_WORD.fullmatch(text))

    if _NAME_OF_A_SECRET.search(name):
        yield f"{name}={value}" if is_short_word(value) else value
    for password in _PASSWORD_IN_A_URL.findall(value):
        from urllib.parse import unquote

        yield from [f":{password}@"] if is_short_word(password) else [password, unquote(password)]


def key_hashes(goal: Goal) -> dict[str, int]:
    return {_hash(key): len(key) for key in _keys(goal, os.environ) if len(key) >= SHORTEST}


def account(goal: Goal) -> str:
    """A name that is the same for goals that draw on one usage limit."""
    own = _from_file_if_readable(goal)
    variables = {**os.environ, **own}
    names = agents.named(goal.agent).account_variables if goal.agent else sorted(own)
    return _hash(repr([goal.agent or goal.runner, *(variables.get(name) for name in names)]))


def _from_file_if_readable(goal: Goal) -> dict[str, str]:
    try:
        return from_file(goal)
    except Invalid:
        return {}  # nothing can have been started with it


def _keys(goal: Goal, environment: Mapping[str, str]) -> list[str]:
    """A plain runner may start any of the CLIs, so all their keys are masked."""
    clis = map(agents.named, filter(None, [goal.agent, goal.reviewer]) if goal.agent else agents.NAMES)
    return [environment.get(name, "").strip() for cli in clis for name in cli.key_variables]


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
