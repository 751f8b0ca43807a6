"""Prints the figures of docs/performance.md as Markdown."""

import argparse
import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

import backlog
import features
import night
import speed
import steps
import transfer
from setting import Setting, install

PARTS = ("speed", "calendars", "sync", "archive", "night", "steps", "trees", "backlog", "import")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 10_000, 100_000])
    parser.add_argument("--due-share", type=float, default=0.1, help="of the open tasks on a clock")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--other-python", help="another version, to build an archive with")
    args = parser.parse_args()
    task = shutil.which("task")
    peer = task and subprocess.run([task, "--version"], capture_output=True, text=True).stdout.strip()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"Python {platform.python_version()}, {machine}; Taskwarrior {peer or 'is not installed'}.")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        installed = install(scratch / "bin")

        def book(name, size):
            return Setting(installed, scratch / name).fill(size, args.due_share, args.seed)

        for size in args.sizes if "speed" in args.parts else ():
            speed.commands(book(str(size), size), size, 41 if size <= 100 else 21 if size <= 10_000 else 5)
        if "calendars" in args.parts:
            features.calendars()
        if "sync" in args.parts:
            features.sync(book("sync", 1000), 21)
        if "archive" in args.parts and args.other_python:
            features.foreign_archive(book("archive", 100), args.other_python, 41)
        elif "archive" in args.parts:
            print("\nThe archive from another Python was not timed: give --other-python.")
        if "night" in args.parts:
            night.night(Setting(installed, scratch / "night"))
        if "steps" in args.parts:
            steps.steps(installed, scratch, 5)
        if "trees" in args.parts:
            steps.large_repository(installed, scratch)
            steps.long_goals(installed, scratch)
        for size in (100, 10_000) if "backlog" in args.parts else ():
            backlog.backlog(book(f"backlog-{size}", size), size, 21)
        if "import" in args.parts:
            transfer.transfer(Setting(installed, scratch / "import"), 10_000, 7)


if __name__ == "__main__":
    main()
