import json
import os
import subprocess
import time

import pytest

from support.harness import NOW, wait_until

pytestmark = pytest.mark.windows


def holding_open(assist, python, path):
    """As most Windows programs read: nobody may replace or delete the file meanwhile."""
    script = "import sys; file = open(sys.argv[1]); print(flush=True); sys.stdin.read()"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    reader = subprocess.Popen([python, "-c", script, path], cwd=assist.scratch, env=assist.environment(), **pipes)
    assert reader.stdout.readline()
    return reader


def test_files_and_pipes_are_utf8_with_lf(assist):
    task = assist.add("回电 café 🙂")
    assist("tasks", "note", task, "-", stdin="第一\n\x1a第二\n")
    for output in (assist("tasks", "list").out, assist("report").out, assist("tasks", "show", task).out):
        assert "回电 café 🙂" in output
        assert "\r" not in output
    assert "第二" in assist("tasks", "show", task).out
    assert assist("tasks", "show", "回", expect="invalid").err.startswith('assist: "回"')
    assert assist.record(task)["title"] == "回电 café 🙂"
    assert [path for path, data in assist.files().items() if b"\r" in data and "cache" not in path.parts] == []


def test_racing_writers_and_readers_lose_nothing(assist):
    task = assist.add("shared")
    calls = [("tasks", "fail", task), ("tasks", "add", "twin"), ("tasks", "list")] * 5
    results = assist.race(*calls, *(("tasks", "note", task, f"note {number}") for number in range(5)))
    assert sorted(result.code for result in results) == [0] * 16 + [5] * 4
    assert all("shared" in result.out for result in results[2:15:3])
    assert assist.record(task)["fail_count"] == "5"
    shown = assist("tasks", "show", task).out
    assert all(f"note {number}" in shown for number in range(5))
    assert len(assist.files("tasks")) == 2


def test_racing_claims_of_a_task_have_one_winner(assist):
    task = assist.add("work")
    racers = [assist.start("tasks", "claim", task, env={"ASSIST_LOCK_OWNER": f"agent:{n}"}) for n in range(6)]
    for racer in racers:
        racer.communicate()
    assert sorted(racer.returncode for racer in racers) == [0] + [9] * 5


def test_a_write_waits_for_a_reader_and_the_file_stays_whole(assist, python):
    task = assist.add("held")
    reader = holding_open(assist, python, assist.path(task))
    writer = assist.start("tasks", "done", task)
    wait_until(lambda: any(b"state=done" in data for data in assist.files("tasks").values()), "the new content")
    assert assist("tasks", "list").rows[0][2] == "pending"
    assert writer.poll() is None
    reader.communicate()
    assert (writer.communicate()[1], writer.returncode) == (b"", 0)
    assert assist.record(task)["state"] == "done"


def test_a_reader_that_never_lets_go_is_named_and_nothing_changes(assist, python):
    task = assist.add("held")
    before, reader = assist.files("tasks"), holding_open(assist, python, assist.path(task))
    try:
        assert f"{task}: another program keeps it open" in assist("tasks", "done", task, expect="io").err
    finally:
        reader.communicate()
    assert assist.files("tasks") == before


def test_a_killed_writer_leaves_no_lock_behind(assist, python):
    task = assist.add("held")
    reader = holding_open(assist, python, assist.path(task))
    writer = assist.start("tasks", "done", task)
    wait_until(lambda: len(assist.files("tasks")) == 2, "the temporary file")
    writer.kill()
    writer.communicate()
    reader.communicate()
    assist("tasks", "fail", task)
    assert (assist.record(task)["state"], len(assist.files("tasks"))) == ("pending", 1)


def test_the_cache_sees_an_edit_that_keeps_size_and_mtime(assist):
    path = assist.path(assist.add("aaaa"))
    wait_until(lambda: time.time() > path.stat().st_ctime + 2.1, "the file to settle")
    assist("tasks", "list")
    assert b"aaaa" in (assist.root / "var/cache/tasks").read_bytes()
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"aaaa", b"bbbb"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert assist("tasks", "list").rows[0][-1] == "bbbb"


def test_the_hook_does_not_wait_for_a_pipe_that_stays_open(assist, here):
    (assist.scratch / "App").mkdir()
    assist.add("提醒", "--repo", "App", "--at", NOW, "--due", NOW)
    hook = assist.start("hook", "run", "claude", stdin=subprocess.PIPE)
    call = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": f"{here}/app/x".upper().replace("/", "\\")}
    hook.stdin.write(json.dumps(call).encode())
    hook.stdin.flush()
    assert hook.wait(60) == 0
    assert "提醒" in json.loads(hook.communicate()[0])["hookSpecificOutput"]["additionalContext"]


def test_mcp_adds_a_task(assist):
    params = {"name": "add_task", "arguments": {"title": "回电"}}
    call = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params}
    answer = assist("mcp", stdin=json.dumps(call, ensure_ascii=False) + "\r\n")
    assert answer.out.endswith("}\n")
    assert assist("tasks", "list").rows[0][-1] == "回电"


def test_an_export_is_imported(assist):
    task = assist.add("回电")
    assist("tasks", "note", task, "first")
    other = {"ASSIST_HOME": assist.scratch / "other"}
    assist("import", "-", stdin=assist("export").out, env=other)
    assert assist("tasks", "show", task, env=other).out == assist("tasks", "show", task).out


def test_every_module_can_be_imported(assist, python):
    script = "import sys; sys.path.append(sys.argv[1]); from assist import bundle; "
    script += "[__import__(name[:-3].replace('/', '.')) for name in bundle.members if name.endswith('.py')]"
    argv = [python, "-c", script, assist.bin / "assist.pyz"]
    assert subprocess.run(argv, cwd=assist.scratch, input=b"", capture_output=True).stderr == b""
