"""Render the current conditions: what a station measured, how far away, and how long ago."""

from datetime import datetime

from handrail_core import inert
from handrail_core.output import note
from handrail_weather.geo.place import Place
from handrail_weather.nws.models import Observation, Point
from handrail_weather.render import phrases
from handrail_weather.render.phrases import comma_list, labelled
from handrail_weather.service.stations import Conditions
from handrail_weather.units import PERCENT, DisplayUnits, compass_point


def render_conditions(
    place: Place, point: Point, conditions: Conditions, units: DisplayUnits, now: datetime
) -> str:
    """Return each report with its source, and say what no station reported."""
    lines: list[str] = []
    for nearby, observation in conditions.reports:
        title = "Further away, for what that report lacks"
        if not lines:
            title = phrases.place_name(place, point)
        measured_at = observation.timestamp.astimezone(point.zone)
        lines.append(f"{title}: {_measurements(observation, units)}")
        lines.append(
            f"Measured at {phrases.station_and_distance(nearby, units)},"
            f" {phrases.age(now - measured_at)} ago"
            f" ({measured_at:%H:%M} {phrases.zone_name(measured_at)})."
        )
    lines += phrases.place_notes(place)
    lines += phrases.skipped_station_notes(conditions.skipped_stations)
    if conditions.missing:
        missing = " or ".join(sorted(conditions.missing))
        lines.append(note(f"No station nearby reports the {missing}. See the hourly forecast."))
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
