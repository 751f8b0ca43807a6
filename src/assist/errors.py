"""Every way in which a command can end, and the exceptions that lead there."""

from __future__ import annotations

EXIT_CODES = {
    "ok": 0,
    "internal": 1,
    "usage": 2,
    "invalid": 3,
    "not-found": 4,
    "duplicate": 5,
    "no-root": 6,
    "io": 7,
    "partial": 8,
    "busy": 9,
    "done-while-paused": 10,
    "fail-while-paused": 11,
    "resume-while-pending": 12,
    "done-after-close": 13,
    "fail-after-close": 14,
    "pause-after-close": 15,
    "resume-after-close": 16,
    "closed": 17,
    "refused": 18,
    "check-failed": 19,
}


class AssistError(Exception):
    """An expected failure. Each argument is one problem, in words that name the fix."""

    outcome = "internal"

    def __str__(self) -> str:
        return "; ".join(self.args)

    @classmethod
    def of(cls, outcome: str, problem: str) -> AssistError:
        error = cls(problem)
        error.outcome = outcome
        return error


class Usage(AssistError):
    outcome = "usage"


class Invalid(AssistError):
    outcome = "invalid"


class NotFound(AssistError):
    outcome = "not-found"


class Duplicate(AssistError):
    outcome = "duplicate"

    def __init__(self, existing: str, *problems: str) -> None:
        super().__init__(*problems)
        self.existing = existing


class NoRoot(AssistError):
    outcome = "no-root"


class Unreadable(AssistError):
    outcome = "io"


class Busy(AssistError):
    outcome = "busy"


class Refused(AssistError):
    outcome = "refused"


def describe(error: Exception) -> str:
    if isinstance(error, FileNotFoundError) and not error.filename:  # only `getcwd` names no file
        return "the current folder has been removed; change to another"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, (AssistError, OSError)) else f"a bug in assist: {error!r}"


def advice_for(error: Exception, is_unattended: bool) -> list[str]:
    """A goal's agent may be confined to its folder."""
    if not (is_unattended and isinstance(error, OSError) and error.errno in (13, 30)):  # EACCES and EROFS
        return []
    return [
        "if you work on a goal's step, you cannot write assist's files; end your answer with a report line instead: "
        "`ASSIST <token> done`, or `note:`, `before:`, `after:`, `because:` or `blocked:` and the text"
    ]


def cause_of(error: Exception) -> str:
    """For a message that names the file itself."""
    if isinstance(error, KeyError):
        return f"the key {error} is missing"
    return getattr(error, "strerror", None) or str(error)


def outcome_of(error: Exception) -> str:
    return error.outcome if isinstance(error, AssistError) else "io" if isinstance(error, OSError) else "internal"
