"""A real bare repository standing for a wiki, and a person who edits it."""

import os
import shlex
import shutil
import subprocess

from support.harness import Assist

GIT = shutil.which("git", path=os.defpath)
INDEX = "assist_index.md"


class Wiki:
    def __init__(self, folder, *init_options):
        self.path = folder / "team.wiki.git"
        self.clone = folder / "browser"
        self._env = {"PATH": os.defpath, "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
        for kind, place in ((["--bare"], self.path), ([], self.clone)):
            self.git("init", "--template=", "-b", "pages", *kind, *init_options, place, cwd=folder)
        self.put("Home.md", "Welcome\n", pull=False)

    def git(self, *words, cwd=None):
        argv = [GIT, "-c", "user.name=Reader", "-c", "user.email=reader@example.com", *words]
        return subprocess.run(argv, cwd=cwd or self.path, env=self._env, check=True, capture_output=True).stdout

    @property
    def tip(self):
        return self.git("rev-parse", "HEAD")

    def read(self, name):
        return self.git("show", f"HEAD:{name}").decode(errors="surrogateescape")

    def put(self, name, text, pull=True, push=True):
        """None deletes the page."""
        if pull:
            self.pull()
        if text is None:
            (self.clone / name).unlink()
        else:
            (self.clone / name).write_bytes(text.encode(errors="surrogateescape"))
        self.commit(push)

    def pull(self):
        self.git("pull", self.path, "pages", cwd=self.clone)

    def commit(self, push=True):
        self.git("add", "--all", cwd=self.clone)
        self.git("commit", "-m", "Edit", cwd=self.clone)
        if push:
            self.git("push", self.path, "pages", cwd=self.clone)

    def hook(self, name, body):
        return script(self.path / "hooks" / name, body)


class Book:
    """A root that syncs with the wiki."""

    def __init__(self, assist, wiki):
        self.assist = assist
        self.wiki = wiki
        self.page = None
        assist.write("config.ini", f"[sync]\nremote = {wiki.path}\n")

    def neighbour(self, name):
        (scratch := self.assist.scratch / name).mkdir()
        return Book(Assist(self.assist.bin, scratch), self.wiki)

    def sync(self, *flags, **options):
        result = self.assist("sync", *flags, **options)
        self.page = self.page or (result.rows[-1][1] if result.out else None)
        return result

    @property
    def text(self):
        return self.wiki.read(self.page)

    def line(self, task_id):
        (line,) = [line for line in self.text.split("\n") if f"· `{task_id}`" in line]
        return line

    def save(self, text, **options):
        self.wiki.put(self.page, text, **options)

    def tick(self, task_id):
        self.save(ticked(self.text, task_id))

    def append(self, text):
        self.save(self.text + text)

    def tasks(self):
        return self.assist("tasks", "list", "--all", "--json").json

    def titles(self):
        return sorted(task["title"] for task in self.tasks())

    def wrap_git(self, body):
        """An environment in which `body` stands for git. The real one is $git."""
        wrapper = script(self.assist.scratch / "wrapped" / "git", f"git={shlex.quote(GIT)}\n{body}")
        return {"PATH": f"{wrapper.parent}:{os.defpath}"}


def ticked(text, task_id):
    """Gives the line a box if it has none."""
    lines = text.split("\n")
    (at,) = [at for at, line in enumerate(lines) if f"· `{task_id}`" in line]
    lines[at] = "- [x] " + lines[at].removeprefix("- ").removeprefix("[ ] ")
    return "\n".join(lines)


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path
