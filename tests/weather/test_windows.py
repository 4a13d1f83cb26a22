from contextlib import suppress
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core import InvalidInputError
from handrail_weather.times import Window, parse_window
from tests.weather.samples import NOW


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("Saturday 14:00", "18:00", "9 14:00 9 18:00"),
        ("sat at 2 p.m.", "6PM", "9 14:00 9 18:00"),
        ("Saturday", "Sunday", "9 00:00 11 00:00"),
        ("Saturday", "Saturday", "9 00:00 10 00:00"),
        ("Saturday 22:00", "2am", "9 22:00 10 02:00"),
        ("tomorrow afternoon", None, "9 12:00 9 18:00"),
        ("tonight", None, "8 18:00 9 06:00"),
        ("Saturday night", None, "9 18:00 10 06:00"),
        ("today", None, "8 09:30 9 00:00"),
        (None, "noon", "8 09:30 8 12:00"),
        ("now", "midnight", "8 09:30 9 00:00"),
        ("6am", "8am", "9 06:00 9 08:00"),
        ("Friday 6am", "8am", "15 06:00 15 08:00"),
        ("January 10th", None, "10 00:00 11 00:00"),
        ("2027-01-09", None, "9 00:00 10 00:00"),
        ("2027-01-09T14:00", "2027-01-09T23:00:00Z", "9 14:00 9 18:00"),
        ("2027-01-09 2:00 pm", "6pm", "9 14:00 9 18:00"),
        ("tonight 8:00", "11:00", "8 20:00 8 23:00"),
        ("tonight at 1am", "3am", "9 01:00 9 03:00"),
        ("Saturday night 12:30", "2:00", "10 00:30 10 02:00"),
        ("Saturday 7:00 in the evening", None, "9 19:00 10 00:00"),
        ("Saturday 2pm", "6:00", "9 14:00 9 18:00"),
        ("Saturday 2pm", "06:00", "9 14:00 10 06:00"),
        ("Saturday 22:00", "6:00", "9 22:00 10 06:00"),
        ("this weekend", None, "9 00:00 11 00:00"),
        ("overnight", None, "8 22:00 9 06:00"),
        ("Thurs 12 noon", "17:00:00", "14 12:00 14 17:00"),
        ("1/9/2027 2pm", "Sat, Jan 09, 2027 6pm", "9 14:00 9 18:00"),
        ("Saturday 2027-01-09 14:00:00", "18:00", "9 14:00 9 18:00"),
        ("Saturday 14:00 to 18:00", None, "9 14:00 9 18:00"),
        ("Sat,2-6p", None, "9 14:00 9 18:00"),
        ("from Saturday @ 2.30\N{NARROW NO-BREAK SPACE}PM", "until 6", "9 14:30 9 18:00"),
        ("Saturday 2:00", "6pm", "9 14:00 9 18:00"),
        ("tmrw 9", "5pm", "9 09:00 9 17:00"),
        ("Saturday 10 \N{EN DASH} 2am", None, "9 22:00 10 02:00"),
        ("Sat-Sun", None, "9 00:00 11 00:00"),
        ("afternoon of Saturday the 9th", None, "9 12:00 9 18:00"),
        ("day after tomorrow", None, "10 00:00 11 00:00"),
        ("next Sunday 2pm", "6pm", "10 14:00 10 18:00"),
        ("next Saturday", None, "16 00:00 17 00:00"),
        ("next 6 hours", None, "8 09:30 8 15:30"),
        (None, "in 2 days", "8 09:30 10 09:30"),
        ("2:30", None, "8 14:30 9 00:00"),
        ("2am", None, "9 02:00 10 00:00"),
        ("9am", None, "8 09:00 9 00:00"),
        ("2027-01-07", None, "7 00:00 8 00:00"),
        ("today 6am", "8am", "8 06:00 8 08:00"),
        ("yesterday", None, "7 00:00 8 00:00"),
        ("last night", None, "7 18:00 8 06:00"),
        ("last Friday", None, "1 00:00 2 00:00"),
        ("tonight", "Sunday", "8 18:00 11 00:00"),
    ],
)
def test_windows_as_people_say_them(start, end, expected):
    assert written(parse_window(start, end, NOW)) == expected


def written(window):
    ends = (time.astimezone(NOW.tzinfo) for time in (window.start, window.end))
    return " ".join(f"{time.day} {time:%H:%M}" for time in ends)


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("tonight", "9 01:30 9 06:00"),
        ("Friday night", "9 01:30 9 06:00"),
        ("Saturday night", "9 18:00 10 06:00"),
        ("tonight 3am", "9 03:00 10 00:00"),
        ("tonight 8pm", "9 20:00 10 00:00"),
    ],
)
def test_after_midnight_the_night_goes_on(start, expected):
    assert written(parse_window(start, None, NOW + timedelta(hours=16))) == expected


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        ("2027-01-09T14:00", "2027-01-09T13:00", "not after"),
        ("Saturday 18:00", "Saturday 14:00", "not after"),
        ("Saturday 25:00", None, "not a time of day"),
        ("13pm", None, "not a time of day"),
        ("Saturday 14:00 18:00", None, "one time"),
        ("Saturday 2 o'clock", None, "cannot read"),
        ("Friday Jan 9", None, "cannot read"),
        ("someday", None, "cannot read"),
    ],
)
def test_what_cannot_be_read_is_refused(start, end, message):
    with pytest.raises(InvalidInputError, match=message):
        parse_window(start, end, NOW)


def test_on_sunday_the_weekend_is_what_is_left_of_it():
    sunday = NOW + timedelta(days=2)
    window = parse_window("the weekend", None, sunday)
    assert (window.start, window.end - sunday) == (sunday, timedelta(hours=14.5))


@pytest.mark.parametrize(
    ("friday", "start", "end", "hours"),
    [
        ((3, 12), "Sunday", None, 23),
        ((3, 12), "Saturday 10pm", "6am", 7),
        ((3, 12), "next 72 hours", None, 72),
        ((11, 5), "Saturday night", None, 13),
        ((11, 5), "Saturday 2pm", "2pm", 25),
        ((11, 5), "2027-11-07T01:30-04:00", "2027-11-07T01:15-05:00", 0.75),
    ],
)
def test_a_window_with_a_clock_change_has_its_true_length(friday, start, end, hours):
    now = datetime(2027, *friday, tzinfo=NOW.tzinfo)
    assert parse_window(start, end, now).length == timedelta(hours=hours)


def test_days_are_counted_by_the_local_clock():
    sunday = datetime(2027, 11, 7, tzinfo=NOW.tzinfo)
    assert Window.of_days(sunday, 1).length == timedelta(hours=25)


WORDS = st.sampled_from(
    [
        "sat",
        "today",
        "night",
        "12",
        "24:00",
        "9am",
        "2027-01-09",
        "T",
        "1/9",
        "-",
        "next",
        "days",
        "",
    ]
)
TEXTS = st.lists(WORDS, max_size=3).map(" ".join) | st.text(max_size=12)


@given(TEXTS, TEXTS)
def test_any_text_is_a_window_or_a_clear_error(start, end):
    with suppress(InvalidInputError):
        window = parse_window(start, end, NOW)
        assert window.end > window.start
