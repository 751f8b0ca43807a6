"""Domain locks: `locks/<owner>.json`, written under one mutex.

A claim lasts until it is released. A lock of kind `run` lasts as long as the lease beside it, so what a crash
leaves behind holds nothing.
"""

from __future__ import annotations

from assist.book.values import checked_text
from assist.errors import Busy, Invalid, NotFound, Refused, Unreadable, cause_of
from assist.goals.domains import overlap
from assist.home import Home
from assist.system import files, leases
from assist.system.mutex import Mutex
from assist.text import fold, quote, shell_words
from assist.timing.instants import from_text, to_text, to_whole_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ESCAPES = (("%", "%25"), ("/", "%2F"), (".", "%2E"))


class Holder:
    def __init__(self, owner: str, stored: Any) -> None:
        self.owner = fold(owner)
        self.kind: str = stored["kind"]
        self.domains = [fold(domain) for domain in stored["domains"]]
        self.since = from_text(stored["since"])
        self.token: str = stored["token"]
        if self.kind not in ("claim", "run") or not isinstance(stored["domains"], list) or not self.domains:
            raise ValueError("no kind or no domains")

    def as_json(self) -> dict[str, object]:
        return {"owner": self.owner, "kind": self.kind, "since": to_text(self.since), "domains": self.domains}

    def __str__(self) -> str:
        return f"{quote(self.owner)} holds {', '.join(self.domains)} since {to_text(self.since)}"


class Hold:
    """A lock of kind `run`, for the length of a `with` block. Raises `Busy` at once."""

    def __init__(self, home: Home, owner: str, domains: list[str]) -> None:
        self._home = home
        self._owner = owner
        with _mutex(home):
            _require_free(home, owner, domains)
            self.lease = leases.Lease(lease_path(home, owner))
            _write(home, owner, "run", domains, "")

    def __enter__(self) -> leases.Lease:
        return self.lease

    def __exit__(self, *exception: object) -> None:
        with _mutex(self._home):
            self.lease.release()
            files.remove(_path(self._home, self._owner))


def claim(home: Home, owner: str, domains: list[str], token: str = "") -> None:
    with _mutex(home):
        _require_free(home, owner, domains)
        _write(home, owner, "claim", domains, token)


def release(home: Home, owner: str, token: str = "") -> None:
    with _mutex(home):
        holder = required(home, owner)
        if holder.kind == "run":
            raise Refused(f"{holder} for as long as its command runs; it cannot be released")
        if holder.token != token:
            raise Refused(f"{holder} for a wake; only `wake end` with that wake's token releases it")
        files.remove(_path(home, owner), durable=True)


def break_claim(home: Home, owner: str) -> None:
    home.require_person("lock break")
    with _mutex(home):
        if leases.is_tended(lease_path(home, owner)):
            raise Busy(f"{quote(owner)} is a command that is still running; end it, and the lock goes with it")
        try:  # noqa: SIM105
            required(home, owner)
        except Unreadable:
            pass  # a damaged lock is what this is for, too
        files.remove(_path(home, owner), durable=True)


def holders(home: Home) -> list[Holder]:
    """Raises `Unreadable` if any lock is: it could cover any domain."""
    return [holder for owner in _owners(home) if (holder := find(home, owner))]


def in_the_way(home: Home, owner: str, domains: list[str]) -> Holder | None:
    for holder in holders(home):
        if holder.owner == owner or any(overlap(ours, theirs) for ours in domains for theirs in holder.domains):
            return holder
    return None


def find(home: Home, owner: str) -> Holder | None:
    path = _path(home, owner)
    try:
        stored = files.read_json(path)
        holder = None if stored is None else Holder(owner, stored)
    except (Invalid, OSError, LookupError, TypeError, ValueError, AttributeError) as error:
        fix = shell_words("assist", "lock", "break", owner)
        raise Unreadable(f"the lock {path} cannot be read ({cause_of(error)}); if it is dead, `{fix}`") from None
    return holder if holder and (holder.kind == "claim" or leases.is_held(lease_path(home, owner))) else None


def required(home: Home, owner: str) -> Holder:
    if holder := find(home, owner):
        return holder
    raise NotFound(f"{quote(owner)} holds no lock; `assist lock list` shows who does")


def lease_path(home: Home, owner: str) -> str:
    return _path(home, owner).removesuffix(".json") + ".lease"


def checked_owner(owner: str) -> str:
    if not owner or checked_text(owner) != owner or len(_file_stem(owner).encode()) > 240:
        raise Invalid(f"{quote(owner)} is no owner; give a short name on one line")
    return owner


def _require_free(home: Home, owner: str, domains: list[str]) -> None:
    # On a file system that ignores case, another spelling of the name is the same file.
    if holder := in_the_way(home, owner, domains) or find(home, owner):
        raise Busy(str(holder))
    for gone in [each for each in _owners(home) if not find(home, each)]:
        files.remove(lease_path(home, gone))
        files.remove(_path(home, gone))


def _write(home: Home, owner: str, kind: str, domains: list[str], token: str) -> None:
    since = to_whole_text(home.clock())
    files.write_json(_path(home, owner), {"kind": kind, "domains": domains, "since": since, "token": token})


def _owners(home: Home) -> list[str]:
    owners = [name[:-5] for name in files.names_in(home.path("locks")) if name.endswith(".json")]
    for character, escape in reversed(_ESCAPES):
        owners = [owner.replace(escape, character) for owner in owners]
    return owners


def _file_stem(owner: str) -> str:
    for character, escape in _ESCAPES:
        owner = owner.replace(character, escape)
    return owner


def _path(home: Home, owner: str) -> str:
    return home.path(f"locks/{_file_stem(owner)}.json")


def _mutex(home: Home) -> Mutex:
    return Mutex(home.path("var/domains.lock"))
