"""Debian's cron runs the installed line.

The daemon has a mount namespace in which the spool and the system's tables are empty, so it runs nobody else's jobs.
"""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.harness import Assist, wait_until

pytestmark = pytest.mark.cron

PATH = f"{os.defpath}:/usr/sbin:/sbin"
PRIVATE_CRON = """
mount -t tmpfs -o mode=1730,gid="$(getent group crontab | cut -d: -f3)" none /var/spool/cron/crontabs
mount -t tmpfs -o mode=755 none /etc/cron.d
mount -t tmpfs -o mode=755 none /run
touch /run/empty
mount --bind /run/empty /etc/crontab
exec cron -f
"""


class InNamespace(Assist):
    def __init__(self, user, daemon):
        super().__init__(Path(user.pw_dir) / "bin 50%", Path(user.pw_dir))
        self.enter = ["nsenter", f"-t{daemon.pid}", "--mount", f"-S{user.pw_uid}", f"-G{user.pw_gid}"]
        self.root = self.scratch / "my root 100% $x 'a' \"b\" c\\\\d\\% 提醒"
        self.env.update(ASSIST_HOME=self.root, ASSIST_PYTHON=shutil.which("python3", path=os.defpath))
        self.now = None

    def _call(self, *arguments):
        call = super()._call(*arguments)
        return {**call, "args": [*self.enter, *call["args"]]}

    def crontab(self, flag, lines=None):
        return subprocess.run([*self.enter, "crontab", flag], input=lines, capture_output=True, check=True).stdout


@pytest.fixture
def user():
    assert os.geteuid() == 0, "this test adds a user and starts cron; run it as root"
    name = f"assist-test-{os.getpid()}"
    with tempfile.TemporaryDirectory() as home:
        subprocess.run(["useradd", "-M", "-d", home, "-s", "/bin/sh", name], env={"PATH": PATH}, check=True)
        try:
            shutil.chown(home, name)
            yield pwd.getpwnam(name)
        finally:
            subprocess.run(["userdel", "--force", name], env={"PATH": PATH}, check=True)


@pytest.fixture
def daemon(user):
    with subprocess.Popen(["unshare", "--mount", "sh", "-ec", PRIVATE_CRON], env={"PATH": PATH}) as process:
        try:
            name = Path(f"/proc/{process.pid}/comm")
            wait_until(lambda: process.poll() is not None or name.read_text() == "cron\n", "cron to start")
            assert process.poll() is None, "cron did not start"
            yield process
        finally:
            process.terminate()


def test_cron_gets_a_check_done(installed, user, daemon):
    assist = InNamespace(user, daemon)
    shutil.copytree(installed, assist.bin).chmod(0o755)
    others = '# 我的 jobs\nMAILTO=""\n\n* * * * *\tdate +\\%Y > year  \n'.encode()
    assist.crontab("-", others)
    check = assist.add("Who runs this", "--kind", "check", "--command", 'echo "$USER"')

    long_path = os.defpath + ":/mnt/c/Program Files/Some Tool" * 100
    assert assist("schedule", "install", "--backend", "cron", env={"PATH": long_path, "TZ": None}).err == ""
    assert assist.crontab("-l").startswith(others)
    # Cron sees a change by a different mtime, in whole seconds, and all of this may have taken less than one.
    spool = Path(f"/proc/{daemon.pid}/root/var/spool/cron/crontabs")
    for path in (spool / user.pw_name, spool):
        os.utime(path, (1e9, 1e9))

    wait_until(lambda: assist.record(check)["state"] == "done", "cron's next minute", seconds=150)
    assert assist("patrol", "log", check, "--json").json[0]["output"] == user.pw_name
    wait_until((assist.scratch / "year").exists, "the user's other job")
    status = assist("schedule", "status", "--json").json
    assert status["last_tick"] and (status["state"], status["warnings"]) == ("alive", [])

    assist("schedule", "remove")
    assert assist.crontab("-l") == others
