"""What `--setup` left in a worktree. It stays there from run to run, and is committed only if an agent changes it."""

from __future__ import annotations

import time

from assist import stored
from assist.goals.workplace import digest, status
from assist.system import files, paths
from assist.system.git import Git


class SetUpFiles(stored.Stored):
    """In `added` and `ignored`, a folder ends in a slash and stands for all in it."""

    added: list[str] = []
    ignored: list[str] = []
    changed: list[str] = []  # tracked files
    digests: dict[str, str] = {}  # of each file that is added or changed
    ended: int = 0  # in nanoseconds; the ignored files may be too many for digests

    @classmethod
    def found(cls, git: Git, top: str) -> SetUpFiles:
        """Just after it has run."""
        added = git.names("ls-files", "-z", "--others", "--exclude-standard", "--directory")
        return cls(
            added=added,
            ignored=ignored_in(git),
            changed=status(git, left_out=added)[1],
            digests={path: _digest(top, path) for path in status(git)[1]},
            ended=time.time_ns(),
        )

    def is_untouched(self, top: str, path: str) -> bool:
        """An agent may have changed what git ignores, so the ignored files are asked about too."""
        if path in self.digests:
            return self.digests[path] == _digest(top, path)
        if not any(path == name or (name[-1] == "/" and path.startswith(name)) for name in self.ignored):
            return False
        whole = f"{top}/{path}"
        return paths.is_link(whole) or (paths.is_taken(whole) and files.status_of(whole).st_mtime_ns <= self.ended)

    def is_gone(self, top: str) -> bool:
        """As after an agent's `git clean`."""
        kinds = filter(None, [self.added, self.ignored])
        return any(not any(paths.is_taken(f"{top}/{name}") for name in names) for names in kinds)


def ignored_in(git: Git) -> list[str]:
    return git.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def _digest(top: str, path: str) -> str:
    return "a repository" if path.endswith("/") else digest(f"{top}/{path}")
