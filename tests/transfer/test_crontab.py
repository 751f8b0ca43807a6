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
