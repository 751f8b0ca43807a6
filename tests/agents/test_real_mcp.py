"""`assist mcp install`, and the server as each real CLI uses it."""

from pathlib import Path

from assist import agents
from support.harness import NOW
from support.lab.scripts import calls, works


def test_a_run_adds_and_completes_a_task(lab):
    lab.env["ASSIST_HOME"] = str(lab.folder / "a root, with=signs")
    task = lab.assist.add("Old", now=NOW)
    lab.assist("mcp", "install", lab.cli, env={"ASSIST_HOME": lab.folder / "earlier"})
    lab.assist("mcp", "install", lab.cli)

    root, lab.env["ASSIST_HOME"] = lab.env["ASSIST_HOME"], str(lab.folder / "elsewhere")
    lab.assist.now = "2031-05-06T07:08:09Z"  # which the server can only know from the CLI's environment
    lab.play(works(calls("add_task", title="New"), calls("complete_task", id=task)))
    reading = lab.launch().read(lab.cli)
    tasks = lab.assist("tasks", "list", "--all", "--json", env={"ASSIST_HOME": root}).json
    assert [(each["title"], each["state"]) for each in tasks] == [("Old", "done"), ("New", "pending")], (
        reading.transcript
    )
    assert tasks[0]["last_run"] == lab.assist.now


def test_installing_or_removing_twice_changes_nothing(lab):
    cli = agents.named(lab.cli)
    lab.env[cli.folder_variable] = str(lab.home / "moved")
    lab.sh("mkdir ../moved")
    assert "already" not in lab.assist("mcp", "install", lab.cli).out
    path = Path(cli.servers(lab.env).path)
    written = path.stat().st_mtime_ns
    assert "already" in lab.assist("mcp", "install", lab.cli).out
    assert path.stat().st_mtime_ns == written
    if lab.cli == "codex":
        assert "ASSIST_UNATTENDED" in lab.sh("codex mcp get assist --json")
    assert "Removed" in lab.assist("mcp", "remove", lab.cli).out
    assert "Not installed" in lab.assist("mcp", "remove", lab.cli).out
    assert "assist.pyz" not in path.read_text()
