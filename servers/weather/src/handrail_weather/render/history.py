"""Render the last days as a station measured them, and say where its reports are missing."""

from datetime import timedelta

from handrail_core import inert
from handrail_core.output import note
from handrail_weather.geo.place import Place
from handrail_weather.nws.history import PastDay
from handrail_weather.nws.models import Point
from handrail_weather.render import phrases
from handrail_weather.render.phrases import comma_list, labelled
from handrail_weather.service.stations import PastWeather
from handrail_weather.units import DisplayUnits, Measure


def render_past_weather(place: Place, point: Point, past: PastWeather, units: DisplayUnits) -> str:
    """Return a line for each day, under a title that names the station."""
    station = phrases.station_and_distance(past.source, units)
    lines = [
        f"{phrases.place_name(place, point)}, as measured at {station}.",
        *phrases.place_notes(place),
        *phrases.skipped_station_notes(past.skipped_stations),
        *(_day_line(day, point, units) for day in past.days),
        note("These are not the official climate record. Precip includes melted snow."),
    ]
    return "\n".join(lines)


def _day_line(day: PastDay, point: Point, units: DisplayUnits) -> str:
    """Return one day's extremes, precipitation and weather, followed by its gaps."""
    title = phrases.time_range(day.window, point)
    if not (day.temperature or day.wind or day.gust or day.rain or day.weather):
        return f"{title}: no reports"

    facts = []
    if day.temperature:
        low = Measure.single(day.temperature.low, day.temperature.unit)
        facts.append(f"high {units.temperature.format(day.temperature.peak())}")
        facts.append(f"low {units.temperature.format(low)}")
    facts.append(_precipitation(day, units))
    if day.wind:
        facts.append(f"top wind {units.speed.format(day.wind.peak())}")
    if day.gust:
        facts.append(f"top gust {units.speed.format(day.gust.peak())}")
    else:
        facts.append("no gust reported")

    zone = point.zone
    gaps = [
        f"{gap.start.astimezone(zone):%H:%M} to {gap.end.astimezone(zone):%H:%M}"
        for gap in day.gaps
    ]
    parts = [
        comma_list(*facts),
        inert(comma_list(*day.weather)),
        labelled("reports missing", comma_list(*gaps)),
    ]
    return f"{title}: {'; '.join(part for part in parts if part)}"


def _precipitation(day: PastDay, units: DisplayUnits) -> str:
    """Give the day's total. If some hours have no amount, it is only a lower limit."""
    if day.rain is None:
        return "precip not reported"
    amount = units.rain.format(day.rain)
    hours = day.window.length // timedelta(hours=1)
    if day.rain_hours >= hours:
        return f"precip {amount}"
    return f"precip at least {amount} (amounts for {day.rain_hours} of {hours} h)"
