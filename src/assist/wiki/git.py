"""Runs `git` with the user's credentials and ssh settings, and with no way to ask anyone anything."""

from __future__ import annotations

import os
import re
from functools import lru_cache

from assist.errors import NotFound, Unreadable
from assist.system.children import Child
from assist.system.files import MIB
from assist.wiki import ssh
from assist.wiki.remote import NO_FIRST_PAGE, Remote

TIMEOUT = 300
_FIRST_ANSWER_TIMEOUT = 45

# Other GIT_ variables point at the caller's repository, as in a hook, or write traces with the address in them.
_USERS_OWN = ("GIT_SSH", "GIT_SSL_", "GIT_CONFIG_", "GIT_PROXY_", "GIT_HTTP_", "GIT_EXEC_PATH", "GIT_ALLOW_PROTOCOL")
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # being empty, it overrides core.askPass too
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_TRACE2": "0",
    "GIT_TRACE2_EVENT": "0",
    "GIT_TRACE2_PERF": "0",
    "LC_ALL": "C",  # its messages are matched
}
_SETTINGS = (
    "credential.interactive=false",
    "core.hooksPath=/dev/null",
    "core.logAllRefUpdates=false",  # a reflog repeats the address
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.unpackLimit=1",  # a huge file stays packed
    "push.gpgSign=false",
    "push.followTags=false",
    "push.recurseSubmodules=no",
    "http.lowSpeedLimit=1",  # ends a stalled transfer even if this process is killed
    "http.lowSpeedTime=60",
)
_CONNECTING = ("ls-remote", "fetch", "push")
# A credential helper. `printf` is built into the shell, so the login is no process's argument.
_LOGIN_HELPER = '!give() { [ "$1" != get ] || printf "%s\\n" "$ASSIST_WIKI_LOGIN"; }; give'


class Git:
    def __init__(self, remote: Remote, repository: str = "") -> None:
        self._remote = remote
        inherited = {key: value for key, value in os.environ.items() if key[:4] != "GIT_" or key.startswith(_USERS_OWN)}
        self._environment = {**inherited, **_UNATTENDED, "GIT_DIR": repository or os.devnull}

    def attempt(self, *words: str, stdin: bytes | None = None, timeout: float = TIMEOUT) -> Child:
        settings, variables = _access(self._remote) if words[0] in _CONNECTING else ([], {})
        argv = ["git", *(word for setting in (*_SETTINGS, *settings) for word in ("-c", setting)), *words]
        try:
            child = Child(argv, "/", {**self._environment, **variables}, timeout=timeout, stdin=stdin, keep=64 * MIB)
            child.run()
        except FileNotFoundError:
            raise Unreadable("sync needs the git program, which is not on PATH; install git 2.29 or later") from None
        if child.timed_out:
            raise Unreadable(
                f"{self._remote} did not answer within {timeout:g}s; check the network, and ssh's settings"
            )
        return child

    def output(self, *words: str, stdin: bytes | None = None, timeout: float = TIMEOUT) -> bytes:
        child = self.attempt(*words, stdin=stdin, timeout=timeout)
        if child.code:
            raise self._remote.failure(child.stderr.decode(errors="replace"))
        if child.truncated:
            raise Unreadable(f"{self._remote} holds too many pages to read; use a wiki of its own for assist")
        return bytes(child.stdout)


@lru_cache(maxsize=1)
def _access(remote: Remote) -> tuple[list[str], dict[str, str]]:
    """The settings and the variables with which git logs in."""
    ssh_command = os.fsdecode(bytes(Git(remote).attempt("config", "--get", "core.sshCommand").stdout)).strip()
    variables = {"GIT_SSH_COMMAND": ssh.batch_command(ssh_command)}
    if remote.user is None:
        return [], variables
    password = _stored_password(remote) if remote.password is None else remote.password
    site = re.findall(r"\w+://[^/]*", remote.address)[0]
    settings = [
        "credential.helper=",  # after a login, git would hand it to the user's helpers to store
        f"credential.{site}.helper={_LOGIN_HELPER}",  # not for a proxy, or a host that a redirect names
        # With its login taken out, the address must not fall under a rule that sends its host's traffic over ssh.
        *(f"url.{remote}.{rule}={remote}" for rule in ("insteadOf", "pushInsteadOf") if "=" not in remote.address),
    ]
    return settings, {**variables, "ASSIST_WIKI_LOGIN": f"username={remote.user}\npassword={password}"}


def _stored_password(remote: Remote) -> str:
    """A lone name before the @ is a user whose password a helper has, or else a token that needs none."""
    question = os.fsencode(f"url={remote}\nusername={remote.user}\n")
    answer = os.fsdecode(bytes(Git(remote).attempt("credential", "fill", stdin=question).stdout))
    fields = dict(re.findall(r"(?m)^(\w+)=(.*)", answer))
    return str(fields.get("password", "")) if fields.get("username") == remote.user else ""


def default_branch(remote: Remote) -> tuple[str, str]:
    """Its full name, and its commit."""
    listing = Git(remote).output("ls-remote", "--symref", "--", remote.address, "HEAD", timeout=_FIRST_ANSWER_TIMEOUT)
    if not (head := re.search(r"(?m)^ref: (refs/heads/\S+)\tHEAD\n([0-9a-f]+)\tHEAD$", os.fsdecode(listing))):
        raise NotFound(f"{remote} has no page on a default branch; {NO_FIRST_PAGE}, or push one to the branch in HEAD")
    return head[1], head[2]
