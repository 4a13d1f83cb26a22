"""Answers that need several requests to NWS: which run side by side, and which may fail.

A task group wraps an error in an ExceptionGroup. The core unwraps it, so nothing here has to.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

import anyio

from handrail_core import (
    HandrailError,
    InvalidInputError,
    NotFoundError,
    TimedOutError,
    UnavailableError,
)
from handrail_weather.errors import MarinePointError
from handrail_weather.geo.areas import area_code
from handrail_weather.geo.places import Place
from handrail_weather.nws.alerts import area_of_short_id, has_short_id
from handrail_weather.nws.client import Fetched, NwsClient
from handrail_weather.nws.models import Alert, Forecast, Grid, Observation, Period, Point, Station
from handrail_weather.times import Window, parse_window

MAX_SECONDS_FOR_ALERTS = 10
"""How long a forecast waits for its alerts."""

_MAX_PERIOD_LENGTH = timedelta(hours=13)  # One day or night, even when the clocks go back.
_MAX_REPORT_AGE = timedelta(hours=2)
_MAX_STATIONS_TRIED = 6


@dataclass
class Outlook:
    """Everything that was fetched for one call of `get_forecast`."""

    place: Place
    point: Point
    now: datetime
    """The current time, in the place's time zone."""
    window: Window
    is_window_given: bool
    """Whether the caller gave a start or an end, and so wants the window's totals."""
    is_hourly: bool
    is_marine: bool
    alerts: list[Alert] | HandrailError = field(default_factory=list)
    """The active alerts, or the error that kept them from being checked."""
    forecast: Fetched[Forecast] | None = None
    grid: Fetched[Grid] | None = None

    @property
    def periods(self) -> list[Period]:
        """The forecast's periods within the window, without those that have already ended."""
        if self.forecast is None:
            return []
        return [
            period
            for period in self.forecast.value.periods
            if period.end_time > self.now
            and self.window.overlap(period.start_time, period.end_time)
        ]


@dataclass(frozen=True)
class Conditions:
    """The report of the nearest usable station."""

    station: Station
    kilometres: float
    observation: Observation
    skipped_stations: list[str]
    """The nearer stations that were not usable, each with the reason."""


class _NearbyStation(NamedTuple):
    """A station, and its distance from the place."""

    station: Station
    kilometres: float


async def fetch_outlook(
    nws: NwsClient,
    place: Place,
    *,
    hourly: bool,
    days: int | None,
    start: str | None,
    end: str | None,
) -> Outlook:
    """Fetch the forecast and the alerts for a place, over the time that the arguments describe."""
    if days and end:
        raise InvalidInputError("give either days or end.")

    async with anyio.create_task_group() as tasks:
        # Alerts do not depend on the point, so their request starts at once.
        alerts = tasks.create_task(_alerts_or_error(nws, place))
        point = await nws.point(place)
        now = nws.now().astimezone(point.zone)
        outlook = Outlook(
            place,
            point,
            now,
            _choose_window(now, hourly=hourly, days=days, start=start, end=end),
            is_window_given=bool(start or end),
            is_hourly=hourly,
            is_marine=point.type == "marine",
        )
        await _add_forecast_and_grid(nws, outlook)
    outlook.alerts = alerts.return_value
    return outlook


async def fetch_alerts_by_id(nws: NwsClient, alert_id: str) -> list[Alert]:
    """Return the alerts with this id, which is one of our short ids or NWS's own id or URL."""
    area = area_of_short_id(alert_id)
    if area is None:
        nws_id = alert_id.rsplit("/", maxsplit=1)[-1]
        return [await nws.alert(nws_id)]

    active = await nws.alerts_in_area(area_code(area))
    matching = [alert for alert in active if has_short_id(alert, area, alert_id)]
    if not matching:
        raise NotFoundError(
            f"no active alert has the id {alert_id}: it has ended or been replaced.",
            f"Call get_alerts with state={area} for those in force now.",
        )
    return matching


