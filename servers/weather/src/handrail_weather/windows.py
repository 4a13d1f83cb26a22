"""A start and an end as one span of time. Each settles what the other leaves open."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Self

from handrail_core import InvalidInputError
from handrail_weather.times import DAWN, DAY, HOUR, HOW, span, tidy

_LONGEST_DAY = 25 * HOUR
# A dash divides `2-6pm`, but not `2027-01-09`.
_RANGE = re.compile(
    r"(.+) (?:to|until|till|through|-) (.+)|([^-]+)[-\N{EN DASH}]([^-]+)", re.IGNORECASE
)
_AM_OR_PM = re.compile(r"([1-9]|1[0-2]):\d\d")  # `6:00` could be either, unlike `06:00`
_HOUR = r"(?P<hour>[1-9]|1[0-2])(:\d\d)?"
_OPEN_HOUR = re.compile(rf"(^|day |morrow |\b(mon|tue|wed|thu|fri|sat|sun) ){_HOUR}$")
_LAST_HOUR = re.compile(rf"{_HOUR}(?P<half>[ap]m)")


@dataclass(frozen=True)
class Window:
    """From `start` up to `end`. Both are in UTC, where an hour is never skipped or repeated."""

    start: datetime
    end: datetime

    @classmethod
    def of_days(cls, start: datetime, days: int) -> Self:
        """By the clock of `start`'s zone, on which a day can have 23 or 25 hours."""
        return cls(start.astimezone(UTC), (start + days * DAY).astimezone(UTC))

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    def overlap(self, start: datetime, end: datetime) -> timedelta:
        return max(timedelta(0), min(self.end, end) - max(self.start, start))


def parse_window(start: str | None, end: str | None, now: datetime) -> Window:
    """Read two texts in the place's own time, which `now` carries.

    A day alone is all of it. An end with no day is the next such time after the start. A start
    with no end reaches to the end of its day, or of its part of the day.
    """
    start, end = _start_and_end(start or "now", end or "")
    is_last_night = now.hour < DAWN and "night" in start.lower()
    earliest = now.date() - DAY if is_last_night else now.date()
    for day in (earliest, earliest + DAY):  # what has passed means the next one
        first, last = span(start, day, now)
        if end:
            last = _next(end, first, now)
        elif last == first:  # a time of day, which may have only just passed
            first = first if first > now - HOUR else _next(start, now, now)
            last = _end_of_day(first, now)
        if last <= first:
            raise InvalidInputError(f"end ({end}) is not after start ({start}).", HOW)
        if last > now:
            return Window(first, last)
    raise InvalidInputError(f"that time has passed: it is {now:%a %Y-%m-%d %H:%M} there.", HOW)


def _start_and_end(start: str, end: str) -> tuple[str, str]:
    """Both may come in one text, and share an am or pm: `Saturday 2-6pm`."""
    if not end and (both := _RANGE.fullmatch(start)):
        start, end = filter(None, both.groups())
    if tidy(end).isdecimal():
        end = f"{tidy(end)}:00"
    first, last = _OPEN_HOUR.search(tidy(start)), _LAST_HOUR.fullmatch(tidy(end))
    if first and last:
        is_same_half = int(first["hour"]) % 12 < int(last["hour"]) % 12
        start = tidy(start) + ("pm" if is_same_half == (last["half"] == "pm") else "am")
    return start, end


def _next(text: str, after: datetime, now: datetime) -> datetime:
    """When `text` ends. A time that is past by then comes round within a day, or is a mistake."""
    day = after.astimezone(now.tzinfo).date()
    same_day = span(text, day, now)[1]
    if same_day > after:
        return same_day
    if _AM_OR_PM.fullmatch(tidy(text)) and (pm := span(f"{tidy(text)}pm", day, now)[1]) > after:
        return pm
    next_day = span(text, day + DAY, now)[1]
    return next_day if next_day - after <= _LONGEST_DAY else same_day


def _end_of_day(moment: datetime, now: datetime) -> datetime:
    tomorrow = moment.astimezone(now.tzinfo).date() + DAY
    return datetime.combine(tomorrow, time(), now.tzinfo).astimezone(UTC)
