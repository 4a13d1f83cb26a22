"""All that the model sees: five tools, a resource, a prompt and a chart."""

from contextlib import aclosing
from importlib.resources import files
from typing import Annotated, Any

from mcp.server.apps import Apps, client_supports_apps
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, Completion, CompletionArgument, TextContent
from pydantic import Field

from handrail_core import (
    READS_LOCAL,
    READS_REMOTE,
    InvalidInputError,
    NotFoundError,
    Options,
    Server,
)
from handrail_weather import areas, places, render, service
from handrail_weather.nws import Nws
from handrail_weather.units import SCALES, UnitSystem

CHART_URI = "ui://weather/chart.html"

PlaceName = Annotated[
    str | None,
    Field(
        max_length=200, description="Town and state, or ZIP code. Or give latitude and longitude."
    ),
]
Latitude = Annotated[float | None, Field(ge=-90, le=90)]
Longitude = Annotated[float | None, Field(ge=-180, le=180)]


def create_server(nws: Nws, options: Options | None = None) -> Server:  # noqa: C901  (a flat list)
    chart = Apps()
    chart.add_html_resource(
        CHART_URI, files("handrail_weather").joinpath("chart.html").read_text("utf-8"), name="chart"
    )
    server = Server(
        "weather",
        options,
        instructions="Covers the United States, its territories and their waters only.",
        extensions=[chart],
        lifespan=lambda _: aclosing(nws),
    )

    @server.tool(annotations=READS_REMOTE, meta={"ui": {"resourceUri": CHART_URI}})
    async def get_forecast(
        context: Context[Any, Any],
        place: PlaceName = None,
        latitude: Latitude = None,
        longitude: Longitude = None,
        hourly: bool = False,
        days: Annotated[int | None, Field(ge=1, le=7, description="Default 7; hourly, 1.")] = None,
        start: Annotated[
            str | None,
            Field(max_length=100, description="Local time: Saturday 14:00, tomorrow, or ISO."),
        ] = None,
        end: Annotated[
            str | None, Field(max_length=100, description="Such as 18:00, or Sunday.")
        ] = None,
        units: UnitSystem = "us",
    ) -> CallToolResult:
        """The forecast by day or by hour, with active alerts on top; at sea, wind and waves.

        With start and/or end: that window's rain, snow and ice totals, top gust and feels-like.
        """
        where = places.locate(place, latitude, longitude)
        outlook = await service.outlook(nws, where, hourly=hourly, days=days, start=start, end=end)
        text = render.forecast(outlook, SCALES[units], hourly=hourly)
        result = CallToolResult(content=[TextContent(text=text)])
        if client_supports_apps(context):
            result.meta = {"chart": render.chart(outlook, SCALES[units], hourly=hourly)}
        return result

    @server.tool(annotations=READS_REMOTE)
    async def get_alerts(
        state: Annotated[
            str | None,
            Field(description="Code or name of a state, or of a marine area (Lake Erie)."),
        ] = None,
        place: PlaceName = None,
        latitude: Latitude = None,
        longitude: Longitude = None,
        id: Annotated[str | None, Field(description="From a state's list.")] = None,  # noqa: A002
    ) -> str:
        """Active alerts, worst first: a line each for a state, in full for a place or an id."""
        if id:
            return render.alert_texts(await service.alerts_by_id(nws, id.strip()), nws.now())
        if place and state:
            place = places.within(place, state)
        if place or latitude is not None or longitude is not None:
            where = places.locate(place, latitude, longitude)
            return render.alerts_at(where, await nws.alerts_at(where), nws.now())
        if not state:
            raise InvalidInputError("give state, place, latitude and longitude, or id.")
        return await area_alerts(state)

    @server.tool(annotations=READS_REMOTE)
    async def get_current_conditions(
        place: PlaceName = None,
        latitude: Latitude = None,
        longitude: Longitude = None,
        units: UnitSystem = "us",
    ) -> str:
        """The weather now, as measured at the nearest station with a fresh report."""
        where = places.locate(place, latitude, longitude)
        found = await service.conditions(nws, where)
        return render.conditions(where, await nws.point(where), found, SCALES[units], nws.now())

    @server.tool(annotations=READS_REMOTE)
    async def get_forecast_discussion(
        place: PlaceName = None,
        latitude: Latitude = None,
        longitude: Longitude = None,
        section: Annotated[str, Field(description="Such as key messages, long term, marine.")] = "",
    ) -> str:
        """The forecaster's own reasoning and confidence, whole or one section."""
        where = places.locate(place, latitude, longitude)
        point = await nws.point(where)
        if not (office := point.office or point.grid_id):
            raise NotFoundError(f"NWS names no office for {where.name}.", "Try a nearby town.")
        return render.discussion(where, point, await nws.discussion(office), section, nws.now())

    @server.tool(annotations=READS_LOCAL)
    async def find_place(place: Annotated[str, Field(max_length=200)]) -> str:
        """List the towns that a name or ZIP code could mean. Other tools take names directly."""
        return render.candidates(places.find(place))

    @server.resource("weather://alerts/{state}", name="alerts")
    async def area_alerts(state: str) -> str:
        """The active alerts of a state or a marine area."""
        area = areas.area_code(state)
        return render.alert_list(area, await nws.alerts_in(area), nws.now())

    @server.prompt()
    def briefing(place: str, plans: str = "") -> str:
        """A short weather briefing for a place, fitted to your plans."""
        return (
            f"Brief me on the weather in {place}. Call get_forecast and get_current_conditions, and"
            " get_alerts if the forecast shows any. Lead with anything dangerous, then today and"
            " tomorrow, then what changes later in the week."
        ) + (plans and f" My plans: {plans}. Check their hours with start and end, and advise me.")

    @server.completion()  # type: ignore[no-untyped-call, untyped-decorator]
    async def complete(_: object, argument: CompletionArgument, __: object) -> Completion:
        completers = {"state": areas.complete, "place": places.complete}
        return Completion(values=completers.get(argument.name, lambda _: [])(argument.value))

    return server
