"""Each parser gives a value or a clear refusal. Cron, RRULE and the wiki page are fuzzed beside their own tests."""

import contextlib
import random

import pytest

from assist.book.record import Record
from assist.config import Config
from assist.errors import Invalid
from assist.goals.sessions.report import Report, ReportLines
from assist.home import Home
from assist.text import fold
from assist.timing.instants import END_OF_TIME, from_text, to_text
from assist.timing.spellings import read_instant
from support.harness import NOW

pytestmark = pytest.mark.slow

NOISE = [*"=:#;,.-+/ \t\r\n\0%*`[]TZtz0159", "9" * 30, "9" * 5000, "９", "٣", "²", "點", "週", "\u2028", "\ufeff", "é"]
RECORD = f"""# note
created={NOW}
title=a title
trigger=at:2027/1/5 9:00
recur=every:2d
repo=/srv/app
due=2027-02-01
state=pending
last_run=2027-01-04T09:00:00.000001Z
fail_count=2
tz=Asia/Taipei
timeout=10m
step=1.-2
"""
TIMES = [
    "2027-01-05T09:00:00.5+08:00",
    NOW,
    "+1h30m",
    "+36500d",
    "fri 5:00 pm",
    "明天下午3點半",
    "9998-12-31",
    "5 Jan 2027",
]


def mutations(seed, samples, count):
    rng = random.Random(seed)
    for _ in range(count):
        text = rng.choice(samples)
        for _ in range(rng.randint(1, 3)):
            start = rng.randint(0, len(text))
            text = text[:start] + rng.choice([*NOISE, "", text[:9]]) + text[start + rng.choice([0, 0, 1, 4]) :]
        yield text


def test_a_record_is_refused_or_survives_a_rewrite():
    accepted = 0
    for text in mutations(1, [RECORD, RECORD.replace("at:2027/1/5 9:00", "on:wp-merged:x")], 4000):
        with contextlib.suppress(Invalid):
            record = Record.parse("0123abcd", text)
            accepted += 1
            assert all(fold(value) == value for value in record.task)
            assert read_back(record) == record.render()
    assert 400 < accepted < 3600


def read_back(record):
    try:
        return Record.parse(record.task.id, record.render()).render()
    except Invalid as error:
        return error


def test_a_time_is_refused_or_is_in_range():
    accepted = 0
    for text in mutations(2, TIMES, 10_000):
        with contextlib.suppress(Invalid):
            instant = read_instant(text, from_text(NOW), "America/New_York", end_of_day=accepted % 2 == 0)
            accepted += 1
            assert 0 <= instant < END_OF_TIME
            assert from_text(to_text(instant)) == instant
    assert 100 < accepted < 9000


def test_report_lines_give_only_inert_text_and_need_the_token():
    lines = "ASSIST 5be1 before: first\n**ASSIST 5be1 blocked: why**\nASSIST 5be1 done\n"
    for text in [*mutations(3, [lines], 4000), " " * (1 << 20), "ASSIST " * (1 << 17), "-\n" * (1 << 19)]:
        report, strangers = (Report(list(ReportLines(token).found_in(text))) for token in ("5be1", "77aa"))
        assert all(fold(each) == each and len(each) <= 1000 for each in [report.need, *report.before, *report.after])
        assert not (strangers.done or strangers.need or strangers.before or strangers.after)


def test_settings_are_read_or_their_problem_is_named(tmp_path):
    from assist.events.sources import declared

    sample = (
        "[event a]\nwatch = added\npath = ~/x/*.ok\n[event b]\ncommand = ls\ntimeout = 5s\n[patrol]\nnotify = cat\n"
    )
    for text in mutations(4, [sample], 1500):
        (tmp_path / "config.ini").write_bytes(text.encode())
        for source in declared(Config(Home(str(tmp_path), int))).values():
            assert source.problem.startswith("config.ini") if source.problem else isinstance(source.absence(), str)
