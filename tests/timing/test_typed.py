import random
from datetime import timedelta

import pytest

from assist.errors import Invalid
from assist.timing import recurrence, zones
from assist.timing.instants import DAY, HOUR, from_text, from_wall, to_text, to_wall
from assist.timing.spellings import read_instant

NOW = from_text("2027-01-04T02:00:00Z")  # Monday 10:00 in Taipei


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (
            "2027-01-05T01:00:00Z",
            "2027-01-05T01:00:00Z | 2027-01-05t01:00z | 2027-01-05 09:00 | 2027-01-05T09:00:00+08:00 | 2027/1/5 9:00"
            " | 2027-01-04 20:00 -0500 | 2027.1.5 9am | 20270105T010000Z | 2027-01-05 01:00 UTC | 2027-01-05T09"
            " | 9:00 | tomorrow 9:00 | Tomorrow at 9 AM | tue 9:00 | 明天 9:00 | 明天上午9點 | 週二 9:00 | ９：００"
            " | ２０２７／１／５　９：００ | 2027年1月5日 9:00 | 5 Jan 2027 9:00 | Tue, 05 Jan 2027 01:00:00 GMT"
            " | January 5, 2027, 9:00 am | +23h",
        ),
        ("2027-01-04T02:00:00Z", "now | NOW | 10:00 | today 10:00"),
        ("2027-01-04T03:30:00Z", "+90m | +1h30m | in 90 minutes | 11:30 | 11点半"),
        ("2027-01-08T09:00:00Z", "fri 17:00 | Friday 5pm | 週五 17:00 | 星期五下午5點"),
        ("2027-01-11T01:00:00Z", "mon 9:00"),
        ("2027-01-04T16:00:00Z", "2027-01-05 | tomorrow | 12am"),
        ("2027-01-05T01:00:00.500000Z", "2027-01-05T01:00:00.5Z | 2027-01-05T01:00:00,500000123+00"),
    ],
)
def test_times_as_people_type_them(expected, spellings):
    for text in spellings.split(" | "):
        assert to_text(read_instant(text, NOW, "Asia/Taipei")) == expected, text


@pytest.mark.parametrize(
    "text",
    [
        *["", "9", "900", "+", "+30", "soon", "25:00", "13pm", "next fri", "01/05/2027", "1/5", "05.01.27 9:00"],
        *[
            "2027-02-30",
            "2027-01-055",
            "2027-01-05 14:00-15:00",
            "9:00-10:00",
            "1969-12-31",
            "9999-12-31",
            "2027-01-05 9:00 CST",
            "2027-01-05T09:00+25:00",
        ],
    ],
)
def test_what_is_no_time_is_refused(text):
    with pytest.raises(Invalid):
        read_instant(text, NOW, "UTC")


def test_a_date_alone_ends_its_day_for_a_deadline():
    assert to_text(read_instant("today", NOW, "Asia/Taipei", end_of_day=True)) == "2027-01-04T15:59:59Z"


def test_intervals_agree_with_counting_from_the_start():
    rng = random.Random(5)
    for _ in range(400):
        name = rng.choice(["America/New_York", "Australia/Lord_Howe", "America/Santiago", "Pacific/Apia"])
        zone, days = zones.load(name), rng.choice([1, 2, 7])
        start = from_text("2011-09-01T00:00:00Z") + rng.randrange(48) * HOUR // 2
        after = start + rng.randrange(-48, 48 * 300) * HOUR // 2
        slots = (from_wall(to_wall(start, zone) + timedelta(days * n), zone) for n in range(400))
        assert next(recurrence.slots_after(f"every:{days}d", start, name, after)) == next(s for s in slots if s > after)
        elapsed = next(recurrence.slots_after("every:24h", start, name, after))
        assert (elapsed - start) % DAY == 0
        assert after < elapsed <= max(after + DAY, start)
