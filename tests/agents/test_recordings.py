"""The adapters, on what the real CLIs printed. `make record-agents` records it again."""

import json
import random
from dataclasses import replace

import pytest

from assist import agents
from support import agent_runs
from support.readings import Output

pytestmark = pytest.mark.parametrize("cli", agents.NAMES)

WRONG = [None, True, -1, 1e400, 10**400, "", "\ud800", "result", [], [None], [[]], {}, {"type": []}]


@pytest.mark.parametrize("case", agent_runs.CASES)
def test_a_recording_is_read(cli, case):
    output = Output.load(f"{cli}-{case}")
    agent_runs.check(cli, case, output, output.read(cli))


@pytest.mark.parametrize("case", ["work", *agent_runs.TROUBLES])
def test_a_plain_runner_is_known_by_its_shape(cli, case):
    output = Output.load(f"{cli}-{case}")
    agent_runs.check(cli, case, output, output.read())


def test_a_run_that_is_cut_short_says_only_what_the_agent_said(cli):
    whole = Output.load(f"{cli}-work")
    lines = whole.out.split("\n")
    for count, line in enumerate(lines):
        for rest in ([], [line[: len(line) // 2]]):
            reading = replace(whole, out="\n".join(lines[:count] + rest), code=None).read(cli)
            assert reading.trouble is None
            assert agent_runs.LAST_WORDS.startswith(reading.said.removesuffix("".join(rest)).rstrip("\n"))


def garbled(value, chance):
    if chance.random() < 0.08:
        return chance.choice(WRONG)
    if isinstance(value, dict):
        return {key: garbled(each, chance) for key, each in value.items() if chance.random() > 0.03}
    return [garbled(each, chance) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("case", ["work", "quota", "overload"])
def test_garbled_output_never_raises(cli, case):
    whole, chance = Output.load(f"{cli}-{case}"), random.Random(f"{cli}-{case}")
    events = [json.loads(line) for line in whole.out.split("\n")]
    for _ in range(25):
        lines = [json.dumps(garbled(event, chance), indent=chance.choice([None, None, 1])) for event in events]
        lines = [line[: chance.randrange(len(line))] if chance.random() < 0.1 else line for line in lines]
        output = replace(whole, out="\n".join(lines), code=chance.choice([0, 1, None]))
        reading = output.read(chance.choice([cli, None]))
        json.dumps([reading.cost, reading.tokens], allow_nan=False)
        "".join([reading.transcript, reading.said, reading.session, *reading.denied]).encode()
