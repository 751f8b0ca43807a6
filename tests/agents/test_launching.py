import re

import pytest

from assist import agents
from assist.agents.launch import Launch, with_parts
from assist.errors import Invalid


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("make test", []),
        ("a 'x && y' \"(;)\" \\; && b|c", ["a 'x && y' \"(;)\" \\;", "b", "c"]),
        ("(cd a; b >log 2>&1)", ["cd a", "b >log 2>&1", "b"]),
        ("if ! a '>'; then b -j$(nproc) '$(c)'; fi", ["a '>'", "b -j$(nproc) '$(c)'", "nproc"]),
    ],
)
def test_a_command_is_allowed_with_its_parts(command, parts):
    assert with_parts([command]) == [command, *parts]


@pytest.mark.parametrize("name", agents.NAMES)
def test_nothing_is_switched_off(name, tmp_path):
    cli = agents.named(name)
    request = Launch("/app", ["make test"], ["npm"], "m", ["--mine", "x"], 2.5, "/app/.git")
    argv, _ = cli.launch(request, {"HOME": str(tmp_path)})
    assert (argv[0], argv[-3:]) == (cli.program, ["--model=m", "--mine", "x"])
    assert not [word for word in argv if re.match(r"--\S*(danger|bypass|yolo|allow-all|auto$)", word)]
    assert set(cli.key_variables) < set(cli.account_variables)


@pytest.mark.parametrize(
    ("prefixes", "denied"),
    [([], {"git diff", "git log", "uniq"}), (["git diff --stat | uniq"], {"git log"}), (["git"], {"uniq"})],
)
def test_copilot_is_denied_the_reads_that_can_write_unless_they_are_allowed(prefixes, denied):
    argv, _ = agents.named("copilot").launch(Launch("/app", prefixes=prefixes), {})
    assert {each for each in ("git diff", "git log", "uniq") if f"--deny-tool=shell({each}:*)" in argv} == denied


def test_an_unknown_agent_is_refused():
    with pytest.raises(Invalid, match="opencode"):
        agents.named("launch")
