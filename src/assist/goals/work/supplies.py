"""What a lane gets of the person's checkout beyond its commits: copies of ignored files, and submodules."""

from __future__ import annotations

import os

from assist.errors import Invalid
from assist.goals.goal import Goal
from assist.goals.work import objects
from assist.goals.work.changes import SUBMODULE, is_among, is_litter
from assist.goals.work.repository import Repository
from assist.system import entries, files, paths, repositories
from assist.system.git import Git, detach_head, lay_out

INCLUDE_FILE = ".worktreeinclude"
_SMALL = files.MIB
_MOST_TRIED = 50
_MOST_READ = 300
_PROGRAMS = (".js", ".mjs", ".cjs", ".ts", ".map", ".pyc", ".md", "package.json", "RECORD")


def copied(goal: Goal) -> list[str]:
    """The ignored files and folders that each lane gets a copy of."""
    if not (paths.is_file(patterns := f"{goal.top}/{INCLUDE_FILE}") and (repository := Repository.of(goal))):
        return goal.copy
    words = ("ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns}")
    ignored = set(repository.ignored())
    return [*goal.copy, *(name for name in repository.git.names(*words) if is_among(name, ignored))]


def lacking(goal: Goal) -> list[str]:
    repository, supplied = Repository.of(goal), copied(goal)
    names = (name for name in repository.ignored() if not is_litter(name)) if repository else ()
    return [
        name
        for name in names
        if not is_among(name, supplied) and not any(each.startswith(name) for each in supplied if name[-1] == "/")
    ]


def small_lacking(goal: Goal) -> list[str]:
    def may_be_lent(path: str) -> bool:
        return _is_small(path) and not paths.is_link(path) and not paths.is_one_place(path, goal.env_file)

    return [name for name in lacking(goal) if may_be_lent(f"{goal.top}/{name.rstrip('/')}")][:_MOST_TRIED]


def files_with_secrets(goal: Goal) -> list[str]:
    """The ignored `.env*`, and what is copied. Of a large folder, which holds packages, only the top is read."""
    repository = Repository.of(goal)
    names = [name for name in (repository.ignored() if repository else ()) if os.path.basename(name).startswith(".env")]
    found = [f"{goal.top}/{name}" for name in [*names, *(copied(goal) if goal.branch else ())]]
    for folder in [path[:-1] for path in found if path[-1] == "/" and entries.is_folder(path[:-1])]:
        inside = entries.below(folder) if _is_small(folder) else (f"{folder}/{name}" for name in files.names_in(folder))
        found += sorted(
            path for path in inside if not path.endswith(_PROGRAMS) and "lock" not in os.path.basename(path)
        )
    return [path for path in dict.fromkeys(found) if path[-1] != "/" and not entries.is_folder(path)][:_MOST_READ]


def _is_small(path: str) -> bool:
    room = _SMALL
    for each in entries.below(path) if entries.is_folder(path) else [path]:
        if (room := room - max((found.st_size if (found := entries.status(each)) else 0), 4096)) < 0:
            return False
    return True


def to_copy(goal: Goal, typed: str) -> str:
    """The name under which `--copy` stores it."""
    if not (goal.branch and goal.top):
        raise Invalid("--copy fills a worktree, so it needs --branch")
    whole = os.path.normpath(os.path.join(goal.dir, paths.expanded(typed)))
    if not paths.is_taken(whole) or not paths.is_within(whole, goal.top) or whole == goal.top:
        raise Invalid(f"--copy: there is no {whole} inside the repository; give a path from --dir")
    name, repository = whole[len(goal.top) + 1 :], Repository.of(goal)
    if repository and not repository.ignores(name):
        raise Invalid(f"--copy: git does not ignore {name}; commit it, or list it in .gitignore")
    return f"{name}/" if entries.is_folder(whole) else name


def copy_in(goal: Goal, names: list[str], top: str) -> None:
    for name in names:
        if paths.is_taken(source := f"{goal.top}/{name.rstrip('/')}") and not paths.is_taken(f"{top}/{name}"):
            entries.copy(source, f"{top}/{name.rstrip('/')}")


def fill_submodules(persons_top: str, top: str, submodules: dict[str, str]) -> None:
    """Each from the person's own copy, if that has the commit."""
    for name, version in submodules.items():
        source_top, source = repositories.around(f"{persons_top}/{name}")
        commit, folder = version[7:], f"{top}/{name}"
        if source_top != f"{persons_top}/{name}" or Git(source, source_top).attempt("cat-file", "-e", commit).code:
            continue
        lay_out(f"{folder}/.git", "sha1" if len(commit) == 40 else "sha256")
        objects.link_all(f"{repositories.common_folder(source)}/objects", f"{folder}/.git/objects")
        objects.copy_file(f"{source}/shallow", f"{folder}/.git/shallow")
        detach_head(f"{folder}/.git", commit)
        git = Git(f"{folder}/.git", folder)
        git("read-tree", "--reset", "-u", commit)
        listed = (entry.split("\t", 1) for entry in git.names("ls-files", "-z", "--stage"))
        inner = {path: facts[:-2] for facts, path in listed if facts.startswith(SUBMODULE)}
        fill_submodules(source_top, folder, inner)
