"""Where a goal's commands may write."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from assist.goals.goal import Goal
from assist.home import Home
from assist.system import files, landlock, machine, paths, processes

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/shm", "/dev/tty", "/dev/pts", "/dev/ptmx")
# By the program that needs them. They are made beforehand, since a confined command cannot add to the home folder.
_CACHES = {
    "sh": (".cache",),
    "npm": (".npm",),
    "pnpm": (".local/share/pnpm/store", ".local/state/pnpm"),
    "yarn": (".yarn/berry",),
    "bun": (".bun/install/cache",),
    "cargo": (".cargo/registry", ".cargo/git"),
    "go": ("go/pkg",),
    "java": (".m2/repository", ".m2/wrapper", ".gradle"),
    "sbt": (".ivy2", ".sbt"),
    "dotnet": (".nuget/packages", ".dotnet"),
    "ccache": (".ccache",),
}
_CARGO_FILES = (".package-cache", ".package-cache-mutate", ".global-cache")
_CACHE_VARIABLES = (
    *("XDG_CACHE_HOME", "npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", "GOCACHE", "GOMODCACHE"),
    *("CARGO_TARGET_DIR", "GRADLE_USER_HOME", "CCACHE_DIR", "SCCACHE_DIR"),
)
_ENVIRONMENT_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")
_DENIAL = re.compile(r"(?i)^.*(?:permission denied|EACCES).*$", re.MULTILINE)


@contextlib.contextmanager
def confined(
    home: Home, goal: Goal, own: Iterable[str], environment: Mapping[str, str]
) -> Iterator[tuple[dict[str, str], Callable[[], None]]]:
    """Gives a command's variables, and what confines it. `own` is where it may write beside the usual places."""
    import tempfile

    user = environment.get("HOME", "")
    precious = [paths.real(each) for each in (user, home.root, goal.top or goal.dir) if each]
    shared = [] if any(paths.is_within(each, paths.real("/tmp")) for each in precious) else ["/tmp"]
    scratch, mark = tempfile.mkdtemp(prefix="assist-", dir=environment.get("TMPDIR") or None), machine.random_hex(12)
    try:
        with landlock.allowing(
            [*own, *(each for each in goal.writable if each != "."), scratch, *shared, *_DEVICES, *_caches(environment)]
        ) as confine:
            yield {"TMPDIR": scratch, "ASSIST_CONFINED": mark}, confine
    finally:
        # A build daemon would keep this confinement, and spoil the person's own builds.
        processes.end_all_with(f"ASSIST_CONFINED={mark}")
        files.remove_tree(scratch)


def for_set_up(environment: Mapping[str, str], lane: str) -> dict[str, str]:
    """So that `pip install -e .` cannot point the person's own environment at a lane."""
    folders = environment.get("PATH", os.defpath).split(":")
    own = [each for each in folders if paths.is_within(each, lane) or not paths.is_file(f"{each}/../pyvenv.cfg")]
    kept = {name: value for name, value in environment.items() if name not in _ENVIRONMENT_VARIABLES}
    return {**kept, "PATH": ":".join(own), "PIP_REQUIRE_VIRTUALENV": "true"}


def denied_in(output: str) -> str:
    """The path that a command's output says it could not write, if there is one."""
    for line in _DENIAL.findall(output):
        quoted = re.findall(r"""['"‘](/[^'"’]+)""", line) or re.findall(r"""(?<![\w.])/[^\s:,'"]+""", line)
        if quoted:
            return str(quoted[-1])
    return ""


def folder_for(path: str) -> str:
    """What `--writable` must name for that path to be written."""
    while path != "/" and not paths.is_folder(path := os.path.dirname(path) or "/"):
        pass
    return path


def _caches(environment: Mapping[str, str]) -> list[str]:
    user, found = environment.get("HOME", ""), [environment[name] for name in _CACHE_VARIABLES if environment.get(name)]
    moved = {".cargo": environment.get("CARGO_HOME"), "go": environment.get("GOPATH", "").partition(":")[0]}
    for program, names in _CACHES.items() if user else ():
        if paths.program(program, environment.get("PATH")):
            for first, _, rest in (name.partition("/") for name in names):
                found.append(os.path.join(moved.get(first) or f"{user}/{first}", rest))
    for folder in found:
        with contextlib.suppress(OSError):
            files.make_folder(folder.rstrip("/"), 0o777)
    return found + [f"{moved['.cargo'] or f'{user}/.cargo'}/{name}" for name in _CARGO_FILES]
