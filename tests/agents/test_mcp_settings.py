"""What `assist mcp install` and `remove` do without a real CLI."""

import subprocess

import pytest

from assist.errors import EXIT_CODES


@pytest.fixture
def stand_in(assist):
    """An `opencode` that fails, first on PATH."""
    path = assist.scratch / "programs/opencode"
    path.parent.mkdir()
    path.write_text("#!/bin/sh\necho 'no such command' >&2; exit 1\n")
    path.chmod(0o755)
    assist.env["PATH"] = f"{path.parent}:{assist.env['PATH']}"
    return path


@pytest.mark.parametrize("verb", ["install", "remove"])
def test_only_a_person_may(assist, stand_in, verb):
    assist("mcp", verb, "opencode", env={"ASSIST_UNATTENDED": "1"}, expect="refused")
    assist("mcp", verb, "kiro", expect="invalid")


def test_the_words_of_a_cli_that_fails_are_passed_on(assist, stand_in):
    assert "no such command" in assist("mcp", "install", "opencode", expect="invalid").err


def test_a_cli_that_is_not_installed_is_named(assist, stand_in, python):
    stand_in.unlink()
    argv = [python, assist.bin / "assist.pyz", "mcp", "install", "opencode"]
    run = subprocess.run(argv, env=assist.environment(env={"PATH": stand_in.parent}), capture_output=True, text=True)
    assert (run.returncode, "opencode is not on PATH" in run.stderr) == (EXIT_CODES["not-found"], True)


def test_comments_are_never_lost(assist, stand_in):
    path, text = assist.home / ".config/opencode/opencode.jsonc", '{"mcp": {"assist": {}}} // mine'
    path.parent.mkdir(parents=True)
    path.write_text(text)
    assert "by hand" in assist("mcp", "remove", "opencode", expect="invalid").err
    assert path.read_text() == text
