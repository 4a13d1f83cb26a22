"""The wording that several replies share: places, times, ages and lists."""

from datetime import datetime, timedelta

from handrail_core import inert
from handrail_core.output import note
from handrail_weather.geo.place import MAX_LISTED, Place
from handrail_weather.nws.models import Point
from handrail_weather.service.stations import NearbyStation
from handrail_weather.times import Window
from handrail_weather.units import DisplayUnits, Measure

_MAX_AGE_IN_MINUTES = 120  # From here on, an age is given in hours.


def place_name(place: Place, point: Point | None = None) -> str:
    """Name the place that was used. For bare coordinates, add the nearby town that NWS gives."""
    if place.label:
        return f"{inert(place.name)} ({place.coordinates})"
    if point and point.town:
        return f"{place.coordinates} (near {inert(point.town)}, {inert(point.state)})"
    return place.coordinates


def place_notes(place: Place) -> list[str]:
    """Return notes if the name could have meant another place than the one that was used."""
    notes = []
    if place.namesakes:
        names = [other.name for other in place.namesakes[:MAX_LISTED]]
        if len(place.namesakes) > MAX_LISTED:
            names.append("and more (find_place)")
        notes.append(note(f"Took the likeliest of that name. Others: {'; '.join(names)}."))
    if place.is_doubtful:
        notes.append(
            note("That name may mean a place that the table lacks. If so, give coordinates.")
        )
    return notes


def station_and_distance(nearby: NearbyStation, units: DisplayUnits) -> str:
    """Name a station and say how far it is: `Central Park (KNYC), 4.9 mi away`."""
    distance = units.distance.format(Measure.single(nearby.kilometres, "km"))
    return f"{inert(nearby.station.name)} ({inert(nearby.station.id)}), {distance} away"


def skipped_station_notes(skipped: list[str]) -> list[str]:
    """Return a note that lists the nearer stations that were not usable, if there are any."""
    return [note(f"Nearer, but not usable: {inert(', '.join(skipped))}.")] if skipped else []


def date_and_time(moment: datetime) -> str:
    """Format a moment as `Sat Jan 9 14:00`."""
    return f"{moment:%a %b} {moment.day} {moment:%H:%M}"


def date_time_and_zone(moment: datetime) -> str:
    """Format a moment as `Sat Jan 9 14:00 CST`."""
    return f"{date_and_time(moment)} {zone_name(moment)}"


def weekday_and_time(moment: datetime, now: datetime) -> str:
    """Format a moment as `Sat 14:00`. Add the date if the weekday alone would be unclear."""
    if timedelta(days=-1) < moment - now < timedelta(days=5):
        return f"{moment:%a %H:%M}"
    return date_and_time(moment)


def time_range(window: Window, point: Point) -> str:
    """Format a window in the point's local time: `Sat Jan 9 14:00 to Sat Jan 9 18:00`."""
    start = date_and_time(window.start.astimezone(point.zone))
    end = date_and_time(window.end.astimezone(point.zone))
    return f"{start} to {end}"


def zone_name(moment: datetime) -> str:
    """Return a name such as `CDT`, or `UTC-5` for a moment that only has an offset."""
    name = moment.tzname() or ""
    if name.isalpha():
        return name
    offset = moment.utcoffset()
    if not offset:
        return "UTC"
    return f"UTC{offset / timedelta(hours=1):+g}"


def age(elapsed: timedelta) -> str:
    """Format an age as `25 min` or `3 h`."""
    minutes = max(0, round(elapsed / timedelta(minutes=1)))
    if minutes < _MAX_AGE_IN_MINUTES:
        return f"{minutes} min"
    return f"{round(minutes / 60)} h"


def comma_list(*parts: str) -> str:
    """Join the parts with commas, leaving out the empty ones."""
    return ", ".join(part for part in parts if part)


def labelled(label: str, value: str) -> str:
    """Put a label before a value, as in `gusts 30`. Return "" if the value is empty."""
    return f"{label} {value}" if value else ""


def bulletin_lines(text: str) -> list[str]:
    """Return a bulletin's non-empty lines, escaped so that none can imitate one of our notes."""
    stripped = [line.strip() for line in text.splitlines()]
    return [inert(line) for line in stripped if line]
