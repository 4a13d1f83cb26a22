"""Turn a start and an end, as people write them, into a window of time.

The texts can be `Sat 2 p.m.`, `tonight`, `Jan 9th`, `in 3 hours`, ISO 8601, and so on. Start
reading at `parse_window`. In this module, `now` always carries the time zone of the place.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Self

from handrail_core import InvalidInputError

_HOUR = timedelta(hours=1)
_DAY = timedelta(days=1)
_MAX_DAY_LENGTH = timedelta(hours=25)  # The day on which the clocks go back.
_DAWN_HOUR = 5  # An earlier hour belongs to the night of the day before.
_NOON_HOUR = 12
_MIDNIGHT_HOUR = 24
_MAX_MINUTE = 59
_DAYS_SEARCHED = 14  # A date is looked for this many days ahead, and then as many back.
_FORMAT_HINT = (
    "Write a day of the coming week and/or a time, with no zone: Saturday 14:00, tomorrow, 6pm."
)

# Applied in this order, these replacements leave one spelling of each thing.
_NORMALIZATIONS = (
    (r"(?<=\d)\.(?=\d\d(?!\d))", ":"),  # 2.30 -> 2:30
    (r"\.", ""),  # p.m. -> pm
    (r"[\s,@]+", " "),
    (r"(?<=\d) ?([ap])m?\b", r"\1m"),  # 2 pm, 2p -> 2pm
    (r"(?<=\d)(st|nd|rd)\b", "th"),  # 1st -> 1th, so that there is only one suffix to match
    (r"\b(tue|wed|thu|sep)(s|r|rs|t)\b", r"\1"),  # thurs -> thu
    (r"\bthis (morning|afternoon|evening)\b", r"today \1"),
    (r"\blast night\b", "yesterday night"),
    (r"\btmrw\b", "tomorrow"),
    (r"\bmidday\b", "noon"),
    (r"\b(this|coming|on|at|in|the|of|from|until|all day|o.?clock|12(?= noon| midnight))\b", ""),
)

# The first and last hour of each part of a day. Hours past 24 are on the next day.
_PARTS_OF_DAY = {
    "morning": (6, 12),
    "noon": (12, 12),
    "afternoon": (12, 18),
    "evening": (18, 24),
    "night": (18, 30),
    "tonight": (18, 30),
    "overnight": (22, 30),
    "midnight": (24, 24),
}
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2}

_ISO_DATE_AND_TIME = re.compile(r"20\d\d-\d\d-\d\d[T ]\d")
# For example, `3 hours` or `next 2 days`.
_DURATION = re.compile(r"(?P<next>next )?(?P<count>\d{1,3}) (?P<unit>hour|day)s?")
# For example, `14:00`, `2pm` or `2:30:00pm`. A bare number is not matched: it could be a date.
_CLOCK_TIME = re.compile(
    r"\b(?P<hour>\d{1,2})(?=:|[ap]m\b)(?::(?P<minute>\d\d))?(?::\d\d)?(?P<am_pm>[ap]m)?\b"
)
_RANGE_WITH_WORD = re.compile(
    r"(?P<start>.+) (?:to|until|till|through|-) (?P<end>.+)", re.IGNORECASE
)
# Only a single dash makes a range: `2-6pm` is one, and `2027-01-09` is not.
_RANGE_WITH_DASH = re.compile(r"(?P<start>[^-]+)[-\N{EN DASH}](?P<end>[^-]+)")
# `6:00` could be in the morning or in the evening. `06:00` could not.
_AMBIGUOUS_TIME = re.compile(r"([1-9]|1[0-2]):\d\d")
_TWELVE_HOUR_TIME = r"(?P<hour>[1-9]|1[0-2])(:\d\d)?"
# For example, `2` or `saturday 2:30`.
_TIME_WITHOUT_AM_PM = re.compile(
    rf"(^|day |morrow |\b(mon|tue|wed|thu|fri|sat|sun) ){_TWELVE_HOUR_TIME}$"
)
_TIME_WITH_AM_PM = re.compile(rf"{_TWELVE_HOUR_TIME}(?P<am_pm>[ap]m)")


@dataclass(frozen=True)
class Window:
    """The time from `start` up to `end`. For a single moment, the two are equal."""

    start: datetime
    end: datetime

    @classmethod
    def in_utc(cls, start: datetime, end: datetime) -> Self:
        """Return the window in UTC, where a clock change never skips or repeats an hour."""
        return cls(start.astimezone(UTC), end.astimezone(UTC))

    @classmethod
    def of_days(cls, start: datetime, days: int) -> Self:
        """Return a window of days in `start`'s time zone, where a day can have 23 or 25 hours."""
        return cls.in_utc(start, start + days * _DAY)

    @property
    def length(self) -> timedelta:
        """The time between the start and the end."""
        return self.end - self.start

    def overlap(self, start: datetime, end: datetime) -> timedelta:
        """Return how much of the time from `start` to `end` is inside this window."""
        return max(timedelta(0), min(self.end, end) - max(self.start, start))

    def split_by_day(self, zone: tzinfo) -> list["Window"]:
        """Return the window in parts, cut at each midnight of a time zone."""
        parts = []
        start = self.start
        while start < self.end:
            midnight = datetime.combine(start.astimezone(zone).date() + _DAY, time(), zone)
            part = Window.in_utc(start, min(self.end, midnight))
            parts.append(part)
            start = part.end
        return parts


