import shutil

import pytest

pytestmark = pytest.mark.windows


@pytest.mark.parametrize(("zone", "nine"), [(None, "09"), ("CST-8", "01")])
def test_local_time_needs_no_database(assist, zone, nine):
    assist.env["TZ"] = zone
    task = assist.record(assist.add("daily", "--at", "2027-01-05 09:00", "--cron", "0 9 * * *"))
    assert (task["trigger"], task.get("tz", "")) == (f"at:2027-01-05T{nine}:00:00Z", "")
    assert assist.verdict(task["id"], now=f"2027-01-05T{nine}:00:00Z") == "due"
    for day in ("1970-01-01", "9000-06-01"):
        assert assist.record(assist.add(day, "--at", f"{day} 09:00"))["trigger"] == f"at:{day}T{nine}:00:00Z"
    preview = assist("due", "preview", "--at", "9000-06-01 09:00", "--cron", "0 9 * * *")
    assert f"9000-06-02T{nine}:00:00Z" in preview.out


def test_a_named_zone_says_how_to_get_the_database_and_then_works(assist, here):
    add = ("tasks", "add", "x", "--at", "2027-01-05 09:00")
    for flags, env in ((("--tz", "Asia/Taipei"), {}), ((), {"TZ": "Asia/Taipei"})):
        assert "`C:/py/python.exe -m pip install tzdata`" in assist(*add, *flags, env=env, expect="invalid").err
    assert "unset it" in assist(*add, env={"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}, expect="invalid").err
    asia = assist.home / "Python312/site-packages/tzdata/zoneinfo/Asia"
    asia.mkdir(parents=True)
    shutil.copy("/usr/share/zoneinfo/Asia/Taipei", asia)
    assist.env.update(PYTHONUSERBASE=f"{here}/home", TZ="Asia/Taipei")
    assert assist.record(assist(*add).out.strip())["trigger"] == "at:2027-01-05T01:00:00Z"
    assert assist.record(assist.add("y", "--tz", "Asia\\Taipei"))["tz"] == "Asia/Taipei"
