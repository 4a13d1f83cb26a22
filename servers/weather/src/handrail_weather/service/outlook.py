"""Fetch all that one forecast needs: the point, the alerts, the worded forecast and the grid."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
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
    alerts: list[Alert] | HandrailError
    """The active alerts, or the error that kept them from being checked."""
    forecast: Fetched[Forecast] | None
    """NWS's worded forecast, which has the days or the hours."""
    grid: Fetched[Grid] | None
    """The raw numbers. They have totals, gusts and waves, and can stand in for the forecast."""
    failure: HandrailError | None
    """The error of whichever of those two failed. If both fail, there is no outlook."""

    @property
    def periods(self) -> list[Period]:
        """The days and nights, or the hours, of the window that have not ended yet."""
        if self.forecast:
            periods = self.forecast.value.periods
        elif self.failure and self.grid:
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
    is_window_given = bool(start or end)
    forecast_result = grid_task = None
    async with anyio.create_task_group() as tasks:
        # Alerts do not depend on the point, so their request starts at once.
        alerts_task = tasks.create_task(_alerts_or_error(nws, place))
        point = await nws.point(place)
        now = nws.now().astimezone(point.zone)
        window = choose_window(now, start, end, days, default_days=1 if hourly else 7)

        if hourly or is_window_given:
            grid_task = tasks.create_task(result_or_error(nws.grid(place)))
        if point.type != "marine" and (hourly or window.length > _MAX_PERIOD_LENGTH):
            forecast_result = await result_or_error(nws.forecast(place, hourly=hourly))
        forecast = forecast_result if isinstance(forecast_result, Fetched) else None
        if grid_task is None and (forecast is None or _is_on_high_ground(forecast.value)):
            grid_task = tasks.create_task(result_or_error(nws.grid(place)))

    grid_result = grid_task.return_value if grid_task else None
    grid = grid_result if isinstance(grid_result, Fetched) else None
    is_marine = point.type == "marine" or isinstance(forecast_result, MarinePointError)
    results = [grid_result] if is_marine else [forecast_result, grid_result]
    failure = next((result for result in results if isinstance(result, HandrailError)), None)
    if failure and not forecast and not grid:
        raise failure
    return Outlook(
        place,
        point,
        now,
        window,
        is_window_given=is_window_given,
        is_hourly=hourly,
        is_marine=is_marine,
        alerts=alerts_task.return_value,
        forecast=forecast,
        grid=grid,
        failure=failure,
    )


def _is_on_high_ground(forecast: Forecast) -> bool:
    """Return whether the forecast is for a place where the snow level matters."""
    metres = DisplayUnit("m").convert(forecast.elevation)
    return metres is not None and metres.high >= _MIN_MOUNTAIN_METRES


async def _alerts_or_error(nws: NwsClient, place: Place) -> list[Alert] | HandrailError:
    """Return a place's alerts, or the error. A forecast is still useful if its alerts fail."""
    with anyio.move_on_after(MAX_SECONDS_FOR_ALERTS):
        return await result_or_error(nws.alerts_at_place(place))
    return TimedOutError("NWS did not answer.")
