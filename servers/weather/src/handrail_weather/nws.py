"""The National Weather Service's API: its paths, and what its failures mean."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from importlib.metadata import version
from typing import Generic, TypeVar

from pydantic import ValidationError

from handrail_core import (
    DeniedError,
    HttpClient,
    NotFoundError,
    UnavailableError,
    current_call,
    path_segment,
)
from handrail_core.http import HttpResponse
from handrail_core.http.client import Query
from handrail_weather.models import (
    Alert,
    Collection,
    Forecast,
    Grid,
    Model,
    Observation,
    Point,
    Product,
    Products,
    Station,
)
from handrail_weather.places import Place

API_URL = "https://api.weather.gov"

# How old a cached reply may be, in seconds, to stand in during an outage. An alert never may.
_OLDEST_FORECAST = 24 * 3600
_OLDEST_POINT = 30 * 24 * 3600

Parsed = TypeVar("Parsed", bound=Model)


@dataclass(frozen=True)
class Fetched(Generic[Parsed]):
    """A reply, and its age in seconds if it is a copy that stands in during an outage."""

    value: Parsed
    stale_for: float | None


class MarinePointError(NotFoundError):
    """NWS words no forecast for a point on the water, but its grid has the numbers."""


class Nws:
    """One method for each thing that we ask of the API."""

    def __init__(self, url: str = API_URL, clock: Callable[[], float] = time.time) -> None:
        # NWS turns away a request that does not name its sender.
        headers = {
            "User-Agent": f"handrail-weather/{version('handrail-weather')}",
            "Accept": "application/geo+json, application/ld+json",
        }
        self._http = HttpClient("NWS", url, headers=headers, clock=clock)
        self._clock = clock

    async def aclose(self) -> None:
        await self._http.aclose()

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._clock(), UTC)

    async def point(self, place: Place, *, anew: bool = False) -> Point:
        current_call().status = "Waiting for NWS"
        path = f"/points/{place.coordinates}"
        reply = await self._http.get(path, revalidate=anew, stale_if_error=_OLDEST_POINT)
        if reply.status == HTTPStatus.NOT_FOUND:
            raise _outside_the_us(place)
        return _parse(reply, Point)

    async def forecast(self, place: Place, *, hourly: bool) -> Fetched[Forecast]:
        return await self._of_grid(place, "/forecast/hourly" if hourly else "/forecast", Forecast)

    async def grid(self, place: Place) -> Fetched[Grid]:
        return await self._of_grid(place, "", Grid)

    async def stations(self, place: Place) -> list[Station]:
        return (await self._of_grid(place, "/stations", Collection[Station])).value.features

    async def _of_grid(self, place: Place, what: str, model: type[Parsed]) -> Fetched[Parsed]:
        # Grids get renumbered, so after a 404 the point is resolved once more.
        for anew in (False, True):
            path = _grid_path(place, await self.point(place, anew=anew))
            reply = await self._http.get(path + what, stale_if_error=_OLDEST_FORECAST)
            if "MarineForecastNotSupported" in _problem(reply):
                raise MarinePointError(f"{place.name} is on the water.")
            if reply.status != HTTPStatus.NOT_FOUND:
                return Fetched(_parse(reply, model), reply.stale_for)
        raise UnavailableError(
            f"the grid for {place.name} has moved, and NWS still names the old one.",
            "Try a point a few miles away, or try again later.",
        )

    async def observation(self, station: Station) -> Observation:
        path = f"/stations/{path_segment(station.id)}/observations/latest"
        return _parse(await self._http.get(path), Observation)

    async def alerts_in(self, area: str) -> list[Alert]:
        return _parse(await self._active({"area": area}), Collection[Alert]).features

    async def alerts_at(self, place: Place) -> list[Alert]:
        reply = await self._active({"point": place.coordinates})
        if reply.status == HTTPStatus.BAD_REQUEST and "out of bounds" in reply.text:
            raise _outside_the_us(place)
        return _parse(reply, Collection[Alert]).features

    async def _active(self, where: Query) -> HttpResponse:
        # No filter on `message_type`: a third of the alerts in force are updates.
        return await self._http.get("/alerts/active", {"status": "actual", **where})

    async def alert(self, alert_id: str) -> Alert:
        path = f"/alerts/{path_segment(alert_id).replace('%3A', ':')}"
        return _parse(await self._http.get(path), Alert)

    async def discussion(self, office: str) -> Product:
        path = f"/products/types/AFD/locations/{path_segment(office)}"
        issued = _parse(await self._http.get(path), Products).items
        if not issued:
            raise NotFoundError(
                f"the {office} office has no recent discussion.", "Use get_forecast."
            )
        latest = max(issued, key=lambda product: product.issuance_time)
        return _parse(await self._http.get(f"/products/{path_segment(latest.id)}"), Product)


def _grid_path(place: Place, point: Point) -> str:
    if point.grid_id is None or point.grid_x is None or point.grid_y is None:
        raise NotFoundError(
            f"NWS has no forecast grid for {place.name}.",
            "Offshore waters and remote islands have none. Try a point nearer a coast or a town;"
            " get_alerts works here.",
        )
    return f"/gridpoints/{path_segment(point.grid_id)}/{point.grid_x},{point.grid_y}"


def _problem(reply: HttpResponse) -> str:
    return "" if reply.ok else reply.text


def _parse(reply: HttpResponse, model: type[Parsed]) -> Parsed:
    if reply.status == HTTPStatus.FORBIDDEN:
        raise DeniedError(
            "NWS's firewall turned the request away (403).",
            "It does so after many quick requests, and for some networks. Retry in a minute.",
        )
    if "ForecastGridExpired" in _problem(reply):
        raise UnavailableError(
            "the local forecast office has an outage: its forecast has expired.",
            "Try again in an hour. get_alerts and get_current_conditions do not depend on it.",
        )
    try:
        return model.model_validate(reply.checked().json())
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        problem = f"NWS's answer is incomplete or malformed at {where!r}."
        raise UnavailableError(problem, "Try again in a few minutes.") from None


def _outside_the_us(place: Place) -> NotFoundError:
    return NotFoundError(
        f"{place.name} is outside the United States and its waters, which are all that NWS covers.",
        "Check the order and signs of the coordinates: mainland longitudes are negative.",
    )
