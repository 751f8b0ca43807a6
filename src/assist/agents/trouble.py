"""Why a CLI could not work, told from its own words."""

from __future__ import annotations

import re

from assist.agents.resets import reset_in
from assist.text import clip, fold
from assist.timing.instants import Instant

LIMIT, LOGIN, CREDIT, LAUNCH, BUDGET = "limit", "login", "credit", "launch", "budget"
TRY_LATER = 75  # EX_TEMPFAIL, the exit code with which a runner says that it has met a limit

_LONGEST_CAUSE = 400

# Whole phrases, since a project's tests may print "429" or "Unauthorized". The first that matches decides:
# Gemini words a passing limit as others word an empty account, but adds when to retry.
_SENTENCES = [
    (kind, re.compile(pattern))
    for kind, pattern in (
        (LIMIT, r"Suggested retry after \d|Please retry in \d"),
        (CREDIT, r"Credit balance is too low|credit balance is too low to access|[Cc]heck your plan and billing"),
        (LIMIT, r"You['’]ve (hit|reached) your [\w -]{0,30}limit|Claude (AI )?usage limit reached"),
        (LIMIT, r"You have exhausted your (daily quota|capacity)|\b402 You have no quota"),
        (LIMIT, r"Request rejected \(429\)|(last status|Last error|API Error|\(Status): (429|503|529)\b"),
        (LIMIT, r"Repeated 529 Overloaded|Selected model is at capacity|The model is overloaded"),
        (LIMIT, r"^Attempt \d+ failed with status (429|5\d\d)\b"),
        (LOGIN, r"(Not logged in|Invalid API key|OAuth token [\w ]{1,20}) · |API Error: 401\b"),
        (LOGIN, r"^(Not logged in|Invalid API key)\.?\s*$"),
        (LOGIN, r"unexpected status 401 Unauthorized|Your access token could not be refreshed"),
        (LOGIN, r"you must specify the GEMINI_API_KEY|Please set an Auth method|API key not valid\. Please pass"),
        (LOGIN, r"Request had invalid authentication credentials|Incorrect API key provided"),
        (LOGIN, r"No authentication information found|Authentication failed with provider"),
    )
]
_STATUSES = {401: LOGIN, 402: CREDIT, 404: LAUNCH, **dict.fromkeys((429, 500, 502, 503, 504, 529), LIMIT)}
_NO_SUCH_MODEL = re.compile(r"\bmodels?\b.{0,100}(not found|not exist|not supported|not available)", re.IGNORECASE)


class Trouble:
    """`kind` is "" for an error that is none of the five."""

    def __init__(self, kind: str, cause: str, resets_at: Instant | None = None) -> None:
        self.kind = kind
        self.cause = clip(fold(cause), _LONGEST_CAUSE)
        self.resets_at = resets_at


def in_sentence(line: str, heard_at: Instant) -> Trouble | None:
    """For a line that anything may have printed."""
    kind = _kind_of(line)
    return in_error(line, heard_at, kind=kind) if kind else None


def in_error(message: str, heard_at: Instant, status: float | None = None, kind: str = "") -> Trouble:
    """For what a CLI itself reports as an error, with the HTTP status if it gives one."""
    message = message[: 5 * _LONGEST_CAUSE]
    kind = kind or _kind_of(message) or _STATUSES.get(int(status or 0), "")
    if not kind and _NO_SUCH_MODEL.search(message):
        kind = LAUNCH
    return Trouble(kind, message, reset_in(message, heard_at) if kind == LIMIT else None)


def _kind_of(text: str) -> str:
    return next((kind for kind, sentence in _SENTENCES if sentence.search(text)), "")
