"""The client for the NWS API. The core's `HttpClient` caches and retries the requests."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from importlib.metadata import version
from typing import Generic, TypeVar

from pydantic import ValidationError

from handrail_core import HttpClient, NotFoundError, UnavailableError, current_call, path_segment
from handrail_core.http import HttpResponse
from handrail_weather import errors
from handrail_weather.geo import areas
from handrail_weather.geo.place import Place
from handrail_weather.nws.alerts import area_of_short_id, has_short_id
from handrail_weather.nws.models import (
    Alert,
    Collection,
    Forecast,
    Grid,
    Model,
    Observation,
    Point,
    Product,
    ProductList,
    Station,
)
from handrail_weather.times import Window

API_URL = "https://api.weather.gov"

# During an outage, a cached response up to this old is used. Cached alerts are never used that way.
_MAX_STALE_FORECAST_SECONDS = 24 * 3600
_MAX_STALE_POINT_SECONDS = 30 * 24 * 3600

ModelT = TypeVar("ModelT", bound=Model)


@dataclass(frozen=True)
class Fetched(Generic[ModelT]):
    """A parsed response, which may be a cached copy if NWS has an outage."""

    value: ModelT
    stale_seconds: float | None
    """The age of the cached copy, or None if the response is current."""


class NwsClient:
    """A client with one method for each thing that the server asks of NWS.

    `clock` returns the time in seconds, like `time.time`. Tests pass their own.
    """

    def __init__(self, url: str = API_URL, clock: Callable[[], float] = time.time) -> None:
        headers = {
            # NWS refuses a request that does not name its sender.
            "User-Agent": f"handrail-weather/{version('handrail-weather')}",
            "Accept": "application/geo+json, application/ld+json",
        }
        self._http = HttpClient("NWS", url, headers=headers, clock=clock)
        self._clock = clock

    async def aclose(self) -> None:
        """Close the open connections."""
        await self._http.aclose()

    def now(self) -> datetime:
        """Return the current time in UTC."""
        return datetime.fromtimestamp(self._clock(), UTC)

    async def point(self, place: Place, *, refresh: bool = False) -> Point:
        """Return a place's grid cell, office and time zone. `refresh` bypasses the cache."""
        current_call().status = "Waiting for NWS"
        response = await self._http.get(
            f"/points/{place.coordinates}",
            revalidate=refresh,
            stale_if_error=_MAX_STALE_POINT_SECONDS,
        )
        if response.status == HTTPStatus.NOT_FOUND:
            raise errors.outside_the_us(place.name)
        return _parse(response, Point)

    async def forecast(self, place: Place, *, hourly: bool) -> Fetched[Forecast]:
        """Return the worded forecast, either by day and night or by hour."""
        suffix = "/forecast/hourly" if hourly else "/forecast"
        return await self._get_for_grid_cell(place, suffix, Forecast)

    async def grid(self, place: Place) -> Fetched[Grid]:
        """Return the raw numbers behind the forecast."""
        return await self._get_for_grid_cell(place, "", Grid)

    async def stations(self, place: Place) -> list[Station]:
        """Return the weather stations around a place."""
        fetched = await self._get_for_grid_cell(place, "/stations", Collection[Station])
        return fetched.value.features

    async def observation(self, station: Station) -> Observation:
        """Return a station's latest report."""
        response = await self._http.get(f"/stations/{path_segment(station.id)}/observations/latest")
        return _parse(response, Observation)

    async def observations(self, station: Station, day: Window) -> list[Observation]:
        """Return a station's reports of one day.

        A page holds 500, and a station that reports every five minutes makes about 320.
        """
        times = {"start": day.start, "end": day.end}
        query = {name: f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" for name, time in times.items()}
        response = await self._http.get(f"/stations/{path_segment(station.id)}/observations", query)
        return _parse(response, Collection[Observation]).features

    async def alerts_in_area(self, area_code: str) -> list[Alert]:
        """Return the active alerts of a state, a marine area or the whole country."""
        location = {} if area_code == areas.WHOLE_COUNTRY else {"area": area_code}
        response = await self._get_active_alerts(location)
        return _parse(response, Collection[Alert]).features

    async def alerts_at_place(self, place: Place) -> list[Alert]:
        """Return the active alerts that cover a place."""
        response = await self._get_active_alerts({"point": place.coordinates})
        if response.status == HTTPStatus.BAD_REQUEST and "out of bounds" in response.text:
            raise errors.outside_the_us(place.name)
        return _parse(response, Collection[Alert]).features

    async def alerts_by_id(self, alert_id: str) -> list[Alert]:
        """Return the alerts with this id, which is one of our short ids or NWS's own id or URL."""
        area = area_of_short_id(alert_id)
        if area is None:
            nws_id = path_segment(alert_id.rsplit("/", maxsplit=1)[-1]).replace("%3A", ":")
            return [_parse(await self._http.get(f"/alerts/{nws_id}"), Alert)]

        active = await self.alerts_in_area(areas.area_code(area))
        matching = [alert for alert in active if has_short_id(alert, area, alert_id)]
        if not matching:
            raise NotFoundError(
                f"no active alert has the id {alert_id}: it has ended or been replaced.",
                f"Call get_alerts with state={area} for those in force now.",
            )
        return matching

    async def discussion(self, office: str) -> Product:
        """Return an office's latest Area Forecast Discussion (AFD)."""
        response = await self._http.get(f"/products/types/AFD/locations/{path_segment(office)}")
        products = _parse(response, ProductList).items
        if not products:
            raise NotFoundError(
                f"the {office} office has no recent discussion.", "Use get_forecast."
            )
        latest = max(products, key=lambda product: product.issuance_time)
        response = await self._http.get(f"/products/{path_segment(latest.id)}")
        return _parse(response, Product)

    async def _get_for_grid_cell(
        self, place: Place, suffix: str, model: type[ModelT]
    ) -> Fetched[ModelT]:
        """Fetch and parse the resource at `suffix` under the URL of a place's grid cell."""
        # NWS sometimes renumbers its grids. So after a 404, look the point up again and retry.
        for refresh in (False, True):
            point = await self.point(place, refresh=refresh)
            path = _grid_cell_path(place, point) + suffix
            response = await self._http.get(path, stale_if_error=_MAX_STALE_FORECAST_SECONDS)
            if errors.has_problem(response, "MarineForecastNotSupported"):
                raise errors.MarinePointError(f"{place.name} is on the water.")
            if response.status != HTTPStatus.NOT_FOUND:
                return Fetched(_parse(response, model), response.stale_for)
        raise UnavailableError(
            f"NWS has no data for the grid cell of {place.name}, which may have moved.",
            "Try a point a few miles away, or try again later.",
        )

    async def _get_active_alerts(self, location: dict[str, str]) -> HttpResponse:
        """Request the real alerts (no tests or exercises) that are active at a location."""
        # Do not filter on `message_type`: a third of the active alerts are updates.
        return await self._http.get("/alerts/active", {"status": "actual", **location})


def _grid_cell_path(place: Place, point: Point) -> str:
    """Return the URL path of a point's grid cell. Raise NotFoundError if it has none."""
    if point.grid_id is None or point.grid_x is None or point.grid_y is None:
        raise NotFoundError(
            f"NWS has no forecast grid for {place.name}.",
            "Offshore waters and remote islands have none. Try a point nearer a coast or a town;"
            " get_alerts works here.",
        )
    return f"/gridpoints/{path_segment(point.grid_id)}/{point.grid_x},{point.grid_y}"


def _parse(response: HttpResponse, model: type[ModelT]) -> ModelT:
    """Return the response's JSON as `model`. Raise an error if it failed or is malformed."""
    errors.raise_for_failure(response)
    try:
        return model.model_validate(response.json())
    except ValidationError as error:
        raise errors.malformed_response(error) from None
