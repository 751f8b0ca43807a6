"""A lane's folder: it shows a tree, with what `--copy` and `--setup` have made on top."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator

from assist import stored
from assist.goals.evidence.check_files import is_manifest
from assist.goals.goal import NEED_FILE, Goal
from assist.goals.work import objects, supplies
from assist.goals.work.branch import Branch
from assist.goals.work.changes import SUBMODULE, Versions, is_among, is_litter, news, olds, without
from assist.goals.work.folder import Folder, Snapshot
from assist.goals.work.lane_folders import ASIDE_FOLDER, LaneState
from assist.goals.work.lane_repository import LaneRepository
from assist.goals.work.place import Watched, within
from assist.home import Home
from assist.system import entries, files, paths


class SetUpFolder(Watched):
    def __init__(self, home: Home, goal: Goal, lane: int, set_up: Callable[[SetUpFolder], None]) -> None:
        """`set_up` runs the goal's `--setup` here."""
        super().__init__(home, goal)
        self.top = goal.worktree(home, lane)
        self.folder = os.path.join(self.top, goal.subfolder).rstrip("/")
        self.writable = [self.top]
        self.branch = Branch(home, goal)
        self.store = self.branch.store
        rules = f"{self.branch.repository.common_folder}/info"
        self.files = Folder(self.store, self.top, lane, rules, within(goal.env_file, goal.top))
        self.state = stored.load_or_new(f"{self.top}.json", LaneState)
        self.repository = LaneRepository(self.branch, self.files)
        self.git_folder = self.repository.git_folder
        self.head = ""  # of the lane's repository
        self._set_up = set_up

    def look(self) -> Snapshot:
        return self.files.snapshot(self.head, f"{self.git_folder}/index", self._added_by_force)

    def show(self, tree: str, head: str, is_afresh: bool = False) -> None:
        """Gives the folder that tree's files. Where they differ from `head`, they show as uncommitted work."""
        self.head = head
        if self.state.linked_worktree:
            from assist.goals.work.upgrade import adopt_worktree

            adopt_worktree(self)
        self._bring_back_aside()
        if is_afresh or self._needs_set_up(self.store.tree_of(head)):
            self._run_set_up(self.store.tree_of(head))
        self._show(self._with_set_up(self.store.tree_of(tree)))

    def show_accepted_work(self) -> None:
        tip = self.branch.tip()
        self.show(tip, tip)

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        self.files.is_unchanged = False
        yield

    @contextlib.contextmanager
    def reading(self, may_write: bool) -> Iterator[None]:
        with self.swapped({}):
            self.files.is_unchanged = False
            yield

    @contextlib.contextmanager
    def swapped(self, versions: Versions) -> Iterator[None]:
        """What is written meanwhile is undone. After a kill the lane is simply shown anew."""
        before, head = self.look(), self.head
        tree = self.store.changed(head, versions)
        self.head = self.store.commit(tree, [head], "A trial") if versions else head
        self._show(self._with_set_up(self.store.tree_of(self.head)))
        yield
        self.head = head
        for name in set(self.look().ignored).difference(before.ignored):
            if not is_among(name, before.ignored) and not any(each.startswith(name) for each in before.ignored):
                entries.remove(f"{self.top}/{name}", self.top)
        changed = olds(self.files.differences(before, self.files.last, of_ignored=True))
        self.files.write(
            {path: old for path, old in changed.items() if old and not path.endswith(".pyc")}, self.top, before
        )
        self._show(self._with_set_up(self.store.tree_of(head)))

    @contextlib.contextmanager
    def as_it_would_land(self) -> Iterator[list[str]]:
        """The ignored files that agents made are out of sight meanwhile. Gives their names."""
        yield [name for name in self._move_aside() if not is_litter(name)]
        self._bring_back_aside()

    @contextlib.contextmanager
    def lent(self, names: list[str]) -> Iterator[None]:
        """Copies of those of the person's files. Afterwards the lane is as new."""
        self.state.set_up_command = None
        self.save()
        supplies.copy_in(self.goal, names, self.top)
        yield
        self.files.is_unchanged = False
        self.show(self.head, self.head)

    def save(self) -> None:
        stored.save(f"{self.top}.json", self.state)

    def _aside(self, name: str) -> str:
        return f"{self.top}/{ASIDE_FOLDER}/{name.rstrip('/')}"

    def _move_aside(self) -> list[str]:
        own = (name for name in self.state.agents_own if ".git" not in name.split("/"))
        present = [name for name in own if paths.is_taken(f"{self.top}/{name}")]
        names = [name for name in present if name in self.look().ignored and not paths.is_taken(self._aside(name))]
        for name in names:
            entries.move(f"{self.top}/{name}", self._aside(name))
            self.files.is_unchanged = False
        return names

    def _bring_back_aside(self) -> None:
        """What the check has made in their place is only its output."""
        for name in self.state.agents_own:
            if paths.is_taken(aside := self._aside(name)):
                entries.remove(f"{self.top}/{name}", self.top)
                entries.move(aside, f"{self.top}/{name}")
                self.files.last.ignored = [*{*self.files.last.ignored, name}]
                self.files.is_unchanged = False

    def _needs_set_up(self, tree: str) -> bool:
        state = self.state
        made = (f"{self.top}/{name}" for name in state.set_up_ignored if not is_litter(name))
        if (state.set_up_command, state.copy) != (self.goal.setup, self.goal.copy) or not all(
            map(paths.is_taken, [self.top, *made])
        ):
            return True
        is_needed = self.goal.setup or paths.is_taken(f"{self.top}/.gitmodules")
        changes = self.store.differences(state.bare, tree) if is_needed else {}
        return any(
            new[:6] == SUBMODULE or (self.goal.setup and is_manifest(path)) for path, new in news(changes).items()
        )

    def _show(self, tree: str) -> None:
        self.look()
        self.files.show(self.store.changed(tree, self._absent_from(tree)), self.head)
        files.make_folder(self.folder)
        files.remove(f"{self.folder}/{NEED_FILE}")
        self.repository.reset(self.head)

    def _run_set_up(self, tree: str) -> None:
        """As in a new folder, but for what agents made."""
        self.state = state = LaneState(agents_own=self.state.agents_own, copy=self.goal.copy)
        self.save()
        if not paths.is_folder(self.top):
            self.files.begin_empty()
        for name in [*self.look().ignored, *(f"{each}/.git" for each in self.files.last.repositories), ".git/modules"]:
            if name not in state.agents_own and paths.is_taken(f"{self.top}/{name}"):
                entries.remove(f"{self.top}/{name}", self.top)
                self.files.is_unchanged = False
        self._show(tree)
        state.bare = self.files.last.tree
        state.copied, submodules = supplies.copied(self.goal), {}
        if paths.is_taken(f"{self.top}/.gitmodules"):
            submodules = {
                path: each for path, each in news(self.store.differences("", tree)).items() if each[:6] == SUBMODULE
            }
        supplies.copy_in(self.goal, state.copied, self.top)
        supplies.fill_submodules(self.goal.top, self.top, submodules)
        self.files.last.ignored = [
            *self.files.last.ignored,
            *state.copied,
        ]  # even if only the person's own rules say so
        self.files.is_unchanged = not (state.copied or submodules or self.goal.setup)
        if self.goal.setup:
            self._set_up_alone()
        state.set_up_ended = self.files.last.taken = time.time_ns()
        state.set_up = self.look().tree
        state.set_up_ignored = [name for name in self.look().ignored if name not in state.agents_own]
        state.set_up_command = self.goal.setup
        self.save()

    def _set_up_alone(self) -> None:
        """What it makes is no longer an agent's own, as `node_modules` after a project's first dependency."""
        own = self.state.agents_own
        self._move_aside()
        self.files.is_unchanged = False
        try:
            self._set_up(self)
            for name in [name for name in own if all(map(paths.is_taken, (self._aside(name), f"{self.top}/{name}")))]:
                entries.remove(self._aside(name), self.top)
                own.remove(name)
        finally:
            self._bring_back_aside()
            self.files.is_unchanged = False

    def _with_set_up(self, tree: str) -> str:
        if tree == self.state.bare or self.state.bare == self.state.set_up:
            return self.state.set_up if tree == self.state.bare else tree
        made = self.store.differences(self.state.bare, self.state.set_up)
        return self.store.changed(tree, news(without(made, self.store.differences(self.state.bare, tree))))

    def _absent_from(self, tree: str) -> Versions:
        """The files whose content a partial clone has never fetched."""
        if not objects.is_partial(self.store):
            return {}
        versions = news(self.store.differences("", tree))
        present = self.store.sizes(versions.values())
        return {path: "" for path, each in versions.items() if each[:6] != SUBMODULE and each[7:] not in present}

    def _added_by_force(self) -> list[str]:
        """But for copies, and what the set-up made."""

        def is_agents(path: str) -> bool:
            found = entries.status(f"{self.top}/{path}")
            return not is_among(path, made) or bool(found and found.st_mtime_ns > self.state.set_up_ended)

        made, copied = set(self.state.set_up_ignored), set(self.state.copied)
        return [
            path for path in self.repository.tracked_though_ignored() if not is_among(path, copied) and is_agents(path)
        ]
