"""What a station measured, and how far away and how long ago."""

from datetime import datetime

from handrail_core import inert
from handrail_weather.models import Observation, Point
from handrail_weather.places import Place
from handrail_weather.render import phrases
from handrail_weather.render.phrases import labelled, sentence
from handrail_weather.service import Conditions
from handrail_weather.units import PERCENT, Measure, Scales, compass


def conditions(place: Place, point: Point, found: Conditions, scales: Scales, now: datetime) -> str:
    seen, station = found.observation, found.station
    distance = scales.distance.show(Measure(found.kilometres, found.kilometres, "km"))
    when = seen.timestamp.astimezone(point.zone)
    source = (
        f"Measured at {inert(station.name)} ({inert(station.id)}), {distance} away,"
        f" {phrases.age(now - when)} ago ({when:%H:%M} {phrases.zone_name(when)})."
    )
    values = sentence(
        inert(seen.text_description),
        scales.temperature.show(seen.temperature),
        labelled("feels like", scales.temperature.show(seen.wind_chill or seen.heat_index)),
        labelled("dew point", scales.temperature.show(seen.dewpoint)),
        labelled("humidity", PERCENT.show(seen.relative_humidity)),
        labelled("wind", _wind(seen, scales)),
        labelled("gusts", scales.speed.show(seen.wind_gust)),
        labelled("visibility", scales.distance.show(seen.visibility)),
        labelled("pressure", scales.pressure.show(seen.barometric_pressure)),
        labelled("precip last hour", scales.rain.show(seen.precipitation_last_hour)),
    )
    lines = [f"{phrases.place_name(place, point)}: {values}", source, *phrases.namesakes(place)]
    if found.passed_over:
        lines.append(f"[Nearer, but not usable: {inert(', '.join(found.passed_over))}.]")
    return "\n".join(lines)


def _wind(seen: Observation, scales: Scales) -> str:
    if seen.wind_speed and not seen.wind_speed.high:
        return "calm"
    speed = scales.speed.show(seen.wind_speed)
    return labelled(compass(seen.wind_direction.high), speed) if seen.wind_direction else speed
