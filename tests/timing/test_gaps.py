import pytest

DAILY = ["2027-03-14T07:30:00Z", "2027-03-15T06:30:00Z", "2027-03-16T06:30:00Z"]
START = ("--at", "2027-03-14 2:30", "--tz", "America/New_York")


@pytest.mark.parametrize(
    ("recur", "start", "slots"),
    [
        ("every:1d", START, DAILY),
        ("rrule:FREQ=DAILY", START, DAILY),
        ("rrule:FREQ=DAILY;COUNT=2", START, DAILY[:2]),
        ("every:1w", START, [DAILY[0], "2027-03-21T06:30:00Z", "2027-03-28T06:30:00Z"]),
        # This gap pushes Saturday 23:30 into Sunday.
        (
            "rrule:FREQ=WEEKLY;COUNT=2",
            ("--at", "2027-03-27 23:30", "--tz", "America/Nuuk"),
            ["2027-03-28T01:30:00Z", "2027-04-04T00:30:00Z"],
        ),
    ],
)
def test_a_start_in_a_gap_keeps_its_time_of_day(assist, recur, start, slots):
    assert assist("due", "preview", "--recur", recur, *start, "--count", 3).out.split() == slots


def test_the_time_of_day_is_stored_until_another_is_given(assist):
    def second_slot():
        return assist("due", "next", task, now=DAILY[0]).out.strip()

    task = assist.add("x", *START, "--every", "1d")
    assert second_slot() == DAILY[1]
    assist("tasks", "edit", task, "--at", "2027-03-14 3:30")
    assert second_slot() == "2027-03-15T07:30:00Z"
    assist.path(task).write_text(assist.path(task).read_text().replace(DAILY[0], START[1]))
    assist("tasks", "fail", task)
    assert (assist.record(task)["trigger"], second_slot()) == (f"at:{DAILY[0]}", DAILY[1])
