"""Render the current conditions: what a station measured, how far away, and how long ago."""

from datetime import datetime

from handrail_core import inert
from handrail_core.output import note
from handrail_weather.geo.places import Place
from handrail_weather.nws.models import Observation, Point
from handrail_weather.render import phrases
from handrail_weather.render.phrases import comma_list, labelled
from handrail_weather.service import Conditions
from handrail_weather.units import PERCENT, DisplayUnits, Measure, compass_point


def render_conditions(
    place: Place, point: Point, conditions: Conditions, units: DisplayUnits, now: datetime
) -> str:
    """Return the measurements, their source, and a note of any nearer station that was skipped."""
    lines = [
        f"{phrases.place_name(place, point)}: {_measurements(conditions.observation, units)}",
        _source(conditions, point, units, now),
        *phrases.namesake_notes(place),
    ]
    if conditions.skipped_stations:
        skipped = inert(", ".join(conditions.skipped_stations))
        lines.append(note(f"Nearer, but not usable: {skipped}."))
    return "\n".join(lines)


def _measurements(observation: Observation, units: DisplayUnits) -> str:
    """List the values that the station reported. Missing ones are left out."""
    feels_like = observation.wind_chill or observation.heat_index
    return comma_list(
        inert(observation.text_description),
        units.temperature.format(observation.temperature),
        labelled("feels like", units.temperature.format(feels_like)),
        labelled("dew point", units.temperature.format(observation.dewpoint)),
        labelled("humidity", PERCENT.format(observation.relative_humidity)),
        labelled("wind", _wind(observation, units)),
        labelled("gusts", units.speed.format(observation.wind_gust)),
        labelled("visibility", units.distance.format(observation.visibility)),
        labelled("pressure", units.pressure.format(observation.barometric_pressure)),
        labelled("precip last hour", units.rain.format(observation.precipitation_last_hour)),
    )


def _wind(observation: Observation, units: DisplayUnits) -> str:
    """Describe the wind as `NW 12 mph`, `12 mph` or `calm`. Return "" if it was not reported."""
    if observation.wind_speed and observation.wind_speed.high == 0:
        return "calm"
    speed = units.speed.format(observation.wind_speed)
    if observation.wind_direction:
        return labelled(compass_point(observation.wind_direction.high), speed)
    return speed


def _source(conditions: Conditions, point: Point, units: DisplayUnits, now: datetime) -> str:
    """Say which station made the report, how far away it is, and when it reported."""
    station = conditions.station
    distance = units.distance.format(Measure.single(conditions.kilometres, "km"))
    measured_at = conditions.observation.timestamp.astimezone(point.zone)
    age = phrases.age(now - measured_at)
    return (
        f"Measured at {inert(station.name)} ({inert(station.id)}), {distance} away,"
        f" {age} ago ({measured_at:%H:%M} {phrases.zone_name(measured_at)})."
    )
