"""Answers that take several requests: what to ask side by side, and what to do if one fails."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import anyio

from handrail_core import (
    HandrailError,
    InvalidInputError,
    NotFoundError,
    TimedOutError,
    UnavailableError,
)
from handrail_weather import alerts
from handrail_weather.areas import area_code
from handrail_weather.models import Alert, Forecast, Grid, Observation, Period, Point, Station
from handrail_weather.nws import Fetched, MarinePointError, Nws
from handrail_weather.places import Place
from handrail_weather.windows import Window, parse_window

FRESH = timedelta(hours=2)
STATIONS_TRIED = 6
_ONE_PERIOD = timedelta(hours=13)  # a day or a night, also when the clocks go back
ALERTS_PATIENCE = 10
"""Seconds for which a forecast waits for its alerts."""


@dataclass
class Outlook:
    """All that a forecast's reply is made of."""

    place: Place
    point: Point
    now: datetime
    window: Window
    is_window_given: bool
    is_marine: bool
    alerts: list[Alert] | HandrailError = field(default_factory=list)
    forecast: Fetched[Forecast] | None = None
    grid: Fetched[Grid] | None = None

    @property
    def periods(self) -> list[Period]:
        """Those of the window that have not ended: a 200 from NWS can be hours old."""
        return [
            period
            for period in (self.forecast.value.periods if self.forecast else [])
            if period.end_time > self.now
            and self.window.overlap(period.start_time, period.end_time)
        ]


async def outlook(
    nws: Nws, place: Place, *, hourly: bool, days: int | None, start: str | None, end: str | None
) -> Outlook:
    if days and end:
        raise InvalidInputError("give either days or end.")
    # Alerts need no grid, so they are on their way while the point is resolved.
    alerts_task = asyncio.create_task(_alerts_or_failure(nws, place))
    try:
        point = await nws.point(place)
        now = nws.now().astimezone(point.zone)
        if is_given := bool(start or end):
            window = parse_window(start, end, now)
            if days:
                window = Window.of_days(window.start.astimezone(point.zone), days)
        else:
            window = Window.of_days(now, days or (1 if hourly else 7))

        result = Outlook(place, point, now, window, is_given, is_marine=point.type == "marine")
        await _fill(result, nws, hourly=hourly)
        result.alerts = await alerts_task
        return result
    finally:
        alerts_task.cancel()


async def _fill(result: Outlook, nws: Nws, *, hourly: bool) -> None:
    """The worded forecast has days and hours. Only the grid has a window's totals, and waves."""

    async def read_words() -> None:
        try:
            result.forecast = await nws.forecast(result.place, hourly=hourly)
        except MarinePointError:
            result.is_marine = True
        except HandrailError:
            if hourly or not result.is_window_given:  # otherwise they only add to the totals
                raise

    async def read_grid() -> None:
        result.grid = await nws.grid(result.place)

    reads = []
    if not result.is_marine and (hourly or result.window.length > _ONE_PERIOD):
        reads.append(read_words())
    if result.is_window_given:
        reads.append(read_grid())
    await asyncio.gather(*reads)
    if result.is_marine and not result.grid:
        await read_grid()


async def _alerts_or_failure(nws: Nws, place: Place) -> list[Alert] | HandrailError:
    """A forecast is worth having without its alerts, as long as it says that it lacks them."""
    with anyio.move_on_after(ALERTS_PATIENCE):
        try:
            return await nws.alerts_at(place)
        except HandrailError as error:
            return error
    return TimedOutError("NWS did not answer.")


async def alerts_by_id(nws: Nws, alert_id: str) -> list[Alert]:
    """Look up one of our short ids, or one of NWS's own."""
    if not (short := alerts.SHORT_ID.fullmatch(alert_id)):
        return [await nws.alert(alert_id.rpartition("/")[2])]
    active = await nws.alerts_in(area_code(short[1]))
    if found := [alert for alert in active if alerts.answers_to(alert, alert_id)]:
        return found
    raise NotFoundError(
        f"no active alert has the id {alert_id}: it has ended or been replaced.",
        f"Call get_alerts with state={short[1].upper()} for those in force now.",
    )


@dataclass(frozen=True)
class Conditions:
    """A station's report, and why each nearer station was passed over."""

    station: Station
    kilometres: float
    observation: Observation
    passed_over: list[str]


async def conditions(nws: Nws, place: Place) -> Conditions:
    """The nearest station with a fresh temperature that passed quality control."""
    located = [
        (place.kilometres_to(station.latitude, station.longitude), station)
        for station in await nws.stations(place)
        if station.latitude is not None and station.longitude is not None
    ]
    nearest = sorted(located, key=lambda pair: pair[0])[:STATIONS_TRIED]
    passed_over: list[str] = []
    # The nearest one usually serves. If not, the others are asked all at once.
    for batch in (nearest[:1], nearest[1:]):
        reports = await asyncio.gather(*(_usable_report(nws, station) for _, station in batch))
        for (kilometres, station), report in zip(batch, reports, strict=True):
            if isinstance(report, Observation):
                return Conditions(station, kilometres, report, passed_over)
            passed_over.append(f"{station.id} ({report})")
    tried = ", ".join(passed_over) or "none"
    raise UnavailableError(
        f"no station near {place.name} has a fresh report. Tried: {tried}.",
        "get_forecast with hourly=true gives this hour's forecast.",
    )


async def _usable_report(nws: Nws, station: Station) -> Observation | str:
    """A station's observation, or what is wrong with it."""
    try:
        observation = await nws.observation(station)
    except NotFoundError:
        return "no report"
    except HandrailError as error:
        return error.problem.removesuffix(".")
    if nws.now() - observation.timestamp > FRESH:
        return "report too old"
    return observation if observation.temperature else "no temperature"
