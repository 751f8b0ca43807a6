"""Time zones by name. The empty name is local time."""

from __future__ import annotations

import os
import time
from datetime import timezone, tzinfo

from assist.errors import Invalid
from assist.system import machine
from assist.system.machine import HOW_TO_GET_ZONES, LOCAL_ZONE_FILE
from assist.text import quote

# Every zone that this process has used: what is derived from one is only as fresh as its rules.
loaded: dict[str, tzinfo | None] = {}
_spellings: dict[str, str] = {}


def load(name: str) -> tzinfo | None:
    """The zone, or None for local time, which `datetime` follows when it is given no zone."""
    if name not in loaded:
        if not name:
            local_name()  # the C library would take a TZ that it cannot load for UTC
        loaded[name] = _named(name) if name else None
    return loaded[name]


def local_name() -> str:
    """The name of the local zone, or "" if it has only rules."""
    setting = os.environ.get("TZ", LOCAL_ZONE_FILE).lstrip(":") or "UTC"
    if setting.startswith("/"):
        return machine.zone_in(setting)
    try:
        zone = _named(setting)
        if zone is timezone.utc or str(zone) == setting:
            return str(zone)
    except Invalid:
        if machine.is_rule(setting):
            return ""
    advice = f"unset it, or set it to a name like Asia/Taipei; if it is such a name, {HOW_TO_GET_ZONES}"
    raise Invalid(f"TZ={quote(setting)} cannot be loaded; {advice}")


def local_warnings() -> list[str]:
    """The C library takes a TZ that it cannot load for UTC, so any other zone needs no look."""
    try:
        if not (time.timezone or time.daylight):
            local_name()
    except Invalid as error:
        return [f"times are shown in UTC, since {error}"]
    return []


def rule_files(name: str) -> list[str]:
    """The files that the rules of a loaded zone may come from."""
    if not name:
        return [LOCAL_ZONE_FILE]
    if loaded[name] is timezone.utc:
        return []
    import zoneinfo

    return [f"{folder}/{loaded[name]}" for folder in zoneinfo.TZPATH]


def _named(name: str) -> tzinfo:
    if name.upper() in ("UTC", "ETC/UTC"):
        return timezone.utc  # needs no tzdata
    import zoneinfo

    machine.find_zone_database()
    try:
        return zoneinfo.ZoneInfo.no_cache(name.replace("\\", "/"))  # Windows would load it under a name of its own
    except (KeyError, ValueError, OSError):
        if not _spellings:
            _spellings.update((known.lower(), known) for known in zoneinfo.available_timezones())
    if _spellings.get(name.lower(), name) != name:
        return _named(_spellings[name.lower()])
    raise Invalid(f"the zone {quote(name)} cannot be loaded; use a name like Asia/Taipei, or {HOW_TO_GET_ZONES}")
