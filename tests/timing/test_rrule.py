from bisect import bisect_right
from datetime import datetime, timedelta, timezone, tzinfo
from itertools import islice
from random import Random
from zoneinfo import ZoneInfo

import pytest

from assist.errors import Invalid
from assist.timing.instants import DAY, END_OF_TIME, HOUR, MINUTE, from_wall, to_text, to_wall
from assist.timing.rrule import RRule
from support.calendar_cases import (
    CLOCK_CHANGES,
    clock_change,
    commas,
    following,
    local_zone,
    mangled,
    shared_rows,
    some,
    utc,
)

UTC = timezone.utc
NEW_YORK = ZoneInfo("America/New_York")
WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]


def slots(text, start, zone, limit, after=None):
    rule = RRule(text)
    after = start - 400 * DAY if after is None else after
    return following(lambda instant: rule.slots_after(instant, start, zone), after, limit)


def problems(text):
    with pytest.raises(Invalid) as refusal:
        RRule(text)
    return refusal.value.args


@pytest.mark.parametrize("row", shared_rows("rrule.tsv"))
def test_shared_case(row):
    zone = ZoneInfo(row["tz"])
    start = from_wall(datetime.fromisoformat(row["start"]), zone)
    assert commas(map(to_text, slots(row["rule"], start, zone, 8))) == row["expected"]


@pytest.mark.parametrize(
    ("rule", "start", "expected"),
    [
        (" rrule: freq = weekly ; byday = mo , fr ; count=2; ", "2027-01-01", "2027-01-01 2027-01-04"),
        ("FREQ=WEEKLY;BYDAY=TU;COUNT=2", "2027-01-01", "2027-01-05 2027-01-12"),
        ("FREQ=DAILY;COUNT=1", "2027-01-01T09:00:07.250", "2027-01-01T09:00:07.250"),
        ("FREQ=DAILY;BYSECOND=0;COUNT=1", "2027-01-01T09:00", "2027-01-01T09:00"),
        ("FREQ=DAILY;BYSECOND=0;COUNT=1", "2027-01-01T09:00:07.250", "2027-01-02T09:00"),
        ("FREQ=MINUTELY;INTERVAL=5;BYSECOND=0;COUNT=1", "2027-01-01T09:00:07", "2027-01-01T09:05"),
        ("FREQ=MONTHLY;BYDAY=SU,-1MO;COUNT=3", "2027-01-20", "2027-01-24 2027-01-25 2027-01-31"),
        ("FREQ=YEARLY;COUNT=2", "2096-02-29", "2096-02-29 2104-02-29"),
        ("FREQ=YEARLY;BYDAY=53FR;COUNT=2", "2027-01-01", "2027-12-31 2032-12-31"),
        (
            "FREQ=HOURLY;BYMINUTE=5,10,15;BYSETPOS=-2;COUNT=2",
            "2027-01-01",
            "2027-01-01T00:10 2027-01-01T01:10",
        ),
        # Positions count in the whole week, even before the start or across New Year.
        ("FREQ=WEEKLY;BYDAY=MO,FR,SA;BYSETPOS=2;COUNT=2", "2027-01-01", "2027-01-01 2027-01-08"),
        ("FREQ=DAILY;UNTIL=20261231", "2027-01-01", ""),
        ("FREQ=DAILY;UNTIL=00010101", "2027-01-01", ""),
        ("FREQ=YEARLY;INTERVAL=5000;UNTIL=99991231T235959", "2027-01-01", "2027-01-01 7027-01-01"),
        # Rare, but not impossible.
        ("FREQ=YEARLY;INTERVAL=3;BYMONTH=2;BYMONTHDAY=29;BYDAY=MO;COUNT=1", "2026-01-01", "2044-02-29"),
        ("FREQ=YEARLY;INTERVAL=100;BYMONTH=2;BYMONTHDAY=29;COUNT=2", "2100-01-01", "2400-02-29 2800-02-29"),
    ],
)
def test_all_slots(rule, start, expected):
    assert slots(rule, utc(start), UTC, 9) == [utc(text) for text in expected.split()]


