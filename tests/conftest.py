import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from assist import agents
from support.harness import NOBODY, PROJECT, Assist
from support.lab.user import Lab


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="write tests/agents/recorded/ anew (make record-agents)")


@pytest.fixture(scope="session")
def python():
    """The interpreter that runs the product. ASSIST_TEST_PYTHON tries another than the one that runs the tests."""
    return os.environ.get("ASSIST_TEST_PYTHON") or sys.executable


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("dist") / "assist.pyz"
    subprocess.run([sys.executable, PROJECT / "build.py", path], check=True, capture_output=True)
    return path


@pytest.fixture(scope="session")
def installed(tmp_path_factory, python, archive):
    folder = tmp_path_factory.mktemp("bin")
    subprocess.run([python, archive, "install", folder], check=True, capture_output=True)
    return folder


@pytest.fixture
def assist(installed, tmp_path):
    return Assist(installed, tmp_path)


@pytest.fixture
def unprivileged(installed):
    """As `assist`, for a user whom permissions bind. Under root that is `nobody`, who needs the system's Python."""
    scratch = Path(tempfile.mkdtemp())
    shutil.copytree(installed, scratch / "bin")
    if os.geteuid() != 0:
        yield Assist(scratch / "bin", scratch)
        subprocess.run(["chmod", "-R", "u+rwx", scratch], check=True)
    elif system_python := shutil.which("python3", path=os.defpath):
        for folder in (scratch, scratch / "bin"):
            os.chown(folder, NOBODY, NOBODY)
        runner = Assist(scratch / "bin", scratch, user=NOBODY, group=NOBODY, extra_groups=[])
        runner.env["ASSIST_PYTHON"] = system_python
        yield runner
    else:
        pytest.skip("no Python that another user may run")
    shutil.rmtree(scratch)


@pytest.fixture(params=agents.NAMES)
def lab(request):
    """A user of each real agent CLI in turn. Parametrize it with `indirect=True` for only some."""
    user = Lab(request.param)
    yield user
    user.close()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "python" in item.fixturenames:
            item.add_marker("blackbox")
        if "lab" in item.fixturenames:
            item.add_marker("agents")
