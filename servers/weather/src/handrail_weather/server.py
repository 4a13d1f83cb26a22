"""Everything that the model sees: six tools, a resource, a prompt and a chart.

Each tool has three steps: find the place, fetch from NWS, and render the result as text. A tool's
docstring is the description that the model reads. To fail, a tool raises one of the core's errors.
"""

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
    HandrailError,
    InvalidInputError,
    NotFoundError,
    Options,
    Server,
)
from handrail_weather.geo import areas, places
from handrail_weather.geo.place import Place
from handrail_weather.nws.client import NwsClient
from handrail_weather.render.alerts import (
    render_area_alerts,
    render_full_alerts,
    render_place_alerts,
)
from handrail_weather.render.chart import chart_data
from handrail_weather.render.conditions import render_conditions
from handrail_weather.render.discussion import render_discussion
from handrail_weather.render.forecast import render_forecast
from handrail_weather.render.history import render_past_weather
from handrail_weather.render.places import render_places
from handrail_weather.service.outlook import fetch_outlook
from handrail_weather.service.stations import fetch_conditions, fetch_past_weather
from handrail_weather.times import last_days, parse_window
from handrail_weather.units import DISPLAY_UNITS, UnitSystem

CHART_URI = "ui://weather/chart.html"
MAX_PAST_DAYS = 7

# The types of the tools' parameters. Their limits and descriptions go into the schemas.
PlaceName = Annotated[
    str | None,
    Field(
        max_length=200,
        description="Town and state, ZIP, airport or landmark. Or give latitude and longitude.",
    ),
]
Latitude = Annotated[float | None, Field(ge=-90, le=90)]
Longitude = Annotated[float | None, Field(ge=-180, le=180)]
Days = Annotated[int | None, Field(ge=1, le=7, description="Default 7, or 1 if hourly.")]
PastDays = Annotated[int, Field(ge=0, le=MAX_PAST_DAYS, description="Whole days before today.")]
Start = Annotated[
    str | None, Field(max_length=100, description="Local time: Saturday 14:00, tomorrow, or ISO.")
]
End = Annotated[str | None, Field(max_length=100, description="Such as 18:00, or Sunday.")]
Area = Annotated[
    str | None,
    Field(description="A state, a marine area (Lake Erie), or US for all severe alerts."),
]
AlertId = Annotated[str | None, Field(description="An id from a state's list.")]
Section = Annotated[str, Field(description="Such as key messages, long term, marine.")]


def create_server(nws: NwsClient, options: Options | None = None) -> Server:
    """Build the weather server. It closes `nws` when it stops."""
    apps = Apps()
    chart_html = files("handrail_weather").joinpath("chart.html").read_text("utf-8")
    apps.add_html_resource(CHART_URI, chart_html, name="chart")
    server = Server(
        "weather",
        options,
        instructions="Covers the United States, its territories and their waters only.",
        extensions=[apps],
        lifespan=lambda _server: aclosing(nws),
    )
    _register_tools(server, nws)
    _register_resource_and_prompt(server, nws)
    return server