@pytest.mark.parametrize(
    ("until", "count"),
    [
        ("20270103", 3),
        ("20270103T220000", 3),
        ("20270103T215959", 2),
        ("20270104T030000Z", 3),
        ("20270104T025959Z", 2),
    ],
)
def test_until_is_inclusive_and_local_unless_marked(until, count):
    assert len(slots(f"FREQ=DAILY;UNTIL={until}", utc("2027-01-02T03:00"), NEW_YORK, 9)) == count


@pytest.mark.parametrize(("frequency", "minutes"), [("MINUTELY", 1), ("HOURLY", 60), ("DAILY", 1440)])
def test_finds_leap_mondays_centuries_away(frequency, minutes):
    start = utc("2026-01-01")
    leap_days = (datetime(year, 3, 1) - timedelta(1) for year in range(2026, 9999))
    mondays = (from_wall(day, UTC) for day in leap_days if day.day == 29 and day.weekday() == 0)
    expected = [day for day in mondays if (day - start) % (53 * minutes * MINUTE) == 0]
    rule = f"FREQ={frequency};INTERVAL=53;BYMONTH=2;BYMONTHDAY=29;BYDAY=MO;BYHOUR=0;BYMINUTE=0"
    assert expected
    assert slots(rule, start, UTC, 99) == expected


@pytest.mark.parametrize(
    "rule",
    [
        *(f"FREQ={each};BYMONTH=2;BYMONTHDAY=30" for each in ("MINUTELY", "HOURLY", "DAILY", "YEARLY")),
        "FREQ=MINUTELY;INTERVAL=2;BYMINUTE=1",
        "FREQ=MINUTELY;INTERVAL=7;BYDAY=TU,WE;BYHOUR=0;BYMINUTE=0",
        "FREQ=MINUTELY;BYHOUR=9;BYSETPOS=2",
        "FREQ=HOURLY;INTERVAL=6;BYHOUR=9;COUNT=3",
        "FREQ=DAILY;INTERVAL=14;BYDAY=TU,WE,TH,FR,SA,SU",
        "FREQ=WEEKLY;BYDAY=MO,TU;BYSETPOS=3",
        "FREQ=MONTHLY;INTERVAL=2;BYMONTH=2",
        "FREQ=MONTHLY;BYDAY=6MO",
        "FREQ=MONTHLY;BYDAY=1MO;BYMONTHDAY=8",
        "FREQ=YEARLY;INTERVAL=4;BYMONTH=2;BYMONTHDAY=29",
        "FREQ=YEARLY;BYDAY=MO;BYSETPOS=-54",
    ],
)
def test_a_rule_that_never_fires_has_no_slot(rule):
    assert slots(rule, utc("2027-01-04"), UTC, 1) == []


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_slots_stop_at_the_end_of_time(zone):
    start = END_OF_TIME - 2 * HOUR
    assert slots("FREQ=HOURLY;COUNT=9", start, ZoneInfo(zone), 5) == [start, start + HOUR]
    assert slots("FREQ=HOURLY", start, ZoneInfo(zone), 1, after=2 * END_OF_TIME) == []


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("", "FREQ is missing"),
        ("FREQ=SECONDLY", "FREQ 'SECONDLY' is not valid: use one of MINUTELY"),
        ("FREQ=DAILY;BYSECOND=0,30", "BYSECOND '30' is not valid: use 0"),
        ("FREQ=YEARLY;BYWEEKNO=1", "'BYWEEKNO' is not supported"),
        ("FREQ=YEARLY;BYYEARDAY=1", "'BYYEARDAY' is not supported"),
        ("FREQ=DAILY;DTSTART=20270101", "give the start with --at"),
        ("FREQ=DAILY;COUNT", "'COUNT' has no value"),
        ("FREQ=DAILY;freq=DAILY", "FREQ is given more than once"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL '0' is not valid: use a number from 1 to 1000000"),
        ("FREQ=DAILY;COUNT=1000000001", "from 1 to 1000000000"),
        ("FREQ=DAILY;COUNT=٣", "COUNT '٣'"),
        ("FREQ=DAILY;COUNT=1 0", "COUNT '1 0'"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20270101", "COUNT cannot go with UNTIL"),
        ("FREQ=DAILY;UNTIL=20270230", "UNTIL '20270230'"),
        ("FREQ=DAILY;UNTIL=2027-01-01", "such as 20271231"),
        ("FREQ=DAILY;UNTIL=20270101Z", "UNTIL '20270101Z'"),
        ("FREQ=DAILY;BYHOUR=9,24", "BYHOUR '24'"),
        ("FREQ=DAILY;BYMINUTE=", "BYMINUTE ''"),
        ("FREQ=DAILY;BYMONTHDAY=0", "-31 to -1"),
        ("FREQ=DAILY;BYSETPOS=1", "BYSETPOS has nothing to choose from"),
        ("FREQ=WEEKLY;BYMONTHDAY=1", "BYMONTHDAY cannot go with FREQ=WEEKLY"),
        ("FREQ=WEEKLY;BYDAY=1MO", "BYDAY '1MO' cannot be numbered with FREQ=WEEKLY"),
        ("FREQ=WEEKLY;BYDAY=MON", "BYDAY 'MON' is not valid: use one of MO"),
        ("FREQ=MONTHLY;BYDAY=0MO", "BYDAY '0MO'"),
        ("FREQ=WEEKLY;WKST=1", "WKST '1'"),
    ],
)
def test_refusal_names_the_fault(rule, words):
    (problem,) = problems(rule)
    assert words in problem


