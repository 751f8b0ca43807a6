"""The variables that a goal's commands get, and the masking of their values in all that is stored or shown."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping

from assist import agents
from assist.errors import Invalid
from assist.goals import env_file
from assist.goals.goal import Goal

SHORTEST = 8
MASK = "***"
_SHORTEST_PIECE = 4


class Mask:
    def __init__(self, values: Iterable[str]) -> None:
        # Output is masked a line at a time, and may be JSON.
        lines = {line.strip() for value in values for line in (value, *value.splitlines())}
        secrets = {each for line in lines if len(line) >= SHORTEST for each in (line, json.dumps(line)[1:-1])}
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, self._secrets)))

    def __call__(self, text: str) -> str:
        if not self._secrets:
            return text
        parts = self._pattern.sub(MASK, text).split("…")
        for cut in range(1, len(parts)):  # where a text was shortened, part of a value may be left
            parts[cut - 1] = self._without_piece(parts[cut - 1][::-1], [each[::-1] for each in self._secrets])[::-1]
            parts[cut] = self._without_piece(parts[cut], self._secrets)
        return "…".join(parts)

    @staticmethod
    def _without_piece(text: str, secrets: list[str]) -> str:
        """Masks the end of a secret with which `text` begins."""
        for secret in secrets if len(text) >= _SHORTEST_PIECE else ():
            start = -1
            while (start := secret.find(text[:_SHORTEST_PIECE], start + 1)) >= 0:
                if text.startswith(secret[start:]):
                    return MASK + text[len(secret) - start :]
        return text


def from_file(goal: Goal) -> dict[str, str]:
    return env_file.read(goal.env_file) if goal.env_file else {}


def mask_for(goal: Goal, environment: Mapping[str, str] = os.environ) -> Mask:
    """A plain runner may start any of the CLIs, so all their keys are masked."""
    try:
        values = list(from_file(goal).values())
    except Invalid:
        values = []  # nothing can have been started with it
    clis = map(agents.named, [goal.agent] if goal.agent else agents.NAMES)
    return Mask([*values, *(environment.get(name, "") for cli in clis for name in cli.key_variables)])


def account(goal: Goal) -> str:
    """The same for goals that draw on one usage limit."""
    import hashlib

    try:
        own = from_file(goal)
    except Invalid:
        own = {}
    variables = {**os.environ, **own}
    names = agents.named(goal.agent).account_variables if goal.agent else sorted(own)
    facts = [goal.agent or goal.runner, *(variables.get(name) for name in names)]
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:16]
