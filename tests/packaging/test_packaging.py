import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from assist.packaging import install
from support.harness import PROJECT, Assist


def run(assist, *argv, **options):
    return subprocess.run(argv, env=assist.environment(**options), cwd="/", capture_output=True, text=True)


@pytest.fixture
def own(installed, tmp_path):
    """An installation that a test may change."""
    return Assist(shutil.copytree(installed, tmp_path / "my bin"), tmp_path)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree, with nothing built."""
    folder = tmp_path_factory.mktemp("clone")
    for name in ("src", "bin", "docs"):
        built = shutil.ignore_patterns("__pycache__", "*.egg-info")
        shutil.copytree(PROJECT / name, folder / name, symlinks=True, ignore=built)
    for name in ("pyproject.toml", "README.md", "CHANGELOG.md", "build.py"):
        shutil.copy(PROJECT / name, folder)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.invalid commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=folder, env={"PATH": os.environ["PATH"]}, check=True)
    return folder


def test_the_archive_is_reproducible_and_needs_no_zlib(archive, clone, tmp_path):
    environment = {"PYTHONHASHSEED": "7", "TZ": "Asia/Taipei"}
    subprocess.run([sys.executable, clone / "build.py", tmp_path / "again"], env=environment, check=True)
    assert (tmp_path / "again").read_bytes() == archive.read_bytes()
    with zipfile.ZipFile(archive) as zipped:
        assert {entry.compress_type for entry in zipped.infolist()} == {zipfile.ZIP_STORED}


def test_a_check_runs_on_a_python_without_zlib(assist, python):
    without_zlib = "import sys; sys.modules['zlib'] = None"
    (wrapper := assist.scratch / "python").write_text(
        f'#!/bin/sh\ncode=$4; shift 4; exec {python} -I -S -c "{without_zlib}; $code" "$@"\n'
    )
    wrapper.chmod(0o700)
    task = assist.add("x", "--command", "true")
    assist("patrol", env={"ASSIST_PYTHON": str(wrapper)})
    assert assist.record(task)["state"] == "done"


def test_the_checked_in_shims_come_from_the_template():
    for name in install.SHIM_FILES:
        assert (PROJECT / "bin" / name).read_bytes() == install.shim(name), "run `python3 build.py --shims`"


@pytest.mark.parametrize("shell", ["dash", "bash", "busybox sh"])
@pytest.mark.parametrize("place", ["checkout", "beside a copy", "through symlinks"])
def test_the_shims_work_anywhere(assist, python, archive, clone, shell, place):
    if not shutil.which(shell.split()[0]):
        pytest.skip(f"{shell} is not installed")
    shim = clone / "bin/tasks.sh"
    if place != "checkout":
        (folder := assist.scratch / "a b").mkdir()
        shutil.copy(archive, folder)
        shim = shutil.copy(shim, folder)
    if place == "through symlinks":
        (assist.home / "first").symlink_to("../a b/tasks.sh")
        (shim := assist.scratch / "second").symlink_to(assist.home / "first")
    assist.env.update(ASSIST_PYTHON=python, PATH=os.environ["PATH"])
    assert [run(assist, *shell.split(), shim, "add", "a  *").returncode for _ in range(2)] == [0, 5]
    assert assist("tasks", "list", "--columns", "title").out == "a  *\n"


def test_the_archive_runs_by_itself(assist, python, archive):
    task = run(assist, python, archive, "tasks", "add", "x").stdout
    assert run(assist, python, archive, "due", "run", "--columns", "id").stdout == task != ""


@pytest.mark.slow
def test_pinned_exit_codes_apply_to_the_sh_shims_and_survive_install(own):
    (own.bin / "exit-codes").write_bytes(
        b"\xef\xbb\xbf# ours\r\ntasks.duplicate = 4\r\nno-root=3\r\ndue.no-root=30\r\n"
    )
    own("install", own.bin)
    own.add("x")
    own.add("x", expect=4)
    rootless = {"ASSIST_HOME": "relative"}
    for call, code in [("tasks list", 3), ("patrol", 3), ("due run", 30), ("status", 6)]:
        own(*call.split(), env=rootless, expect=code)
    assert run(own, own.bin / "assist", "tasks", "add", "x").returncode == 5
    (own.bin / "exit-codes").write_text("tasks.duplicat=4\n")
    assert "line 1" in own("tasks", "add", "y", expect="invalid").err
    assert len(os.listdir(own.root / "tasks")) == 1


@pytest.mark.parametrize("name", ["assist.pyz", "tasks.sh", "handoff-guard.sh"])
def test_install_writes_nothing_beside_a_script_that_it_did_not_write(assist, name):
    (assist.home / name).write_text("#!/bin/sh\necho old\n")
    result = assist("install", assist.home, env={"ASSIST_HOME": "unneeded"}, expect="refused")
    assert f"{name} was not written by assist" in result.err
    assert (result.out, os.listdir(assist.home)) == ("", [name])
    assert (assist.home / name).read_text() == "#!/bin/sh\necho old\n"


@pytest.mark.slow
@pytest.mark.parametrize("source", ["{}", "git+file://{}"])
def test_pip_gives_an_assist_command(assist, clone, source):
    pytest.importorskip("setuptools", minversion="70.1")
    target = assist.scratch / "site"
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    subprocess.run([*pip, "--target", target, source.format(clone)], check=True)
    assist.env["PYTHONPATH"] = str(target)
    assert run(assist, target / "bin/assist", "tasks", "add", "x").returncode == 0
    assert run(assist, target / "bin/assist", "install", assist.home).returncode == 0
    assert run(assist, assist.home / "assist", "report").stdout.lower().startswith("<!doctype html>")
    for folder in (target / "bin", assist.home):
        assert run(assist, folder / "assist", "help", "tutorial").stdout.startswith("# Your first hour")


def test_a_checkout_can_stay_up(assist):
    """It then imports all its modules, but for the other system's."""
    ping = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
    (assist.scratch / "checkout").mkdir()
    checkout = Assist(PROJECT / "bin", assist.scratch / "checkout")
    assert checkout("mcp", stdin=ping, env={"ASSIST_PYTHON": sys.executable}).json["result"] == {}