def test_all_problems_come_together():
    assert len(problems("BYHOUR=24,25;X-NAME=1;COUNT=0;UNTIL=20270101")) == 6


def test_a_rule_that_fires_only_on_days_with_a_clock_change():
    found = slots("FREQ=YEARLY;BYMONTH=3;BYDAY=2SU;BYHOUR=1,2,3", utc("2026-01-01T05:00"), NEW_YORK, 3)
    assert found == [utc("2026-03-08T06:00"), utc("2026-03-08T07:00"), utc("2027-03-14T06:00")]


class CountingZone(tzinfo):
    lookups = 0

    def utcoffset(self, _):
        self.lookups += 1
        return timedelta()

    def dst(self, _):
        return timedelta()


@pytest.mark.parametrize("rule", ["FREQ=MINUTELY", "FREQ=MINUTELY;COUNT=9000000", "FREQ=DAILY;COUNT=2"])
def test_an_old_start_needs_no_more_zone_lookups(rule):
    now, recent, old = utc("2027-01-01"), CountingZone(), CountingZone()
    assert slots(rule, now - 5 * DAY, recent, 1, now) == slots(rule, now - 3650 * DAY, old, 1, now)
    assert old.lookups == recent.lookups


def test_a_large_count_ends_on_the_exact_slot():
    # Each year, the repeated hour is the one hour without slots.
    start, end = utc("2016-01-01"), utc("2026-01-01")
    rule = f"FREQ=MINUTELY;COUNT={(end - start) // MINUTE - 10 * 60}"
    assert slots(rule, start, NEW_YORK, 5, end - 3 * MINUTE) == [end - 2 * MINUTE, end - MINUTE]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "day"), CLOCK_CHANGES)
