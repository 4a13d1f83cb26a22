"""Fetch all that one forecast needs: the point, the alerts, the worded forecast and the grid."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

import anyio

from handrail_core import HandrailError, TimedOutError
from handrail_weather.errors import MarinePointError, result_or_error
from handrail_weather.geo.place import Place
from handrail_weather.nws import layers
from handrail_weather.nws.client import Fetched, NwsClient
from handrail_weather.nws.models import Alert, Forecast, Grid, Period, Point
from handrail_weather.times import Window, choose_window
from handrail_weather.units import DisplayUnit, Measure

MAX_SECONDS_FOR_ALERTS = 10
"""How long a forecast waits for its alerts."""

_MAX_PERIOD_LENGTH = timedelta(hours=13)  # One day or night, even when the clocks go back.
_MIN_MOUNTAIN_METRES = 600  # From here up, a forecast is worth a request for the snow level.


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
    forecast_error: HandrailError | None = None
    grid: Fetched[Grid] | None = None
    grid_error: HandrailError | None = None

    @property
    def periods(self) -> list[Period]:
        """The days and nights, or the hours, of the window that have not ended yet."""
        if self.forecast:
            periods = self.forecast.value.periods
        elif self.forecast_error and self.grid:
            periods = layers.periods(self.grid.value, self.now, hourly=self.is_hourly)
        else:
            periods = []
        return [
            period
            for period in periods
            if period.end_time > self.now
            and self.window.overlap(period.start_time, period.end_time)
        ]

    @property
    def elevation(self) -> Measure | None:
        """The height that the forecast is for, which is the average of its grid cell."""
        fetched = self.forecast or self.grid
        return fetched.value.elevation if fetched else None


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
    async with anyio.create_task_group() as tasks:
        # Alerts do not depend on the point, so their request starts at once.
        alerts = tasks.create_task(_alerts_or_error(nws, place))
        point = await nws.point(place)
        now = nws.now().astimezone(point.zone)
        window = choose_window(now, start, end, days, default_days=1 if hourly else 7)
        outlook = Outlook(
            place,
            point,
            now,
            window,
            is_window_given=bool(start or end),
            is_hourly=hourly,
            is_marine=point.type == "marine",
        )
        await _add_forecast_and_grid(nws, outlook)
    outlook.alerts = alerts.return_value
    return outlook


async def _add_forecast_and_grid(nws: NwsClient, outlook: Outlook) -> None:
    """Fetch whichever of the two sources the outlook needs. One of them may fail.

    The worded forecast has the days and hours. The grid has a window's totals, hourly gusts, the
    snow level and waves, and stands in for the worded forecast.
    """
    needs_periods = outlook.is_hourly or outlook.window.length > _MAX_PERIOD_LENGTH
    needs_grid = outlook.is_hourly or outlook.is_window_given
    async with anyio.create_task_group() as tasks:
        if needs_periods and not outlook.is_marine:
            tasks.start_soon(_add_forecast, nws, outlook)
        if needs_grid:
            await _add_grid(nws, outlook)
    if not needs_grid and (outlook.forecast is None or _is_mountain(outlook)):
        await _add_grid(nws, outlook)

    error = outlook.forecast_error or outlook.grid_error
    if error and not outlook.forecast and not outlook.grid:
        raise error


async def _add_forecast(nws: NwsClient, outlook: Outlook) -> None:
    """Store the worded forecast in the outlook, or the reason why there is none."""
    try:
        outlook.forecast = await nws.forecast(outlook.place, hourly=outlook.is_hourly)
    except MarinePointError:
        outlook.is_marine = True
    except HandrailError as error:
        outlook.forecast_error = error


async def _add_grid(nws: NwsClient, outlook: Outlook) -> None:
    """Store the grid in the outlook, or the reason why there is none."""
    try:
        outlook.grid = await nws.grid(outlook.place)
    except HandrailError as error:
        outlook.grid_error = error


def _is_mountain(outlook: Outlook) -> bool:
    """Return whether the forecast is for high ground."""
    metres = DisplayUnit("m").convert(outlook.elevation)
    return metres is not None and metres.high >= _MIN_MOUNTAIN_METRES


async def _alerts_or_error(nws: NwsClient, place: Place) -> list[Alert] | HandrailError:
    """Return a place's alerts, or the error. A forecast is still useful if its alerts fail."""
    with anyio.move_on_after(MAX_SECONDS_FOR_ALERTS):
        return await result_or_error(nws.alerts_at_place(place))
    return TimedOutError("NWS did not answer.")