def last_days(now: datetime, days: int) -> Window:
    """Return the window of today so far, and of this many whole days before it."""
    return Window.in_utc(_midnight(now.date() - days * _DAY, now), now)


def choose_window(
    now: datetime, start: str | None, end: str | None, days: int | None, default_days: int
) -> Window:
    """Return the window that a forecast's arguments describe."""
    if days and end:
        raise InvalidInputError("give either days or end.")
    if not start and not end:
        return Window.of_days(now, days or default_days)
    window = parse_window(start, end, now)
    return Window.of_days(window.start.astimezone(now.tzinfo), days) if days else window


def parse_window(start: str | None, end: str | None, now: datetime) -> Window:
    """Return the window that `start` and `end` describe, in the local time of the place.

    A day alone means all of that day. An end with no day means the next such time after the
    start. A start with no end lasts to the end of its day, or of its part of the day.
    A date or a word such as `yesterday` can give a window that has passed.
    """
    start = start or "now"
    if not end:
        start, end = _split_range(start)
    if _normalize(end).isdecimal():
        end = f"{_normalize(end)}:00"
    start = _borrow_am_pm(start, end)

    first_day = now.date()
    if now.hour < _DAWN_HOUR and "night" in start.lower():
        first_day -= _DAY  # At 2am, "tonight" is the night that began yesterday.

    # If the window has already passed, the next such window is meant, if there is one.
    for day in (first_day, first_day + _DAY):
        window = _window_from_day(start, end, day, now)
        if window.end <= window.start:
            raise InvalidInputError(f"end ({end}) is not after start ({start}).", _FORMAT_HINT)
        if window.end > now:
            break
    return window


def _split_range(text: str) -> tuple[str, str]:
    """Split a text such as `Saturday 2-6pm` into start and end. With no range, the end is ""."""
    match = _RANGE_WITH_WORD.fullmatch(text) or _RANGE_WITH_DASH.fullmatch(text)
    if match:
        return match["start"], match["end"]
    return text, ""


def _borrow_am_pm(start: str, end: str) -> str:
    """Add am or pm to a start that has neither: `2` to `6pm` is 2pm, and `10` to `2pm` is 10am."""
    start_time = _TIME_WITHOUT_AM_PM.search(_normalize(start))
    end_time = _TIME_WITH_AM_PM.fullmatch(_normalize(end))
    if not start_time or not end_time:
        return start
    if int(start_time["hour"]) % _NOON_HOUR < int(end_time["hour"]) % _NOON_HOUR:
        am_pm = end_time["am_pm"]
    else:
        am_pm = "am" if end_time["am_pm"] == "pm" else "pm"
    return _normalize(start) + am_pm


