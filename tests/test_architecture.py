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
    "hooks mcp page wiki",
    "attention",
    "checks goals",
    "actions agents jobs locks timer.heartbeat",
    "due",
    "events",
    "book",
    "config",
    "home",
    "timing system",
    "errors text bundle __version__ __init__",
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts.split()}
SOURCES = {
    path.relative_to(PROJECT / "src/assist"): path.read_text("utf-8") for path in PROJECT.glob("src/assist/**/*.py")
}

ONLY_IN = {
    "system": r"os\.(write|replace|rename|fsync|unlink|remove|mkdir|makedirs|fork|kill\w*|exec\w+|system|chmod)\(|"
    r"import (subprocess|fcntl)",
    "cli": r"\bprint\(|sys\.std(in|out|err)|^import argparse",
}


def imports(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)


def part_of(module):
    return next(part for part in (".".join(module[:2]), module[0]) if part in DEPTH)


def test_imports_point_one_way():
    upward = [
        (str(path), name)
        for path, text in SOURCES.items()
        for name in imports(text)
        if name.startswith("assist.")
        and (used := part_of(name.split(".")[1:])) != (own := part_of(path.with_suffix("").parts))
        and DEPTH[used] <= DEPTH[own]
    ]
    assert upward == []


@pytest.mark.skipif(sys.version_info < (3, 10), reason="needs sys.stdlib_module_names")
def test_only_the_standard_library_is_imported():
    assert {name.split(".")[0] for text in SOURCES.values() for name in imports(text)} - sys.stdlib_module_names == {
        "assist"
    }


@pytest.mark.parametrize("owner", ONLY_IN)
def test_effects_stay_with_their_owner(owner):
    pattern = re.compile(ONLY_IN[owner], re.MULTILINE)
    assert [str(path) for path, text in SOURCES.items() if path.parts[0] != owner and pattern.search(text)] == []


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
