"""`assist mcp`."""

from __future__ import annotations

import gc
import sys
from argparse import Namespace
from collections.abc import Iterator

from assist.cli import output
from assist.cli.commands import Commands
from assist.home import Home
from assist.mcp import rpc
from assist.mcp.methods import dispatch
from assist.system import program

commands = Commands()


# Each call looks for the root itself: a model can read a tool's error, but not why a server died.
@commands.add(
    "mcp", "Serve the book to an agent over MCP, on stdin and stdout", examples="\n< requests.jsonl", root=False
)
def serve(home: Home, args: Namespace) -> None:
    gc.enable()
    program.outlast_upgrades()
    if sys.stdin.isatty():
        output.note("this is a server for an agent CLI to start; it reads JSON-RPC until Ctrl-D")
    for line in _lines():
        sys.stdout.buffer.write(rpc.reply(line, dispatch))
        sys.stdout.buffer.flush()


def _lines() -> Iterator[bytes]:
    """Of a line that is too long, just enough to tell."""
    while line := sys.stdin.buffer.readline(rpc.LONGEST_LINE + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = sys.stdin.buffer.readline(rpc.LONGEST_LINE)
