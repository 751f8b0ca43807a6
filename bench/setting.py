"""An installed archive, a scratch root and a scratch HOME."""

import os
import subprocess
import sys
import time
from pathlib import Path

import books

PROJECT = Path(__file__).resolve().parent.parent
BARE = [sys.executable, "-I", "-S", "-c", "pass"]


def install(folder, built_by=sys.executable):
    built = folder.with_suffix(".pyz")
    subprocess.run([built_by, PROJECT / "build.py", built], check=True, stdout=subprocess.DEVNULL)
    subprocess.run([sys.executable, built, "install", folder], check=True, stdout=subprocess.DEVNULL)
    return folder


class Setting:
    def __init__(self, bin_folder, scratch):
        self.bin, self.scratch, self.root = bin_folder, scratch, scratch / "root"
        scratch.mkdir()
        self.environment = {
            "PATH": f"{bin_folder}:{os.environ['PATH']}",
            "HOME": str(scratch),
            "ASSIST_HOME": str(self.root),
            "TASKRC": str(scratch / "taskwarrior/rc"),
        }

    def fill(self, size, due_share=0.1, seed=1):
        now, self.open_ids = books.write(self.root, self.scratch / "taskwarrior", size, due_share, seed)
        self.environment["ASSIST_NOW"] = now
        os.sync()
        time.sleep(2.1)  # younger files are not cached
        return self

    def assist(self, *words, **options):
        argv = [self.bin / "assist", *map(str, words)]
        return subprocess.run(argv, env=self.environment, check=True, capture_output=True, text=True, **options).stdout
