from bisect import bisect_right
from datetime import datetime, timedelta, timezone
from itertools import islice
from random import Random
from zoneinfo import ZoneInfo

import pytest

from assist.errors import Invalid
from assist.timing.cron import Cron
from assist.timing.instants import DAY, END_OF_TIME, HOUR, MINUTE, SECOND, from_text, to_text, to_wall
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


def runs(expression, after, zone, limit):
    cron = Cron(expression)
    return following(lambda instant: cron.slots_after(instant, zone), after, limit)


def problems(expression):
    with pytest.raises(Invalid) as refusal:
        Cron(expression)
    return refusal.value.args


@pytest.mark.parametrize("row", shared_rows("cron.tsv"))
def test_shared_case(row):
    if row["expected"] == "invalid":
        assert problems(row["expr"])
    else:
        found = runs(row["expr"], from_text(row["after"]), ZoneInfo(row["tz"]), 5)
        assert commas(map(to_text, found)) == row["expected"]


@pytest.mark.parametrize(
    ("expression", "zone", "after", "expected"),
    [
        ("0 9 * * MON-FRI", "Asia/Taipei", "2027-01-01T01:00", "2027-01-04T01:00 2027-01-05T01:00"),
        (" @Weekly ", "UTC", "2027-01-01", "2027-01-03 2027-01-10"),
        ("0\t0  * * sat-sun", "UTC", "2027-01-01", "2027-01-02 2027-01-03 2027-01-09"),
        ("0 0 * * sun-sun", "UTC", "2027-01-01", "2027-01-03 2027-01-10"),
        ("0 0 l 2 *", "UTC", "2099-01-01", "2099-02-28 2100-02-28"),
        ("0 0 * * friL,mon#2", "UTC", "2027-01-01", "2027-01-11 2027-01-29"),
        ("* * * * *", "UTC", "2027-01-01T00:00:59.999999", "2027-01-01T00:01"),
        ("* * * * *", "UTC", "2027-01-01T00:00:00.000001", "2027-01-01T00:01"),
        # Either day field is enough, unless one starts with a star.
        ("0 0 30 2 MON", "UTC", "2027-01-01", "2027-02-01 2027-02-08"),
        ("0 0 */10 * MON", "UTC", "2027-01-01", "2027-01-11 2027-02-01"),
        ("0 0 * 2 1#5", "UTC", "2045-01-01", "2072-02-29 2112-02-29"),
        # Gaps and repeats, for fixed jobs and then for wildcard ones.
        ("10,40 2 * * *", "Europe/Paris", "2025-03-30", "2025-03-30T01:00 2025-03-31T00:10"),
        ("40 2 * * *", "Europe/Paris", "2025-10-26", "2025-10-26T00:40 2025-10-27T01:40"),
        ("0 9 * * *", "Pacific/Apia", "2011-12-30", "2011-12-30T10:00 2011-12-30T19:00"),
        ("*/60 2 * * *", "Europe/Paris", "2025-03-30", "2025-03-31T00:00"),
        ("*/60 2 * * *", "Europe/Paris", "2025-10-25T23:00", "2025-10-26T00:00 2025-10-26T01:00"),
    ],
)
def test_runs(expression, zone, after, expected):
    instants = [utc(text) for text in expected.split()]
    assert runs(expression, utc(after), ZoneInfo(zone), len(instants)) == instants


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("", "needs 5 fields and has 0"),
        ("0 0 9 * * *", "needs 5 fields and has 6"),
        ("@reboot", "'@reboot' is not supported: use one of @hourly"),
        ("60 * * * *", "minute '60' is not valid: use * or numbers from 0 to 59"),
        ("５ * * * *", "minute '５'"),
        ("+5 * * * *", "minute '+5'"),
        ("1, * * * *", "minute '1,' has a stray comma"),
        ("*/0 * * * *", "step after /"),
        ("7/20 * * * *", "write 7-59/20"),
        ("0 21-3 * * *", "21-23,0-3"),
        ("0 0 ? * *", "day of month '?' is not valid: use *"),
        ("0 0 15W * *", "day of month '15W'"),
        ("0 0 * 13 *", "JAN to DEC"),
        ("0 0 * * SAT-MON", "6-7,0-1"),
        ("0 0 * * L", "weekday 'L'"),
        ("0 0 * * 1#6", "after # must be from 1 to 5"),
        ("0 0 30,31 feb *", "day of month '30,31' never comes in month 'feb'"),
        ("0 0 */31 * 1#2", "on weekday '1#2'"),
        ("0 0 */20 1 5L", "never comes"),
        ("0 0 */31,L * 1#3", "never comes"),
    ],
)
def test_refusal_names_the_fault(expression, words):
    (problem,) = problems(expression)
    assert words in problem