def _register_tools(server: Server, nws: NwsClient) -> None:  # noqa: C901  (a flat list of tools)
    """Add the tools to the server."""

    @server.tool(annotations=READS_REMOTE, meta={"ui": {"resourceUri": CHART_URI}})
    async def get_forecast(
        context: Context[Any, Any],
        place: PlaceName = None,
        latitude: Latitude = None,
        longitude: Longitude = None,
        hourly: bool = False,
        days: Days = None,
        start: Start = None,
        end: End = None,
        units: UnitSystem = "us",
    ) -> CallToolResult:
        """Get the forecast by day or by hour, with active alerts first. At sea: wind and waves.

        Give start and/or end for that window's rain, snow and ice totals, top gust and feels-like.
        """
        location = places.locate(place, latitude, longitude)
        if start and (past := await _report_if_passed(nws, location, start, end, units)):
            return CallToolResult(content=[TextContent(text=past)])
        outlook = await fetch_outlook(nws, location, hourly=hourly, days=days, start=start, end=end)
        text = render_forecast(outlook, DISPLAY_UNITS[units])
        result = CallToolResult(content=[TextContent(text=text)])
        if client_supports_apps(context):
            result.meta = {"chart": chart_data(outlook, DISPLAY_UNITS[units])}
        return result

    @server.tool(annotations=READS_REMOTE)
    async def get_alerts(
        state: Area = None,
        place: PlaceName = None,
        latitude: Latitude = None,
        longitude: Longitude = None,
        id: AlertId = None,  # noqa: A002  (the name is part of the tool's interface)
    ) -> str:
        """Get active alerts, worst first: a line each for a state, full text for a place or id."""
        if id:
            alerts = await nws.alerts_by_id(id.strip())
            return render_full_alerts(alerts, nws.now())
        if place and state:
            place = places.with_state(place, state)
        if place or latitude is not None or longitude is not None:
            location = places.locate(place, latitude, longitude)
            alerts = await nws.alerts_at_place(location)
            return render_place_alerts(location, alerts, nws.now())
        if state:
            return await _list_area_alerts(nws, state)
        raise InvalidInputError("give state, place, latitude and longitude, or id.")

    @server.tool(annotations=READS_REMOTE)
    async def get_current_conditions(
        place: PlaceName = None,
        latitude: Latitude = None,
        longitude: Longitude = None,
        units: UnitSystem = "us",
    ) -> str:
        """Get the weather now, as measured at the nearest station with a recent report."""
        location = places.locate(place, latitude, longitude)
        point = await nws.point(location)
        conditions = await fetch_conditions(nws, location)
        return render_conditions(location, point, conditions, DISPLAY_UNITS[units], nws.now())

    @server.tool(annotations=READS_REMOTE)
    async def get_past_weather(
        place: PlaceName = None,
        latitude: Latitude = None,
        longitude: Longitude = None,
        days: PastDays = 3,
        units: UnitSystem = "us",
    ) -> str:
        """Get the measured high, low, rain and top gust of today and the last days."""
        location = places.locate(place, latitude, longitude)
        point = await nws.point(location)
        window = last_days(nws.now().astimezone(point.zone), days)
        past = await fetch_past_weather(nws, location, window)
        return render_past_weather(location, point, past, DISPLAY_UNITS[units])

    @server.tool(annotations=READS_REMOTE)
    async def get_forecast_discussion(
        place: PlaceName = None,
        latitude: Latitude = None,
        longitude: Longitude = None,
        section: Section = "",
    ) -> str:
        """Get the forecaster's own reasoning and confidence: all of it, or one section."""
        location = places.locate(place, latitude, longitude)
        point = await nws.point(location)
        office = point.office or point.grid_id
        if not office:
            raise NotFoundError(f"NWS names no office for {location.name}.", "Try a nearby town.")
        discussion = await nws.discussion(office)
        return render_discussion(location, point, discussion, section, nws.now())

    @server.tool(annotations=READS_LOCAL)
    async def find_place(place: Annotated[str, Field(max_length=200)]) -> str:
        """List the places that a name or code could mean. Other tools take names directly."""
        return render_places(places.find(place))


def _register_resource_and_prompt(server: Server, nws: NwsClient) -> None:
    """Add the alerts resource, the briefing prompt, and the completion of their arguments."""

    @server.resource("weather://alerts/{state}", name="alerts")
    async def area_alerts(state: str) -> str:
        """The active alerts of a state or a marine area."""
        return await _list_area_alerts(nws, state)

    @server.prompt()
    def briefing(place: str, plans: str = "") -> str:
        """A short weather briefing for a place, fitted to your plans."""
        prompt = (
            f"Brief me on the weather in {place}. Call get_forecast and get_current_conditions, and"
            " get_alerts if the forecast shows any. Lead with anything dangerous, then today and"
            " tomorrow, then what changes later in the week."
        )
        if plans:
            prompt += f" My plans: {plans}. Check their hours with start and end, and advise me."
        return prompt

    @server.completion()  # type: ignore[no-untyped-call, untyped-decorator]
    async def complete(_ref: object, argument: CompletionArgument, _context: object) -> Completion:
        """Suggest values while the user types a `state` or a `place` argument."""
        if argument.name == "state":
            return Completion(values=areas.complete(argument.value))
        if argument.name == "place":
            return Completion(values=places.complete(argument.value))
        return Completion(values=[])


async def _list_area_alerts(nws: NwsClient, area_name: str) -> str:
    """Fetch and render the alerts of a state or marine area, given by its name or code."""
    code = areas.area_code(area_name)
    alerts = await nws.alerts_in_area(code)
    return render_area_alerts(code, alerts, nws.now())


async def _report_if_passed(
    nws: NwsClient, place: Place, start: str, end: str | None, units: UnitSystem
) -> str | None:
    """Return what was measured in a window that has passed, or None if it has not."""
    point = await nws.point(place)
    now = nws.now().astimezone(point.zone)
    window = parse_window(start, end, now)
    if window.end > now:
        return None
    passed = f"that time has passed: it is {now:%a %Y-%m-%d %H:%M} there."
    if window.start < last_days(now, MAX_PAST_DAYS).start:
        raise InvalidInputError(passed, f"NWS keeps reports for {MAX_PAST_DAYS} days.")
    try:
        past = await fetch_past_weather(nws, place, window)
    except HandrailError as error:
        raise InvalidInputError(f"{passed} Also, {error.problem}") from None
    return f"That time has passed. {render_past_weather(place, point, past, DISPLAY_UNITS[units])}"
