"""Domain locks: a file in `locks/` for each owner, written under one mutex.

A domain is a real path, which is absolute, or a label, which is not. A claim lasts until it is released. A lock
of kind `run` lasts as long as the lease beside it, so what a crash leaves behind holds nothing.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

from assist import lock_names, stored
from assist.book.values import checked_text
from assist.errors import Busy, Invalid, NotFound, Refused, Unreadable, describe
from assist.home import Home
from assist.system import files, leases, paths
from assist.system.mutex import Mutex
from assist.text import fold, quote, shell_words
from assist.timing.instants import Instant, to_text, whole_second


class Holder(stored.Stored):
    FORMAT = 1

    kind: str
    domains: list[str]
    since: Instant
    token: str = ""  # of the wake that alone may release it
    is_a_persons: bool = False
    shared: list[str] = []  # those of its domains that others may hold too, if they also share them
    group: str = ""  # holders of one group are not in each other's way
    owner: str = ""  # 0.1.0 had it only in the file's name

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
        self.by_name = {name: holder for name in _names(home) if (holder := _read(home, name))}
        self._by_owner = {holder.owner: holder for holder in self.by_name.values()}
        self.all = list(self._by_owner.values())
        # Keyed by a domain, whether a holder has it or only something below it, and whether the holder shares it.
        self._at: dict[tuple[str, bool, bool], list[Holder]] = {}
        for holder in self.all:
            for domain in holder.domains:
                for place in (places := _upwards(domain)):
                    self._at.setdefault((place, place == places[-1], domain in holder.shared), []).append(holder)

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
            for place, is_exact in [(_upwards(domain)[-1], False), *((place, True) for place in _upwards(domain))]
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
        leases.end_overdue_orphan(lease_path(self._home, self._wanted.owner))
        with _mutex(self._home):
            _require_free(self._home, self._wanted)
            self._lease = leases.take(lease_path(self._home, self._wanted.owner))
            _write(self._home, self._wanted, "run")
        return self._lease

    def __exit__(self, *exception: object) -> None:
        with _mutex(self._home):
            self._lease.release()
            files.remove(_path(self._home, self._wanted.owner))


def wanted(owner: str, domains: list[str], shared: Iterable[str] = (), group: str = "") -> Holder:
    return Holder(owner=owner, domains=domains, shared=list(shared), group=group)


def resolve_domains(typed: Iterable[str]) -> list[str]:
    domains = []
    for text in typed:
        try:
            text = checked_text(text, verbatim=True)
        except Invalid as error:
            raise Invalid(f"domain: {error}") from None
        # As one label, `api,docs` would silently guard neither.
        for each in [text] if paths.looks_like_path(text) else map(str.strip, text.split(",")):
            if not each:
                raise Invalid("a domain is empty; give a label such as app/api, or a path that starts with / or .")
            domains.append(paths.real(each) if paths.looks_like_path(each) else paths.tidy(each))
    return list(dict.fromkeys(domains))


def domains_of(folder: str) -> list[str]:
    return [folder, *filter(None, [os.path.basename(folder)])]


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
    return _read(home, _name_of(home, owner))


def required(home: Home, owner: str) -> Holder:
    if holder := find(home, owner):
        return holder
    raise NotFound(f"{quote(owner)} holds no lock; `assist lock list` shows who does")


def lease_path(home: Home, owner: str) -> str:
    return _file(home, _name_of(home, owner), "lease")


def checked_owner(owner: str) -> str:
    if not owner or checked_text(owner) != owner or len(lock_names.literal(owner).encode()) > 240:
        raise Invalid(f"{quote(owner)} is no owner; give a short name on one line")
    return owner


def _upwards(domain: str) -> list[str]:
    """The domain and all that lies above it."""
    parts = paths.comparable(domain).rstrip("/").split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]


def _require_free(home: Home, wanted: Holder) -> None:
    held = Held(home)
    # On a disk that ignores case, a name of 0.1.0 in other letters is the same file.
    if holder := held.in_the_way(wanted) or find(home, wanted.owner):
        raise Busy(str(holder))
    for name in _names(home):
        if name not in held.by_name:
            files.remove(_file(home, name, "lease"))
            files.remove(_file(home, name))


def _read(home: Home, name: str) -> Holder | None:
    try:
        holder = stored.load(_file(home, name), Holder, "it may cover any domain")
    except (Invalid, OSError) as error:
        fix = shell_words("assist", "lock", "break", lock_names.owner_in(name))
        raise Unreadable(f"a lock cannot be read: {describe(error)}; if it is dead, `{fix}`") from None
    if not holder or (holder.kind == "run" and not leases.is_held(_file(home, name, "lease"))):
        return None
    if lock_names.of(holder.owner) != name:
        holder.owner = fold(lock_names.owner_in(name))
    return holder


def _write(home: Home, holder: Holder, kind: str) -> None:
    holder.is_a_persons = not home.unattended
    holder.kind, holder.since = kind, whole_second(home.clock())
    stored.save(_path(home, holder.owner), holder)


def _names(home: Home) -> list[str]:
    return files.stems_in(home.path("locks"), ".json")


def _name_of(home: Home, owner: str) -> str:
    """A claim that 0.1.0 stored keeps its name until it is released."""
    old, new = lock_names.literal(owner), lock_names.of(owner)
    return old if old != new and paths.is_taken(_file(home, old)) and old in _names(home) else new


def _path(home: Home, owner: str) -> str:
    return _file(home, _name_of(home, owner))


def _file(home: Home, name: str, ending: str = "json") -> str:
    return home.path(f"locks/{name}.{ending}")


def _mutex(home: Home) -> Mutex:
    return Mutex(home.path("var/domains.lock"))
