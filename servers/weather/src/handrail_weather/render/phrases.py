"""The wording that the replies share: places, times and ages."""

from datetime import datetime, timedelta

from handrail_core import inert, table
from handrail_weather.models import Point
from handrail_weather.places import MOST_LISTED, Place
from handrail_weather.windows import Window

_MOST_FOUND = 40


def place_name(place: Place, point: Point | None = None) -> str:
    """The place that was used. NWS's town is only a nearby one, and is worded so."""
    if place.town:
        return f"{place.name} ({place.coordinates})"
    near = f" (near {inert(point.town)}, {inert(point.state)})" if point and point.town else ""
    return place.coordinates + near


def namesakes(place: Place) -> list[str]:
    """A note of the smaller towns that the name could also have meant."""
    if not place.namesakes:
        return []
    names = "; ".join(other.name for other in place.namesakes[:MOST_LISTED])
    more = "; and more (find_place)" if len(place.namesakes) > MOST_LISTED else ""
    return [f"[Took the largest of that name. Others: {names}{more}.]"]


def candidates(places: list[Place]) -> str:
    rows = [
        (place.name, *place.coordinates.split(","), str(place.population or ""))
        for place in places[:_MOST_FOUND]
    ]
    rest = len(places) - len(rows)
    more = f"\n[{rest} smaller ones are left out. Add the state to narrow.]" if rest else ""
    return table(("place", "latitude", "longitude", "population"), rows) + more


def date_and_time(moment: datetime) -> str:
    return f"{moment:%a %b} {moment.day} {moment:%H:%M}"


def from_to(window: Window, point: Point) -> str:
    ends = (window.start, window.end)
    return " to ".join(date_and_time(end.astimezone(point.zone)) for end in ends)


def moment(when: datetime, now: datetime) -> str:
    """A weekday and a time; with the date too, where the weekday could mean two days."""
    is_near = timedelta(days=-1) < when - now < timedelta(days=5)
    return f"{when:%a %H:%M}" if is_near else date_and_time(when)


def zone_name(when: datetime) -> str:
    """`CDT`, or `UTC-5` for a time that came with an offset alone."""
    name = when.tzname() or ""
    hours = (when.utcoffset() or timedelta(0)) / timedelta(hours=1)
    return name if name.isalpha() else f"UTC{hours:+g}" if hours else "UTC"


def age(elapsed: timedelta) -> str:
    minutes = max(0, round(elapsed / timedelta(minutes=1)))
    return f"{minutes} min" if minutes < 120 else f"{round(minutes / 60)} h"  # noqa: PLR2004


def sentence(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def labelled(label: str, value: str) -> str:
    return value and f"{label} {value}"


def paragraphs(text: str) -> list[str]:
    """The lines of a bulletin, none of which can pass for one of ours."""
    return [inert(line) for raw in text.splitlines() if (line := raw.strip())]
