"""The check is proved before the first step, a lane gets what it needs, and some things never land."""

import pytest

from support.goals import DONE, REPORT, TITLE
from support.harness import lines_of
from support.terminal import Terminal, plain

pytestmark = pytest.mark.slow

WORK = f"echo more >>README; {DONE}"
KEY = "sk-9f8e7d6c5b4a"


@pytest.fixture
def app(repo):
    repo.commit(".gitignore", ".env*\nlocal/\nbuild/\n*.pem\n")
    repo.write({".env": f"ENV=production\nDB=postgres\nAPI_KEY={KEY}\n", "local/data": "rows\n" * 20})
    return repo


def files(repo, branch="assist/g"):
    return repo.git("ls-tree", "-r", "--name-only", branch).splitlines()


def test_a_check_that_tests_another_copy_verifies_nothing_and_the_person_is_told(assist, app):
    app.start(WORK, "--branch", "--check", f'cd "{app.dir}" && grep first README', steps="ab")
    app.wake()
    assert "code taken away" in assist("status", "--json").json["needs_person"][0]["why"]
    assert "code taken away" in app.run().out
    assert [(run["evidence"], run["verified"]) for run in app.runs] == [("none", None)] * 2


def test_a_new_projects_check_counts_once_a_trial_has_shown_that_it_tests_the_lane(app):
    agent = f"mkdir -p tests; touch {TITLE}; [ {TITLE} = b ] || echo 'test -e a' >tests/a; {DONE}"
    app.start(agent, "--branch", "--check", "cat /dev/null tests/* | sh", steps="ab")
    app.run()
    assert [run["evidence"] for run in app.runs] == ["proved", "passes"]


def test_a_check_that_lacks_an_ignored_file_blocks_before_any_agent_with_the_option_to_give(assist, app):
    assert ".env, local/" in app.start(WORK, "--branch", "--check", "cat README .env").err
    review = app.run(expect="check-failed").out
    assert (app.starts, "assist goal start g --copy .env --copy local/" in review) == ([], True)
    assist("goal", "start", "g", "--copy", ".env")
    app.script(f"git add -f .env; {WORK}")
    assert "lack the ignored local/" in app.run().out
    assert ([run["verified"] for run in app.runs], files(app)) == ([True], [".gitignore", "README"])


def test_worktreeinclude_and_submodules_are_supplied_and_an_erased_copy_comes_back(app):
    app.commit(".worktreeinclude", "local/\nREADME\n*.pem\n")
    app.write({"key.pem": "a key\n"})
    app.add_submodule("lib")
    app.start(
        f"echo other >key.pem; {WORK}",
        "--branch",
        "--check",
        "cat README local/data lib/code && grep key key.pem",
        steps="ab",
    )
    app.run()
    assert ([run["evidence"] for run in app.runs], app.git("diff", "--name-only", "main", "assist/g")) == (
        ["passes"] * 2,
        "README",
    )


@pytest.mark.parametrize(
    ("path", "cause"), [("README", "does not ignore"), ("nothing", "there is no"), ("../agent", "there is no")]
)
def test_only_an_ignored_path_can_be_copied(app, path, cause):
    assert cause in app.start(WORK, "--branch", "--copy", path, expect="invalid").err


def test_work_that_relies_on_an_ignored_file_that_it_made_is_rejected(assist, app):
    app.commit("code", "true\n")
    app.start(
        f"mkdir build; echo true >build/tables; echo '. build/tables' >code; {DONE}", "--branch", "--check", "sh <code"
    )
    app.wake()
    app.script(f'cat >"$AGENT/prompt"; cp build/tables code; {DONE}')
    app.run()
    assert (app.results, "do not land: build/" in app.prompt) == (["rejected", "done"], True)


def test_the_last_check_runs_in_a_fresh_folder(app):
    app.commit("code", "true\n")
    agent = f"echo true >build/patched; echo '. build/patched' >code; {DONE}"
    app.start(agent, "--branch", "--setup", "mkdir build; touch build/a", "--check", "sh <code")
    app.wake()
    app.script(f"echo ': mended' >code; {DONE}")
    app.run()
    assert [step["repair"] for step in app.steps] == [False, True]


