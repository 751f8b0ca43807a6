"""Domain locks: `locks/<owner>.json`, written under one mutex.

A domain is a real path, which starts with `/`, or a label, which does not. A claim lasts until it is released. A lock
of kind `run` lasts as long as the lease beside it, so what a crash leaves behind holds nothing.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

from assist import stored
from assist.book.values import checked_text
from assist.errors import Busy, Invalid, NotFound, Refused, Unreadable, describe
from assist.home import Home
from assist.system import files, leases, paths
from assist.system.mutex import Mutex
from assist.text import fold, quote, shell_words
from assist.timing.instants import Instant, to_text, whole_second

_ESCAPES = (("%", "%25"), ("/", "%2F"), (".", "%2E"))


class Holder(stored.Stored):
    FORMAT = 1

    kind: str
    domains: list[str]
    since: Instant
    token: str = ""  # of the wake that alone may release it
    is_a_persons: bool = False
    shared: list[str] = []  # those of its domains that others may hold too, if they also share them
    group: str = ""  # holders of one group are not in each other's way

    owner = ""  # from the file's name

    def verify(self) -> None:
        if self.kind not in ("claim", "run") or not self.domains:
            raise ValueError("no kind or no domains")
        self.domains = list(map(fold, self.domains))

    def as_json(self) -> dict[str, object]:
        return {"owner": self.owner, "kind": self.kind, "since": to_text(self.since), "domains": self.domains}

    def __str__(self) -> str:
        return f"{quote(self.owner)} holds {', '.join(self.domains)} since {to_text(self.since)}"


class Held:
    """All locks, by domain. Making one raises `Unreadable` if any lock is: it could cover any domain."""

    def __init__(self, home: Home) -> None:
        self._by_owner = {owner: holder for owner in _owners(home) if (holder := find(home, owner))}
        self.all = list(self._by_owner.values())
        # Keyed by a domain, whether a holder has it or only something below it, and whether the holder shares it.
        self._at: dict[tuple[str, bool, bool], list[Holder]] = {}
        for holder in self.all:
            for domain in holder.domains:
                for place in _upwards(domain):
                    self._at.setdefault((place, place == domain.rstrip("/"), domain in holder.shared), []).append(
                        holder
                    )

    @classmethod
    def if_readable(cls, home: Home) -> Held | None:
        try:
            return cls(home)
        except (Unreadable, OSError):
            return None

    def of(self, owner: str) -> Holder | None:
        return self._by_owner.get(owner)

    def in_the_way(self, wanted: Holder) -> Holder | None:
        overlapping = (
            holder
            for domain in wanted.domains
            for place, is_exact in [(domain.rstrip("/"), False), *((place, True) for place in _upwards(domain))]
            for is_shared in ((False,) if domain in wanted.shared else (False, True))
            for holder in self._at.get((place, is_exact, is_shared), ())
        )
        return self.of(wanted.owner) or next(
            (each for each in overlapping if not each.group or each.group != wanted.group), None
        )


class Hold:
    """A lock of kind `run`, for the length of a `with` block. Entering raises `Busy` at once."""

    def __init__(self, home: Home, wanted: Holder) -> None:
        self._home, self._wanted = home, wanted

    def __enter__(self) -> leases.Lease:
        path = lease_path(self._home, self._wanted.owner)
        leases.end_overdue_orphan(path)
        with _mutex(self._home):
            _require_free(self._home, self._wanted)
            self._lease = leases.take(path)
            _write(self._home, self._wanted, "run")
        return self._lease

    def __exit__(self, *exception: object) -> None:
        with _mutex(self._home):
            self._lease.release()
            files.remove(_path(self._home, self._wanted.owner))


def wanted(owner: str, domains: list[str], shared: Iterable[str] = (), group: str = "") -> Holder:
    holder = Holder(domains=domains, shared=list(shared), group=group)
    holder.owner = owner
    return holder


def resolve_domains(typed: Iterable[str]) -> list[str]:
    domains = []
    for text in typed:
        try:
            text = checked_text(text, verbatim=True)
        except Invalid as error:
            raise Invalid(f"domain: {error}") from None
        # As one label, `api,docs` would silently guard neither.
        for each in [text] if text.startswith(("/", ".")) else map(str.strip, text.split(",")):
            if not each:
                raise Invalid("a domain is empty; give a label such as app/api, or a path that starts with / or .")
            domains.append(paths.real(each) if each[0] in "/." else os.path.normpath(each))
    return list(dict.fromkeys(domains))


def domains_of(folder: str) -> list[str]:
    return [folder, os.path.basename(folder)] if folder != "/" else [folder]


def claim(home: Home, wanted: Holder, token: str = "") -> None:
    with _mutex(home):
        _require_free(home, wanted)
        wanted.token = token
        _write(home, wanted, "claim")


def release(home: Home, owner: str, token: str = "") -> None:
    if home.owner not in ("", owner) and not token:
        raise Refused(f"ASSIST_LOCK_OWNER says that you are {quote(home.owner)}, so {quote(owner)} is another's lock")
    with _mutex(home):
        holder = required(home, owner)
        if holder.kind == "run":
            raise Refused(f"{holder} for as long as its command runs; it cannot be released")
        if holder.token != token:
            raise Refused(f"{holder} for a wake; only `wake end` with that wake's token releases it")
        if holder.is_a_persons and not (token or home.owner):
            home.leave_to_person("release a person's lock")
        files.remove(_path(home, owner), durable=True)


def break_claim(home: Home, owner: str) -> None:
    home.require_person("lock break")
    with _mutex(home):
        if leases.has_live_owner(lease_path(home, owner)):
            raise Busy(f"{quote(owner)} is a command that is still running; end it, and the lock goes with it")
        try:  # noqa: SIM105
            required(home, owner)
        except Unreadable:
            pass  # a damaged lock is what this is for, too
        files.remove(_path(home, owner), durable=True)


def holders(home: Home) -> list[Holder]:
    return Held(home).all


def find(home: Home, owner: str) -> Holder | None:
    try:
        holder = stored.load(_path(home, owner), Holder, "it may cover any domain")
    except (Invalid, OSError) as error:
        fix = shell_words("assist", "lock", "break", owner)
        raise Unreadable(f"a lock cannot be read: {describe(error)}; if it is dead, `{fix}`") from None
    if not holder or (holder.kind == "run" and not leases.is_held(lease_path(home, owner))):
        return None
    holder.owner = fold(owner)
    return holder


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


def _upwards(domain: str) -> list[str]:
    """The domain and all that lies above it."""
    parts = domain.rstrip("/").split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]


def _require_free(home: Home, wanted: Holder) -> None:
    held = Held(home)
    # On a file system that ignores case, another spelling of the name is the same file.
    if holder := held.in_the_way(wanted) or find(home, wanted.owner):
        raise Busy(str(holder))
    for gone in [each for each in _owners(home) if not held.of(each)]:
        files.remove(lease_path(home, gone))
        files.remove(_path(home, gone))


def _write(home: Home, holder: Holder, kind: str) -> None:
    holder.is_a_persons = not home.unattended
    holder.kind, holder.since = kind, whole_second(home.clock())
    stored.save(_path(home, holder.owner), holder)


def _owners(home: Home) -> list[str]:
    owners = files.stems_in(home.path("locks"), ".json")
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
