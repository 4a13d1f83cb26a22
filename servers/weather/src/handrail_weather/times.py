"""One day or time as people write it: `Sat 2 p.m.`, `tonight`, `Jan 9th`, `in 3 hours`."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from handrail_core import InvalidInputError

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
DAWN = 5
"""An earlier hour belongs to the night of the day before."""
HOW = "Write a day of the coming week and/or a time, with no zone: Saturday 14:00, tomorrow, 6pm."

# Applied in order, these leave one spelling of each thing.
_TIDYING = (
    (r"(?<=\d)\.(?=\d\d(?!\d))", ":"),
    (r"\.", ""),
    (r"[\s,@]+", " "),
    (r"(?<=\d) ?([ap])m?\b", r"\1m"),
    (r"(?<=\d)(st|nd|rd)\b", "th"),
    (r"\b(tue|wed|thu|sep)(s|r|rs|t)\b", r"\1"),
    (r"\btmrw\b", "tomorrow"),
    (r"\bmidday\b", "noon"),
    (r"\b(this|coming|on|at|in|the|of|from|until|all day|o.?clock|12(?= noon| midnight))\b", ""),
)
_CLOCK = re.compile(r"\b(\d{1,2})(?=:|[ap]m\b)(?::(\d\d))?(?::\d\d)?(?:([ap])m)?\b")
_FROM_NOW = re.compile(r"(next )?(\d{1,3}) (hour|day)s?")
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
_DAYS_AHEAD = {"today": 0, "tomorrow": 1, "day after tomorrow": 2}
_HALF_DAY = 12  # hours


def tidy(text: str) -> str:
    text = text.lower()
    for pattern, replacement in _TIDYING:
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split())


def span(text: str, earliest: date, now: datetime) -> tuple[datetime, datetime]:
    """When `text` begins and ends, in UTC. A weekday, or no day, is taken from `earliest` on.

    `now` carries the place's own time zone.
    """
    first, last = _exact(text, now) or _from_now(tidy(text), now) or _named(text, earliest, now)
    return first.astimezone(UTC), last.astimezone(UTC)


def _exact(text: str, now: datetime) -> tuple[datetime, datetime] | None:
    with suppress(ValueError):
        if re.match(r"20\d\d-\d\d-\d\d[T ]\d", iso := text.strip().upper()):
            moment = datetime.fromisoformat(iso)
            return (moment.replace(tzinfo=moment.tzinfo or now.tzinfo),) * 2
    return None


def _from_now(plain: str, now: datetime) -> tuple[datetime, datetime] | None:
    """`in 3 hours` is a moment, and `next 3 hours` reaches up to it."""
    if plain == "now":
        return now, now
    if not (found := _FROM_NOW.fullmatch(plain)):
        return None
    then = now.astimezone(UTC) + int(found[2]) * (HOUR if found[3] == "hour" else DAY)
    return (now if found[1] else then), then


def _named(text: str, earliest: date, now: datetime) -> tuple[datetime, datetime]:
    plain = tidy(text)
    clock, words = _CLOCK.search(plain), _CLOCK.sub("", plain, count=1).split()
    if part := next((word for word in words if word in _PARTS), ""):
        words.remove(part)
    hours = (_hours(clock, part),) * 2 if clock else _PARTS.get(part, (0, 24))
    if part == "tonight":
        earliest = min(earliest, now.date())
    if words[1:] and words[0] == "next":  # which nobody says of today or tomorrow
        words, earliest = words[1:], max(earliest, now.date() + 2 * DAY)
    elif words == ["weekend"]:
        earliest -= DAY  # on Sunday, yesterday's
    if words == ["weekend"] and not (part or clock):
        words, hours = ["sat"], (0, 48)

    if not (day := _day(" ".join(words), earliest, now.date())):
        raise InvalidInputError(f"cannot read {text!r} as one time within the forecast.", HOW)
    first, last = (datetime.combine(day, time(), now.tzinfo) + hour * HOUR for hour in hours)
    # Of a day or an evening that has begun, only the rest is still to forecast.
    return (now if first < now < last else first), last


def _hours(clock: re.Match[str], part: str) -> float:
    """Since the day began. The part of the day settles `8:00 tonight` and `tonight at 1am`."""
    hour, minute = int(clock[1]), int(clock[2] or 0)
    if (hour, minute) > ((12, 59) if clock[3] else (24, 0)) or minute >= 60:  # noqa: PLR2004
        raise InvalidInputError(f"{clock[0]!r} is not a time of day.", HOW)
    if clock[3]:
        hour = hour % _HALF_DAY + (_HALF_DAY if clock[3] == "p" else 0)
    if part.endswith("night") and clock[3] != "p" and hour <= _HALF_DAY:
        hour %= _HALF_DAY
        hour += 2 * _HALF_DAY if clock[3] or hour < DAWN else _HALF_DAY
    elif part in ("afternoon", "evening") and not clock[3] and hour < _HALF_DAY:
        hour += _HALF_DAY
    return hour + minute / 60


def _day(words: str, earliest: date, today: date) -> date | None:
    if not words:
        return earliest
    if words in _DAYS_AHEAD:
        return today + _DAYS_AHEAD[words] * DAY
    coming = [earliest + DAY * ahead for ahead in range(14)]
    gone = [earliest - DAY * ago for ago in range(1, 14)]
    return next((day for day in (*coming, *gone) if words in _spellings(day)), None)


def _spellings(day: date) -> set[str]:
    """A weekday, a date with or without its year, or both."""
    numbers, months = (day.day, f"{day:%d}", f"{day.day}th"), (f"{day:%b}", f"{day:%B}")
    named = [date for m in months for n in numbers for date in (f"{m} {n}", f"{n} {m}")]
    slashed = [f"{day.month}/{day.day}", f"{day:%m/%d}"]
    dates = [
        *("", f"{day.day}th", day.isoformat(), *named, *slashed),
        *(f"{date} {day.year}" for date in named),
        *(f"{date}/{year}" for date in slashed for year in (day.year, f"{day:%y}")),
    ]
    weekdays = ("", f"{day:%a}", f"{day:%A}")
    return {f"{weekday} {date}".strip().lower() for weekday in weekdays for date in dates}
