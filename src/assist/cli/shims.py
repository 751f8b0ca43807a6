"""What is particular to calls through the `.sh` shims: their spelling, and exit codes that a user has pinned."""

from __future__ import annotations

from assist.errors import EXIT_CODES, Invalid
from assist.system import files
from assist.text import quote

SHIMS = ("tasks", "due", "patrol", "handoff-guard")
_GUARD_FLAGS = {"--claim-exec": "claim", "--release-exec": "release"}


def translate(shim: str, argv: list[str]) -> list[str]:
    if shim != "handoff-guard":
        return [shim, *argv]
    for position, word in enumerate(argv[: argv.index("--") if "--" in argv else None]):
        flag, _, owner = word.partition("=")
        if flag in _GUARD_FLAGS:
            return ["lock", _GUARD_FLAGS[flag], *filter(None, [owner]), *argv[position + 1 :], *argv[:position]]
    return ["lock", *argv]


def pinned_codes(folder: str, shim: str) -> dict[str, int]:
    """A mistake in the file stops the call: a caller would take its exit code for something else."""
    path = f"{folder}/exit-codes"
    try:
        text = files.read_text(path)
    except FileNotFoundError:
        return {}
    except Invalid as error:
        raise Invalid(f"{path}: {error}") from None
    pinned: dict[str, dict[str, int]] = {name: {} for name in ("", *SHIMS)}
    problems = []
    for number, line in enumerate(text.splitlines(), 1):
        if setting := line.partition("#")[0].strip().lower():
            name, _, code = (part.strip() for part in setting.partition("="))
            scope, _, outcome = name.replace(".sh.", ".").rpartition(".")
            if scope not in pinned or outcome not in EXIT_CODES:
                problems.append(f"{path}, line {number}: {quote(name)} is no outcome; write it like tasks.duplicate=4")
            elif not code.isdecimal() or len(code) > 18 or int(code) > 255:
                problems.append(f"{path}, line {number}: {quote(code)} is no exit code; give 0 to 255")
            elif pinned[scope].setdefault(outcome, int(code)) != int(code):
                problems.append(f"{path}, line {number}: {name} is pinned twice; keep one")
    if problems:
        raise Invalid(*problems)
    return {**pinned[""], **pinned[shim]}
