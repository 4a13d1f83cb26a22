"""Spans of time as people say them: `Saturday 14:00` to `18:00`, `tomorrow afternoon`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from handrail_core.errors import InvalidInputError

DAY = timedelta(days=1)

_CLOCK = re.compile(r"\b(\d{1,2})(?::(\d\d))? ?([ap])m\b|\b(\d{1,2}):(\d\d)\b")
# The hours from and to which each word reaches. A time of day is a span of no length.
_PARTS = {
    "morning": (6, 12),
    "noon": (12, 12),
    "afternoon": (12, 18),
    "evening": (18, 24),
    "night": (18, 30),
    "tonight": (18, 30),
    "midnight": (24, 24),
}
_DAY_FORMATS = (
    *("{0:%a}", "{0:%A}", "{0:%Y-%m-%d}", "{0.month}/{0.day}", "{0:%m/%d}"),
    *("{0:%b} {0.day}", "{0:%B} {0.day}", "{0.day} {0:%b}", "{0.day} {0:%B}"),
    *("{0:%a} {0:%b} {0.day}", "{0:%A} {0:%b} {0.day}", "{0:%A} {0:%B} {0.day}"),
)
_HOW = "Write a day of the coming week and/or a time: Saturday 14:00, tomorrow, 6pm, 2027-01-09."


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
            last = _span(end, first.date(), now)[1]
            if last <= first:
                last = _span(end, first.date() + DAY, now)[1]
        elif last == first:
            last = datetime.combine(first.date() + DAY, time(), now.tzinfo)
        if last <= first:
            raise InvalidInputError(f"end ({end}) is not after start ({start or 'now'}).", _HOW)
        if last > now:
            return Window(first.astimezone(UTC), last.astimezone(UTC))
    raise InvalidInputError(f"that time has passed: it is {now:%a %Y-%m-%d %H:%M} there.", _HOW)


def _span(text: str, earliest: date, now: datetime) -> tuple[datetime, datetime]:
    """When `text` begins and ends, taking an unnamed day or a weekday from `earliest` on."""
    if re.match(r"\s*20\d\d-\d\d-\d\d[T ]\d", text):
        with suppress(ValueError):
            exact = datetime.fromisoformat(text.strip())
            exact = exact.replace(tzinfo=exact.tzinfo or now.tzinfo).astimezone(now.tzinfo)
            return exact, exact

    plain = re.sub(r"\b(this|on|at)\b|[.,]|(?<=\d)(st|nd|rd|th)\b", "", text.lower())
    if plain.strip() == "now":
        return now, now
    if len(_CLOCK.findall(plain)) > 1:
        raise InvalidInputError(f"{text!r} is more than one time.", "Give the second one as end.")
    words = _CLOCK.sub("", plain).split()
    hours: tuple[float, float] = (0, 24)
    if words and words[-1] in _PARTS:
        hours = _PARTS[part := words.pop()]
        words = words or (["today"] if part == "tonight" else [])
    if clock := _CLOCK.search(plain):
        hours = (_hours(clock),) * 2

    day = _day(" ".join(words), earliest, now.date())
    if day is None:
        raise InvalidInputError(f"{text!r} is not a time within the forecast.", _HOW)
    first, last = (datetime.combine(day, time(), now.tzinfo) + timedelta(hours=h) for h in hours)
    # Of a day or an evening that has begun, only the rest is still to forecast.
    return (now if first < now < last else first), last


def _hours(clock: re.Match[str]) -> float:
    hour, minute = int(clock[1] or clock[4]), int(clock[2] or clock[5] or 0)
    if (hour, minute) > ((12, 59) if clock[3] else (24, 0)) or minute >= 60:  # noqa: PLR2004
        raise InvalidInputError(f"{clock[0]!r} is not a time of day.", _HOW)
    if clock[3]:
        hour = hour % 12 + (12 if clock[3] == "p" else 0)
    return hour + minute / 60


def _day(words: str, earliest: date, today: date) -> date | None:
    if named := {"": earliest, "today": today, "tomorrow": today + DAY}.get(words):
        return named
    coming = [earliest + DAY * ahead for ahead in range(14)]
    gone = [earliest - DAY * ago for ago in range(1, 14)]
    for day in (*coming, *gone):
        if any(words == spelling.format(day).lower() for spelling in _DAY_FORMATS):
            return day
    return None
