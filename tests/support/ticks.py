"""A command that waits for all that it starts in the background, so that a test knows when a tick is over."""

import json
import sys

from support.harness import Result

DRIVER = """
import os, resource, sys
archive, fault, *sys.argv[1:] = sys.argv[1:]
sys.path.append(archive)
from assist.cli.main import main
from assist.system.detached import Detached

def die(*_, **__):
    os.kill(os.getpid(), 9)

Detached.leave = Detached.result
if fault == "supervisors die":
    os.dup2 = die
elif fault == "ticks die":
    os.fork = die
elif fault.startswith("room for "):
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(fault.split()[-1]),) * 2)
main()
"""


def to_the_end(assist, *args, fault="", now=None):
    """`fault` is `supervisors die`, `ticks die`, or `room for N` bytes in each file."""
    python = assist.env.get("ASSIST_PYTHON", sys.executable)
    process = assist.start(args=[python, "-I", "-S", "-c", DRIVER, assist.bin / "assist.pyz", fault, *args], now=now)
    process.stdout, process.stderr = process.communicate(timeout=120)
    result = Result(process)
    assert "Traceback" not in result.err, result.err
    return result


def turned_red(assist):
    """When each task last raised `check-failed`."""
    ledger = assist.root / "var/events.json"
    return json.loads(ledger.read_bytes())["occurred"].get("check-failed", {}) if ledger.exists() else {}


def needs(assist, **options):
    """What needs a person, by id."""
    return {item["id"]: item for item in assist("status", "--json", expect=None, **options).json["needs_person"]}
