"""`assist import` and `assist export`."""

from assist.cli.commands import Commands

commands = Commands()
