"""`stored/<version>` is a root as that release wrote it. It must keep opening, so it is never edited."""

import shutil

from harness import NOW, PROJECT


def test_a_root_of_0_1_0_opens_whole(assist):
    shutil.copytree(PROJECT / "tests/stored/0.1.0", assist.root)
    verdicts = {row["title"]: (row["verdict"], row["reason"]) for row in assist.verdicts().values()}
    assert verdicts == {"On an event": ("due", "event"), "A check": ("due", "retry")}
    assert assist("patrol", "log", "--columns", "result,exit,output").rows == [["failed", "1", "no"]]
    assert assist("lock", "list").rows == [["me", "claim", NOW, "docs"]]
    assert assist("goal", "log", "g", "--columns", "title,result").rows == [["one", "done"]]
    assert [assist("wake", "run", "g").rows[0][0] for _ in range(2)] == ["dispatched", "complete"]
