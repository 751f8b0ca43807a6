"""`assist mcp`."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Iterator

from assist import agents
from assist.cli import output
from assist.cli.commands import Commands, option
from assist.home import Home
from assist.mcp import rpc
from assist.mcp.methods import dispatch
from assist.system import abilities, program

commands = Commands(default="mcp serve")

_CLI = option("cli", "CLI", "claude, codex, gemini, copilot or opencode", offers=agents.NAMES)


# Each call looks for the root itself: a model can read a tool's error, but not why a server died.
@commands.add(
    "mcp serve",
    "Serve the book over MCP on stdin and stdout, as `assist mcp` alone does",
    examples="\n< requests.jsonl",
    root=False,
)
def serve(home: Home, args: Namespace) -> None:
    program.outlast_upgrades()
    if sys.stdin.isatty():
        output.note("this is a server for an agent CLI to start; it reads JSON-RPC until Ctrl-D")
    for line in _lines():
        sys.stdout.buffer.write(rpc.reply(line, dispatch))
        sys.stdout.buffer.flush()
        gc.collect(0)  # what that call left, now that nobody waits; no call keeps anything for the next


@commands.add("mcp install", "Give an agent CLI this server, in all folders", _CLI, examples="claude")
def install(home: Home, args: Namespace) -> None:
    from assist.agents.mcp_settings import server_command

    abilities.require_supervisor("`mcp install`")
    cli = agents.named(args.cli)
    servers = cli.servers(os.environ)
    if servers.install(server_command(home)):
        output.lines([f"Installed in {servers.path}; new {cli.name} sessions can use the book in {home.root}."])
    else:
        output.lines([f"Installed already in {servers.path}."])
    if cli.caveat:
        output.note(cli.caveat)


@commands.add("mcp remove", "Take the server out of an agent CLI's settings", _CLI, examples="claude", root=False)
def remove(home: Home, args: Namespace) -> None:
    servers = agents.named(args.cli).servers(os.environ)
    output.lines([f"{'Removed from' if servers.remove() else 'Not installed in'} {servers.path}."])


def _lines() -> Iterator[bytes]:
    """Of a line that is too long, just enough to tell."""
    while line := sys.stdin.buffer.readline(rpc.LONGEST_LINE + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = sys.stdin.buffer.readline(rpc.LONGEST_LINE)
