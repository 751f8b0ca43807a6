"""Output that no recording has: plain text, the one-object forms, and floods."""

import json
import tracemalloc

import pytest

from assist import agents
from assist.agents.reading import Reading
from assist.timing.instants import from_text, to_text
from support.harness import NOW
from support.readings import Output


def read(*events, cli=None, err="", code=0):
    out = "\n".join(event if isinstance(event, str) else json.dumps(event) for event in events)
    return Output(out, err, code, from_text(NOW)).read(cli)


def claude_says(text, **more):
    return {"type": "assistant", "session_id": "s", "message": {"content": [{"type": "text", "text": text}]}, **more}


def claude_ends(**more):
    return {"type": "result", "is_error": False, "session_id": "s", "result": "Bye", **more}


RETRY = {"type": "system", "subtype": "api_retry", "session_id": "s", "error": "rate_limit", "error_status": 429}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("whole", "cost", "tokens"),
    [
        (claude_ends(total_cost_usd=0.5, usage={"input_tokens": 3, "cache_read_input_tokens": 4}), 0.5, 7),
        ([claude_says("Bye"), claude_ends()], None, None),
        ({"session_id": "s", "response": "Bye", "stats": {"models": {"m": {"tokens": {"total": 9}}}}}, None, 9),
        ({"result": "Bye"}, None, None),
    ],
)
def test_one_object_is_read(whole, cost, tokens, indent):
    reading = read("Starting", json.dumps(whole, indent=indent), "Over")
    assert (reading.said, reading.cost, reading.tokens) == ("Starting\nBye\nOver", cost, tokens)


@pytest.mark.parametrize("cli", [None, *agents.NAMES])
@pytest.mark.parametrize("text", ["ASSIST t done", "{\n  a: 1\nASSIST t done", "[\n  1", '{"new": 1}', "[" * 9999])
def test_what_is_not_understood_is_plain_text(cli, text):
    reading = read(text, cli=cli, err="ASSIST stderr done")
    assert (reading.said, reading.transcript) == (text, f"ASSIST stderr done\n{text}")


def test_a_subagent_cannot_report():
    assert read(claude_says("ASSIST t done", parent_tool_use_id="call"), claude_ends()).said == "Bye"


def test_the_sessions_of_one_runner_add_up():
    ends = [claude_ends(total_cost_usd=cost, session_id=session) for session, cost in ("a1", "a2", "b4")]
    assert read(*({**end, "total_cost_usd": int(end["total_cost_usd"])} for end in ends)).cost == 6


def test_a_model_with_no_price_has_no_cost():
    step = {"type": "step_finish", "sessionID": "s", "part": {"cost": 0, "tokens": {"input": 5}}}
    assert (read(step).cost, read(step).tokens) == (None, 5)


@pytest.mark.parametrize(
    ("sentence", "kind", "reset"),
    [
        ("You've hit your 5-hour limit · resets 5:14pm (UTC)", "limit", "2027-01-04T17:14:00Z"),
        ("You've hit your limit · resets 12am (Asia/Taipei)", "limit", "2027-01-04T16:00:00Z"),
        ("You've hit your limit · resets 3am (UTC)", "limit", "2027-01-05T03:00:00Z"),
        ("You've hit your limit · resets 8:59am (UTC)", "limit", "2027-01-04T08:59:00Z"),
        ("You've hit your weekly limit · resets Jan 7, 5pm (UTC)", "limit", "2027-01-07T17:00:00Z"),
        ("Claude AI usage limit reached|1799082000", "limit", "2027-01-04T17:00:00Z"),
        ("You've hit your limit · resets 5:99pm (UTC)", "limit", None),
        ("You've hit your limit · resets 5pm (No/Where)", "limit", None),
        ("ERROR: You’ve hit your usage limit. Or try again in 1 day 2 hours.", "limit", "2027-01-05T11:00:00Z"),
        ("Suggested retry after 3600s.", "limit", "2027-01-04T10:00:00Z"),
        ("Please check your plan and billing details. Please retry in 30s.", "limit", "2027-01-04T09:00:30Z"),
        ("API Error: Repeated 529 Overloaded errors", "limit", None),
        ("Retried 5 times. Last error: 429 Please check your plan and billing details.", "credit", None),
        ("Credit balance is too low", "credit", None),
        ("Invalid API key · Fix external API key", "login", None),
        ("ERROR: unexpected status 401 Unauthorized", "login", None),
    ],
)
def test_a_sentence_counts_at_the_end_of_a_failed_run(sentence, kind, reset):
    for failed in (read("Working", sentence, code=1), read(err=sentence + "\n  at a.js" * 50 + "\n}", code=None)):
        found = failed.trouble
        assert (found.kind, found.cause, found.resets_at and to_text(found.resets_at)) == (kind, sentence, reset)
    assert read(sentence, code=0).trouble is None
    assert read(sentence, *["More work"] * 20, code=1).trouble is None


@pytest.mark.parametrize("line", ["429", "FAILED test_401 - assert 401 == 200", "HTTP 429 Too Many Requests"])
def test_a_bare_status_is_no_trouble(line):
    assert read(line, code=1).trouble is None


def test_the_agent_may_talk_about_limits():
    assert read(claude_says("You've hit your usage limit"), code=1).trouble is None


def test_a_limit_is_over_once_work_goes_on():
    waiting, recovered = read(RETRY, code=None), read(RETRY, claude_says("Hello"), code=None)
    assert (waiting.is_limited, waiting.trouble.kind) == (True, "limit")
    assert (recovered.is_limited, recovered.trouble) == (False, None)


@pytest.mark.parametrize(("err", "code"), [("", -9), ("", 143), ("", None), ("", 75), ("Error: fetch failed", 1)])
def test_a_failure_that_may_pass_is_no_refusal_to_start(err, code):
    assert read(cli="copilot", err=err, code=code).trouble is None


def test_a_crash_of_opencode_is_no_refusal_to_start():
    crash = "Error: Unexpected error\nFailed query:\nCREATE TABLE `workspace` ("
    assert read(cli="opencode", err=crash, code=1).trouble is None


@pytest.mark.slow
def test_memory_is_bounded():
    def flood(number):
        yield {"type": "tool_use", "tool_id": f"open{number}", "tool_name": "a" * 500}
        yield {"type": "tool_use", "tool_id": "denied", "tool_name": f"{number}" * 100}
        yield {"type": "tool_result", "tool_id": "denied", "error": {"type": "policy_violation"}}

    reading = Reading(None, lambda: 0, lambda text: None)
    piece = json.dumps({"type": "message", "role": "assistant", "content": "x" * 9000, "delta": True})
    tracemalloc.start()
    for line in [*(json.dumps(event) for number in range(300) for event in flood(number)), *[piece] * 4000, "{"]:
        reading.feed(line, False)
    for number in range(4000):
        reading.feed(f" {number}" + "x" * 9000, False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(reading.denied) == 20
    assert peak < 20 << 20
