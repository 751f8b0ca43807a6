"""Runs a command on a real pseudo-terminal of 80 columns."""

import fcntl
import os
import pty
import re
import select
import struct
import termios
import unicodedata

from support.harness import wait_until


class Terminal:
    def __init__(self, assist, *args, **options):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self._process = assist.start(*args, stdin=slave, stdout=slave, stderr=slave, **options)
        os.close(slave)
        self._shown, self._answered_up_to, self._closed = b"", 0, False

    def answer(self, question, text):
        wait_until(lambda: question.encode() in self._read()[self._answered_up_to :], question)
        self._answered_up_to = len(self._shown)
        os.write(self._master, text.encode())

    def finish(self):
        """The exit code, and all that was shown."""
        wait_until(lambda: (self._read(), self._closed)[1], "the command to end")
        os.close(self._master)
        return self._process.wait(), self._shown.decode().replace("\r\n", "\n")

    def _read(self):
        while not self._closed and select.select([self._master], [], [], 0)[0]:
            try:
                chunk = os.read(self._master, 65536)
            except OSError:
                chunk = b""
            self._shown += chunk
            self._closed = not chunk
        return self._shown


def plain(text):
    return re.sub(r"\x1b\[\d+m", "", text)


def columns(line):
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F") else 1 for character in plain(line))