async def fetch_conditions(nws: NwsClient, place: Place) -> Conditions:
    """Return the report of the nearest station that has a recent, valid temperature."""
    nearest = await _nearest_stations(nws, place)
    skipped: list[str] = []
    # The first station is usually good. If it is not, all the others are asked at once.
    for batch in (nearest[:1], nearest[1:]):
        reports = await anyio.gather(*(_report_or_reason(nws, each.station) for each in batch))
        for (station, kilometres), report in zip(batch, reports, strict=True):
            if isinstance(report, Observation):
                return Conditions(station, kilometres, report, skipped)
            skipped.append(f"{station.id} ({report})")
    tried = ", ".join(skipped) or "none"
    raise UnavailableError(
        f"no station near {place.name} has a fresh report. Tried: {tried}.",
        "get_forecast with hourly=true gives this hour's forecast.",
    )


def _choose_window(
    now: datetime, *, hourly: bool, days: int | None, start: str | None, end: str | None
) -> Window:
    """Return the window of time to forecast. By default it is a week, or one day if hourly."""
    if not start and not end:
        default_days = 1 if hourly else 7
        return Window.of_days(now, days or default_days)
    window = parse_window(start, end, now)
    if days:
        return Window.of_days(window.start.astimezone(now.tzinfo), days)
    return window


async def _add_forecast_and_grid(nws: NwsClient, outlook: Outlook) -> None:
    """Fetch whichever of the two sources the outlook needs, and store them in it.

    The worded forecast has the days and hours. Only the grid has a window's totals, and waves.
    """
    needs_periods = outlook.is_hourly or outlook.window.length > _MAX_PERIOD_LENGTH
    async with anyio.create_task_group() as tasks:
        if needs_periods and not outlook.is_marine:
            tasks.start_soon(_add_forecast, nws, outlook)
        if outlook.is_window_given:
            outlook.grid = await nws.grid(outlook.place)
    # This comes last, because the forecast request can reveal that the point is on the water.
    if outlook.is_marine and outlook.grid is None:
        outlook.grid = await nws.grid(outlook.place)


async def _add_forecast(nws: NwsClient, outlook: Outlook) -> None:
    """Fetch the worded forecast into the outlook, or mark the outlook as marine if it has none."""
    try:
        outlook.forecast = await nws.forecast(outlook.place, hourly=outlook.is_hourly)
    except MarinePointError:
        outlook.is_marine = True
    except HandrailError:
        # A window's totals come from the grid, and are worth having without the daily lines.
        if outlook.is_hourly or not outlook.is_window_given:
            raise


async def _alerts_or_error(nws: NwsClient, place: Place) -> list[Alert] | HandrailError:
    """Return a place's alerts, or the error. A forecast is still useful if its alerts fail."""
    try:
        with anyio.fail_after(MAX_SECONDS_FOR_ALERTS):
            return await nws.alerts_at_place(place)
    except TimeoutError:
        return TimedOutError("NWS did not answer.")
    except HandrailError as error:
        return error


async def _nearest_stations(nws: NwsClient, place: Place) -> list[_NearbyStation]:
    """Return the few stations that are closest to a place, nearest first."""
    nearby = [
        _NearbyStation(station, place.kilometres_to(station.latitude, station.longitude))
        for station in await nws.stations(place)
        if station.latitude is not None and station.longitude is not None
    ]
    nearby.sort(key=lambda each: each.kilometres)
    return nearby[:_MAX_STATIONS_TRIED]


async def _report_or_reason(nws: NwsClient, station: Station) -> Observation | str:
    """Return a station's latest report if it is usable, and otherwise the reason why not."""
    try:
        observation = await nws.observation(station)
    except NotFoundError:
        return "no report"
    except HandrailError as error:
        return error.problem.removesuffix(".")
    if nws.now() - observation.timestamp > _MAX_REPORT_AGE:
        return "report too old"
    if observation.temperature is None:
        return "no temperature"
    return observation
