import re
import time
from datetime import datetime, timedelta
from random import Random

import pytest

from assist.errors import Invalid
from assist.timing import typed, zones
from assist.timing.instants import END_OF_TIME, from_wall, to_wall
from support.calendar_cases import CASES, mangled

ZONE = "Asia/Taipei"
WEDNESDAY = "2027-03-10 14:00"


def instant(wall, zone=ZONE):
    return from_wall(datetime.fromisoformat(wall), zones.load(zone))


def parse(text, now=WEDNESDAY, end_of_day=False):
    return typed.parse(text, now and instant(now), ZONE, end_of_day)


def refusal(text, now=WEDNESDAY):
    with pytest.raises(Invalid) as refused:
        parse(text, now)
    return str(refused.value)


def offered(text, now=WEDNESDAY):
    """The readings in a refusal, pasted back."""
    return [parse(each, None) for each in re.split(", | or ", refusal(text, now).partition("ambiguous; write ")[2])]


def table(text):
    rows = (line.strip().split(" = ") for line in text.strip().splitlines())
    return [(spelling, expected) for expected, spellings in rows for spelling in spellings.split(" | ")]


@pytest.mark.skipif(not CASES.is_dir(), reason=f"{CASES} is absent")
def test_shared_cases():
    lines = (CASES / "times.tsv").read_text("utf-8").splitlines()
    _, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    assert rows
    for text, expected in rows:
        if expected == "invalid":
            assert len(offered(text, "2027-01-06 10:00")) == 2, text
        else:
            assert parse(text, "2027-01-06 10:00") == instant(expected), text


ACCEPTED = table("""
    2027-03-10 14:15 = 一刻钟后 | in a quarter of an hour | 十五分鐘以後 | in fifteen minutes | now + 15m
    2027-03-10 14:30 = in half an hour | 半小时后 | 半個鐘頭後 | 30 mins from now | 过三十分钟
    2027-03-10 15:30 = 一个半小时后 | in an hour and a half | in 1.5 hours | 1小时30分钟后 | in 1 hour and 30 minutes
    2027-03-10 16:00 = 一百二十分钟后 | 2 hours later | this afternoon at 4 | 下午四点整
    2027-03-10 21:30 = tonight 9:30 | 9.30pm | half past nine this evening | 今晚九点半 | 930pm
    2027-03-11 00:00 = midnight | midnight tonight | 今晚12点 | today 24:00 | 今天半夜十二点 | tonight 12am
    2027-03-11 01:00 = tonight 1am | at 1 at night | 今晚1点 | 半夜一点 | 今晚凌晨1点 | 明天凌晨一點
    2027-03-11 12:00 = noon | 12 noon tomorrow | 明天下午12点 | 明天中午 | tomorrow thursday 12pm
    2027-03-11 13:00 = 明天中午1点 | 1pm tomorrow | tomorrow at 13 | tomorrow at 1 in the afternoon
    2027-03-12 00:00 = this fri | 本周五 | 这个星期五 | 周5 | day after tomorrow | 明晚12点 | tomorrow night at midnight
    2027-03-12 09:00 = in 2 days at 9am | 两天后上午九点 | the 12th at 9am | fri 10:00 JST | 北京时间后天9点
    2027-03-13 18:45 = 大后天傍晚六点三刻 | 大 後 天 傍 晚 ６ 點 ４５ 分
    2027-03-14 00:00 = end of week | end of this week | 周日 | 禮拜天
    2027-03-16 00:00 = next tue | tuesday next week | 下个礼拜二 | Tue Mar 16 | 3/16 | 16th of March | 3月16日(周二)
    2027-03-19 03:15 = 下周五三点一刻 | 下週五 3:15
    2027-03-24 00:00 = 下下周三 | 二十四号 | 廿四號
    2027-03-10 00:00 = Mar 10 | 10th | this wed
    2027-03-08 00:00 = 这周一 | 前天
    2027-04-09 00:00 = 9th | 下个月9号 | 9th of next month
    2027-04-30 00:00 = end of next month | 下個月底 | 4月底 | end of april
    2027-09-10 14:00 = 半年后 | in 6 months | +6mo | in half a year
    2027-12-31 00:00 = end of the year | 年底 | 今年年底
    2028-02-29 00:00 = Feb 29 | 明年2月底
    2028-03-10 14:00 = in a year | 一年後 | +1y
""")
FIXED = table("""
    2027-01-05 09:00 = @1799110800 | Tue Jan  5 01:00:00 UTC 2027 | 2027-01-04 8pm america/new_york
    2027-01-05 09:00 = 2027-01-04 5pm PST | 9am 2027-01-05 | 2027-01-05 9+08:00 | 2027-01-05 1amz | due 5 jan 2027 9:00
    2027-12-31 00:00 = 31/12/2027 | 二〇二七年十二月三十一日 | 2027年底
    2027-01-06 03:00 = 2027-01-05 09:00 -10 | 2027-01-06T上午3点
    2027-01-05 00:30 = 2027/1/5 上午 12:30:00 | 2027-01-05 上午0点30 | 2027-01-04 晚上12点半
    2027-01-05 17:00 = 2027-01-05 晚上5点 | 2027-01-05 01:00 -08 | 2027-01-05T01:00-08:00 | 2027-01-05 1am -08:00
""")