def _window_from_day(start: str, end: str, first_day: date, now: datetime) -> Window:
    """Return the window from `start` to `end`, looking for the start from `first_day` on."""
    window = _parse_text(start, first_day, now)
    if end:
        return Window(window.start, _next_occurrence(end, window.start, now))
    if window.start != window.end:
        return window
    # The start is a single moment. If it passed less than an hour ago, it still means today.
    moment = window.start
    if moment <= now - _HOUR:
        moment = _next_occurrence(start, now, now)
    next_day = moment.astimezone(now.tzinfo).date() + _DAY
    return Window.in_utc(moment, _midnight(next_day, now))


def _next_occurrence(text: str, after: datetime, now: datetime) -> datetime:
    """Return the end of the first time after `after` that fits `text`.

    If the text names a time that has passed and does not come again within a day, return that
    past time, so that the caller can report the mistake.
    """
    day = after.astimezone(now.tzinfo).date()
    on_same_day = _parse_text(text, day, now).end
    if on_same_day > after:
        return on_same_day
    if _AMBIGUOUS_TIME.fullmatch(_normalize(text)):
        as_pm = _parse_text(f"{_normalize(text)}pm", day, now).end
        if as_pm > after:
            return as_pm
    on_next_day = _parse_text(text, day + _DAY, now).end
    return on_next_day if on_next_day - after <= _MAX_DAY_LENGTH else on_same_day


def _parse_text(text: str, first_day: date, now: datetime) -> Window:
    """Return the time that one text covers. A weekday is looked for from `first_day` on."""
    return (
        _parse_iso(text, now)
        or _parse_relative(text, now)
        or _parse_day_and_time(text, first_day, now)
    )


def _parse_iso(text: str, now: datetime) -> Window | None:
    """Read an ISO 8601 date and time. Return None if the text is something else."""
    text = text.strip().upper()
    if not _ISO_DATE_AND_TIME.match(text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=now.tzinfo)
    return Window.in_utc(moment, moment)


def _parse_relative(text: str, now: datetime) -> Window | None:
    """Read `now`, `in 3 hours` or `next 3 hours`. Return None if the text is something else."""
    text = _normalize(text)
    if text == "now":
        return Window.in_utc(now, now)
    match = _DURATION.fullmatch(text)
    if not match:
        return None
    unit = _HOUR if match["unit"] == "hour" else _DAY
    later = now.astimezone(UTC) + int(match["count"]) * unit
    return Window.in_utc(now if match["next"] else later, later)


def _parse_day_and_time(text: str, first_day: date, now: datetime) -> Window:
    """Read a text with any of a day, a part of the day and a clock time: `Friday night at 9:00`."""
    normalized = _normalize(text)
    clock_time = _CLOCK_TIME.search(normalized)
    day_words = _CLOCK_TIME.sub("", normalized, count=1).split()
    part_of_day = next((word for word in day_words if word in _PARTS_OF_DAY), "")
    if part_of_day:
        day_words.remove(part_of_day)
    day_text = " ".join(day_words)

    if clock_time:
        start_hour = end_hour = _hours_since_midnight(clock_time, part_of_day)
    else:
        start_hour, end_hour = _PARTS_OF_DAY.get(part_of_day, (0, _MIDNIGHT_HOUR))

    if part_of_day == "tonight":
        first_day = min(first_day, now.date())
    if day_text.startswith("next "):  # Nobody says "next Friday" about today or tomorrow.
        day_text = day_text.removeprefix("next ")
        first_day = max(first_day, now.date() + 2 * _DAY)
    elif day_text.startswith("last "):
        day_text = day_text.removeprefix("last ")
        first_day = now.date() - 7 * _DAY
    elif day_text == "weekend":
        first_day -= _DAY  # On a Sunday, the weekend began yesterday.
    if day_text == "weekend" and not part_of_day and not clock_time:
        day_text = "sat"
        end_hour = 2 * _MIDNIGHT_HOUR

    day = _find_day(day_text, first_day, today=now.date())
    if day is None:
        raise InvalidInputError(
            f"cannot read {text!r} as one time within the forecast.", _FORMAT_HINT
        )
    start = _midnight(day, now) + start_hour * _HOUR
    end = _midnight(day, now) + end_hour * _HOUR
    if start < now < end:
        start = now  # Only the rest of a day or an evening that has begun can be forecast.
    return Window.in_utc(start, end)


