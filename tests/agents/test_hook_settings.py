import json
import os
import shutil
import subprocess

import pytest

from assist.agents.hook_settings import installed_clis, problems
from assist.home import Home

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".copilot/hooks/assist.json",
}
THEIRS = {
    "zeta": "繁體中文 \ud83d",
    "hooks": {
        "Stop": [],
        "SessionStart": [{"matcher": "startup", "hooks": [{"type": "command", "command": "echo 'open"}]}, "odd"],
    },
    "alpha": [1.5, 10**30, None],
}


@pytest.fixture
def settings(assist):
    path = assist.home / FILES["claude"]
    path.parent.mkdir()
    return path


@pytest.fixture
def findings(assist, monkeypatch):
    """What `doctor` is given, in the scratch home."""
    monkeypatch.setattr(os, "environ", assist.environment())
    return lambda root=assist.root: problems(Home(str(root), int))


def command_in(path):
    return json.loads(path.read_text())["hooks"]["UserPromptSubmit"][-1]["hooks"][0]["command"]


def install_a_copy(assist, python):
    archive = shutil.copy(assist.bin / "assist.pyz", assist.scratch / "it's a copy.pyz")
    subprocess.run([python, archive, "hook", "install", "claude"], env=assist.environment(), check=True)
    return archive


@pytest.mark.parametrize(
    ("cli", "events", "timeouts"),
    [
        ("claude", ["SessionStart", "UserPromptSubmit", "SessionEnd"], [10, 10, 3]),
        ("codex", ["SessionStart", "UserPromptSubmit", "SessionEnd"], [10, 10, 3]),
        ("gemini", ["SessionStart", "BeforeAgent", "SessionEnd", "PreCompress"], [10_000, 10_000, 3000, 10_000]),
        ("copilot", ["sessionStart", "userPromptSubmitted", "sessionEnd", "preCompact"], [10, 10, 3, 10]),
    ],
)
def test_install_writes_the_documented_format_and_its_command_works(assist, findings, cli, events, timeouts):
    task, path = assist.add("One"), assist.home / FILES[cli]
    assist("hook", "install", cli)
    written = json.loads(path.read_text())
    first = written["hooks"][events[0]][0]
    if cli == "copilot":
        command = first["bash"]
        entries = [[{"type": "command", "bash": command, "timeoutSec": each}] for each in timeouts]
        assert written == {"version": 1, "hooks": dict(zip(events, entries))}
    else:
        command = first["hooks"][0]["command"]
        hook = {"type": "command", "command": command, **({"name": "assist"} if cli == "gemini" else {})}
        entries = [[{"hooks": [{**hook, "timeout": each}]}] for each in timeouts]
        for (compaction,) in entries[3:]:
            compaction["matcher"] = "manual"
        assert written == {"hooks": dict(zip(events, entries))}
    assert assist("hook", "install", cli, "--print").json == written
    elsewhere = {"ASSIST_HOME": str(assist.home), "ASSIST_NOW": assist.now}
    assert task in subprocess.check_output(command, shell=True, input="{}", env=elsewhere, text=True)
    assert installed_clis() == [cli]
    assert [fix for _, fix in findings()] == (["type /hooks in codex"] if cli == "codex" else [])

    inode = path.stat().st_ino
    assert "already" in assist("hook", "install", cli).out
    assert path.stat().st_ino == inode
    assist("hook", "remove", cli)
    assert not path.exists() if cli == "copilot" else path.read_text() == "{}\n"
    assert installed_clis() == []


