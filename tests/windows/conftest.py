"""Gives this folder an `assist` that runs on Windows' Python, under Wine, with its scratch folder on drive C:."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.harness import Assist

# Does what Git Bash does for a Windows program: it gives paths a drive. Wine takes HOME from WINEHOME.
_PYTHON = """#!/bin/bash
drive='{wine}/prefix/drive_c'
export LC_ALL=C.UTF-8
[[ -v HOME ]] && export WINEHOME=${{HOME/#"$drive"/C:}}
[[ -v ASSIST_HOME ]] && ASSIST_HOME=${{ASSIST_HOME/#"$drive"/C:}}
exec '{wine}/wine' C:/py/python.exe "${{@/#"$drive"/C:}}"
"""


@pytest.fixture(scope="session")
def wine():
    """The folder that scripts/windows-python.sh has filled."""
    return Path(os.environ["ASSIST_TEST_WINE"]).resolve()


@pytest.fixture(scope="session")
def on_drive(wine):
    folder = Path(tempfile.mkdtemp(prefix="Tests ", dir=wine / "prefix/drive_c"))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def tmp_path(on_drive):
    return Path(tempfile.mkdtemp(dir=on_drive))


@pytest.fixture(scope="session")
def python(on_drive, wine):
    path = on_drive / "python"
    path.write_text(_PYTHON.format(wine=wine))
    path.chmod(0o755)
    return path


@pytest.fixture(scope="session")
def installed(on_drive, python, archive):
    folder = on_drive / "工具"
    argv = [python, shutil.copy(archive, on_drive), "install", folder]
    subprocess.run(argv, cwd=on_drive, check=True, input=b"", capture_output=True)
    for shim in folder.iterdir():
        shim.chmod(0o755)  # Git Bash needs only the #! line
    return folder


@pytest.fixture
def assist(installed, python, tmp_path):
    """The shims run in this machine's `sh`. This Python comes with a zone database, which is hidden from it."""
    runner = Assist(installed, tmp_path)
    runner.env.update(ASSIST_PYTHON=python, PYTHONTZPATH="")
    return runner


@pytest.fixture
def here(tmp_path):
    """The scratch folder, as `assist` spells it."""
    return f"C:/{tmp_path.parent.name}/{tmp_path.name}"
