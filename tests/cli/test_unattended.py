import importlib
from argparse import Namespace

import pytest

from assist.actions import changes
from assist.cli import parser
from assist.cli.main import GROUPS
from assist.errors import Refused
from assist.home import Home

UNATTENDED = {"ASSIST_UNATTENDED": "1"}
ALLOWED = {
    "tasks": "add list ready show claim release note done fail",
    "due": "run events next emit why preview agenda",
    "patrol": "run log",
    "schedule": "status",
    "goal": "status log diff host block pause",
    "wake": "run begin end",
    "lock": "claim run release list",
    "hook": "run",
    "mcp": "serve",
}
ALLOWED_ALONE = ("status", "next", "doctor", "report", "tick", "sync", "mcp", "completion", "export")
SHORT_FORMS = ("add", "list", "done", "show", "note", "ready", "claim")


def test_every_command_is_refused_unless_it_is_listed(monkeypatch, tmp_path):
    monkeypatch.setenv("ASSIST_UNATTENDED", "1")
    monkeypatch.setenv("ASSIST_HOME", str(tmp_path))
    monkeypatch.setattr(parser, "parse", lambda *_: Namespace(name="x", owner=None, print=False))
    tables = {importlib.import_module(f"assist.cli.{module}").commands for module, _ in GROUPS.values()}
    tasks = importlib.import_module("assist.cli.tasks").commands.table
    monkeypatch.setitem(tasks, "tasks brand-new", tasks["tasks list"])
    for commands in tables:
        for name, command in commands.table.items():
            monkeypatch.setattr(command, "handler", lambda *_: None)
            group, _, word = name.partition(" ")
            if name in (*ALLOWED_ALONE, *SHORT_FORMS) or word in ALLOWED.get(group, "").split():
                assert commands.run(name.split()) == "ok"
            else:
                with pytest.raises(Refused, match=name):
                    commands.run(name.split())


@pytest.mark.parametrize(
    "call",
    [
        "tasks done ID",
        "tasks fail ID --note y",
        "tasks note ID y",
        "hook remove claude",
        "due emit Check-Failed ID",
        "lock claim another --domains x",
    ],
)
def test_what_goes_too_far_changes_nothing(assist, call):
    task = assist.add("x", "--command", "false")
    before = assist.files()
    assist(*call.replace("ID", task).split(), env={**UNATTENDED, "ASSIST_LOCK_OWNER": "me"}, expect="refused")
    assert assist.files() == before


@pytest.mark.slow
def test_it_does_its_own_work_and_its_round_records_a_command(assist):
    env = {**UNATTENDED, "ASSIST_LOCK_OWNER": "me"}
    todo, job = assist.add("x", env=env), assist.add("y", "--command", "true")
    for call in (f"tasks note {todo} y", f"tasks done {todo}", "lock claim --domains x", "lock release me", "patrol"):
        assist(*call.split(), env=env)
    assert (assist.record(todo)["state"], assist.record(job)["state"]) == ("done", "done")
    assert assist("hook", "install", "claude", "--print", env=env).json


def test_it_notes_only_the_steps_of_its_own_goal(assist):
    step = assist.add("x")
    assist.path(step).write_text(assist.path(step).read_text() + "goal=g\n")
    for name, value, outcome in (("GOAL", "h", "refused"), ("GOAL", "g", "ok"), ("LOCK_OWNER", "goal:g", "ok")):
        assist("tasks", "note", step, "y", env={**UNATTENDED, f"ASSIST_{name}": value}, expect=outcome)


def test_a_channel_is_never_a_person(assist):
    task = assist.add("x", "--command", "false")
    with pytest.raises(Refused, match="through MCP"):
        changes.done(Home.from_environment(assist.environment()).through("MCP"), task)
