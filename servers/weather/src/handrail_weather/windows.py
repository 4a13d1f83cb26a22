"""Spans of time as people say them: `Saturday 14:00` to `18:00`, `tomorrow afternoon`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from handrail_core.errors import InvalidInputError

DAY = timedelta(days=1)

_HALF_DAY = 12  # hours
_CLOCK = re.compile(r"\b(\d{1,2})(?=:| ?[ap]m\b)(?::(\d\d))?(?::\d\d)?(?: ?([ap])m)?\b")
_AM_OR_PM = re.compile(r"\s*(?:[1-9]|1[0-2]):\d\d\s*")  # `6:00` could be either, unlike `06:00`
_FILLER = re.compile(
    r"\b(?:this|coming|on|at|in|the|of|12(?= noon| midnight))\b|[.,]|(?<=\d)(?:st|nd|rd|th)\b"
)
_SHORTER = {"tues": "tue", "weds": "wed", "thur": "thu", "thurs": "thu", "sept": "sep"}
# The hours from and to which each word reaches. A time of day is a span of no length.
_PARTS = {
    "morning": (6, 12),
    "noon": (12, 12),
    "afternoon": (12, 18),
    "evening": (18, 24),
    "night": (18, 30),
    "tonight": (18, 30),
    "overnight": (22, 30),
    "midnight": (24, 24),
}
_DAWN = 5  # an earlier hour of a night falls on the next date
_HOW = (
    "Write one day of the coming week and/or one time, with no zone:"
    " Saturday 14:00, tomorrow, 6pm, 2027-01-09."
)


@dataclass(frozen=True)
class Window:
    """From `start` up to `end`. Both are in UTC, where an hour is never skipped or repeated."""

    start: datetime
    end: datetime

    def overlap(self, start: datetime, end: datetime) -> timedelta:
        return max(timedelta(0), min(self.end, end) - max(self.start, start))


def parse_window(start: str | None, end: str | None, now: datetime) -> Window:
    """Read two texts in the place's own time, which `now` carries.

    A day alone is all of it. An end with no day is the next such time after the start. A start
    with no end reaches to the end of its day, or of its part of the day.
    """
    # A weekday or a bare time that has already passed means the next one.
    for today in (now.date(), now.date() + DAY):
        first, last = _span(start, today, now) if start else (now, now)
        if end:
            last = _end_after(first, end, now)
        elif last == first:
            last = datetime.combine(first.date() + DAY, time(), now.tzinfo)
        if last <= first:
            raise InvalidInputError(f"end ({end}) is not after start ({start or 'now'}).", _HOW)
        if last > now:
            return Window(first.astimezone(UTC), last.astimezone(UTC))
    raise InvalidInputError(f"that time has passed: it is {now:%a %Y-%m-%d %H:%M} there.", _HOW)


def _end_after(first: datetime, end: str, now: datetime) -> datetime:
    """A time that is already past at `first` comes round again within a day, or is a mistake."""
    last = _span(end, first.date(), now)[1]
    if last > first:
        return last
    if _AM_OR_PM.fullmatch(end) and last + DAY / 2 > first:
        return last + DAY / 2
    again = _span(end, first.date() + DAY, now)[1]
    return again if again - first <= DAY else last


def _span(text: str, earliest: date, now: datetime) -> tuple[datetime, datetime]:
    """When `text` begins and ends, taking an unnamed day or a weekday from `earliest` on."""
    if re.match(r"\s*20\d\d-\d\d-\d\d[T ]\d", text):
        with suppress(ValueError):
            exact = datetime.fromisoformat(text.strip())
            exact = exact.replace(tzinfo=exact.tzinfo or now.tzinfo).astimezone(now.tzinfo)
            return exact, exact

    plain = _FILLER.sub("", text.lower())
    if plain.strip() == "now":
        return now, now
    if len(_CLOCK.findall(plain)) > 1:
        raise InvalidInputError(f"{text!r} is more than one time.", "Give the second one as end.")
    words = [_SHORTER.get(word, word) for word in _CLOCK.sub("", plain).split()]
    part = words.pop() if words and words[-1] in _PARTS else ""
    hours: tuple[float, float] = _PARTS.get(part, (0, 24))
    if clock := _CLOCK.search(plain):
        hours = (_hours(clock, part),) * 2

    if words == ["weekend"] and not (part or clock):
        day, hours = _day("sat", earliest - DAY, now.date()), (0, 48)  # on Sunday, yesterday's
    else:
        day = _day(" ".join(words) or "today" * (part == "tonight"), earliest, now.date())
    if day is None:
        raise InvalidInputError(f"{text!r} is not a time within the forecast.", _HOW)
    first, last = (datetime.combine(day, time(), now.tzinfo) + timedelta(hours=h) for h in hours)
    # Of a day or an evening that has begun, only the rest is still to forecast.
    return (now if first < now < last else first), last


def _hours(clock: re.Match[str], part: str) -> float:
    """Since the day began. The part of the day settles `8:00 tonight` and `tonight at 1am`."""
    hour, minute = int(clock[1]), int(clock[2] or 0)
    if (hour, minute) > ((12, 59) if clock[3] else (24, 0)) or minute >= 60:  # noqa: PLR2004
        raise InvalidInputError(f"{clock[0]!r} is not a time of day.", _HOW)
    if clock[3]:
        hour = hour % _HALF_DAY + (_HALF_DAY if clock[3] == "p" else 0)
    if part.endswith("night") and clock[3] != "p" and hour <= _HALF_DAY:
        hour %= _HALF_DAY
        hour += 2 * _HALF_DAY if clock[3] or hour < _DAWN else _HALF_DAY
    elif part in ("afternoon", "evening") and not clock[3] and hour < _HALF_DAY:
        hour += _HALF_DAY
    return hour + minute / 60


def _day(words: str, earliest: date, today: date) -> date | None:
    if named := {"": earliest, "today": today, "tomorrow": today + DAY}.get(words):
        return named
    coming = [earliest + DAY * ahead for ahead in range(14)]
    gone = [earliest - DAY * ago for ago in range(1, 14)]
    return next((day for day in (*coming, *gone) if words in _spellings(day)), None)


def _spellings(day: date) -> set[str]:
    """A weekday, a date with or without its year, or both."""
    numbers, months = (day.day, f"{day:%d}"), (f"{day:%b}", f"{day:%B}")
    named = [date for m in months for n in numbers for date in (f"{m} {n}", f"{n} {m}")]
    slashed = [f"{day.month}/{day.day}", f"{day:%m/%d}"]
    dates = [
        *("", day.isoformat(), *named, *slashed),
        *(f"{date} {day.year}" for date in named),
        *(f"{date}/{year}" for date in slashed for year in (day.year, f"{day:%y}")),
    ]
    weekdays = ("", f"{day:%a}", f"{day:%A}")
    return {f"{weekday} {date}".strip().lower() for weekday in weekdays for date in dates}