def _hours_since_midnight(clock_time: re.Match[str], part_of_day: str) -> float:
    """Return a match of `_CLOCK_TIME` in hours since the day began.

    The part of the day decides unclear cases: `8:00 tonight` is 20, and `tonight at 1am` is 25.
    """
    hour = int(clock_time["hour"])
    minute = int(clock_time["minute"] or 0)
    am_pm = clock_time["am_pm"]
    latest_valid = (_NOON_HOUR, _MAX_MINUTE) if am_pm else (_MIDNIGHT_HOUR, 0)
    if (hour, minute) > latest_valid or minute > _MAX_MINUTE:
        raise InvalidInputError(f"{clock_time.group()!r} is not a time of day.", _FORMAT_HINT)

    if am_pm == "pm":
        hour = hour % _NOON_HOUR + _NOON_HOUR
    elif part_of_day.endswith("night") and hour <= _NOON_HOUR:
        hour %= _NOON_HOUR
        is_after_midnight = am_pm == "am" or hour < _DAWN_HOUR
        hour += _MIDNIGHT_HOUR if is_after_midnight else _NOON_HOUR
    elif am_pm == "am":
        hour %= _NOON_HOUR
    elif part_of_day in ("afternoon", "evening") and hour < _NOON_HOUR:
        hour += _NOON_HOUR
    return hour + minute / 60


def _find_day(text: str, first_day: date, today: date) -> date | None:
    """Return the day that `text` names, or None. An empty text means `first_day`."""
    if not text:
        return first_day
    if text in _DAYS_FROM_TODAY:
        return today + _DAYS_FROM_TODAY[text] * _DAY
    # Past days are searched too, because they have observations.
    coming_days = [first_day + offset * _DAY for offset in range(_DAYS_SEARCHED)]
    past_days = [first_day - offset * _DAY for offset in range(1, _DAYS_SEARCHED)]
    for day in coming_days + past_days:
        if text in _spellings(day):
            return day
    return None


def _spellings(day: date) -> set[str]:
    """Return the normalized ways to write a day: its weekday, its date, or both."""
    dates = [f"{day.day}th", day.isoformat()]
    for month in (f"{day:%b}", f"{day:%B}"):
        for number in (f"{day.day}", f"{day:%d}", f"{day.day}th"):
            for written in (f"{month} {number}", f"{number} {month}"):
                dates += [written, f"{written} {day.year}"]
    for written in (f"{day.month}/{day.day}", f"{day:%m/%d}"):
        dates += [written, f"{written}/{day.year}", f"{written}/{day:%y}"]

    spellings = list(dates)
    for weekday in (f"{day:%a}", f"{day:%A}"):
        spellings.append(weekday)
        spellings += [f"{weekday} {written}" for written in dates]
    return {spelling.lower() for spelling in spellings}


def _normalize(text: str) -> str:
    """Return the text in lower case, with one spelling of each thing and no filler words."""
    text = text.lower()
    for pattern, replacement in _NORMALIZATIONS:
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split())


def _midnight(day: date, now: datetime) -> datetime:
    """Return the moment at which `day` begins in the place's time zone."""
    return datetime.combine(day, time(), now.tzinfo)
