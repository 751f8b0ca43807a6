"""The wiki's address. Only git is given it whole, since it may hold a password."""

from __future__ import annotations

import re

from assist.config import Config
from assist.errors import AssistError, Invalid, NotFound, Refused, Unreadable
from assist.system import paths
from assist.text import clip, fold

NO_FIRST_PAGE = "a wiki is a repository only once it has a first page, so create one in the browser"

# What git, ssh and the forges say, in the order in which to look for it.
_CAUSES = (
    (
        "host key verification failed",
        Refused,
        "ssh does not trust the host of {}; connect once with ssh yourself, and check the key that it shows",
    ),
    (
        r"authentication failed|could not read (username|password)|permission denied|permission to .* denied"
        r"|access denied(?! or repository)|returned error: 40[13]|not allowed to",
        Refused,
        "{} refused the login; sync never asks, so give git a credential helper or an ssh key that needs no typing",
    ),
    (
        r"repository.* not (found|exported|exist)|could not be found|does not appear to be a git repository",
        NotFound,
        "there is no wiki at {}; check the address and your access to it; " + NO_FIRST_PAGE,
    ),
    (
        r"could not resolve|unable to look up|(failed|unable|couldn't) (to )?connect|unreachable|no route to host"
        r"|timed out|connection (refused|reset|closed)",
        Unreadable,
        "{} cannot be reached; check the network and the address",
    ),
)


class Remote:
    def __init__(self, address: str) -> None:
        if address.startswith("-") or not address.isprintable():
            raise Invalid("the remote begins with - or holds a control character; give the wiki's git URL or path")
        self.address = address
        self._secrets = [] if _is_path(address) else _secrets_in(address)

    @classmethod
    def typed(cls, address: str) -> Remote:
        if not (address := address.strip()):
            raise Invalid("--remote is empty; give the wiki's git URL or path")
        return cls(paths.absolute(address) if _is_path(address) else address)

    @classmethod
    def configured(cls, config: Config) -> Remote:
        if not (address := config.section("sync").get("remote")):
            raise Invalid("no wiki is set; give --remote URL, or put `remote = URL` under [sync] in config.ini")
        return cls(config.path(address) if _is_path(address) else address)

    def __str__(self) -> str:
        return re.sub(r"(?<=://).*@|\?.*", "", self.hide(self.address)) if self._secrets else self.address

    @property
    def has_password(self) -> bool:
        return bool(re.match(r"\w+://[^/]*:.*@", self.address))

    def hide(self, text: str) -> str:
        for secret in self._secrets:
            text = re.sub(rf"(?i)(?<![a-z0-9]){re.escape(secret)}(?![a-z0-9])", "***", text)
        return text

    def failure(self, said: str) -> AssistError:
        """What a person should be told, given what git said."""
        telling = [line for line in said.splitlines() if line.strip() and not line.startswith("hint:")]
        quoted = f" (git: {clip(fold(self.hide(' '.join(telling))), 400)})"
        for pattern, kind, advice in _CAUSES:
            if re.search(pattern, said[:4000], re.IGNORECASE):
                return kind(advice.format(self) + quoted)
        return Unreadable(f"cannot sync with {self}{quoted}")


def _is_path(address: str) -> bool:
    """As git tells them apart. What looks like an option is left for `Remote` to refuse."""
    return ":" not in address.partition("/")[0] and not address.startswith("-")


def _secrets_in(address: str) -> list[str]:
    """In pieces too: git takes a password with an unescaped @ or / apart, and repeats some of it as the host."""
    from urllib.parse import unquote

    login, _, place = address.split("://", 1)[-1].rpartition("@")
    if ":" not in login and not address.lower().startswith("http"):
        login = ""  # ssh's user name; over HTTP, a token can stand in its place
    whole = [spelling for text in (login, place.partition("?")[2]) for spelling in (text, unquote(text))]
    pieces = [piece for text in whole for piece in re.split(r"[:@/?#&=\s]", text)]
    return sorted(filter(None, whole + pieces), key=len, reverse=True)
