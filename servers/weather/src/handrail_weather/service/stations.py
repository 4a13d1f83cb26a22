"""Fetch what the stations near a place measured, now or in the last days."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

import anyio

from handrail_core import HandrailError, NotFoundError, UnavailableError
from handrail_weather.errors import result_or_error
from handrail_weather.geo.place import Place
from handrail_weather.nws import history
from handrail_weather.nws.client import NwsClient
from handrail_weather.nws.models import Observation, Station
from handrail_weather.times import Window

_MAX_REPORT_AGE = timedelta(hours=2)
_MAX_STATIONS_TRIED = 6
_MAX_STATIONS_TRIED_FOR_HISTORY = 3


class NearbyStation(NamedTuple):
    """A station, and its distance from the place."""

    station: Station
    kilometres: float


@dataclass
class Conditions:
    """The fewest and nearest reports that together have the temperature, weather and wind."""

    reports: list[tuple[NearbyStation, Observation]] = field(default_factory=list)
    missing: set[str] = field(default_factory=lambda: {"temperature", "weather", "wind"})
    skipped_stations: list[str] = field(default_factory=list)
    """The nearer stations that were not usable, each with the reason."""


class PastWeather(NamedTuple):
    """The days that one station measured."""

    source: NearbyStation
    days: list[history.PastDay]
    skipped_stations: list[str]


async def fetch_conditions(nws: NwsClient, place: Place) -> Conditions:
    """Return the nearest fresh report, and further ones that have what it lacks."""
    nearest = await _nearest_stations(nws, place)
    conditions = Conditions()
    # The first station is usually enough. If it is not, all the others are asked at once.
    for batch in (nearest[:1], nearest[1:]):
        reports = await anyio.gather(*(_report_or_reason(nws, each.station) for each in batch))
        for nearby, report in zip(batch, reports, strict=True):
            if isinstance(report, Observation) and conditions.missing & _contents(report):
                conditions.reports.append((nearby, report))
                conditions.missing -= _contents(report)
            elif not conditions.reports:
                reason = report if isinstance(report, str) else "empty report"
                conditions.skipped_stations.append(f"{nearby.station.id} ({reason})")
        if not conditions.missing:
            break
    if not conditions.reports:
        tried = ", ".join(conditions.skipped_stations) or "none"
        raise UnavailableError(
            f"no station near {place.name} has a fresh report. Tried: {tried}.",
            "get_forecast with hourly=true gives this hour's forecast.",
        )
    return conditions


async def fetch_past_weather(nws: NwsClient, place: Place, window: Window) -> PastWeather:
    """Return a window's days, as measured by the nearest station that has any temperatures."""
    point = await nws.point(place)
    days = window.split_by_day(point.zone)
    nearest = await _nearest_stations(nws, place)
    skipped: list[str] = []
    for nearby in nearest[:_MAX_STATIONS_TRIED_FOR_HISTORY]:
        requests = [nws.observations(nearby.station, day) for day in days]
        results = await anyio.gather(*map(result_or_error, requests))
        errors = [result for result in results if isinstance(result, HandrailError)]
        reports = [report for result in results if isinstance(result, list) for report in result]
        if not errors and any(report.temperature for report in reports):
            return PastWeather(nearby, [history.summarize(day, reports) for day in days], skipped)
        reason = _reason(errors[0]) if errors else "no report"
        skipped.append(f"{nearby.station.id} ({reason})")
    raise UnavailableError(
        f"no station near {place.name} has reports of that time."
        f" Tried: {', '.join(skipped) or 'none'}.",
        "NWS keeps reports for about seven days.",
    )


async def _nearest_stations(nws: NwsClient, place: Place) -> list[NearbyStation]:
    """Return the few stations that are closest to a place, nearest first."""
    nearby = [
        NearbyStation(station, place.kilometres_to(station.latitude, station.longitude))
        for station in await nws.stations(place)
        if station.latitude is not None and station.longitude is not None
    ]
    nearby.sort(key=lambda each: each.kilometres)
    return nearby[:_MAX_STATIONS_TRIED]


async def _report_or_reason(nws: NwsClient, station: Station) -> Observation | str:
    """Return a station's latest report if it is fresh, and otherwise the reason why not."""
    report = await result_or_error(nws.observation(station))
    if isinstance(report, HandrailError):
        return _reason(report)
    return "report too old" if nws.now() - report.timestamp > _MAX_REPORT_AGE else report


def _reason(error: HandrailError) -> str:
    """Say in a few words why a station's request failed."""
    return "no report" if isinstance(error, NotFoundError) else error.problem.removesuffix(".")


def _contents(report: Observation) -> set[str]:
    """Return which of temperature, weather and wind a report has."""
    values = {
        "temperature": report.temperature,
        "weather": report.text_description,
        "wind": report.wind_speed,
    }
    return {name for name, value in values.items() if value}
