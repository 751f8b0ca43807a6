"""Wall times on Windows, whose C library knows only the years 1970 to 3000, and misreads a zone's name in TZ."""

from __future__ import annotations

import os
import re
import sys
import time
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_CYCLE = timedelta(days=146_097)  # 400 years, after which dates and weekdays repeat
_SAFE_FROM = datetime(1970, 1, 5, tzinfo=timezone.utc)  # `datetime` also looks at the days around a time


def wall_of(seconds: int, zone: tzinfo | None) -> datetime:
    moment = _EPOCH + timedelta(seconds=seconds)
    if zone := zone or _named_in_tz():
        return moment.astimezone(zone)
    shift = _shift(moment)
    return datetime.fromtimestamp(seconds - shift.total_seconds()) + shift


def seconds_of(wall: datetime) -> float:
    if zone := _named_in_tz():
        return wall.replace(tzinfo=zone).timestamp()
    shift = _shift(wall.replace(tzinfo=timezone.utc))
    return (wall - shift).replace(fold=wall.fold).timestamp() + shift.total_seconds()


def local_setting() -> str:
    """Changes when the machine is given another zone."""
    return f"{os.environ.get('TZ')} {time.tzname} {time.timezone} {time.altzone}"


def is_rule(setting: str) -> bool:
    """Only a fixed offset: to any summer time the C library would give the dates of the United States."""
    return bool(re.fullmatch(r"[A-Za-z]{3}[+-]?[0-9]{1,2}(:[0-9]{2})?", setting))


@cache
def find_database() -> None:
    """Adds the folders where pip puts `tzdata`, since `assist` runs without site-packages."""
    import site
    import zoneinfo

    environment = os.path.dirname(os.path.dirname(sys.executable))
    folders = [site.getusersitepackages(), *site.getsitepackages([sys.prefix, environment])]
    zoneinfo.reset_tzpath([*zoneinfo.TZPATH, *(os.path.abspath(f"{each}/tzdata/zoneinfo") for each in folders)])


def _shift(moment: datetime) -> timedelta:
    return (moment - _SAFE_FROM) // _CYCLE * _CYCLE


@cache
def _named_in_tz() -> tzinfo | None:
    name = os.environ.get("TZ", "").lstrip(":")
    if not name or is_rule(name):
        return None
    if name.upper() in ("UTC", "ETC/UTC"):
        return timezone.utc
    import zoneinfo

    find_database()
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return timezone.utc  # as on POSIX; whatever depends on local time reports such a TZ
