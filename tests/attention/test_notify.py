import json
import os
import pwd
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from support.harness import Assist, is_alive, lines_of, wait_until
from support.ticks import needs


def reminders(assist, count, title):
    text = assist.path(assist.add(title, "--at", "2027-01-04T08:00:00Z")).read_text()
    for number in range(1, count):
        assist.write(f"tasks/{number:08x}", text)


@pytest.mark.slow
@pytest.mark.parametrize(("count", "title"), [(1200, "water the plants " * 6), (120, "澆花" * 200)])
def test_many_reminders_go_in_batches_and_a_failure_repeats_none(assist, count, title):
    assist.write("take", 'echo >>calls; [ "$(wc -l <calls)" -ne 3 ] && printf %s "$1" >>told')
    assist.write("config.ini", "[patrol]\nnotify = xargs -0 sh take\n")
    reminders(assist, count, title)
    assert "notify failed" in assist("patrol").out
    assert 0 < len(lines_of(assist.root / "told")) <= 100
    assist("patrol")
    told = lines_of(assist.root / "told")
    assert len(told) == len(set(told)) == count


def test_nothing_is_told_again_if_assist_dies_while_the_command_runs(assist):
    wait = "echo $$ $PPID >pids; until [ -e go ]; do sleep 0.02; done"
    assist.write("config.ini", f"[patrol]\nnotify = cat >>told; {wait} # a comment\n")
    assist.add("x")
    assist("tick")
    try:
        command, supervisor = wait_until(lambda: lines_of(assist.root / "pids"))[0].split()
        os.kill(int(supervisor), signal.SIGKILL)
        assist("patrol")
    finally:
        assist.write("go")
    wait_until(lambda: not is_alive(command))
    assist("patrol")
    assert len(lines_of(assist.root / "told")) == 1


def test_a_renamed_repo_and_a_misnamed_task_need_a_person_everywhere(assist):
    (assist.scratch / "app").mkdir()
    moved, saved = assist.add("moved", "--repo", "app"), assist.add("saved")
    (assist.scratch / "app").rename(assist.scratch / "new")
    for copy in (f"{moved}.bak", f"#{moved}#"):
        shutil.copy(assist.path(moved), assist.path(copy))
    assist.path(saved).rename(assist.path(f"{saved}.txt"))
    assist.write("tasks/README.md", "My tasks.\n")
    assist.write("config.ini", "[patrol]\nnotify = cat >>told\n")
    assert set(needs(assist)) == {moved, f"{saved}.txt"}
    assert "README.md" in "".join(assist("patrol", "--json").json["warnings"])
    call = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(assist.home)})
    for told in (assist("hook", "run", "claude", stdin=call).out, (assist.root / "told").read_text()):
        assert [f"[misplaced] {name}" in told for name in (moved, f"{saved}.txt")] == [True, True]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a user with a group of their own")
@pytest.mark.parametrize("is_own_group", [True, False])
def test_doctor_and_the_runner_agree_on_a_config_that_a_group_can_write(installed, is_own_group):
    user, python = pwd.getpwnam("daemon"), shutil.which("python3", path=os.defpath)
    if not python:
        pytest.skip("no Python that another user may run")
    with tempfile.TemporaryDirectory() as scratch:
        os.chown(scratch, user.pw_uid, user.pw_gid)
        folder = shutil.copytree(installed, Path(scratch, "bin"))
        os.chown(folder, user.pw_uid, user.pw_gid)
        assist = Assist(folder, Path(scratch), user=user.pw_uid, group=user.pw_gid, extra_groups=[])
        assist.env["ASSIST_PYTHON"] = python
        assist.add("x")
        config = assist.write("config.ini", "[patrol]\nnotify = touch ran\n")
        os.chown(config, user.pw_uid, user.pw_gid if is_own_group else 0)
        config.chmod(0o660)
        assist("patrol")
        assert (assist.root / "ran").exists() == is_own_group
        assist("doctor", expect="ok" if is_own_group else "invalid")


@pytest.mark.parametrize(
    "typo", ["[event x]\nwatch emit", "colour = red", "oops", "[event x\nwatch = emit", "[patrol]", "[tick]\na=1\na=2"]
)
def test_a_typo_elsewhere_in_the_config_is_told_with_the_reminders(assist, typo):
    assist.add("pills")
    assist.write("config.ini", f"[patrol]\nnotify = cat >>told\n{typo}\n")
    assist("patrol")
    told = (assist.root / "told").read_text()
    assert "pills" in told and "config.ini" in told


@pytest.mark.parametrize(("rest", "mode"), [(" \\\n--to=me", 0o600), ("\n  more", 0o600), ("\ncolour = red", 0o666)])
def test_a_notify_that_is_cut_short_or_untrusted_does_not_run(assist, rest, mode):
    assist.add("pills")
    assist.write("config.ini", f"[patrol]\nnotify = touch ran{rest}\n").chmod(mode)
    assert "config.ini" in assist("patrol").out
    assert not (assist.root / "ran").exists()
