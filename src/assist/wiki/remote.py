"""The wiki's address. A login in it is taken out, so that it is in no message and in no process's arguments."""

from __future__ import annotations

import re

from assist.config import Config
from assist.errors import AssistError, Invalid, NotFound, Refused, Unreadable
from assist.system import paths
from assist.text import clip, fold

NO_FIRST_PAGE = "a wiki is a repository only once it has a first page, so create one in the browser"

# The second kind of login has a password with an unescaped /, which no port could be.
_WEB_ADDRESS = r"(?i)((?:[\w+.-]+::)?(?:http|ftp)s?://)(?:([^/]*|[^/:\[]*:(?![0-9]*/).*)@)?(.*)"
_OTHER_PASSWORD = r"[\w+.-]+://[^/:@\[]*:[^/]*@|[^/:@\[]*:[^/]*@[^/]*:"

# What git, ssh and the forges say, in the order in which to look for it.
_CAUSES = (
    (
        "host key verification failed",
        Refused,
        "ssh does not trust the host of {}; connect once with ssh yourself, and check the key that it shows",
    ),
    (
        r"not authorized to write|not have write access|write access .* not granted|marked as read.only"
        r"|not allowed to (push|upload|write)|can't push code|(is|was) archived|repository \S+ is read.only",
        Refused,
        "{} takes no push from this login; give its key, token or user write access to the wiki",
    ),
    (
        r"authentication failed|could not read (username|password)|permission denied|permission to .* denied"
        r"|access denied(?! or repository)|returned error: 40[13]|not (allowed|authorized) to|key has expired"
        r"|too many authentication failures",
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
    """`address` is for git. `user` and `password` are None if the URL had none."""

    def __init__(self, address: str) -> None:
        if address.startswith("-") or not address.isprintable():
            raise Invalid("the remote begins with - or holds a control character; give the wiki's git URL or path")
        self.address = address
        self.user: str | None = None
        self.password: str | None = None
        self._secrets: list[str] = []
        if web := re.fullmatch(_WEB_ADDRESS, address):
            if "?" in web[3]:
                raise Invalid(
                    "the remote has a ?query, which git would show in `ps`; write https://USER:TOKEN@HOST/PATH"
                )
            self.address = web[1] + web[3]
            if web[2]:
                self._take_login(web[2])
        elif re.match(_OTHER_PASSWORD, address):
            raise Invalid("the remote has a password, which only an https address can use; for ssh, use a key")

    def _take_login(self, login: str) -> None:
        from urllib.parse import unquote

        user, colon, password = (unquote(part, errors="surrogateescape") for part in login.partition(":"))
        if re.search(r"[\0\r\n]", user + password):
            raise Invalid("the remote's login holds a line break or NUL; check its % escapes")
        self.user, self.password = user, password if colon else None
        # In pieces too: what repeats a password with an @ or / in it may have taken it apart.
        whole = [login, user, password]  # a token can stand in the user's place
        pieces = [piece for text in whole for piece in re.split(r"[:@/?#&=\s]", text)]
        self._secrets = sorted(filter(None, whole + pieces), key=len, reverse=True)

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
        return self.address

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