def test_agrees_with_brute_force_across_a_clock_change(name, day):
    random = Random(name + day)
    zone, change = clock_change(name, day)
    hours_nearby = {(to_wall(change - 1, zone).hour + step) % 24 for step in range(-1, 3)}
    for _ in range(12):
        start = change + random.choice([random.randint(-90, 90), random.randint(-2000, 0)]) * MINUTE
        first = to_wall(start, zone)
        interval, hours, minutes = random.randint(1, 50), some(random, hours_nearby), some(random, range(60))
        by_time = f"BYHOUR={commas(hours)};BYMINUTE={commas(minutes)}"
        text, step, is_filtered = random.choice(
            [
                *[(f"FREQ=MINUTELY;INTERVAL={interval}", interval, False)] * 2,
                (f"FREQ=HOURLY;INTERVAL={interval % 3 + 1}", (interval % 3 + 1) * 60, False),
                ("FREQ=DAILY", 1440, False),
                (f"FREQ=DAILY;{by_time}", 1, True),
                (f"FREQ=MONTHLY;BYDAY={commas(WEEKDAYS)};{by_time}", 1, True),
            ]
        )
        walls = (first + timedelta(minutes=elapsed) for elapsed in range(0, 6 * 1440, step))
        kept = (wall for wall in walls if not is_filtered or (wall.hour in hours and wall.minute in minutes))
        expected = sorted(slot for slot in {from_wall(wall, zone) for wall in kept} if slot >= start)

        rule = RRule(text)
        afters = [change - 1, change, *(change + random.randrange(-2 * HOUR, 3 * HOUR) for _ in range(10))]
        wanted = [expected[bisect_right(expected, after)] for after in afters]
        assert [next(rule.slots_after(after, start, zone)) for after in afters] == wanted, text
        with local_zone(name):
            assert [next(rule.slots_after(after, start, None)) for after in afters] == wanted, text

        for last in {*wanted[:4], expected[bisect_right(expected, change + DAY)]}:
            counted = f"{text};COUNT={expected.index(last) + 1}"
            assert slots(counted, start, zone, 2, after=last - 1) == [last], counted


def random_rule(random):
    """A rule that fires often enough for dateutil to find its slots quickly."""
    frequency = random.choice(["MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"])
    is_long = frequency in ("MONTHLY", "YEARLY")
    # dateutil wrongly needs both to match when plain and numbered weekdays are mixed.
    nth = random.choice(["", "", "1", "+3", "-2"]) if is_long else ""
    filters = {
        "BYMONTH": commas(some(random, range(1, 13), 8)),
        "BYHOUR": commas(some(random, range(24))),
        "BYMINUTE": commas(some(random, range(60))),
        "BYSECOND": "0",
        "BYDAY": commas(nth + weekday for weekday in some(random, WEEKDAYS)),
    }
    if frequency != "WEEKLY" and not nth:
        filters["BYMONTHDAY"] = commas(some(random, [*range(-31, 0), *range(1, 32)], 9))
    parts = {name: filters[name] for name in some(random, filters) if random.random() < 0.8}
    if parts and random.random() < 0.3:
        parts["BYSETPOS"] = commas([random.choice([1, -1]), *some(random, [2, -2, 3, 7])])
    intervals = {"MINUTELY": [97, 1441], "HOURLY": [5, 11, 25]}.get(frequency, [1, 1, 5, 11])
    parts.update(FREQ=frequency, INTERVAL=random.choice(intervals), WKST=random.choice(WEEKDAYS))
    return ";".join(f"{name}={value}" for name, value in parts.items())


@pytest.mark.slow
def test_agrees_with_dateutil_where_the_clock_is_steady():
    dateutil = pytest.importorskip("dateutil.rrule")
    random = Random(1)
    for _ in range(250):
        text = random_rule(random)
        first = datetime(2020, 1, 1) + timedelta(seconds=random.randrange(10**8))
        if "WEEKLY" in text and "BYSETPOS" in text:
            # dateutil counts the first week's positions from the start, so begin with the week.
            first -= timedelta((first.weekday() - WEEKDAYS.index(text[-2:])) % 7)
        expected = [from_wall(wall, UTC) for wall in islice(dateutil.rrulestr(text, dtstart=first), 8)]
        start = from_wall(first, UTC)
        assert slots(f"{text};COUNT=8", start, UTC, 9) == expected, (text, first)
        for slot in expected[-1:]:
            assert slots(text, start, UTC, 1, after=slot - 1) == [slot], (text, first)


def test_any_text_gives_later_slots_or_a_refusal():
    random = Random(2)
    start, accepted = utc("2026-03-08"), 0
    for _ in range(3000):
        ending = random.choice(["", ";COUNT=12", ";UNTIL=20300101", ";UNTIL=20300101T090000Z"])
        text = mangled(random, random_rule(random) + ending)
        try:
            found = slots(text, start, NEW_YORK, 3)
        except Invalid as refusal:
            assert refusal.args
            assert all(problem.startswith("rrule ") and problem.isprintable() for problem in refusal.args)
        else:
            assert all(slot >= start for slot in found), text
            accepted += 1
    assert accepted > 300
