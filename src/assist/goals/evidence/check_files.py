"""Which files are the check's: the tests, and what runs them. Every other file is code. All of it is pure."""

from __future__ import annotations

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase, translate

from assist.agents.launch import parts
from assist.goals.work.changes import Changes, blob_of
from assist.goals.work.erasure import distinct_lines

_TEST_FOLDERS = {"test", "tests", "Tests", "__tests__", "spec", "e2e", "cypress", "t"}
_DATA_FOLDERS = {"testdata", "test_data", "test-data", "fixtures", "__fixtures__", "__snapshots__", "__mocks__"}
_TESTS = """
    test_* test-* test.* tests.* *_test.* *_tests.* *-test.* *.test.* *.test-d.* *.spec.* *_spec.* *.cy.* *.bats
    *Test.java *Tests.java *IT.java *Test.kt *Test.scala *Spec.scala *Test.php *Tests.cs *Test.cs *Tests.swift *Spec.hs
"""
_SETTINGS = """
    Makefile Makefile.* makefile GNUmakefile *.mk *.make justfile Justfile Taskfile.y*ml
    CMakeLists.txt meson.build BUILD BUILD.bazel
    check.sh check ci.sh runtests* run_tests* run-tests* *.snap *.golden
    conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py .coveragerc sitecustomize.py usercustomize.py
    *.pth mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 pytest.py unittest.py
    jest.* vitest.* vite.config.* karma.conf.* playwright.config.* cypress.config.* ava.config.* .mocharc* .nycrc*
    .c8rc* tsconfig*.json .babelrc* babel.config.* .eslintrc* eslint.config.* biome.json .npmrc setupTests.*
    .golangci.* clippy.toml nextest.toml rust-toolchain* Rakefile .rspec phpunit.xml*
"""
# A set-up installs from these.
_MANIFESTS = """
    pyproject.toml setup.py setup.cfg requirements*.txt Pipfile package.json pnpm-workspace.yaml deno.json*
    go.mod go.work Cargo.toml Gemfile *.gemspec composer.json pom.xml build.gradle* settings.gradle* build.sbt
    mix.exs *.csproj Package.swift pubspec.yaml
"""
_LOCKS = (
    "*.lock *.lockb *.lockfile package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum Package.resolved"
)
_PROSE = (".md", ".rst", ".adoc")
# Tests that live in the code, by the file's ending: what marks one, and what switches one off.
_MARKERS = {
    ".rs": (
        rb"#\[(?:\w+::)*(?:test|rstest)\b|#\[cfg\(test\)\]",
        rb"#\[(?:ignore|should_panic|cfg\(any\(\)\))|```\w*,?(?:ignore|no_run)",
    ),
    ".py": (rb"(?m)^\s*>>> ", rb"doctest: *\+SKIP|__test__ *= *(?:False|\{\})"),
    ".zig": (rb'(?m)^\s*test ["{]', rb"error\.SkipZigTest"),
    ".ex": (rb"(?m)^\s*iex>", rb"(?!)"),
    ".d": (rb"\bunittest\b", rb"(?!)"),
}
# In any test file: what begins a test, and what switches one off whatever the system.
_CASE = rb"(?m)^\s*(?:(?:async )?def test|func Test|@Test\b|(?:it|test) ?[(\"'])"
_SWITCHED_OFF = (
    rb"(?m)^\s*(?:@(?:\w+\.)*(?:skip|xfail|expectedFailure|Disabled|Ignore)\b(?!\(\s*(?:sys|os|not)\b)"
    rb"|x(?:it|test|describe) ?[(\"']|(?:it|test|describe)\.(?:skip|only|todo)\()|^\tt\.Skip|^ {4}pytest\.skip\("
)
# Without one of these, in a command or a file, a `>>>` in Python's code is only an example.
RUNS_DOCTESTS = r"doctest.modules|testmod|DocTestSuite|xdoctest|doctest[^|;&]*(\.py|\$)"
_INTERPRETERS = r"\.|source|(ba|da|z|k)?sh|python[\d.]*|node|deno|bun|ruby|perl|php|pwsh"
_WRAPPERS = ("env", "exec", "time", "nice", "timeout", "uv", "poetry", "run", "npx")


def _matcher(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns.split())))


_TEST, _SETTING, _MANIFEST, _LOCK = map(_matcher, (_TESTS, _SETTINGS, _MANIFESTS, _LOCKS))