@pytest.mark.parametrize(("text", "expected"), ACCEPTED)
def test_what_moves_with_the_clock(text, expected):
    assert parse(text) == instant(expected)
    assert "move with the clock" in refusal(text, None)


@pytest.mark.parametrize(("text", "expected"), FIXED)
def test_what_a_file_may_hold(text, expected):
    assert parse(text, None) == parse(text) == instant(expected)


@pytest.mark.parametrize(
    ("now", "text", "expected"),
    [
        ("2027-01-31 10:00", "in 1 month", "2027-02-28 10:00"),
        ("2028-02-29 10:00", "in 1 year 1 month", "2029-03-29 10:00"),
        ("2027-02-01 10:00", "31st", "2027-03-31 00:00"),
        ("2096-03-01 10:00", "feb 29", "2104-02-29 00:00"),
        ("2027-12-20 10:00", "下个月底", "2028-01-31 00:00"),
        ("2027-03-14 10:00", "下周一", "2027-03-15 00:00"),
        ("2027-03-14 10:00", "next sunday", "2027-03-21 00:00"),
    ],
)
def test_edges_of_the_calendar(now, text, expected):
    assert parse(text, now) == instant(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    table("""
        2027-03-14, 2027-03-21 = next sunday
        2027-03-08, 2027-03-15 = this monday
        2027-03-15, 2027-03-17 = next week | 下周 | Mon Mar 17 | Mon, 17 Mar 2027
        2027-03-13, 2027-03-14 = weekend | 周末
        2027-01-05, 2027-05-01 = 01/05/2027 | 5.1.2027
        2027-03-11, 2027-03-12 = tomorrow midnight | 明天半夜12点 | 明天晚上0点
        2027-03-11 01:00, 2027-03-12 01:00 = 明晚一點 | tomorrow night 1am | 周四晚上1点
        2027-03-11 00:30, 2027-03-11 12:30 = 明早12点半
        2027-03-11 09:00, 2027-03-11 21:00 = tomorrow at 9 | 9 o'clock tomorrow
        2027-03-10 09:00, 2028-03-10 09:00 = Mar 10 9:00
        2027-07-05 00:00, 2027-07-05 01:00 = 2027-07-04 9am PST
        2027-03-20 09:00, 2027-03-21 03:00 = 2027-03-20 9:00-10:00 | 2027-03-20 9am-10
    """),
)
def test_two_readings_are_both_offered(text, expected):
    assert offered(text) == [instant(each) for each in expected.split(", ")]


@pytest.mark.parametrize(
    ("now", "text"),
    [("2027-03-10 00:10", "tonight 1am"), ("2027-03-10 00:10", "今晚12点半"), ("2027-03-14 10:00", "next fri")],
)
def test_some_forms_have_two_readings_only_at_times(now, text):
    assert len(offered(text, now)) == 2


@pytest.mark.parametrize(
    "text",
    [
        *["0:30 pm", "tonight 9am", "上午15点", "24:30", "9.30", "9-10am", "9:00-5pm", "1400-1500", "in 1:30"],
        *["tonight", "tomorrow morning", "this week", "2nd tuesday", "jan 15-16", "15 jan 28", "2027-01", "Feb 30"],
        *["两三天后", "一百二分钟后", "半个月后", "3月后", "15号后", "3 days", "in 2 hours at 9:00", "in 101 years"],
        *["today tomorrow", "9:00 10:00", "9:00 Mars/Olympus", "9:00 +08:00 JST", "UTC", "@", "@1799110800000"],
    ],
)
def test_nothing_is_guessed(text):
    refusal(text)


