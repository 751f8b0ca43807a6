"""Holds the shape that docs/architecture.md describes."""

import ast
import re
import subprocess
import sys

import pytest

from support.harness import PROJECT

LAYERS = [
    "__main__",
    "cli",
    "timer packaging",
    "hooks mcp page wiki transfer",
    "attention",
    "actions",
    "goals",
    "checks drafts",
    "agents jobs locks heartbeat",
    "due",
    "events",
    "book shell checklist",
    "config stored lock_names",
    "home",
    "timing",
    "system",
    "errors text hints __version__ __init__",
    "bundle",
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts.split()}
SOURCES = {
    path.relative_to(PROJECT / "src/assist"): path.read_text("utf-8") for path in PROJECT.glob("src/assist/**/*.py")
}

# Of `os`, others may use only the environment and the functions that work on the text of a path.
PURE = r"environ|fsdecode|fsencode|devnull|defpath|path\.(join|split|basename|dirname|normpath|isabs)\b"
ONLY_IN = {
    (
        "system/",
        "timer/backends/",
    ): rf"\bos\.(?!{PURE})|(import|from) (os import|subprocess|fcntl|signal|select|pwd|grp)",
    ("system/", "cli/"): r"\bprint\(|sys\.std(in|out|err)|^import argparse",
    (
        "stored.py",
        "goals/plans/reading.py",
        "goals/sessions/secrets.py",
        "agents/",
        "hooks/",
        "mcp/",
        "transfer/",
        "cli/output.py",
    ): r"import json|from json",
    ("shell.py", "timer/", "packaging/", "transfer/cron_command.py"): r"/bin/sh",
    ("system/", "jobs.py"): r"\bdetach\(",
}


def imports(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)


def part_of(module):
    return module[0]


@pytest.mark.slow
def test_imports_point_one_way():
    upward = [
        (str(path), name)
        for path, text in SOURCES.items()
        for name in imports(text)
        if name.startswith("assist.")
        and name != "assist.bundle"
        and (used := part_of(name.split(".")[1:])) != (own := part_of(path.with_suffix("").parts))
        and DEPTH[used] <= DEPTH[own]
    ]
    assert upward == []


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info < (3, 10), reason="needs sys.stdlib_module_names")
def test_only_the_standard_library_is_imported():
    assert {name.split(".")[0] for text in SOURCES.values() for name in imports(text)} - sys.stdlib_module_names == {
        "assist"
    }


@pytest.mark.parametrize("owners", ONLY_IN)
def test_effects_stay_with_their_owner(owners):
    pattern = re.compile(ONLY_IN[owners], re.MULTILINE)
    assert [
        str(path) for path, text in SOURCES.items() if not str(path).startswith(owners) and pattern.search(text)
    ] == []


@pytest.mark.parametrize("call", ["tasks add y", "tasks done ID", "tasks list", "due run", "tick", "status"])
def test_everyday_commands_import_nothing_slow(assist, python, call):
    argv = [
        python,
        "-I",
        "-S",
        "-X",
        "importtime",
        assist.bin / "assist.pyz",
        *call.replace("ID", assist.add("x")).split(),
    ]
    trace = subprocess.run(argv, env=assist.environment(), capture_output=True, text=True, check=True).stderr
    ours = trace[re.search(r"\| +assist\n", trace).end() :]
    imported = {line.rpartition("|")[2].strip() for line in ours.splitlines()}
    assert "assist.cli.main" in imported
    assert imported & {"typing", "dataclasses", "pathlib", "subprocess", "shutil", "json", "zoneinfo"} == set()
