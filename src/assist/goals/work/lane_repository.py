"""The small repository that an agent finds in its lane. It borrows the store's objects and has copies of the refs.

So an agent can commit, stash and switch branches as it likes, and none of that reaches the person or another lane.
assist reads its work from the files.
"""

from __future__ import annotations

import os

from assist.errors import Unreadable
from assist.goals.work import objects
from assist.goals.work.branch import Branch
from assist.goals.work.folder import Folder
from assist.goals.work.repository import HEADS, STASH, Repository
from assist.system import entries, files, paths
from assist.system.git import detach_head, lay_out

_UNFINISHED = (
    "index",
    "index.lock",
    "HEAD.lock",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "sequencer",
    "rebase-merge",
    "rebase-apply",
)
_SETTINGS = """\
[include]
path = "{config}"
[core]
bare = false
sparseCheckout = false
splitIndex = false
logAllRefUpdates = true
[gc]
auto = 0
packRefs = false
[lfs]
storage = "{lfs}"
"""


class LaneRepository:
    def __init__(self, branch: Branch, folder: Folder) -> None:
        self.git_folder = f"{folder.top}/.git"
        self._branch = branch
        self._folder = folder
        self._copied: dict[str, str] | None = None

    def reset(self, head: str) -> None:
        """Whatever the folder has beyond that commit then shows as uncommitted work."""
        own, store = self.git_folder, self._branch.store
        if not (entries.is_folder(own) and paths.is_file(f"{own}/HEAD")):
            entries.remove(own, self._folder.top)
            lay_out(own, store.hash_name, "[include]\npath = assist-config\n")
            self._copied = None
        ours = f"{HEADS}assist/"
        tips = {name: tip for name, tip in self._branch.refs.tips.items() if not name.startswith((ours, STASH))}
        if tips != self._copied:
            self._copy_from_person(tips)
        for name in _UNFINISHED:
            entries.remove(f"{own}/{name}", own)
        detach_head(own, head)
        entries.share(self._folder.index, f"{own}/index")  # git replaces an index, and never writes into it
        if self._folder.last.tree != store.tree_of(head):
            store.git("read-tree", "--reset", head, variables={"GIT_INDEX_FILE": f"{own}/index"})

    def tracked_though_ignored(self) -> list[str]:
        try:
            return Repository(self._folder.top, self.git_folder).tracked_though_ignored() if self._is_sound else []
        except Unreadable:
            return []  # an agent has broken it

    def set_aside(self) -> list[str]:
        """The files of the refs with which an agent has put work out of sight: a stash, or another branch."""
        if not (self._is_sound and any(entries.below(f"{self.git_folder}/refs"))):
            return []
        words = ("for-each-ref", "--no-merged=HEAD", "--format=%(objectname) %(refname)", HEADS, STASH)
        lines = Repository(self._folder.top, self.git_folder).git.attempt(*words).stdout.splitlines()
        known = set(self._branch.refs.tips.values())
        refs = (os.fsdecode(bytes(line)).split(" ") for line in lines)
        return [f".git/{name}" for tip, name in refs if tip not in known]

    @property
    def _is_sound(self) -> bool:
        return entries.is_folder(f"{self.git_folder}/refs") and paths.is_file(f"{self.git_folder}/HEAD")

    def _copy_from_person(self, tips: dict[str, str]) -> None:
        own, common = self.git_folder, self._branch.repository.common_folder
        escaped = common.replace("\\", "\\\\").replace('"', '\\"')
        texts = {
            "assist-config": _SETTINGS.format(config=f"{escaped}/config", lfs=f"{escaped}/lfs"),
            "objects/info/alternates": f"{self._branch.store.objects}\n",
            "packed-refs": "".join(f"{tip} {name}\n" for name, tip in sorted(tips.items())),
        }
        for name, text in texts.items():
            files.replace(f"{own}/{name}", os.fsencode(text))
        for name in ("shallow", "info/exclude", "info/attributes"):
            objects.copy_file(f"{common}/{name}", f"{own}/{name}")
        self._copied = tips
