import contextlib
import fcntl
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.harness import Assist, lines_of, wait_until

GB = 1 << 30


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_huge_and_odd_files_under_a_memory_cap(installed, tmp_path):
    assist = Assist(installed, tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (300 << 20,) * 2))
    task, log = assist.add("errors", "--on", "error-logged"), assist.write("state/errors.log", "start\n")
    assist("due", "run")
    os.truncate(log, GB)
    os.truncate(assist.write("tasks/aaaaaaaa"), 4 * GB)
    os.mkfifo(assist.path("bbbbbbbb"))
    assist.path("cccccccc").mkdir()
    assist.path("dddddddd").symlink_to("nowhere")
    os.mkfifo(assist.write("state/stage/ok").with_name("fifo"))
    rows = assist.verdicts(expect="partial")
    assert rows.pop(task)["verdict"] == "due"
    causes = ["larger than 1 MiB", "not a regular file", "a folder", "No such file"]
    assert [cause in row["reason"] for cause, row in zip(causes, rows.values())] == [True] * 4
    for name in ("aaaaaaaa", "bbbbbbbb", "cccccccc"):
        assist("tasks", "done", name, expect="invalid")
    for call in ("tasks list", "status", "patrol", "tick", "report", "doctor"):
        assert assist(*call.split(), expect=None).code in (0, 3, 8)
    for sparse in (log, assist.path("aaaaaaaa")):
        sparse.unlink()


@pytest.fixture
def small_disk(assist):
    assist.root.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k,mode=700", "tmpfs", assist.root]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    yield
    subprocess.run(["umount", "--lazy", assist.root], check=True)


@pytest.mark.slow
def test_a_full_disk_loses_nothing_and_runs_nothing_that_it_cannot_record(assist, small_disk):
    ran = assist.scratch / "ran"
    check, event = assist.add("check", "--command", f"echo >>{ran}"), assist.add("event", "--on", "wp-merged")
    lock = assist.write("state/wp/a")
    assist("due", "run")
    lock.unlink()
    before = assist.files("tasks")
    with contextlib.suppress(OSError):
        assist.write("filler", bytes(1 << 20))
    for call in (f"tasks done {event}", "tasks add more", "due emit error-logged", "tick"):
        assert "No space left" in assist(*call.split(), expect="io").err
    assert {name: row["verdict"] for name, row in assist.verdicts(expect="io").items()} == {
        check: "due",
        event: "unknown",
    }
    assert "No space left" in assist("patrol", expect="io").out
    assert (assist.files("tasks"), lines_of(ran)) == (before, [])
    (assist.root / "filler").unlink()
    assist("patrol")
    assert (assist.verdict(event), len(lines_of(ran))) == ("due", 1)


@pytest.mark.slow
def test_a_read_only_root_is_read_and_every_write_is_io(unprivileged):
    assist = unprivileged
    task = assist.add("x")
    assist("due", "run")
    subprocess.run(["chmod", "-R", "a-w", assist.root], check=True)
    for call in ("tasks list", "status", "next", "due run --dry-run", "patrol"):
        assert task in assist(*call.split()).out
    assert assist("due", "run", expect="io").rows[0][:2] == ["due", task]
    for call in (f"tasks done {task}", "tasks add y", "tick", "lock claim me --domains a"):
        assert "Permission denied" in assist(*call.split(), expect="io").err


@pytest.mark.parametrize("mode", [0, 0o400])
def test_a_book_that_may_not_be_read_is_io_not_empty(unprivileged, mode):
    task = unprivileged.add("x")
    for folder in (unprivileged.root / "tasks", unprivileged.root):
        folder.chmod(mode)
        for call in ("tasks list", "due run", "patrol", f"tasks show {task}"):
            unprivileged(*call.split(), expect="io")
        folder.chmod(0o700)


@pytest.mark.slow
def test_the_loop_outlives_its_archive(assist, installed):
    copy = Assist(shutil.copytree(installed, assist.scratch / "bin"), assist.home)
    copy.now = assist.now = None
    copy.env = assist.env
    loop = copy.start("tick", "--loop", "--every", "1s")
    try:
        wait_until(lambda: lines_of(assist.root / "var/heartbeat"))
        (copy.bin / "assist.pyz").write_bytes(b"half-way through a copy")
        task = assist.add("x", "--rrule", "FREQ=MINUTELY", "--tz", "Asia/Taipei", "--command", "true")
        wait_until(lambda: assist.record(task)["last_run"])
    finally:
        loop.terminate()
    assert loop.communicate()[1] == b""


def test_a_tick_that_waits_outlives_its_archive(assist, installed):
    copy = Assist(shutil.copytree(installed, assist.scratch / "bin"), assist.home)
    copy.env = assist.env
    assist.write("config.ini", "[patrol]\nnotify = cat\n[tick]\nreport = page.html\n")
    task = assist.add("x", "--command", "true")
    with assist.write("var/events.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        tick = copy.start("tick")
        wait_until(lambda: lines_of(assist.root / "var/heartbeat"))
        (copy.bin / "assist.pyz").write_bytes(b"half-way through a copy")
    assert (tick.communicate()[1], tick.returncode) == (b"", 0)
    wait_until(lambda: assist.record(task)["state"] == "done" and (assist.root / "page.html").exists())


@pytest.mark.slow
def test_the_loop_as_a_containers_first_process_leaves_no_zombies_and_ends_on_term(assist):
    unshare = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a process namespace")
    assist.now = None
    assist.add("c", "--every", "1s", "--command", "ps -eo stat= | grep -c Z >>zombies; true")
    container = assist.start(args=[*unshare, assist.bin / "assist", "tick", "--loop", "--every", "1s"])
    try:
        wait_until(lambda: lines_of(assist.root / "zombies")[2:])
        wait_until(lambda: "0" in lines_of(assist.root / "zombies")[2:], seconds=10)
        os.kill(int(Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text()), signal.SIGTERM)
        assert container.wait(30) == 128 + signal.SIGTERM
    finally:
        container.kill()
        container.communicate()
