"""Makes the README's pictures from the real output of an example book: `python3 scripts/pictures.py`.

Needs Playwright, `chromium` on PATH, and the DejaVu and Noto CJK fonts.
"""

from __future__ import annotations

import contextlib
import fcntl
import html
import os
import pty
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
from datetime import datetime, timedelta, timezone
from pathlib import Path

import example_night
from playwright.sync_api import Browser, sync_playwright

PROJECT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(PROJECT / "src"))
IMAGES = PROJECT / "docs" / "images"
NOW = datetime(2027, 1, 4, 9, 20, tzinfo=timezone.utc)
EVENING = datetime(2027, 1, 3, 23, 0, tzinfo=timezone.utc)
COLUMNS = 80
HOURS_OF_HISTORY = 20

SET_UP = """
tasks add 'Tests pass' --kind check --every 1h --command 'sh ~/tests.sh'
tasks add '备份已完成' --kind check --every 2h --command 'echo 412 files, 1.3 GB'
tasks add 'Renew the TLS certificate' --due '2027-01-03 18:00'
tasks add '审阅发布说明' --at '2027-01-04 08:30'
tasks add 'Triage new issues' --cron '0 10 * * MON-FRI'
tasks add 'Tag the release' --at '2027-01-06 14:00' --due '2027-01-07 17:00'
tasks add '写周报' --cron '0 16 * * FRI'
tasks add 'Cache the fixtures' --priority high --tag speed
tasks add 'Drop Python 3.8'
"""
GOAL = """goal start parser --dir ~/app --agent claude --plan ~/app/PLAN.md --check 'make test' --max-cost 20 \
  --parallel 2 --objective 'Replace the config parser'
"""
THIS_MORNING = """
lock claim docs-pass --domains app/docs
"""
TESTS = """
case $ASSIST_NOW in
*T0[789]:*|*T22:*) echo 'FAILED test_login.py::test_expiry'; echo '1 failed, 211 passed'; exit 1 ;;
*) echo '212 passed' ;;
esac
"""
TERMINAL_STYLE = """
body { margin: 0; }
pre { width: 80ch; margin: 0; padding: 20px 24px; background: #14171c; color: #dfe3ea;
      font: 15px/21px "DejaVu Sans Mono", "Noto Sans Mono CJK SC", monospace; }
.wide { display: inline-block; width: 2ch; height: 21px; vertical-align: top; text-align: center; }
.sgr1 { font-weight: bold; } .sgr2 { color: #8f99a8; }
.sgr31 { color: #ff8585; } .sgr32 { color: #62d08d; } .sgr33 { color: #f0bb55; } .sgr36 { color: #6cc9dd; }
"""


class Book:
    def __init__(self, home: Path) -> None:
        self.home = home

    def run(self, line: str, now: datetime = NOW, stdout: int = subprocess.PIPE) -> str:
        words = [str(self.home) if word == "~" else word for word in shlex.split(line)]
        environment = {
            "PATH": f"{self.home}:{os.defpath}",
            "HOME": str(self.home),
            "TZ": "UTC",
            "ASSIST_PYTHON": sys.executable,
            "ASSIST_NOW": now.isoformat(),
        }
        argv = [str(PROJECT / "bin" / "assist"), *words]
        done = subprocess.run(argv, env=environment, stdout=stdout, stderr=subprocess.PIPE, encoding="utf-8")
        if done.returncode and words[0] != "patrol":  # one of the checks is meant to fail
            sys.exit(f"assist {line}: {done.stderr}")
        return done.stdout

    def fill(self) -> None:
        (self.home / "tests.sh").write_text(TESTS)
        hours = [NOW.replace(minute=0) - timedelta(hours=ago) for ago in reversed(range(HOURS_OF_HISTORY))]
        for line in SET_UP.strip().splitlines():
            self.run(line, hours[0])
        for hour in hours:
            self.run("patrol run", hour)
        example_night.prepare(self.home)
        self.run(GOAL, EVENING)
        os.environ.update(HOME=str(self.home), PATH=f"{self.home}:{os.defpath}", TZ="UTC")
        example_night.play(self.home, int(EVENING.timestamp()))
        for line in THIS_MORNING.strip().splitlines():
            self.run(line, hours[-1])
        self.run("patrol run", NOW - timedelta(seconds=20))  # leaves the tick nothing to start behind our back
        self.run("tick", NOW - timedelta(seconds=20))

    def on_a_terminal(self, line: str) -> str:
        screen, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 50, COLUMNS, 0, 0))
        self.run(line, stdout=device)
        os.close(device)
        shown = b""
        with open(screen, "rb", buffering=0) as reader, contextlib.suppress(OSError):  # Linux ends it with EIO
            while chunk := reader.read(4096):
                shown += chunk
        return shown.decode().replace("\r\n", "\n")


def terminal_html(line: str, ansi: str) -> str:
    text = re.sub("[\u2e80-\u9fff]", r'<span class="wide">\g<0></span>', html.escape(ansi))
    markup, *pieces = re.split(r"\x1b\[(\d+)m", text)
    codes: list[str] = []
    for code, piece in zip(pieces[::2], pieces[1::2]):
        codes = [] if code == "0" else [*codes, f"sgr{code}"]
        markup += f'<span class="{" ".join(codes)}">{piece}</span>'
    return f"<style>{TERMINAL_STYLE}</style><pre>$ assist {line}\n{markup.rstrip()}</pre>"


def photograph(browser: Browser, book: Book) -> None:
    page = browser.new_page(viewport={"width": 1120, "height": 700})
    for name, line in {"status": "status", "review": "goal status parser"}.items():
        page.set_content(terminal_html(line, book.on_a_terminal(line)))
        page.locator("pre").screenshot(path=IMAGES / f"{name}.png")
    page.clock.set_fixed_time(NOW)
    page.goto(Path(book.run("report --output ~/page.html").strip()).as_uri())
    page.screenshot(path=IMAGES / "page.png", full_page=True)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("there is no `chromium` on PATH; install it")
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        book = Book(Path(home))
        book.fill()
        photograph(playwright.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"]), book)


if __name__ == "__main__":
    main()
