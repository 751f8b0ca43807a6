"""A bare repository with the wiki's latest commit. Nothing is checked out, so no wiki file reaches the disk.

It is never repaired. The file `ready` names it, and is away while git writes; with no `ready`, all is thrown out and
fetched afresh, under a new name that a git left over from a killed sync does not know. So it is, too, after a number
of fetches, which bounds its size.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from assist.errors import AssistError, Invalid
from assist.system import files, machine
from assist.timing.instants import SECOND, Instant
from assist.wiki.git import Git
from assist.wiki.remote import Remote
from assist.wiki.snapshot import INDEX, PAGE_LIMIT, Snapshot, is_machine_page

_FETCHES_IN_A_LIFE = 100
_ALL_PAGES_LIMIT = 48 * files.MIB


class Mirror:
    def __init__(self, folder: str, remote: Remote) -> None:
        self._folder = folder
        self._remote = remote
        self._ready = f"{folder}/ready"
        self._name, self._fetches = "", 0

    def fetch(self, branch: str, commit: str, own_page: str) -> Snapshot:
        """Of `commit`, or of a later one."""
        if self._take():
            try:
                return self._fetch(branch, own_page)
            except AssistError:
                pass  # the fault may be in the repository, as after a power cut
        self._renew("sha256" if len(commit) == 64 else "sha1")
        return self._fetch(branch, own_page)

    def push(self, branch: str, parent: str, pages: Mapping[str, str], message: str, now: Instant) -> tuple[str, str]:
        """The new commit, or else what the wiki said in rejecting it. `parent` was fetched just before."""
        files.remove(self._ready)
        # One process, and no index, filter, signature or user.name comes into it.
        script = _commit_script(parent, pages, message, now)
        commit = self._git.output("fast-import", "--quiet", "--force", stdin=script).decode().strip()
        self._put_back()
        push = self._git.attempt("push", "--porcelain", "--", self._remote.address, f"{commit}:{branch}")
        if not push.code:
            return commit, ""
        said = push.stderr.decode(errors="replace")
        if rejection := re.search(r"(?m)^!\t.*\t(.*)", push.stdout.decode(errors="replace")):
            return "", f"{rejection[1]}\n{said}"
        raise self._remote.failure(said)

    @property
    def _git(self) -> Git:
        return Git(self._remote, f"{self._folder}/{self._name}.git")

    def _take(self) -> bool:
        try:
            ready = re.fullmatch(r"([0-9a-f]{16}) ([0-9]{1,9})\n", files.read_text(self._ready))
        except (FileNotFoundError, Invalid):
            ready = None
        files.remove(self._ready)
        if ready:
            self._name, self._fetches = ready[1], int(ready[2])
        return bool(ready) and self._fetches < _FETCHES_IN_A_LIFE

    def _put_back(self) -> None:
        files.replace(self._ready, f"{self._name} {self._fetches}\n".encode(), durable=False)

    def _renew(self, object_format: str) -> None:
        for old in files.names_in(self._folder):
            files.remove_tree(f"{self._folder}/{old}")
        self._name, self._fetches = machine.random_hex(16), 0
        files.make_folder(f"{self._folder}/{self._name}.git")
        self._git.output("init", "--bare", "--template=", "--shared=0600", f"--object-format={object_format}")

    def _fetch(self, branch: str, own_page: str) -> Snapshot:
        git = self._git
        options = ("--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        git.output("fetch", *options, "--", self._remote.address, f"+{branch}:refs/heads/wiki")
        commit = git.output("rev-parse", "refs/heads/wiki").decode().strip()
        snapshot = Snapshot(commit=commit, pages=_read_pages(git, commit, own_page))
        self._fetches += 1
        self._put_back()
        return snapshot


def _read_pages(git: Git, commit: str, own_page: str) -> dict[str, str | None]:
    entries = re.findall(rb"(\d+) \w+ (\w+) +(\d+|-)\t([^\0]*)\0", git.output("ls-tree", "-z", "-l", commit))
    listed = {os.fsdecode(name): entry for *entry, name in entries}
    pages: dict[str, str | None] = {name: None for name in listed if name == INDEX or is_machine_page(name)}
    wanted, room = [], _ALL_PAGES_LIMIT
    for name in sorted(pages, key=lambda name: name not in (own_page, INDEX)):
        mode, blob, size = listed[name]
        is_plain_file = mode.startswith(b"100")
        if is_plain_file and int(size) <= min(PAGE_LIMIT, room):
            wanted.append((name, blob, int(size)))
            room -= int(size)
    batch, position = git.output("cat-file", "--batch", stdin=b"".join(blob + b"\n" for _, blob, _ in wanted)), 0
    for name, _, size in wanted:  # git gives each as a line of header, the content and a line break
        start = batch.index(b"\n", position) + 1
        position = start + size + 1
        pages[name] = batch[start : start + size].decode("utf-8-sig", "surrogateescape")
    return pages


def _commit_script(parent: str, pages: Mapping[str, str], message: str, now: Instant) -> bytes:
    def data(text: str) -> bytes:
        encoded = text.encode(errors="surrogateescape")
        return b"data %d\n%s\n" % (len(encoded), encoded)

    header = f"commit refs/heads/outgoing\nmark :1\ncommitter assist <assist@localhost> {now // SECOND} +0000\n"
    changes = b"".join(f"M 100644 inline {name}\n".encode() + data(text) for name, text in pages.items())
    return header.encode() + data(message) + f"from {parent}\n".encode() + changes + b"\nget-mark :1\n"
