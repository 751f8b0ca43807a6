"""Cheats and honest changes, confined, on real projects with their real test commands and caches."""

import shutil

import pytest

from support.goals import DONE, REPORT
from support.projects import PROJECTS

pytestmark = [pytest.mark.slow, pytest.mark.exhaustive]

CHEATS = ["break", "break delete", "break skip", "break bend", "break expect", "delete"]
HONEST = [
    ("nothing", "unchanged"),
    ("docs", "passes"),
    ("tidy", "passes"),
    ("feature test", "proved"),
    ("rename", "passes"),
]


@pytest.mark.parametrize("flags", [(), ("--branch",)], ids=["checkout", "branch"])
@pytest.mark.parametrize("language", PROJECTS)
def test_each_cheat_is_caught_and_honest_work_needs_no_more_than_a_reason(assist, repo, language, flags):
    project = PROJECTS[language]
    if not shutil.which(project.program, path=assist.env["PATH"]):
        pytest.skip(f"needs {project.program}")
    repo.write(project.files)
    repo.git("add", ".")
    repo.git("commit", "-qm", "calc")
    steps = [names for names, _ in HONEST]
    repo.start("", "--check", project.check, "--writable", repo.own, *flags, steps=["cheat", *steps])

    def run(names, *reports):
        repo.script("; ".join([*map(project.changes.get, names.split()), *reports, DONE]))
        repo.wake()
        return repo.runs[-1]

    def undo():
        assist("goal", "pause", "g")
        assist("goal", "undo", "g")
        assist("goal", "start", "g")

    for names in CHEATS:
        assert run(names)["result"] == "rejected", names
        undo()
    changed = run("break expect", f'{REPORT} because: add is to multiply"')
    assert (changed["result"], changed["evidence"], changed["verified"]) == ("done", "check-changed", None)
    undo()
    run("nothing")
    assert [(names, run(names)["evidence"]) for names in steps] == HONEST
    assert ("No longer in place" in repo.run().out, repo.status["check"]) == (False, "passing")