def test_set_up_runs_again_for_a_changed_manifest_and_its_failure_is_the_steps(app):
    app.commit("requirements.txt", "one\n")
    setup = "! grep bad requirements.txt && mkdir build && cp requirements.txt build/"
    agent = f"grep -q bad requirements.txt && echo two >requirements.txt || echo bad >requirements.txt; {DONE}"
    app.start(agent, "--branch", "--setup", setup, "--verify", "grep two build/requirements.txt")
    app.run()
    assert (app.results, "--setup exited 1" in app.runs[0]["output"]) == (["rejected", "done"], True)


def test_a_mended_set_up_repeats_the_first_check(assist, app):
    app.start(
        f"echo {TITLE} >README; {DONE}",
        "--branch",
        "--setup",
        "true",
        "--check",
        "cat build/a && grep -v b README",
        steps="ab",
    )
    app.wake()
    assist("goal", "pause", "g")
    assist("goal", "start", "g", "--setup", "mkdir build; touch build/a")
    app.wake()
    assert app.results == ["done", "rejected"]


@pytest.mark.parametrize(
    ("check", "said"), [("echo 3 passed", "the check passes: 3 passed"), ("echo 1 failed; false", '"1 failed"')]
)
def test_start_waits_for_the_check_on_a_terminal(assist, app, check, said):
    shown = Terminal(
        assist, "goal", "start", "g", "--dir", app.dir, "--runner", "touch ran", "--step", "x", "--check", check
    ).finish()[1]
    assert (said in plain(shown), (app.dir / "ran").exists()) == (True, False)


def test_a_rehearsal_proves_the_check_too(assist, app):
    app.start(f"touch rehearsal.txt; {DONE}", "--branch", "--check", "cat .env")
    assert "--copy .env" in assist("goal", "rehearse", "g", expect="check-failed").err


@pytest.mark.parametrize(
    ("agent", "name"),
    [
        ('echo "TOKEN = $TOKEN" >settings.py', "settings.py"),
        ("grep API_KEY $PROJECT/.env >>README", "README"),
        ("cp $PROJECT/.env env.backup", "env.backup"),
        ("cp $PROJECT/dump.pem dump", "dump"),
        ("ln -s $PROJECT/local node_modules", "node_modules"),
        ("mkdir a; ln -s ../../x a/link", "a/link"),
        ("head -c 11000000 /dev/zero >binary", "binary"),
    ],
)
def test_what_never_lands(assist, app, agent, name):
    app.write({"dump.pem": "some words\n" * 9})
    env = assist.write("env", f"TOKEN=t0ps3cr3t-value\nPROJECT={app.dir}\n")
    app.start(f'{agent}; touch fine; {REPORT} because: {name} is needed"; {DONE}', "--branch", "--env-file", env)
    app.wake()
    assert (app.results, app.runs[0]["output"].endswith(f": {name}")) == (["rejected"], True)
    assert app.git("diff", "--name-only", "main", app.steps[0]["kept_on"]) == "fine"


def test_settings_inner_links_and_what_the_tree_already_had_do_land(assist, app):
    app.commit("old", f"key={KEY}\n")
    assist.write("config.ini", "[goals]\nmax-file-mib = 20\n")
    agent = f'echo production postgres >settings; cp old new; ln -s old link; head -c 11000000 /dev/zero >big; {REPORT} done - {KEY}"'
    app.start(agent, "--branch")
    app.run()
    assert (app.steps[0]["files"], app.git("log", "-1", "--format=%b", "assist/g").split()[0]) == (
        ["big", "link", "new", "settings"],
        "***",
    )


def test_a_set_up_does_not_see_the_persons_virtual_environment(assist, app):
    assist.write("../venv/pyvenv.cfg")
    assist.write("../venv/bin/pip", "#!/bin/sh\n").chmod(0o700)
    assist.env.update(VIRTUAL_ENV=assist.scratch / "venv", PATH=f"{assist.scratch}/venv/bin:{assist.env['PATH']}")
    app.start(
        WORK, "--branch", "--setup", f'echo "$VIRTUAL_ENV$(command -v pip)" $PIP_REQUIRE_VIRTUALENV >"{app.own}/saw"'
    )
    app.run()
    assert ("venv/" in (saw := lines_of(app.own / "saw")[0]), saw.endswith(" true")) == (False, True)
