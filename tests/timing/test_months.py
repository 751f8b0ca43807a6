import pytest

from assist.errors import Invalid
from assist.timing import recurrence
from assist.timing.instants import MINUTE
from assist.timing.spellings import read_instant


@pytest.mark.parametrize(
    ("recur", "advice"),
    [
        ("every:1M", "write 1m, and for months --rrule 'FREQ=MONTHLY'"),
        ("EVERY:24 M", "write 24m, and for months --rrule 'FREQ=MONTHLY;INTERVAL=24'"),
        ("every:1mo", "--cron '0 9 1"),
        ("every:monthly", "FREQ=MONTHLY'"),
        ("quarterly", "FREQ=MONTHLY;INTERVAL=3"),
        ("every:2 years", "FREQ=YEARLY;INTERVAL=2"),
    ],
)
def test_a_recurrence_in_months_is_told_what_to_type(recur, advice):
    with pytest.raises(Invalid, match=advice):
        recurrence.canonical(recur)


@pytest.mark.parametrize("text", ["+1M", "in 3 M", "+1Y6M", "+1M2D", "+1.5M", "＋１Ｍ"])
def test_a_time_with_a_lone_capital_m_has_two_readings(text):
    with pytest.raises(Invalid, match=r"m for minutes or [\d.]+mo for months"):
        read_instant(text, 0, "UTC")


def test_minutes_that_are_no_months_stay():
    minutes = {"+1H30M": 90, "+1H5M": 65, "+1M60S": 2, "+30M": 30, "+5m": 5, "+5MIN": 5}
    assert {text: read_instant(text, 0, "UTC") // MINUTE for text in minutes} == minutes
    assert [recurrence.canonical(f"every:{text}") for text in ("25M", "5Min")] == ["every:25m", "every:5m"]