def test_only_a_day_without_a_clock_ends_for_a_deadline():
    assert parse("月底", end_of_day=True) == instant("2027-03-31 23:59:59")
    assert parse("tomorrow noon", end_of_day=True) == instant("2027-03-11 12:00")


def numeral(number):
    tens, units = divmod(number, 10)
    return ["", "十", "二十", "三十", "四十", "五十"][tens] + " 一二三四五六七八九"[units].strip() or "零"


def test_script_numerals_spaces_and_order_make_no_difference():
    random = Random(1)
    for _ in range(300):
        wall = datetime(2027, 3, 11) + timedelta(minutes=random.randrange(360 * 1440))
        write = random.choice([str, numeral, lambda n: "".join(chr(0xFF10 + int(digit)) for digit in str(n))])
        part, hour = ("下午", wall.hour - 12 or 12) if wall.hour >= 12 else ("上午", wall.hour)
        day = [write(wall.month), "月", write(wall.day), random.choice("日号號")]
        clock = [part, write(hour), random.choice("点點时時"), write(wall.minute), "分"]
        chinese = random.choice(["", " ", "\u3000"]).join(random.choice([day + clock, clock + day]))
        english = " ".join(random.sample([f"{wall:%a %b} {wall.day}", f"{wall:%I:%M %p}", ZONE], 3))
        assert to_wall(parse(chinese), zones.load(ZONE)) == wall, chinese
        assert parse(english) == parse(chinese), english


def test_any_text_gives_an_instant_or_a_refusal():
    random = Random(2)
    texts = [text for text, _ in ACCEPTED + FIXED]
    for _ in range(2000):
        pieces = " ".join(random.sample(texts, 2)).split()
        text = random.choice([mangled(random, random.choice(texts)), " ".join(random.sample(pieces, 2))])
        try:
            assert 0 <= parse(text, random.choice([None, WEDNESDAY, "9998-12-31 12:00"])) < END_OF_TIME
        except Invalid as refused:
            assert str(refused)


@pytest.mark.parametrize("piece", ["1", "1:", ",", "a", "a/", "十", "+1h", "at "])
def test_long_text_is_refused_quickly(piece):
    start = time.process_time()
    refusal(piece * 100_000)
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[(text, "02:30:00") for text in ("2:30", "tomorrow 2:30", "2027-03-14 2:30 America/New_York")],
        ("明天凌晨两点", "02:00:00"),
        *[(text, "") for text in ("3:30", "1:59", "mon 2:30", "2:30 -0500", "+1d", "now", "2027-11-07 1:30")],
        ("2027-03-28 2:30 Europe/Paris", ""),
    ],
)
def test_a_clock_in_a_gap(text, expected):
    zone = "America/New_York"
    assert typed.clock_in_gap(text, instant("2027-03-13 12:00", zone), zone) == expected


@pytest.mark.parametrize(
    "text",
    [
        *["9999-12-31", "9999-12-31T23:59:59Z", "31 dec 9999", "fri 9999-12-31", "end of 9999", "9999年底", "99991231"],
        *["9999-12-31 24:00", "1/2/9999", "@999999999999", "1969-12-31", "0001-01-01", "0000-01-01", "00000101"],
    ],
)
def test_a_date_too_far_away_is_refused_in_our_words(text):
    assert refusal(text).endswith("is no time: the year must be from 1970 to 9998")


@pytest.mark.parametrize("text", ["+2y", "in 24 months", "+800d", "in 2 years at 9:00", "end of next year", "feb 29"])
def test_a_length_that_ends_too_far_away_is_refused_in_our_words(text):
    assert refusal(text, "9998-12-31 12:00").endswith("is no time: the year must be from 1970 to 9998")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("2027-02-30", "that month has no such day"),
        ("20270230", "that month has no such day"),
        ("2027-13-01", "write the month from 1 to 12"),
        ("20271301", "write the month from 1 to 12"),
    ],
)
def test_a_date_that_does_not_exist_is_refused_in_our_words(text, reason):
    assert refusal(text).endswith(reason)