class CheckFiles:
    """`globs` are the person's, and `commands` run in `subfolder`. Paths begin at the top of the repository."""

    def __init__(self, globs: list[str], commands: Iterable[str], subfolder: str) -> None:
        self._globs = globs
        self._prefix = f"{subfolder}/" if subfolder else ""
        self._scripts = {os.path.normpath(self._prefix + name) for command in commands for name in _scripts_in(command)}

    def __contains__(self, path: str) -> bool:
        for glob in reversed(self._globs):
            if any(_matches(each, glob.removeprefix("!")) for each in (path, path.removeprefix(self._prefix))):
                return not glob.startswith("!")
        *folders, _ = path.split("/")
        runs_them = is_setting(path) or is_manifest(path) or ".cargo" in folders
        return runs_them or self._is_test(path) or not _DATA_FOLDERS.isdisjoint(folders) or path in self._scripts

    def to_read(self, changes: Changes) -> list[str]:
        """The versions that `weakened` needs."""
        wanted = (path for path in changes if _ending(path) in _MARKERS or self._is_test(path))
        return [version for path in wanted for version in changes[path]]

    def weakened(self, changes: Changes, texts: Mapping[str, bytes]) -> list[str]:
        """The test files that were deleted and not renamed, and those whose tests were taken out or switched off."""
        read = {path: [texts.get(blob_of(each), b"") for each in change] for path, change in changes.items()}
        tests = [path for path in changes if self._is_test(path) and path in self]
        arrived = {line for path in tests for line in distinct_lines(read[path][1]) - distinct_lines(read[path][0])}
        gone = {path: distinct_lines(read[path][0]) for path in tests if not changes[path][1]}
        had = {
            line
            for path in tests
            if changes[path][1]
            for line in distinct_lines(read[path][0]) & distinct_lines(read[path][1])
        }
        own = {path: lines - had or lines for path, lines in gone.items()}  # without imports and the like
        found = [path for path, lines in own.items() if len(lines - arrived) * 2 > len(lines)]
        in_tests = {path: read[path] for path in tests}
        found += _with_fewer(_CASE, in_tests, in_tests)
        found += _with_fewer(_SWITCHED_OFF, *[{path: pair[::-1] for path, pair in in_tests.items()}] * 2)
        for ending, (marks, switches) in _MARKERS.items():
            sides = {path: read[path] for path in changes if _ending(path) == ending}
            code = {path: pair for path, pair in sides.items() if path not in self}
            found += _with_fewer(marks, sides, code) + _with_fewer(
                switches, *[{path: pair[::-1] for path, pair in code.items()}] * 2
            )
        kept = sum((_assertions(new, b"") for path, (_, new) in read.items() if path.endswith(".rs")), Counter[bytes]())
        found += [
            path for path, (old, _) in read.items() if path.endswith(".rs") and _assertions(old, b"#[cfg(test)]") - kept
        ]
        found += [path for path, (old, new) in read.items() if path.endswith(".py") and _expects_otherwise(old, new)]
        return sorted(set(found))

    def _is_test(self, path: str) -> bool:
        *folders, name = path.removeprefix(self._prefix).split("/")
        return not name.endswith(_PROSE) and (bool(_TEST.match(name)) or not _TEST_FOLDERS.isdisjoint(folders))


def is_setting(path: str) -> bool:
    return bool(_SETTING.match(os.path.basename(path)))


def is_lock(path: str) -> bool:
    return bool(_LOCK.match(os.path.basename(path)))


def is_manifest(path: str) -> bool:
    """Or its lock file."""
    return is_lock(path) or bool(_MANIFEST.match(os.path.basename(path)))


def _matches(path: str, glob: str) -> bool:
    """As in `.gitignore`: a pattern with no slash is a name at any depth, and a folder stands for all in it."""
    glob = glob.removeprefix("./").rstrip("/")
    patterns = [glob.lstrip("/"), glob.replace("**/", "")] if "/" in glob else [glob, f"*/{glob}"]
    return any(fnmatchcase(path, each) or fnmatchcase(path, f"{each}/*") for each in patterns)


def _scripts_in(command: str) -> Iterable[str]:
    folder = ""
    for part in dict.fromkeys(parts(command)):
        try:
            words = [word for word in shlex.split(part) if not re.match(r"-|\w+=|[\d.]+[smh]?$(?<!^\.)", word)]
        except ValueError:
            continue
        while words and (words[0] in _WRAPPERS or re.fullmatch(_INTERPRETERS, os.path.basename(words[0]))):
            del words[0]
        if words[:1] == ["cd"]:
            folder = os.path.join(folder, *words[1:2])
        # A file with the name of one of make's targets keeps that from being made.
        yield from (os.path.join(folder, word) for word in words[: None if words[:1] == ["make"] else 1])
        if "doctest" in part:
            yield from (os.path.join(folder, word) for word in words if word.endswith((".txt", *_PROSE)))
        for module in re.findall(r"python[\d.]* +(?:-\w+ +)*?-m *([\w.]+)", part):
            yield from (os.path.join(folder, module.replace(".", "/") + end) for end in (".py", "/__main__.py"))


def _with_fewer(pattern: bytes, counted: Mapping[str, list[bytes]], named: Mapping[str, list[bytes]]) -> list[str]:
    """All files count together, since a test may be moved from one to another."""
    losses = {
        path: len(re.findall(pattern, old)) - len(re.findall(pattern, new)) for path, (old, new) in counted.items()
    }
    return [path for path in named if losses[path] > 0] if sum(losses.values()) > 0 else []


def _assertions(text: bytes, after: bytes) -> Counter[bytes]:
    """Without what a formatter changes."""
    found = re.findall(rb"\bassert\w*!\s*\(.*?\);", text.partition(after)[2] if after else text, re.DOTALL)
    return Counter(re.sub(rb"[\s,]", b"", each) for each in found)


def _expects_otherwise(old: bytes, new: bytes) -> bool:
    """Whether a doctest that is still there has got another result."""
    before, after = (
        set(re.findall(rb">>> (.*\S)[ \t]*\r?\n[ \t]*(?!>>>|\"{3}|'{3})(\S.*\S|\S)", each)) for each in (old, new)
    )
    return not {example for example, _ in before - after}.isdisjoint(example for example, _ in after - before)


def _ending(path: str) -> str:
    return "." + path.rpartition(".")[2]
