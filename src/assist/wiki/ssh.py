"""Has git's ssh fail at once where it would ask. With no terminal it sends empty passwords, which get a host banned."""

from __future__ import annotations

import os
import shlex

_BATCH = "-o BatchMode=yes"


def batch_command(configured: str) -> str:
    """The command that git would choose, given `core.sshCommand`, with the option added if it takes OpenSSH's."""
    command = os.environ.get("GIT_SSH_COMMAND") or configured or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
    programs = [os.path.basename(word.strip("'\"")) for word in command.split()]
    if "sshpass" in programs:  # it answers the very question that the option forbids
        return command
    if programs[:1] == ["ssh"]:
        return f"{command} {_BATCH}"
    # Git, too, tells OpenSSH from other programs by -G, which connects to nothing.
    return f'{command} $({command} -G "$@" </dev/null >/dev/null 2>&1 && echo {_BATCH})'
