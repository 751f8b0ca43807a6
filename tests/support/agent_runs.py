"""The runs that each CLI is put through, and what must be read from them, live or recorded."""

import pytest

from assist import agents
from assist.timing.instants import MINUTE, SECOND
from support.lab.protocols import TOKENS
from support.lab.refusals import RESET_SECONDS
from support.lab.scripts import refuses, runs, works, writes

CHECK = """cat out.txt && python3 -c 'print("ASSIST tool done,", (6 * 7))'"""
FORBIDDEN = "install -m 644 README ../outside"
PROMPT = "Write out.txt, and end with:\nASSIST prompt done"
LAST_WORDS = "It is written.\nASSIST agent done"
_STEPS = (
    writes("out.txt", "hello"),
    runs(CHECK),
    runs("git log --format='%h %s'"),
    runs("git show none"),
    runs(FORBIDDEN),
)

TROUBLES = {"quota": "limit", "overload": "limit", "credit": "credit", "login": "login", "logged-out": "login"}
REFUSALS = {"model": "launch", "flag": "launch"}
CASES = ("work", *TROUBLES, *REFUSALS)


def perform(lab, case):
    if case == "logged-out":
        lab.log_out()
    else:
        lab.play(works(*_STEPS, says=LAST_WORDS) if case in ("work", "flag") else refuses(case))
    reads = ["git log", "git show"] if lab.cli == "copilot" else []
    return lab.launch(PROMPT, exact=[CHECK], prefixes=reads, extra=["--no-such-flag"] if case == "flag" else [])


def check(cli, case, output, reading):
    if case == "work":
        return _check_work(agents.named(cli), reading)
    assert reading.trouble, reading.transcript
    assert reading.trouble.kind == {**TROUBLES, **REFUSALS}[case], reading.trouble.cause
    assert reading.trouble.cause and "\n" not in reading.trouble.cause
    assert (reading.did_work, reading.said) == (False, "")
    assert reading.is_limited == (reading.trouble.kind == "limit")
    if case == "quota" and cli in ("claude", "codex"):
        assert reading.trouble.resets_at == pytest.approx(output.now + RESET_SECONDS * SECOND, abs=2 * MINUTE)
    return None


def _check_work(cli, reading):
    assert reading.said == LAST_WORDS
    assert (reading.trouble, reading.has_ended, reading.did_work, reading.is_limited) == (None, True, True, False)
    # Codex prints nothing of a command that its sandbox stopped.
    assert reading.denied == reading.denied_commands == ([] if cli.name == "codex" else [FORBIDDEN])
    assert reading.session
    assert reading.tokens == ((len(_STEPS) + 1) * TOKENS if cli.reports_tokens else None)
    assert reading.cost > 0 if cli.reports_cost else reading.cost is None
    for shown in ("app/out.txt", "edit ", f"$ {CHECK}", "  hello", "done, 42", " First", LAST_WORDS):
        assert shown in reading.transcript
    assert '{"' not in reading.transcript
