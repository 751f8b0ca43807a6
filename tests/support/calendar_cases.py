"""What the cron and RRULE tests share: case tables, clock changes and mangled input."""

import ctypes
import os
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from unittest import mock
from zoneinfo import ZoneInfo

import pytest

from assist.timing.instants import DAY, HOUR, MINUTE, from_text, to_text, to_wall

CASES = Path(__file__).resolve().parents[3] / "shared" / "cases"

# A zone, and a UTC date on which its clock changes.
CLOCK_CHANGES = [
    ("America/New_York", "2026-03-08"),
    ("America/New_York", "2026-11-01"),
    ("Europe/Dublin", "2027-03-28"),  # Winter is its "daylight saving".
    ("Australia/Lord_Howe", "2026-10-03"),  # By half an hour.
    ("Australia/Lord_Howe", "2026-04-04"),
    ("Antarctica/Troll", "2026-03-29"),  # By two hours.
    ("Antarctica/Troll", "2026-10-25"),
    ("America/Santiago", "2022-09-11"),  # Skips midnight.
    ("America/Santiago", "2022-04-03"),
    ("America/Havana", "2022-11-06"),  # Repeats midnight.
    ("America/St_Johns", "2006-10-29"),  # From 00:01 back to the day before.
    ("America/Toronto", "1919-03-31"),  # From 23:30 to 00:30.
    ("Asia/Pyongyang", "2018-05-04"),  # Skips the end of a day.
    ("Asia/Kathmandu", "1985-12-31"),  # By a quarter of an hour, into a new year.
    ("Pacific/Apia", "2011-12-30"),  # Skips a whole day.
    ("Pacific/Kwajalein", "1969-09-30"),  # Repeats 23 hours.
]


def shared_rows(name):
    if not CASES.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason=f"{CASES} is absent"))]
    header, *rows = (line.split("\t") for line in (CASES / name).read_text("utf-8").splitlines())
    return [pytest.param(dict(zip(header, row)), id=f"{row[0]} {row[1]}") for row in rows]


def utc(text):
    """The instant of a UTC date or time, written with as few digits as it needs."""
    return from_text(datetime.fromisoformat(text).isoformat() + "Z")


def following(slots_after, after, limit):
    """Up to `limit` slots. They must be the same when each is asked for anew, and each later than the one before."""
    slots, in_one_go = [], list(islice(slots_after(after), limit))
    while len(slots) < limit and (slot := next(slots_after(after), None)) is not None:
        assert slot > after, to_text(after)
        slots.append(after := slot)
    assert in_one_go == slots
    return slots


def clock_change(name, day):
    """The zone, and the first instant that has its new offset."""
    zone, midnight = ZoneInfo(name), utc(day)

    def offset(instant):
        return to_wall(instant, zone) - to_wall(instant, ZoneInfo("UTC"))

    minutes = range(midnight, midnight + DAY, MINUTE)
    return zone, next(minute for minute in minutes if offset(minute) != offset(midnight - HOUR))


def tzset():
    ctypes.CDLL(None).tzset()  # some builds of Python have no `time.tzset`


@contextmanager
def local_zone(name):
    try:
        with mock.patch.dict(os.environ, TZ=name):
            tzset()
            yield
    finally:
        tzset()


def some(random, values, most=3):
    values = list(values)
    return sorted(random.sample(values, random.randint(1, min(most, len(values)))))


def commas(values):
    return ",".join(map(str, values))


def mangled(random, text):
    if random.random() < 0.2:  # Often still valid, so that odd values get evaluated too.
        digit = random.choice("0123456789")
        return text.replace(digit, str(random.randrange(10 ** random.choice([1, 1, 2, 6]))), 1)
    junk = [*"*/-,#;=:+@_ LTZ0179\t\n\0²٣５ß\udc80", "", "9" * 12, "9" * 5000, "-1", "MO", "SUN", text]
    for _ in range(random.randint(1, 3)):
        at = random.randint(0, len(text))
        text = text[:at] + random.choice(junk) + text[at + random.randint(0, 2) :]
    return text
