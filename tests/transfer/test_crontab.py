import getpass

import pytest

from support.harness import later
from support.transfers import bring, listed, notes_of

CRONTAB = """\
* * * * *\techo "$PATH|$SHELL|$PWD|$LEAK|$A|$ASSIST_UNATTENDED" >plain
A = " it's $HOME "
B=x # y
PATH=/bin:/usr/bin:~/bin
SHELL=/bin/bash
HOME={other}
* * * * * echo "$A|$B|$PATH|$0|$PWD|$HOME" >set
* * * * * echo '1\\%\t\\\\2' >escaped # a comment
* * * * * cat >stdin%one \\% 'two'%%\\n$A
* * * * * true # assist-0123456789ab
"""


@pytest.mark.slow
def test_jobs_run_as_under_cron_once_they_are_resumed(assist):
    (other := assist.scratch.resolve() / "other").mkdir()
    result = bring(assist, "crontab", CRONTAB.format(other=other))
    assert "line 10 is assist's own timer" in result.err
    assert "4 tasks paused" in result.err
    assist("patrol", "run", now=later(hours=1))
    for task in listed(assist):
        assert (task["state"], task["timeout"]) == ("paused", "none")
        assist("tasks", "resume", task["id"], now=later(hours=2))
    assist("patrol", "run", now=later(hours=2, seconds=30))
    assert [*assist.home.iterdir(), *other.iterdir()] == []

    assist("patrol", "run", now=later(hours=2, minutes=1), env={"LEAK": "1"})
    assert (assist.home / "plain").read_text() == f"/usr/bin:/bin|/bin/sh|{assist.home.resolve()}|||1\n"
    assert {path.name: path.read_text() for path in other.iterdir()} == {
        "set": f" it's $HOME |x # y|/bin:/usr/bin:~/bin|/bin/bash|{other}|{other}\n",
        "escaped": "1%\t\\2\n",
        "stdin": "one % 'two'\n\n\\n$A\n",
    }


def test_only_cron_tz_moves_the_schedule(assist):
    text = "@daily a\nTZ=Pacific/Fiji\n@daily b\nCRON_TZ=Asia/Taipei\n@daily c\n"
    bring(assist, "crontab", text, env={"TZ": "Pacific/Fiji"})
    machine, with_tz, with_cron_tz = (task.get("tz") for task in listed(assist))
    assert (with_tz, with_cron_tz) == (machine, "Asia/Taipei")
    assert machine != "Pacific/Fiji"


def test_a_title_leaves_out_what_may_be_secret(assist):
    bring(assist, "crontab", "@daily KEY=hush dump all -phush\n@daily curl https://example.com/hush\n")
    assert [task["title"] for task in listed(assist)] == ["dump all (@daily)", "curl (@daily)"]


@pytest.mark.parametrize("name", ["crontab", "cron.d/jobs"])
def test_what_assist_cannot_run_gets_no_command(assist, name):
    me = getpass.getuser()
    text = f"@reboot {me} start\n@daily somebody theirs\n@daily {me} ours\n"
    said = bring(assist, name, text, env={"USER": me}).err
    assert "line 1 runs at boot" in said
    assert 'line 2 runs as the user "somebody"' in said
    boot, theirs, ours = listed(assist)
    assert (boot.get("command"), theirs.get("command")) == (None, None)
    assert "@daily somebody theirs" in notes_of(assist, theirs)
    assert ours["command"].endswith(" -c ours")


def test_a_command_named_like_a_user_is_a_command(assist):
    assist("import", "-", "--format", "crontab", stdin="5 4 * * * daemon /home\n")
    assert listed(assist)[0]["command"].endswith(" -c 'daemon /home'")


def test_a_schedule_that_never_comes_stops_no_import(assist):
    said = bring(assist, "crontab", "0 0 31 2 * off\n0 22-2 * * * night\n0 0 * * sunday rest\n").err
    assert "line 1 has a schedule" in said
    assert "line 2 has a schedule" in said
    found = [(task["recur"].lower(), "command" in task) for task in listed(assist)]
    assert found == [("once", False), ("once", False), ("cron:0 0 * * sun", True)]


def test_values_reach_the_job_and_a_persons_export_only(assist):
    text = "TOKEN=hush1\n#OLD=hush2\n* * * * * KEY=hush3 sh -c 'echo $TOKEN $KEY' >got\n@reboot KEY=hush4 start\n"
    bring(assist, "crontab", text)
    assert b"hush" not in b"".join({**assist.files("tasks"), **assist.files("notes")}.values())
    assert [path.stat().st_mode & 0o777 for path in assist.files("cron")] == [0o600]
    assert "hush" not in assist("export", env={"ASSIST_UNATTENDED": "1"}, expect="partial").out

    exported = assist("export").out
    assist.env["ASSIST_HOME"] = str(assist.scratch / "new root")
    bring(assist, "book.json", exported)
    assist("tasks", "resume", listed(assist)[0]["id"])
    assist("patrol", "run", now=later(minutes=1))
    assert (assist.home / "got").read_text() == "hush1 hush3\n"


def test_the_input_of_a_job_is_private(assist):
    bring(assist, "crontab", "@daily /bin/login-tool %hunter2\n@reboot /bin/login-tool%PASSWORD=hunter2\n")
    holders = {path.parent.name for path, data in assist.files("").items() if b"hunter2" in data}
    assert holders == {"cron"}