@pytest.mark.parametrize(
    ("cli", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/assist.json"),
    ],
)
def test_a_variable_moves_the_settings(assist, cli, variable, file):
    assist("hook", "install", cli, env={variable: assist.scratch / "moved"})
    assert (assist.scratch / "moved" / file).is_file()
    assert variable in assist("hook", "install", cli, env={variable: "relative"}, expect="invalid").err
    assert list(assist.home.iterdir()) == []


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_all_else_is_kept_to_the_byte(assist, settings, indent):
    original = json.dumps(THEIRS, indent=indent, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
    target = assist.scratch / "dotfiles.json"
    target.write_bytes(original)
    target.chmod(0o640)
    settings.symlink_to(target)
    assist("hook", "install", "claude")
    assert json.loads(target.read_bytes())["hooks"]["SessionStart"][:-1] == THEIRS["hooks"]["SessionStart"]
    assist("hook", "remove", "claude")
    assert (target.read_bytes(), target.stat().st_mode & 0o777, settings.is_symlink()) == (original, 0o640, True)


def test_a_hook_that_shares_our_group_stays(assist, settings):
    assist("hook", "install", "claude")
    content, neighbour = json.loads(settings.read_text()), {"type": "command", "command": "other hook run claude"}
    content["hooks"]["SessionEnd"][0]["hooks"].append(neighbour)
    settings.write_text(json.dumps(content))
    assist("hook", "remove", "claude")
    assert json.loads(settings.read_text()) == {"hooks": {"SessionEnd": [{"hooks": [neighbour]}]}}


@pytest.mark.parametrize(
    "content",
    [
        b'{"a": 1',
        b'{\n// why\n"a": 1}',
        b'{"a": {"b": 1, "b": 2}}',
        b'{"a": 1e999}',
        b'{"a": NaN}',
        b'{"a": "\xff"}',
        b"[]",
        b'{"hooks": []}',
        b'{"hooks": {"SessionEnd": {}}}',
    ],
)
def test_what_cannot_be_kept_is_refused(assist, settings, findings, content):
    settings.write_bytes(content)
    for verb in ("install", "remove"):
        assert str(settings) in assist("hook", verb, "claude", expect="invalid").err
    assert settings.read_bytes() == content
    assert installed_clis() == []
    ((finding, _),) = findings()
    assert str(settings) in finding


def test_remove_and_print_write_nothing(assist):
    assert "Not installed" in assist("hook", "remove", "claude", env={"ASSIST_HOME": "relative"}).out
    assist("hook", "install", "claude", "--print")
    assert list(assist.scratch.rglob("*")) == [assist.home]


def test_plain_cannot_be_installed(assist):
    assert "hook run plain" in assist("hook", "install", "plain", expect="invalid").err


def test_the_command_exits_0_with_its_archive_or_interpreter_gone(assist, settings, findings, python):
    archive = install_a_copy(assist, python)
    archive.unlink()
    assert findings() == [(f"the claude hook runs {archive}, which is gone", "assist hook install claude")]
    for command in (command_in(settings), command_in(settings).replace(" -I ", "-gone -I ")):
        run = subprocess.run(command, shell=True, input=b"{}", capture_output=True, env={})
        assert run.returncode == 0
        assert "reminders may be missed" in json.loads(run.stdout)["systemMessage"]


def test_installing_from_a_new_place_mends_the_hook_where_it_stands(assist, settings, findings, python):
    install_a_copy(assist, python).unlink()
    settings.write_text(settings.read_text().replace('"timeout": 10', '"timeout": 42'))
    assist("hook", "install", "claude")
    assert findings() == []
    assert settings.read_text().count("hook run claude") == 3
    assert settings.read_text().count('"timeout": 42') == 2


@pytest.mark.slow
def test_an_upgrade_leaves_the_command_as_it_is(assist, settings, python, archive):
    folder, commands = assist.scratch / "bin", []
    for _ in range(2):
        subprocess.run([python, archive, "install", folder], check=True, capture_output=True)
        subprocess.run([folder / "assist", "hook", "install", "claude"], env=assist.environment(), check=True)
        commands.append(command_in(settings))
    assert commands[0] == commands[1]


def test_hooks_that_will_not_remind_of_this_root_are_findings(assist, settings, findings):
    assist("hook", "install", "claude")
    (assist.scratch / "link").symlink_to(assist.root)
    assert findings(assist.scratch / "link") == []
    assert [f"reads the root {assist.root}" in finding for finding, _ in findings(assist.home)] == [True]
    content = json.loads(settings.read_text())
    del content["hooks"]["SessionEnd"]
    settings.write_text(json.dumps({**content, "disableAllHooks": True}))
    (missing, _), (disabled, _) = findings()
    assert "SessionEnd" in missing
    assert "turns all hooks off" in disabled


def test_hooks_of_the_first_release_work_and_are_brought_up_to_date(assist, findings):
    path = assist.home / FILES["gemini"]
    assert "not trusted" in assist("hook", "install", "gemini").err
    current, old = json.loads(path.read_text()), json.loads(path.read_text())
    del old["hooks"]["PreCompress"]
    for (group,) in old["hooks"].values():
        del group["hooks"][0]["name"]
    path.write_text(json.dumps(old))
    assert findings() == []
    assert "compacts" in (said := assist("doctor", expect=None).out) and "not trusted" in said
    assist("hook", "install", "gemini")
    assert json.loads(path.read_text()) == current


def test_session_events_are_wired_while_a_hook_is_installed(assist):
    task = assist.add("Tidy", "--on", "session-end")
    for verb, verdict in (("install", "waiting"), ("remove", "unwired")):
        assist("hook", verb, "claude")
        assert assist.verdict(task, expect=None) == verdict