def test_all_problems_come_together():
    assert len(problems("60,61 24 0 13 8")) == 6
    assert len(problems("60 0 30 2 *")) == 2


def test_a_job_that_only_meets_gaps_never_runs():
    assert runs("*/30 2 * 3 0#2", utc("2026-01-01"), ZoneInfo("America/New_York"), 1) == []


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_runs_stop_at_the_end_of_time(zone):
    last_hours = [END_OF_TIME - 2 * HOUR, END_OF_TIME - HOUR]
    assert runs("@hourly", END_OF_TIME - 3 * HOUR, ZoneInfo(zone), 5) == last_hours
    assert runs("@hourly", 2 * END_OF_TIME, ZoneInfo(zone), 1) == []


def daemon_runs(clock, matches, is_wildcard):
    """What a daemon does that wakes each minute, looks at the clock and remembers how far it has got."""
    reached = clock[0][1]
    for instant, wall in clock[1:]:
        owed = [wall] if is_wildcard else []
        while reached < wall and not is_wildcard:
            owed.append(reached := reached + timedelta(minutes=1))
        if any(map(matches, owed)):
            yield instant


@pytest.mark.slow
@pytest.mark.parametrize(("name", "day"), CLOCK_CHANGES)
def test_agrees_with_a_daemon_across_a_clock_change(name, day):
    random = Random(name + day)
    zone, change = clock_change(name, day)
    clock = [(instant, to_wall(instant, zone)) for instant in range(change - DAY, change + 2 * DAY, MINUTE)]
    hours_nearby = {(to_wall(change - 1, zone).hour + step) % 24 for step in range(-1, 3)}
    for _ in range(12):
        step = random.choice([7, 15, 30])
        minutes, hours = some(random, range(0, 60, 5)), some(random, hours_nearby)
        minute, minutes = random.choice([(f"*/{step}", range(0, 60, step)), *[(commas(minutes), minutes)] * 2])
        hour, hours = random.choice([("*", range(24)), *[(commas(hours), hours)] * 3])
        expression = f"{minute} {hour} * * *"
        times = {(h, m) for h in hours for m in minutes}
        expected = list(
            daemon_runs(clock, lambda wall, times=times: (wall.hour, wall.minute) in times, "*" in minute + hour)
        )
        assert runs(expression, change - DAY, zone, len(expected)) == expected, expression

        cron = Cron(expression)
        afters = [change - 1, change, *(change + random.randrange(-2 * HOUR, 2 * HOUR) for _ in range(10))]
        wanted = [expected[bisect_right(expected, after)] for after in afters]
        assert [next(cron.slots_after(after, zone)) for after in afters] == wanted, expression
        with local_zone(name):
            assert [next(cron.slots_after(after, None)) for after in afters] == wanted, expression


def random_field(random, low, high, *specials):
    first = random.randint(low, high - 1)
    span, step = f"{first}-{random.randint(first + 1, high)}", random.randint(1, high)
    listed = commas(some(random, range(low, high + 1)))
    return random.choice(["*", "*", f"*/{step}", span, f"{span}/{step}", listed, *specials])


def random_expression(random):
    weekday = random.randint(0, 7)
    fields = [(0, 59), (0, 23), (1, 28, "L", "29-31"), (1, 12), (0, 7, f"{weekday}L", f"{weekday}#3")]
    return " ".join(random_field(random, *field) for field in fields)


def test_agrees_with_cronsim_where_the_clock_is_steady():
    cronsim = pytest.importorskip("cronsim")
    random = Random(1)
    for _ in range(600):
        expression = random_expression(random)
        zone = random.choice([timezone.utc, ZoneInfo("Asia/Kathmandu")])
        seconds = random.randrange(10**9, 5 * 10**9)
        theirs = islice(cronsim.CronSim(expression, datetime.fromtimestamp(seconds, zone)), 4)
        expected = [int(run.timestamp()) * SECOND for run in theirs]
        if expected:
            assert runs(expression, seconds * SECOND, zone, len(expected)) == expected, expression
        else:
            assert "never comes" in problems(expression)[0]


def test_any_text_gives_runs_or_a_refusal():
    random = Random(2)
    accepted = 0
    for _ in range(3000):
        expression = mangled(random, random_expression(random))
        try:
            found = runs(expression, utc("2026-03-08"), timezone.utc, 2)
        except Invalid as refusal:
            assert refusal.args
            assert all(problem.startswith("cron ") and problem.isprintable() for problem in refusal.args)
        else:
            assert len(found) == 2, expression
            accepted += 1
    assert accepted > 300
